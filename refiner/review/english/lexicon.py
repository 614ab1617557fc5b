"""The words that people use about arithmetic. Each sort has a one-letter symbol, so that a phrase is a regex of them.

things    N a number    O a sign, or its word    V an operation as a verb or noun    C a calculation
slots     S a step    1, 2 the first, second number    Q some number    P the operation    R the result
edits     X swap    D drop    L more steps    E miscalculated    B a bound on the result
stances   - not    ~ instead of    K change    Y you did    > should    ! wrong    + fine    M left out
others    U use    G gives    T then    J only    I it    A away    & and    b by    f from    t to    ( ) =
          , the end of a clause    _ a word to pass over    w any other word
"""

import re

ORDINALS = {"first": 0, "second": 1, "third": 2, "fourth": 3, "fifth": 4, "sixth": 5, "last": -1, "final": -1}
ORDINALS |= {"1st": 0, "2nd": 1, "3rd": 2, "4th": 3, "5th": 4}
CARDINALS = ["zero", "one", "two", "three", "four", "five"]

_SHORTHANDS = {
    "ORDINAL": "|".join(ORDINALS),
    "CARDINAL": "|".join(CARDINALS),
    "STEP": "step|line|row",
    "NUMBER": "number|operand|value|term|figure|quantity|amount|factor",
    "NOT": "can ?not|(?:do|does|did|is|are|was|were|should|must|ca|wo|would|have|has|need|ai)n'?t|not|never",
    "USED": r"use[ds]?|using|includ\w+|counted|consider\w*|tak\w+|account\w*|factor\w*|appear\w*|show\w*",
}

