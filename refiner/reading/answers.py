"""Read the final answer of a reply, however it is written. Where its value can't be known there is none.

What is no answer (thinking, an invented next turn, an earlier answer) is cut out first. The best marker then says where
to look, or else the closing sentences do. Patterns are for lower-case text, and bounded, so the time is linear.
"""

import re
from fractions import Fraction
from functools import lru_cache
from itertools import islice

from data_gen.arithmetic.markup import without_markup
from data_gen.arithmetic.numbers import has_any, lower, numbers_in, parse_number, show
from refiner.reading.conclusions import UNKNOWN, concluded, find_statements
from refiner.reading.marks import (
    CUES,
    IS,
    MOST_TRIED,
    REACH,
    RETRACTION,
    RETRACTION_CUES,
    SENTENCE_END,
    SUPPOSITION,
    find_markers,
    one_box,
)
from refiner.reading.quantities import Quantity, find_quantities, is_symbolic
from refiner.reading.thinking import split_thinking

_NEXT_TURN = re.compile(
    r"(?:(?<![^\n])[ \t*#[]{0,8}|(?<=[.!?]) ?)(?=[UuHhISQPEN])"
    r"(?:(?P<role>User|Human|Instruction|USER|HUMAN|user|human)(?! ?\d)|(?P<heading>Student|Input|Example)|Exercise|Q"
    r"|(?:Next |New )?(?i:question|problem))(?: ?\d{1,3}\.?)?\*{0,2}(?:[]:\n]|(?<=\d\.) )"
    r"(?=(?P<line>\s{0,9}[^\n]{0,400}))"
    r"|(?P<token><\|(?:im_end|im_start|endoftext|end_of_text|eot_id|end|user)\|>|<end_of_turn>|</s>|\[INST\])"
)
_TURN_CUES = ("ser", "SER", "uman", "HUMAN", "Q", "uestion", "roblem", "PROBLEM", "Ex", "In", "Student", "<", "[INST")
_MAY_TURN = re.compile(
    r"(?:ser|SER|uman|HUMAN|Q|UESTION|uestion|roblem|ROBLEM|Example|Exercise|Input|Instruction|Student)(?: ?\d|[]:\n*])"
    r"|<[|/e]|\[INST"
)
_PLAIN = r"-?(?:[1-9]\d{0,2}(?:,\d{3}){1,4}|\d{1,15})(?:\.\d{1,9})?"
_PLAIN_ENDING = re.compile(
    rf"(?:\. The answer is|\n(?:The answer is|Answer:|A:|####)) \$?(?P<marked>{_PLAIN})(?: [a-z]{{3,20}}s)?\.?\Z"
    rf"|\\boxed\{{(?P<boxed>{_PLAIN})\}}[\s\\)\]$*]*(?: (?!answer|final|\w*illion)[a-z]+)*\.?\Z"
)
_OUTRANKS = ("\\box", "fbox", "_box", "####", '"', "':", "' :", "<s", "<o", "<r", "```", "~~", "illion")
"""Signs of a marker that may be better than a plain one at the end, or may change its meaning."""
_WORKING = re.compile(r"\d[^\n=]{0,20}[-+*/x×÷][^\n=]{1,40}=")
_EARLIER = r"(?:previous|earlier|original|initial|first|old|prior|last|former|wrong|incorrect|proposed|student's)"
_NO_ANSWER = re.compile(
    rf"\b(?:{_EARLIER} (?:final )?(?:answer|response|attempt|solution)\b"
    r"|i (?:had )?(?:(?:previously|earlier|originally|initially|mistakenly|incorrectly|wrongly|first) \w+|said)"
    r"|(?:previously|earlier|before|originally|initially|at first),? (?:i|my)\b|my answer (?:was|before)|i answered"
    rf"|my {_EARLIER} (?:result|total|figure|number|value|count|guess|try|calculation|conclusion)|i thought"
    r"|(?:previous|earlier|prior|last) (?:draft|reply|version)|last time,? i|i was wrong"
    r"|answer (?:that )?(?:i gave|(?:was )?given)|(?:sorry|apolog\w+) for|i had(?= \S{1,20} (?:before|earlier))"
    r"|answer was(?= \S{1,20} (?:but|before|earlier))"
    r"|answer would have been|answer (?:of )?\S{1,20} (?:was|is) (?:wrong|incorrect))"
    r"(?:(?!\b(?:should (?:be|have been)|(?:correct(?:ed)?|right|new|revised|final|updated):? \w"
    r"|now|actually|it(?: i|')s|to \$?\d[\d,.]*(?:\n|$)|but(?=[^.\n]{0,80}=))|[.!?]\s|\)(?! ?[-+*/=]))[^\n]){0,300}"
)
_DENIED = re.compile(
    r"(?:not(?<!\wnot)|instead of|rather than|isn't|from(?<=answer from)) [*$]{0,3}-?\d[\d,./]{0,30}(?<![,.])"
    r"|~~[^~\n]{1,80}~~|\((?:previously|was|earlier:?) \$?-?[\d,./]{1,30}\)"
)
_ADMITTED = re.compile(
    r"(?:(?<=[.,;] )|(?<=and ))\$?-?\d[\d,./]{0,30} (?:was|is) (?:wrong|incorrect|an? (?:mistake|error))"
)
_SCALE_OUTSIDE = re.compile(r"(?<=\d)(\*\*|\})( [mb]illion)")
_LOOSE_SIGN = re.compile(
    r"((?:\b(?:is|was|be|to|of|at)|[=:]|:\*\*) +|[{(>] *|(?<!\S)\*\*|^(?=-\*\*))(?:-(?! \d.*\n-)|—(?! ))"
    r" *(\*{0,2})(?=\$?\.?\d)"
)
_MAY_BE_SIGN = re.compile(r"—|-(?<![\d)a-z]-)(?<![\d)] -)[ *]*\$?\.?\d")
_PARTS_OF = re.compile(r" (?<=[a-z] )(?:(?<=one )|(?<=two )|(?<=three ))(?=(?:quarters?|half) of )")
_CODE = re.compile(
    r"```(?:python|py|javascript|js|java|cpp|c|r|ruby|go|rust|(?=\n[^`]{0,2000}\b(?:print\(|return )))\n[^`]{0,4000}```"
)
_GIVES = re.compile(r"\d|\\boxed")
_TAG = re.compile(r"</?(?!answer|final|result|solution|output)[a-z_]{1,20}>")
_UPHELD = re.compile(
    r"(?<!not )\b(?:(?:is|was|remains) (?:indeed |still |already )?(?:correct|right)|stands?|holds|keep)\b"
)
_NUMBERING = re.compile(
    r"\n(?:[ \t*#]{0,8}\d{1,2}[.)](?=\*{0,2} +[^\s\d]| +\d[^\n]{0,80}[=a-z])|#{1,6} \d{1,2}(?=(?::| -) [a-z*].*\n.))"
)
_INLINE_LIST = re.compile(r": ?\** 1[.)] (?=[^\n]{1,400}[.;,] 2[.)] )[^\n]+")
_STATES_ANEW = re.compile(
    r"=|\\boxed|\banswer\b[^.\n]{0,40}\d|(?:should be|it(?:'s| is)|there are|\Aso .*actually(?: \w+)?) \W*\d"
)
_NO_NUMBER = re.compile(r"!$|(?<![$\d])\d+k\b|matrix|\|")
"""In a box: a factorial, a multiple of k, a matrix, an absolute value."""
_SEVERAL = re.compile(
    r"\W*(?:[a-z](?:_\w)? ?= ?[^=]{1,40}(?:,|;| and| or) ?[a-z](?:_\w)? ?=|[(\[][^()]*[\d∞π], ?-?[\d∞π√])"
)
_ASIDE = re.compile(
    r"[,;]\s(?!\$?-?\d+(?:[,.;)]|$| and ))|\s\((?=[^()]*\)(?!\s*[-+*/×÷x=^]))|\s(?:because|since|as|which)\s"
)


