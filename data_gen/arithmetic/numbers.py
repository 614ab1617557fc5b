"""Numbers in raw text: finding, reading, comparing and showing them, exactly, as fractions."""

import re
import unicodedata
from dataclasses import dataclass
from fractions import Fraction

MAX_DIGITS = 30

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: value for value, word in enumerate(_SMALL.split())}
_WORDS |= {word: 20 + 10 * place for place, word in enumerate(_TENS.split())}
_PARTS = {"half": 2, "halves": 2, "third": 3, "fourth": 4, "quarter": 4, "fifth": 5, "sixth": 6, "eighth": 8}

_UNDER_100 = (
    rf"(?:(?:{'|'.join(_TENS.split())})(?:[- ](?:{'|'.join(_SMALL.split()[1:10])}))?|{_SMALL.replace(' ', '|')})\b"
)
_UNDER_1000 = rf"(?:(?:{_UNDER_100}|a) hundred\b(?: (?:and )?{_UNDER_100})?|{_UNDER_100})"
_SPELT = rf"(?:(?:{_UNDER_1000}|a) thousand\b(?: {_UNDER_1000})?|{_UNDER_1000})"
NUMERAL = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|(?<![\w.])\.\d+"
_NUMBER = re.compile(
    r"(?:\b(?P<units>\d{1,9}) ?)?(?P<vulgar>[¼-¾⅐-⅞])"
    rf"|(?<![\w])(?P<sign>(?<![\w)%-])(?<![\d)] )[-−](?=[\d.]))?"
    rf"(?:(?:(?P<whole>\d+) )?(?P<top>\d+)/(?P<bottom>[1-9]\d*)(?![\d/])"
    rf"|(?P<decimal>{NUMERAL})(?P<ordinal>st\b|nd\b|rd\b|th\b)?)"
    rf"|\b(?P<words>{_SPELT})(?:-(?P<part>{'|'.join(_PARTS)})s?\b|(?P<half> and a half\b))?",
    re.IGNORECASE | re.ASCII,
)
# "One" is more often a pronoun or a figure of speech than a quantity: "each one", "one of them", "one day".
_BEFORE_PRONOUN = re.compile(r"\b(?:each|every|the|which|no|any|this|that|other|another|new|old|in|on|for) $", re.I)
_AFTER_PRONOUN = re.compile(r"\s*(?:[.,?!;]|$)| (?:of|day|morning|afternoon|evening|night|another|is|was|has|had)\b")


@dataclass(frozen=True)
class Number:
    value: Fraction
    start: int
    end: int


def find_numbers(text: str) -> list[Number]:
    """The quantities in a text, in order: `1,200`, `85.5`, `-3`, `1 1/2`, `Three`, `two-thirds`. Not `5th` or `mp3`."""
    return [
        Number(value, match.start(), match.end())
        for match in _NUMBER.finditer(text)
        if not _is_pronoun(text, match) and (value := _value(match)) is not None
    ]


def parse_number(text: object) -> Fraction | None:
    """A value that is one number and nothing else, give or take a currency or percent sign."""
    if isinstance(text, Fraction):
        return text
    bare = re.sub(r"[$€£%]", "", str(text)).strip().removeprefix("+").removesuffix(".")
    if re.fullmatch(r"-?\d{1,20}(?:\.\d{0,20})?e[-+]?\d{1,2}", bare, re.IGNORECASE | re.ASCII):
        return Fraction(bare)
    match = _NUMBER.fullmatch(bare)
    return _value(match) if match else None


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
    return str(value) if _places(value) is None else show(value)


def _places(value: Fraction) -> int | None:
    return next((places for places in range(9) if 10**places % value.denominator == 0), None)


def _is_pronoun(text: str, match: re.Match[str]) -> bool:
    if match[0].lower() != "one":
        return False
    start = match.start()
    return bool(_BEFORE_PRONOUN.search(text[max(start - 9, 0) : start]) or _AFTER_PRONOUN.match(text, match.end()))


def _value(match: re.Match[str]) -> Fraction | None:
    if match["words"]:
        parts = _PARTS[match["part"].lower()] if match["part"] else 1
        return Fraction(_spelt(match["words"].lower()), parts) + Fraction(bool(match["half"]), 2)
    if match["vulgar"]:
        return int(match["units"] or 0) + Fraction(unicodedata.numeric(match["vulgar"])).limit_denominator(10)
    if match["ordinal"] or len(match[0]) > MAX_DIGITS:
        return None
    if match["decimal"]:
        value = Fraction(match["decimal"].replace(",", ""))
    else:
        value = int(match["whole"] or 0) + Fraction(int(match["top"]), int(match["bottom"]))
    return -value if match["sign"] else value


def _spelt(words: str) -> int:
    thousands = rest = 0
    for word in re.split("[- ]", words):
        if word == "thousand":
            thousands, rest = 1000 * (rest or 1), 0
        elif word == "hundred":
            rest = 100 * (rest or 1)
        else:
            rest += _WORDS.get(word, 0)
    return thousands + rest
