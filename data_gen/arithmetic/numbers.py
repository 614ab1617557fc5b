"""Numbers in raw text: finding, reading, comparing and showing them, exactly, as fractions."""

import re
import unicodedata
from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

MAX_DIGITS = 30

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
WORDS = {word: value for value, word in enumerate(_SMALL.split())}
WORDS |= {word: 20 + 10 * place for place, word in enumerate(_TENS.split())}
_PARTS = {"half": 2, "halves": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6, "seventh": 7}
_PARTS |= {"eighth": 8, "ninth": 9, "tenth": 10}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SCALES |= {"lakh": 10**5, "crore": 10**7, "mln": 10**6}
_SHORT_SCALES = {"k": 10**3, "m": 10**6, "b": 10**9, "bn": 10**9}

_SCALE = rf"(?:{'|'.join(_SCALES)})\b"
_UNDER_100 = (
    rf"(?:(?:{'|'.join(_TENS.split())})(?:[- ](?:{'|'.join(_SMALL.split()[1:10])}))?|{_SMALL.replace(' ', '|')})\b"
)
_SPELT = rf"(?:{_UNDER_100}|(?:half )?a(?= {_SCALE}))(?: {_SCALE}(?: (?:and )?{_UNDER_100})?){{0,8}}"
LABEL = r"(?:step|day|week|month|year|part|case|round|stage|phase|option|method|line|grade|question|problem|equation)"
"""Words that a number after them only names, as in `Step 2`."""
NUMERAL = (
    r"(?:[1-9]\d{0,2}(?:(?:,\d{3}){1,12}|(?:,\d\d){1,9},\d{3}|(?:['’]\d{3}){1,12}"
    r"|(?<!\bstep \d)(?<!\bday \d)(?<!\bweek \d)(?:[ \xa0\u2009\u202f]\d{3}){1,12}(?!-[a-z]|/\d|,\d{3}))(?!\d)|\d+)"
    r"(?:\.\d+)?|(?<![\w.])\.\d+"
)
"""Digits, perhaps in groups: `1,200.5`, `1,20,000`, `1'500`, `12 000`. Not `3 200-page books`."""
DECIMAL_COMMA = (
    r"(?<!\d,)(?<!\d, )(?<!\w\()(?:(?:\d{1,3}(?:[. \xa0\u202f]\d{3}){1,9}|\d{1,30}),\d\d?|0,\d{3,30})"
    r"(?!\d|[,.]\d|, \d| (?:and|or) \d+(?![\d,]))"
)
"""`3,5` and `1.200,50`. Not the lists `3,4,15` and `3,5 and 7`."""
_NUMBER = re.compile(
    r"(?<!\w)(?<![a-z]\^)(?=[-−\d.¼-¾⅐-⅞]|[zotfsenmha][elniwhoa ])"
    r"(?P<sign>(?<![)%-])(?<![\d)%] )[-−][$€£]?(?=[\d.¼-¾⅐-⅞])|negative [$€£]?"
    r"|(?:^|(?<=[=:*] )|(?<=[*{])|(?<=\b(?:is|to|of|at|be) )|(?<=\bwas )|(?<=\bfrom ))minus [$€£]?)?"
    r"(?:(?:(?P<units>\d{1,9}) ?)?(?P<vulgar>[¼-¾⅐-⅞])"
    r"|(?:(?P<whole>\d{1,9}) (?:and (?=\d/\d\b))?)?(?P<top>\d+)[/⁄](?P<bottom>[1-9]\d*)(?![\d/]|[.,]\d)"
    rf"|(?:(?P<comma>{DECIMAL_COMMA})|(?P<dotted>[1-9]\d{{0,2}}(?:\.\d{{3}}){{2,9}}(?!\d))|(?P<decimal>{NUMERAL}))"
    r"(?:(?P<ordinal>st|nd|rd|th)\b|(?:e| ?[x×*·] ?10 ?\^ ?)(?P<exponent>[-+−]?\d+))?"
    rf"|(?P<words>{_SPELT})(?: point(?P<places>(?: (?:{'|'.join(_SMALL.split()[:10])})\b){{1,9}})"
    rf"|(?:-| (?!quarter|half))(?P<part>{'|'.join(_PARTS)})s?\b(?![- ]grade))?)"
    rf"(?P<half> and a half\b)?(?P<scales>(?:[ \xa0]{_SCALE}){{0,2}})",
    re.ASCII,
)
_SHORT_SCALE = re.compile(rf"(?:{'|'.join(_SHORT_SCALES)})\b")
# "One" is more often a pronoun or a figure of speech than a quantity: "each one", "one of them", "one day".
_BEFORE_PRONOUN = re.compile(r"\b(?:each|every|the|which|no|any|this|that|other|another|new|old|in|on|for) $")
_AFTER_PRONOUN = re.compile(r"\s*(?:[.,?!;]|$)| (?:of|day|morning|afternoon|evening|night|another|is|was|has|had)\b")