@lru_cache(maxsize=8)
def own_reply(text: str, question: str = "") -> str:
    """The reply without its thinking, and without a new turn that the model ran on into. A restated question stays."""
    text = split_thinking(text)[0]
    if not (has_any(text, _TURN_CUES) and _MAY_TURN.search(text)):
        return text
    for turn in islice(_NEXT_TURN.finditer(text), MOST_TRIED):
        if _is_new(turn, _cleaned(text[: turn.start()][-REACH * 5 :]), question):
            return text[: turn.start()]
    return text


def _is_new(turn: re.Match[str], before: str, question: str) -> bool:
    """Whether the reply was complete before it, and it is neither the question restated nor a line of a list."""
    known = {quantity.value for quantity in find_quantities(before) if not quantity.label}
    if not known or turn["token"] or turn["role"]:
        return bool(known)
    answered = _best_marked(before, question) is not None
    if turn["heading"]:
        return answered and ("?" in turn["line"] or "answer" in lower(turn.string[turn.end() :]))
    new = set() if "=" in turn["line"] else set(numbers_in(turn["line"])) - set(numbers_in(question))
    return answered or bool(new and (_WORKING.search(before) or not known >= new))


@lru_cache(maxsize=2)
def plainly_stated(reply: str) -> Fraction | None:
    """The number of a reply that ends as most do, in a bare number that is marked or boxed, and marks no other."""
    if not (ending := _PLAIN_ENDING.search(reply, max(len(reply) - 120, 0))):
        return None
    before = reply[: ending.start()].lower()
    if has_any(before, _OUTRANKS) or has_any(before, ["answer"] if ending["marked"] else ["<a", "<f", "[answer"]):
        return None
    sentence = before[-REACH:].rpartition("\n")[2].rpartition(". ")[2]
    if ending["boxed"] and _NO_ANSWER.search(sentence + lower(ending[0])):
        return None
    return parse_number(ending["marked"] or ending["boxed"])


