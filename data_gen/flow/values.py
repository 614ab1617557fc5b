"""A sentence as words and numbers, and the quantities that a problem gives."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, starmap
from typing import Literal

from data_gen.arithmetic.numbers import WORDS, find_numbers
from data_gen.arithmetic.operators import SIGNS
from data_gen.arithmetic.tokens import Memo, split

Token = str | float
Origin = Literal["given", "unit", "calculated", "implied", "rounded", "constant", "nowhere"]
"""`unit` is a number that a word of the problem brings along, as a week brings 7. `implied` is a result whose
calculation the draft does not show."""

_Given = tuple[float, Origin, int, int, str, tuple[float, ...]]
"""The first fields of a `Value`."""

_NOISE = re.compile(
    r"['’](?:s|t|ll|d|re|ve|m)\b|-(?<=[a-z]-)(?=[a-z])|[\"{}\\]|[^\Wa-z\d]|(?<=number)(?=\d)"
    r"|r(?<=/\dr)ds?\b|t(?:(?<=/\dt)|(?<=/\d\dt))hs?\b"
)
_ASIDE = re.compile(r"\([^\d()]{1,60}\)(?= ?[-+*/×÷x=])")
_TOO_LONG = re.compile(r"(\d{15}|(?:,\d{3}){9})(?=,?\d)")
_SPELT_OUT = re.compile(r"hundred|thousand")
_DIVISOR = re.compile(r"[/÷] (\d+/\d+)(?:(?:rd|th)s?\b)?")
_BEFORE_ORDINALS = frozenset({"the", "his", "her", "their", "its", "every", "and", "in"})
_SENTENCE = re.compile(
    r"\s(?:(?<=[.!?].)(?<!\bM[rs]\..)(?<!\bDr\..)(?<!\bMrs\..)(?<!\b[A-Za-z]\..)\s*|(?<=\n)\n*)", re.DOTALL
)
_PLAIN = SIGNS | {"equals": "=", "≈": "=", "percent": "%", "€": "$", "£": "$", "[": "(", "]": ")"}
_PLAIN |= {"times": "times", "multiplied": "*", "divided": "/"}
_SCALES = {"hundred": 1e2, "thousand": 1e3, "k": 1e3, "million": 1e6, "billion": 1e9}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6, "eighth": 8, "tenth": 10}
_MULTIPLES = {"twice": 2, "double": 2, "doubled": 2, "thrice": 3, "triple": 3, "tripled": 3, "quadruple": 4}
_UNITS: dict[str, tuple[float, ...]] = {
    word: numbers
    for words, numbers in {
        "second minute": (60,),
        "hour hourly": (60, 24),
        "week weekly": (7, 5, 4, 52),
        "weekday": (5,),
        "weekend pair couple both twin back": (2,),
        "month monthly": (30, 4, 12, 31),
        "year yearly annual annually": (12, 52, 365),
        "decade dime": (10, 0.1),
        "dozen feet foot inche": (12,),
        "yard": (3,),
        "cent penny pennie centimeter": (100, 0.01),
        "nickel": (5, 0.05),
        "ounce": (16, 8),
        "kilogram kilometer milliliter gram": (1000,),
    }.items()
    for word in words.split()
}
_NUMBER_WORDS = frozenset({*_PARTS, *_MULTIPLES, *_UNITS})
_AFTER_NUMBERS = frozenset({"%", "/", "and", ":", "cent", "minute", *_PARTS, *_SCALES})


@dataclass(slots=True)
class Sentence:
    text: str
    tokens: list[Token]
    """Lower-case words without a plural's s, plain signs, and numbers."""


@dataclass(slots=True, eq=False)
class Value:
    """A quantity of the problem, or one that the draft brings in."""

    number: float
    origin: Origin
    sentence: int
    """Counted through the problem's sentences and on through the draft's steps."""
    place: int
    """Among that sentence's tokens."""
    form: str = "plain"
    """How a given is written, or how a result's calculation went."""
    also: tuple[float, ...] = ()
    """Other numbers by which a draft may use it: 0.2, 0.8 and 1.2 for 20%."""
    operator: str = ""
    operands: tuple["Value", ...] = ()
    users: list["Value"] = field(default_factory=list)
    mentioned: bool = False
    needed: bool = False
    """The answer depends on it."""


def read_sentence(text: str) -> Sentence:
    return Sentence(text, read_tokens(text))