# A symbol, a value if it has one, and a regex. The first line that fits is taken, so a phrase precedes its words.
_TABLE = r"""
S             (?:#|STEP ?#?) ?(?:\d{1,4}(?! ?[-+*/] ?\d|\.\d)|CARDINAL)
S             ORDINAL (?:STEP|calculation|equation|part|one)|ORDINAL(?= (?:operat\w+|sign|should|needs|is|must)\b)
L             (?:one more|another|a further|a second|an additional|more|(?:add|needs?) an?(?: extra)?) STEPs?
L             (?:miss(?:ing|ed)|forgot(?:ten)?|skipped|left out) (?:a |the |one )?(?:last |final )?STEPs?
L             STEPs? (?:is |are )?(?:still )?missing|incomplete|unfinished|NOT (?:yet )?(?:finished|done|complete)
L             keep going|carry on|continue|stop(?:s|ped)? too (?:early|soon)|half ?way|only half of it|too few steps
D             (?:one )?(?:STEPs? too many|too many STEPs|fewer STEPs|STEP (?:less|fewer))
D             (?:no|NOT) (?:really )?(?:need(?:ed)?|necessary|required)|un(?:necessary|needed)|needless|pointless
D             redundant|superfluous|extra|removed?|deleted?|drop(?:ped)?|skip|omit|get rid|lose|cut
D             scrap|ditch|discard|leave(?= (?:the )?\S+ out)|leave out
,             CARDINAL (?:mistake|error|problem|issue|thing|change|fix)e?s?
D             one too many|(?:one )?STEP too far|NOT be t?here|NOT do(?= (?:the ORDINAL |th(?:is|at) )?STEP)
-             stop(?= \w+ing)
D stop        stop(?:ped)?(?: at| after)?|(?:done|finished) (?:at|after)|only(?= (?:the ORDINAL STEP|STEP) )
E             miscalculat\w+|(?:arithmetic|maths?|calculation) (?:error|mistake|slip)
E             (?:arithmetic|maths?) is (?:wrong|off|incorrect)
!             (?:flip|switch|swap|invert|reverse|correct)(?= the (?:sign|operat))|opposite(?! order)|inverse
X             (?:wrong|other) way(?: a?round)?|(?:wrong|opposite|other) order|back to front|upside down|vice versa
X             (?:swap|flip|switch|revers|exchang|invert|interchang|transpos)\w*|backwards?|mixed up|order(?! to)
O -           (?<=\d )less(?= \d)
B below       too (?:high|big|large|much|many)|(?:less|lower|smaller|fewer)(?: than)?|below|under
B above       too (?:low|small|little|few)|(?:higher|bigger|larger|greater)(?: than)?|more than|above|exceed
B not above   at most
B not below   at least
B negative    negative(?! ?\d)
B not negative  positive
B whole       whole number|integer
B not whole   fraction(?:al)?|decimals?
1             (?:first|1st|left(?:.hand)?|top|starting) NUMBER|(?:NUMBER )?on the left|numerator|dividend
1             (?:start|begin)(?:s|ing)? (?:from|with|at)|(?:comes?|go(?:es)?) first
2             (?:second|2nd|last|right.hand|bottom) NUMBER|right operand|(?:NUMBER )?on the right
2             denominator|divisor|(?:comes?|go(?:es)?) (?:second|last)
M             (?:(?:did|have|has|does|is|was) ?n[o']?t|never) (?:be |been )?USED|not (?:been )?(?:used|included|counted)
M             what about|where(?:'s| is| did)|what happened to|unused|in there|somewhere|into account
M             (?:NOT )?forg[eo]t(?:ten|ting)?|miss(?:ing|ed)|left out|ignor\w+|overlook\w+|neglect\w+|omitted
M             (?:why )?did ?n'?t(?: you)?|you (?:never|did not)|remember|matters
M             why (?:is|was)n'?t|(?:left|leaves)(?= (?:the )?\S+ out)|leaves out|skip(?:s|ped)|misses|omits
>             how about
>             why (?:not|don'?t you)|(?:should|would|could)n'?t (?:you|it|we|this|that|there)|is ?n'?t it|[-=]+>|→
>             (?:should|must|ought|supposed|meant|needs?|wants?|ha(?:s|ve) to|becomes?|try|rather)(?! than| NOT)
+ before      nothing(?: is|'s)? wrong with|keep|no problem with
+             fine|ok(?:ay)?|good|correct|right|alright|stays?|great
~             instead of|rather than|in(?: the)? place of|as opposed to
!             NOT (?:right|correct|ok(?:ay)?|belong|fit|work|matter|count|relevant|make sense|apply)|nothing to do
!             wrong|incorrect|irrelevant|off|bad|mistake|error|no sense|nonsense|distract\w+|red herring
!             something else|different|another|other|impossible|unlikely|implausible|(?:is|'s) the (?:problem|issue)
-             (?:anything|everything|something) (?:but|except|other than|besides)
-             (?:(?:should|must|do|does) )?NOT|no|nope|nah|without|avoid|why
K             (?:replac|chang|substitut)\w+|turn|fix
Y             you(?:'ve| have)? (?:used|said|did|wrote|put|took|picked|got|chose|gave)
Y             you(?= (?!need|ignored|missed|omitted|skipped|stopped|overlooked|neglected)\w+ed\b)
Y             you(?:'re| are)(?= (?!missing|forgetting|ignoring)\w+ing)
V * 2         doubl(?:e|ed|ing)
V * 3         tripl(?:e|ed|ing)
V / 2         halv(?:e|ed|ing)|(?:take )?half of
O +           [+＋]|plus
O -           [-−–]|minus
O *           [*×·⋅]|x|times
O /           [/÷]|over
V +           add(?:s|ed|ing|ition)?(?: up| on)?|sum(?:med|ming)?|combin(?:e|ed|ing)|increased?|put together
V -           subs?tract\w*|t(?:ake[ns]?|aking|ook) (?:it |them )?(?:away|off|out)|difference
V -           deduct\w*|decreased?|reduced?
V *           multipl(?:y|ie[sd]|ying|ication)|product|mult?
V /           divi(?:de[sd]?|ding|sion)|quotient|split(?:ting)?|shar(?:e|ed|ing)|div
P             operat(?:or|ion)s?|signs?|symbol|op
R             answer|result|total|outcome|solution|ans|output
Q             (?:two |both )?(?:NUMBERs?|quantities)
G             g[eo]ts?|giv(?:es?|ing)|com(?:es?|ing) (?:out|to)|came|expect\w*|ends? up|works? out|says|yields?|leaves
=             =|equals?|is equal to|makes
T             then|now|next|finally|lastly|after(?:wards?| that| this)?|also|still|too|as well|at the end
J             just|only|simply|steps|working|equation|formula|that'?s (?:all|it)
U             us(?:e[ds]?|ing)|tak(?:e|ing)|put|include|pick
A             away
I             it|that|this|them|those|these
&             and|&
b             by|with|among(?:st)?|between
f             from
t             to|into|onto|for
(             [(\[]
)             [)\]]
,             [,.;:!?\n|—]|but|because|since|so|whereas|where|when|however|though
_             the|an?|is|are|was|were|be|been|'s|'re|'ve|'d|of|in|on|at|as|i|you|we|do|did|does|have|has|here|there
_             STEP|one|instead|please|think|would|could|can|will|actually|really|maybe|looks?|seems?|first|rest|make
w             [^\W\d]+
"""


def _entry(line: str) -> tuple[str, str, re.Pattern[str]]:
    head, _, pattern = line.rpartition("  ")
    for name, words in _SHORTHANDS.items():
        pattern = pattern.replace(name, f"(?:{words})")
    return head[0], head[1:].strip(), re.compile(rf"(?:{pattern})(?:(?<=\w)(?![^\W\d])|(?<!\w))")


LEXICON = [_entry(line) for line in _TABLE.strip().splitlines()]

OFTEN_MISSPELT = re.findall(
    r"\w+",
    """should instead multiply multiplied multiplying multiplication divide divided dividing division subtract
    subtracted subtracting subtraction addition operator operation answer number wrong""",
)
NOT_MISSPELT = frozenset(["multiple", "multiples", "additional", "decision", "provide", "provided", "member"])
"""Words that are close to those, and mean something else."""