@lru_cache(maxsize=8)
def final_number(text: str, question: str = "") -> Fraction | None:
    """The answer that a reply states. Numbers that `question` gives are the least likely to be it."""
    if (value := plainly_stated(text := own_reply(text, question))) is not None:
        return value
    text = one_box(text)
    if "```" in text:
        last = max((given.start() for given in _GIVES.finditer(text)), default=0)
        text = _CODE.sub(lambda code: " " if code.end() <= last else code[0], text)
    lowered = lower(text)
    first = min((place for cue in CUES if (place := lowered.find(cue)) >= 0), default=len(text))
    sentence = max(lowered.rfind("\n", 0, first), lowered.rfind(". ", 0, first)) + 1
    sentence = 0 if SUPPOSITION.search(lowered, sentence, first) else sentence
    marked = _best_marked(_cleaned(text[sentence:]), question) if first < len(text) else None
    value = marked.value if marked else concluded(_cleaned(text), question)
    if value and "illion" in lowered and (unit := re.search(r"\b(?:in|how many) ([mb]illion)", lower(question))):
        scaled = value / (parse_number(f"1 {unit[1]}") or 1)  # Asked "in millions", `3 million` is 3.
        return scaled if re.search(rf"{show(scaled)}[\W]*(?:text\W*)?{unit[1]}", lowered) else value
    return value


def read_gold(value: object) -> Fraction | None:
    """The one number that a gold cell states; None if it is ambiguous, or is not one number."""
    if isinstance(value, list | tuple):
        return read_gold(value[0]) if len(value) == 1 else None
    if (number := parse_number(value)) is not None or not isinstance(value, str):
        return number
    text = lower(without_markup(value))
    if any(find_markers(text)) or _WORKING.search(text):
        return final_number(value)
    quantities = find_quantities(text)
    return quantities[0].value if len(quantities) == 1 and not re.search(r"\d:\d", text) else None


def _cleaned(text: str) -> str:
    """In lower case and plain signs, without list numbers, earlier answers, or what it goes on to take back."""
    text = _TAG.sub(" ", lower(without_markup(text)).replace("’", "'"))
    if has_any(text, ("half of", "quarter")):
        text = _PARTS_OF.sub("-", text)
    if _MAY_BE_SIGN.search(text):
        text = _LOOSE_SIGN.sub(r"\1\2-", text)
    text = _INLINE_LIST.sub(lambda items: re.sub(r" (?<=[:.;,*] )(?=\d[.)] )", "\n", items[0]), text)
    text = _NUMBERING.sub("\n•", "\n" + text)[1:]
    if "illion" in text:
        text = _SCALE_OUTSIDE.sub(r"\2\1", text)
    if has_any(text, ("wrong", "incorrect", "mistake", "error")):
        text = _ADMITTED.sub(" ", text)
    if has_any(text, ("answer", "i ", "my ", "response", "attempt", "solution", "previous", "sorry")):
        text = _NO_ANSWER.sub(_unless_upheld, text)
    if has_any(text, ("not ", "instead", "rather", "isn't", "answer from", "~~", "(prev", "(was", "(earl")):
        text = _DENIED.sub(" ", text)
    for retraction in list(RETRACTION.finditer(text))[-1:] if has_any(text, RETRACTION_CUES) else ():
        rest = text[retraction.start() :]
        if _STATES_ANEW.search(rest) and '":' not in rest:
            return rest
    return text