def read_tokens(text: str) -> list[Token]:
    plain = text.lower()
    if "hundred" in plain or "thousand" in plain:
        parts: list[str] = []
        end = 0
        for found in find_numbers(plain):
            if _SPELT_OUT.search(plain, found.start, found.end):
                parts += plain[end : found.start], str(int(found.value))
                end = found.end
        plain = "".join([*parts, plain[end:]])
    if "(" in plain:
        plain = _ASIDE.sub(" ", plain)
    if "/" in plain:
        plain = _DIVISOR.sub(lambda divisor: f"/ ({divisor[1]})", plain)
    if " 000" in plain:
        plain = re.sub(r"(?<=\d) 000", ",000", plain)
    return list(chain.from_iterable(map(_RUNS.__getitem__, plain.split())))


def read_question(question: str) -> tuple[list[Sentence], list[Value]]:
    """The values are new each time, since a draft's flow changes them."""
    sentences, givens = _read_question(question)
    return list(sentences), list(starmap(Value, givens))


@lru_cache(maxsize=512)
def _read_question(question: str) -> tuple[list[Sentence], list[_Given]]:
    sentences = [read_sentence(text) for text in _SENTENCE.split(question) if text.strip()] or [read_sentence("")]
    return sentences, [value for index, sentence in enumerate(sentences) for value in _givens(index, sentence)]


def _token(text: str) -> Token:
    if text[0].isdigit() or (text[0] == "." and len(text) > 1):
        return "nth" if text[-1].isalpha() else float(text.replace(",", "").replace("'", "").replace("’", ""))
    if text in WORDS:
        return float(WORDS[text])
    if text in _PLAIN:
        return _PLAIN[text]
    return text[:-1] if len(text) > 3 and text[-1] == "s" and text[-2] not in "su" else text


def _read_run(run: str) -> tuple[Token, ...]:
    """Of the characters between two spaces."""
    if run.isascii() and run.isalpha():
        return (_token(run),)
    run = _NOISE.sub(" ", run)
    return tuple(map(_token, split(_TOO_LONG.sub(r"\1 ", run) if len(run) > 15 else run)))


_RUNS = Memo(_read_run)


def _givens(sentence: int, read: Sentence) -> list[_Given]:
    tokens = read.tokens
    values: list[_Given] = []
    skip = 0
    only_the_word = 1.0 in tokens and not re.search(r"\b1\b", read.text)
    for place in [at for at, token in enumerate(tokens) if token in _NUMBER_WORDS or type(token) is float]:
        token = tokens[place]
        if place < skip:
            continue
        if isinstance(token, float):
            number, form, also, length = _quantity(token, tokens[place + 1 : place + 4])
            if number == 1 and only_the_word:
                form = "one"
            values.append((number, "given", sentence, place, form, also))
            skip = place + length
        elif token in _PARTS and (token == "half" or tokens[place - 1] not in _BEFORE_ORDINALS):
            share = 1 / _PARTS[token]
            values.append((share, "given", sentence, place, "part", (_PARTS[token], *_shares(share))))
        elif token in _MULTIPLES:
            values.append((_MULTIPLES[token], "given", sentence, place, "multiple", ()))
        elif token in _UNITS:
            values.append((_UNITS[token][0], "unit", sentence, place, "plain", _UNITS[token][1:]))
    return values


def _quantity(first: float, rest: list[Token]) -> tuple[float, str, tuple[float, ...], int]:
    """The quantity that begins with `first`: its number, its form, its other numbers, and how many tokens it takes."""
    match rest if rest and (rest[0] in _AFTER_NUMBERS or isinstance(rest[0], float)) else None:
        case ["%", *_]:
            return first, "percent", (first / 100, 100 - first, 100 + first, *_shares(first / 100)), 2
        case ["/", float(bottom), *_] if bottom:
            return first / bottom, "fraction", (first, bottom, *_shares(first / bottom)), 3
        case [str(part), *_] if part in _PARTS and 0 < first < _PARTS[part] and part != "quarter":
            share = first / _PARTS[part]
            return share, "fraction", (first, _PARTS[part], *_shares(share)), 2
        case [float(top), "/", float(bottom)] if top < bottom:
            return first + top / bottom, "mixed", (first, top, bottom, top / bottom, first * bottom + top), 4
        case ["and", "a", "half"]:
            return first + 0.5, "mixed", (first, 0.5, 2 * first + 1), 4
        case [":", float(second), *_]:
            return first, "pair", (second, first + second, first + 12, first + second / 60), 3
        case [float(units), *_] if first in range(20, 100, 10) and units in range(1, 10):
            return first + units, "plain", (first, units), 2
        case [str(scale), *_] if scale in _SCALES:
            return first * _SCALES[scale], "plain", (first,), 2
        case ["cent", *_]:
            return first, "plain", (first / 100,), 1
        case ["minute", *_]:
            return first, "plain", (first / 60,), 1
    return first, "plain", (100 * first,) if 0 < first < 1 else (), 1


def _shares(share: float) -> tuple[float, ...]:
    return 100 * share, 1 - share, 1 + share