class Number(NamedTuple):
    value: Fraction
    start: int
    end: int


def find_numbers(text: str) -> list[Number]:
    """The quantities in a text: `1,200`, `-3`, `1 1/2`, `1.5e-05`, `3 million`, `two-thirds`. Not `5th` or `mp3`."""
    text, numbers = lower(text), []
    for match in _NUMBER.finditer(text):
        (start, end), written = match.span(), match[0]
        if (written == "one" and _is_pronoun(text, start, end)) or (value := _value(written)) is None:
            continue
        if text[start - 1 : start] in ("$", "€", "£") and (short := _SHORT_SCALE.match(text, end)):
            value, end = value * _SHORT_SCALES[short[0]], short.end()
        numbers.append(Number(value, start, end))
    return numbers


@lru_cache(maxsize=256)
def numbers_in(question: str) -> tuple[Fraction, ...]:
    return tuple(number.value for number in find_numbers(question))


def parse_number(text: object) -> Fraction | None:
    """A value that is one number and nothing else, give or take a currency or percent sign."""
    if isinstance(text, Fraction):
        return text
    return _value(re.sub(r"[$€£%]", "", str(text)).strip().removeprefix("+").removesuffix(".").lower())


def lower(text: str) -> str:
    """In lower case, with every character where it was."""
    return text.replace("İ", "I").lower()


def has_any(text: str, cues: Iterable[str]) -> bool:
    """Far quicker than a pattern, so a pattern is tried only on a text with a cue that it needs."""
    for cue in cues:  # noqa: SIM110
        if cue in text:
            return True
    return False


def same_number(first: Fraction | float, second: Fraction | float) -> bool:
    """Equal, or one is the other's endless decimal rounded to two places or more: 0.33 is 1/3, and 0.3 is not."""
    a, b = (value if isinstance(value, Fraction) else Fraction(str(value)) for value in (first, second))
    if a == b or ((a.denominator != 1 or b.denominator != 1) and abs(a - b) * 10**9 <= max(abs(a), abs(b))):
        return True
    for short, long in ((a, b), (b, a)):
        places = _places(short)
        if places and _places(long) is None and round(long, max(places, 2)) == short:
            return True
    return False


def as_json(value: Fraction) -> int | float:
    return int(value) if value.denominator == 1 else float(value)


def show(value: Fraction) -> str:
    """Exact if it has at most eight decimal places, else rounded to four."""
    if value.denominator == 1:
        return str(value)
    return f"{float(value):.{_places(value) or 4}f}"


def exact(value: Fraction) -> str:
    """Text that reads back as the same value."""
    return str(value) if value.denominator == 1 or _places(value) is None else show(value)


def _places(value: Fraction) -> int | None:
    return next((places for places in range(9) if 10**places % value.denominator == 0), None)


def _is_pronoun(text: str, start: int, end: int) -> bool:
    return bool(_BEFORE_PRONOUN.search(text[max(start - 9, 0) : start]) or _AFTER_PRONOUN.match(text, end))


@lru_cache(maxsize=8192)
def _value(written: str) -> Fraction | None:
    if written.isascii() and written.isdigit() and len(written) <= MAX_DIGITS:
        return Fraction(int(written))
    match = _NUMBER.fullmatch(written)
    if not match or match["ordinal"] or sum(map(str.isdigit, written)) > MAX_DIGITS:
        return None
    if match["words"]:
        places = [str(WORDS[word]) for word in (match["places"] or "").split()]
        value = (_spelt(match["words"]) + Fraction("0." + "".join(places))) / _PARTS.get(match["part"], 1)
    elif match["vulgar"]:
        value = int(match["units"] or 0) + Fraction(unicodedata.numeric(match["vulgar"])).limit_denominator(10)
    elif match["top"]:
        value = int(match["whole"] or 0) + Fraction(int(match["top"]), int(match["bottom"]))
    elif match["decimal"]:
        value = Fraction(re.sub(r"[^\d.]", "", match["decimal"]))
    else:
        value = Fraction(re.sub(r"[^\d,]", "", match["comma"] or match["dotted"]).replace(",", "."))
    exponent = int((match["exponent"] or "0").replace("−", "-"))
    if abs(exponent) > MAX_DIGITS:
        return None
    value = (value + Fraction(bool(match["half"]), 2)) * Fraction(10) ** exponent
    for scale in match["scales"].split():
        value *= _SCALES[scale]
    return -value if match["sign"] else value


def _spelt(words: str) -> Fraction:
    total = rest = 0
    for word in re.split("[- ]", words):
        if word == "hundred":
            rest = 100 * (rest or 1)
        elif word in _SCALES:
            total, rest = total + _SCALES[word] * (rest or 1), 0
        else:
            rest += WORDS.get(word, 0)
    return Fraction(total + rest, 2 if words.startswith("half") else 1)