def _unless_upheld(earlier: re.Match[str]) -> str:
    """An earlier answer counts again where its sentence says that it was right."""
    before = SENTENCE_END.split(earlier.string[max(earlier.start() - 40, 0) : earlier.start()])[-1]
    after = SENTENCE_END.split(earlier.string[earlier.start() : earlier.end() + 20], maxsplit=1)[0]
    return earlier[0] if _UPHELD.search(before + after) else " "


def _best_marked(text: str, question: str) -> Quantity | None:
    markers = islice(find_markers(text), MOST_TRIED)
    return next(filter(None, (_marked(text, marker, question) for marker in markers)), None)


def _marked(text: str, marker: re.Match[str], question: str) -> Quantity | None:
    """None if the marker is a mere phrase. A quantity without a value if what it marks is not one number."""
    if marker.lastindex:
        enclosed = marker[marker.lastindex].strip("\"' \n")
        is_box = "box" in marker[0][:16] and "\\boxed" not in enclosed
        if is_box and (later := _worked_on(enclosed, text[marker.end() :][:REACH], question)) is not None:
            return Quantity(later)
        if is_box and (_NO_NUMBER.search(enclosed) or is_symbolic(enclosed, question)):
            return Quantity(None)
        if "\\boxed" in enclosed or "\n" in enclosed or "answer" in enclosed:
            return Quantity(final_number(enclosed, question))
        return _first(enclosed, question) or (Quantity(None) if len(enclosed.strip(".")) > 1 - is_box else None)
    rest = text[marker.end() :].replace("\n> ", "\n").lstrip(" \t\r\n:*_")
    sentence = SENTENCE_END.split(rest[:REACH], maxsplit=1)[0]
    after = rest[len(sentence) :]
    if UNKNOWN.search(sentence):
        return Quantity(None)
    if marker[0].endswith("=") and re.search(r"[-+*/] ?[a-z_]{2}", sentence):  # A variable in code.
        return None
    is_label = not re.search(rf"{IS}|####", marker[0]) or rest.startswith(("•", "- "))
    if is_label and (len(sentence.split()) > 3 or re.match(r"- |•|step ", sentence) or "=" in sentence):
        opens = "final" not in marker[0] and re.search(r"\d", after)
        if (opens and not re.match(r"\W*(?:explanation|reasoning|solution|here|work)", after)) or rest[0] in "-•":
            return Quantity(value) if (value := concluded(rest, question)) is not None else None
    sentence = re.sub(r"(?<=\d) over (?=\d+\W*$)", "/", sentence)
    if words := re.match(r"(?:one|(?:one |a )?(half))\W*$", sentence):
        return Quantity(Fraction(1, 2 if words[1] else 1))
    return _first(sentence, question) or (Quantity(None) if re.match(r"\d+(?:\W|e|$)", sentence) else None)


def _worked_on(boxed: str, after: str, question: str) -> Fraction | None:
    """What the working comes to, where it goes on from a boxed number or a boxed formula."""
    operands, is_calculated, _ = after.rpartition("=")
    if not is_calculated or re.search(r"check|verif|confirm|\b(?:if|note|alternat\w+|indeed|since|because)\b", after):
        return None
    is_used = set(numbers_in(boxed)[-1:]) <= set(numbers_in(operands)) and (numbers_in(boxed) or "=" in boxed)
    value = concluded(after, question) if is_used and not re.search(r"\d[a-z]|\^", boxed) else None
    is_concluded = value is not None and "=" not in find_statements(after, question)[-1]
    return value if is_concluded and value not in numbers_in(question) else None


def _first(sentence: str, question: str) -> Quantity | None:
    """What a marked sentence states: its first quantity that is not mere context, or the result of its calculation."""
    clauses = _ASIDE.split(sentence)[: 1 if re.match(r"[\W_]*\d", sentence) else None]
    if is_symbolic(clauses[0], question) or any(map(_SEVERAL.match, (sentence, sentence.rpartition("=")[2]))):
        return Quantity(None)
    quantities = [quantity for clause in clauses for quantity in find_quantities(re.split("[=≈]", clause)[-1])]
    given = numbers_in(question) if len(quantities) > 1 else ()
    return min(quantities, key=lambda q: (q.label, q.spelt, (q.value in given) + q.context, not q.bold), default=None)
