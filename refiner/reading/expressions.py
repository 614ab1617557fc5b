"""An answer that may be any mathematics. It is a number where its value is one, and otherwise its LaTeX."""

import re
from fractions import Fraction
from functools import lru_cache
from itertools import product, starmap

from data_gen.arithmetic.markup import without_markup
from data_gen.arithmetic.numbers import find_numbers, has_any, lower, parse_number
from refiner.reading.answers import final_number, own_reply, plainly_stated
from refiner.reading.marks import REACH, SENTENCE_END, formulas, marked_texts, undressed
from refiner.reading.quantities import is_symbolic, read_clock, same_clock
from refiner.reading.symbolic import same_value

_ARITHMETIC = "text|textbf|mathrm|mathbf|times|div|cdot|[dt]?frac|boxed|left|right|approx|q?quad|begin|end|[ntu]"
_INDEX = r"\{|(?<=\b[a-z].)\w"
_TYPESET = re.compile(rf"\\(?!(?:{_ARITHMETIC})\b)[a-zA-Z]{{2}}|\^(?:{_INDEX})|_(?:{_INDEX})")
_TYPESET_QUESTION = re.compile(r"\\[a-z(\[]|\$[^\s$](?:[^$\n]{0,200}[^\s$])?\$(?!\d)")
_WORDS = re.compile(r"\\(?:text(?:bf|it|rm)?|math(?:rm|bf)|mbox) ?\{([^{}]*)\}")
_DRESSING = re.compile(r"\\(?:left|right|displaystyle|[lL]arge)\b|\\color\{\w+\}|\\[,;! ]|\\?\$|\\[()\[\]]")
_NAME = re.compile(r"\(?[A-Z]\)?|(?i:yes|no|true|false|even|odd|none|undefined)|[A-Z][a-z]+")
_WORD = re.compile(r"\{?(?:[^\W\d_]{3,}|[Nn]o)\}?")
"""To SymPy it would be the product of its letters."""
_PROSE = re.compile(r"(?<![\\\w])(?!sqrt|pi\b|sin|cos|tan|log|ln\b|[xy]{2})[A-Za-z']{2,},?|:")
_CONCLUDED = re.compile(r"\bis:?\s+(?:\\[(\[]|[$*]){0,2}\s*(-?\d{1,15}(?:\.\d{1,9})?)\s*(?:\\[)\]]|[$*.]){0,3}\Z")
_ENDS_EXACT = re.compile(
    r"\bis:? (?:\$|\\\( ?|\*\*)?([^\s$≈=]*(?:[π√]|\\pi|\\sqrt)[^\s$≈=]*?|[(\[][-\d./]+(?:, [-\d./]+)+[)\]])"
    r"(?:\$| ?\\\)|\*\*)?(?: [a-z]+){0,2}\.?\Z"
)
_ROOTS = re.compile(r"\b([a-z]) ?= ?([^\s=,]{1,40})(?:,|,? (?:or|and)) \1 ?= ?([^\s=,]{1,40}?)\.?\Z")
_COMMA = re.compile(r"-?\d+,\d\d?")
_ASKS_SEVERAL = re.compile(r"[\^²]|\b(?:find all|roots|solutions|zeros|values|pairs?|list)\b", re.IGNORECASE)
ASKS_NUMBER = re.compile(r"\bhow (?:many|much|old|far|long)\b", re.IGNORECASE)
_ROUGHLY = re.compile(r"\\approx|≈")
_BASE = re.compile(r"(\w+)_\{?(\d+)\}?")
_UNICODE = str.maketrans({"π": r"\pi ", "∞": r"\infty ", "−": "-", "×": "*", "·": "*", "²": "^2", "³": "^3"})
_ROOT = re.compile(r"(?:√|(?<![\\a-z])sqrt) ?(?:\(([^()]*)\)|(\d+|[a-z]))")


def is_typeset(question: str, draft: str) -> bool:
    """Whether the problem is in LaTeX, or the draft needs LaTeX for more than the four operations."""
    if has_any(question, "\\$") and _TYPESET_QUESTION.search(question):
        return True
    return has_any(draft, "\\^_") and bool(_TYPESET.search(draft))


def final_value(draft: str, question: str = "") -> Fraction | str | None:
    reply, number = own_reply(draft, question).strip(), final_number(draft, question)
    if plainly_stated(reply) is not None:
        return number
    stated = _expression(next(marked_texts(reply), ""))
    if stated and (number is None or _is_no_number(stated, question)):
        return None if stated == "null" else stated
    if not stated and has_any(reply[-REACH:], "π√\\([") and (ending := _ENDS_EXACT.search(reply[-REACH:])):
        return undressed(ending[1])
    roots = (
        None
        if stated or reply[-100:].count("=") < 2
        else _ROOTS.search(_DRESSING.sub("", reply[-REACH:]).replace("**", ""))
    )
    if roots and not ASKS_NUMBER.search(question):
        return f"{roots[2]}, {roots[3]}"
    if not stated and (number is None or is_typeset(question, "")) and (ending := _CONCLUDED.search(reply[-REACH:])):
        return parse_number(ending[1])
    if number is not None or not reply:
        return number
    closing = reply.rstrip("$\\]\n .").rpartition("\n")[2][-REACH:].rpartition(". ")[2]
    pieces = formulas(reply[reply.rfind(closing) :])[-1:] or _PROSE.split(closing)
    return next((_expression(one) for one in reversed(pieces) if is_symbolic(lower(without_markup(one)))), None)


def is_ambiguous(cell: object, question: str) -> bool:
    """Whether gold such as `-2,3` may be two numbers or one with a decimal comma, for all that its question says."""
    is_decimal = ASKS_NUMBER.search(question) or re.search(r"\d,\d\d?\b", question)
    return bool(_COMMA.fullmatch(str(cell).strip())) and not (is_decimal or _asks_several(question))


def gold_value(cell: object, question: str = "") -> Fraction | str | None:
    """A gold cell is an answer alone, or else a solution that ends in one."""
    if (number := parse_number(cell)) is not None and not _is_no_number(str(cell), question):
        return number
    text = ", ".join(map(str, cell)) if isinstance(cell, list) else str(cell)
    is_solution = next(marked_texts(text), None) or re.search(r"\d ?[-+*/x×÷] ?\$?[\d.,]+ ?= ?(?:<<|\$?\d.* \w)", text)
    return final_value(text if is_solution else rf"\boxed{{{text}}}", question)


@lru_cache(maxsize=2**16)
def same_expression(first: str, second: str) -> bool:
    if _ROUGHLY.search(first + second):  # Each side of `2\pi \approx 6.28` is the answer.
        return any(starmap(same_expression, product(_ROUGHLY.split(first), _ROUGHLY.split(second))))
    first, second = _bare(first), _bare(second)
    keys = [re.sub(r"\s|\A\((?=\w\)\Z)|(?<=\A\(\w)\)\Z", "", _WORDS.sub(r"\1", text)) for text in (first, second)]
    if keys[0] == keys[1]:
        return True
    if any(map(read_clock, keys)):
        return same_clock(*keys)
    if all(map(_WORD.fullmatch, keys)):
        return keys[0].strip("{}").casefold() == keys[1].strip("{}").casefold()
    if any(bases := [_BASE.fullmatch(key) if key[:1].isdigit() else None for key in keys]):
        digits = {based[1] if based else key for based, key in zip(bases, keys, strict=True)}
        return len(digits) == 1 and len({based[2] for based in bases if based}) == 1
    return same_value(first, second)


def _is_no_number(stated: str, question: str) -> bool:
    """`Tuesday` or `4:00 pm`, whatever numbers came before it; a list `1,2`; or an exact value with its decimal."""
    if _COMMA.fullmatch(stated):
        return _asks_several(question)
    if re.fullmatch(r"[^=]*(?:[π√]|\\pi|\\sqrt)[^=]*(?:\\approx|≈)[\d. -]+", stated):
        return True
    return bool(read_clock(stated) or (_NAME.fullmatch(stated) and not find_numbers(stated + " unit")))


def _asks_several(question: str) -> bool:
    return is_typeset(question, "") or bool(_ASKS_SEVERAL.search(question) and not ASKS_NUMBER.search(question))


def _expression(stated: str) -> str | None:
    """Without the sentence that goes on around it."""
    stated = undressed(stated)
    found = formulas(SENTENCE_END.split(stated)[0] if "\n" not in stated else stated)
    if len(found) > 1 and not re.search(r"(?:\$|\\\))(?:,? (?:and|or)|,) (?:\$|\\\()", stated):
        found = found[:1]
    text = ", ".join(found) or re.split(r"(?<![\d.])\.\s|\.\s+(?=[A-Z])|,? (?:because|since|which)\b", stated)[0]
    return " ".join(undressed(text).split())[:REACH] or None


def _bare(latex: str) -> str:
    latex = re.sub(r"\\[dt]frac", r"\\frac", _DRESSING.sub("", latex.replace("\\\\", "\0"))).replace("\0", "\\\\ ")
    latex = re.sub(r"(?<=\d)\^\{(?:\\text\{)?(?:st|nd|rd|th)\}+", "", latex.replace("\\varnothing", "\\emptyset"))
    latex = re.sub(r"\A([-\d.]+)e\+?(-?\d+)\Z", r"\1 \\times 10^{\2}", latex)
    latex = re.sub(r"(?<![\\a-z])pi\b", r"\\pi", latex.translate(_UNICODE)).replace("**", "^")
    return _ROOT.sub(lambda root: rf"\sqrt{{{root[1] or root[2]}}}", latex).strip()
