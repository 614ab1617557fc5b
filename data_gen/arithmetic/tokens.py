"""The tokens of arithmetic. Equations, the flow of values and the calculator all take theirs from here.

`split` gives numerals, words and signs. `find_tokens` gives the same with their places, and takes as one what prose
and LaTeX write in several: `is equal to`, `1 1/2`, `12 000`.
"""

import re
from collections.abc import Callable, Iterator
from fractions import Fraction
from math import isqrt
from typing import NamedTuple, TypeVar

from data_gen.arithmetic.markup import ANNOTATION, plain_signs
from data_gen.arithmetic.numbers import DECIMAL_COMMA, NUMERAL, parse_number
from data_gen.arithmetic.operators import SIGNS

SPELLINGS = SIGNS | {"x": "*", "X": "*", "^": "^", "**": "^"}
"""The operators of prose, which has powers too."""
EQUALS = r"==?|≈|\\approx|equals?\b(?: to\b)?|is (?:equal|equivalent) to\b"
YIELDS = (
    r"(?:, ?)?(?:→|(?:which|that) (?:equals|is equal to)"
    r"|(?:(?:which|that) )?(?:is|(?:would|will) be|makes?|making|yields"
    r"|(?:gives|giving|leaves|leaving)(?: (?:us|you|him|her|them))?(?: with)?|(?:comes|works)(?: out)? to|results in)"
    r"|(?:we|you|to) (?:get|obtain))(?: a total of)?(?: (?:about|approximately|roughly|exactly|just))?"
)
"""Words that may bring in a result, or may only go on with the sentence."""

_WORD = r"[^\W\d_]+"
_PIECE = re.compile(rf"(?:{NUMERAL}|\.\d+)(?:(?:st|nd|rd|th)\b|e[-+]?\d\d?(?!\d))?|number\d+|{_WORD}|.")
_WORDS = "|".join(spelling for spelling in SPELLINGS if spelling[0].isalpha())
_SYMBOLS = "|".join(re.escape(s) for s in sorted(SPELLINGS, key=len, reverse=True) if s != "-" and not s[0].isalpha())
_TOKEN = re.compile(
    rf"(?P<skip>[^\S\n]+|{ANNOTATION.pattern}|\s(?=\s{{0,12}}&?=)|(?<!\d)\([^\W\d][^\d()=+*\n]{{2,40}}\)"
    r"|(?<![^\n])\([a-h]\) "
    r"|\\(?:text|mathrm) ?\{[^{}\d=]{0,50}\}(?:\^\{?[23]\}?)?|\\(?:left|right|boxed|mathbf|textbf|text|mathrm)\b"
    r"|(?<![\d)])(?<![\d)] )\*\*|\*\*(?! ?[\d(])|(?:(?<=[a-z]{2})|(?<=[ \d]m))(?:\^\{?[23]\}?|(?<=m)[23]\b)"
    r"|\\[()\[\]$,;! ]|[$€£¢°'’\"&`]|/ ?(?=[^\W\d]{2}|[hsmgL]\b))"
    r"|(?P<root>(?:√|\\?sqrt|square root of )(?:[({]\d{1,30}[)}]|\d{1,30}(?![.,]?\d)))"
    r"|(?P<variable>\d{1,2}:\d\d|\d{41,}|\d+(?:st|nd|rd|th)s?\b|_+|-[a-zA-Z]\b|(?<=\d)[A-Z][a-z]{2,}|[√∛%]"
    r"|\\?(?:number|sqrt|cbrt|root(?: of)?|mod(?:ulo)?|choose|pi|log\d{0,2}|ln|sin|cos|tan|abs|exp|factorial)\b)"
    r"|(?P<mixed>(?<![$€£])\d{1,9} (?:and )?\d/[1-9]\d?(?![\d/]|\.\d)|(?:\d{1,9} ?)?[¼-¾⅐-⅞])"
    rf"|(?P<comma>{DECIMAL_COMMA})"
    rf"|(?P<number>(?:{NUMERAL})(?:(?:\.\.\.)? ?\\?%| per ?cent\b)?)"
    r"|(?P<power>(?<=[\d)])⁻?[⁰¹²³⁴-⁹]{1,9})"
    r"|(?P<frac>\\[dt]?frac)"
    rf"|(?P<equals>{EQUALS})|(?P<yields>{YIELDS}(?= \**[$€£]?-?\.?\d))"
    rf"|(?P<operator>{_SYMBOLS}|-(?![^\W\d])"
    rf"|(?:{_WORDS}|(?<=% )of|(?<=cent )of|(?<=/\d )of|(?<=[¼-¾⅐-⅞] )of)(?= {{0,2}}\\?[$€£(√]?\.?\d| \\frac))"
    r"|(?P<open>[(\[{])|(?P<close>[)\]}])"
    rf"|(?P<word>-?{_WORD}(?:['’]s)?(?:\.(?= ?[+*/×÷=x] ))?)"
    r"|(?P<stop>.|\n)",
)
_BULLET = re.compile(r"^([ \t]*)[-*+•] ", re.MULTILINE)
CLAUSE_WORD = re.compile(r"and|so|then|is|are|was|were|which|but|because|since|or|if|has|had|have|will|be|gives?")
_MOST_KEPT, _LONGEST_KEPT = 50_000, 60

Key = TypeVar("Key")
Result = TypeVar("Result")


class Memo(dict[Key, Result]):
    """A function of a word, as a table that fills itself. It is quicker than `lru_cache`, and keeps no long text."""

    def __init__(self, function: Callable[[Key], Result]) -> None:
        self.function = function

    def __missing__(self, key: Key) -> Result:
        result = self.function(key)
        if len(self) >= _MOST_KEPT:
            self.clear()
        if not isinstance(key, str) or len(key) <= _LONGEST_KEPT:
            self[key] = result
        return result


class Token(NamedTuple):
    """A number, an operator or a bracket: `text` is in plain signs, and the span is that of the prose."""

    kind: str
    text: str
    start: int
    end: int


def split(text: str) -> list[str]:
    """No token goes on over a space, so that `+ 5 100` has two numbers."""
    return [piece for run in text.split() for piece in _PIECE.findall(run)]


def find_tokens(text: str, start: int, end: int) -> Iterator[Token]:
    fractions: list[int] = []  # The depth of each open \frac; negative once its numerator has closed.
    depth = 0
    for match in _TOKEN.finditer(_BULLET.sub(r"\1  ", text[start:end])):
        kind, word = str(match.lastgroup), match[0]
        if kind == "skip":
            continue
        span = start + match.start(), start + match.end()
        if kind in ("number", "mixed", "comma", "root"):
            value = _numeral(kind, word)
            yield Token("number" if value else "variable", value, *span)
        elif kind == "operator":
            yield Token(kind, SPELLINGS.get(word, "*"), *span)
        elif kind == "power":
            yield Token("operator", "^", span[0], span[0])
            yield Token("number", plain_signs("1" + word)[2:], *span)
        elif kind == "frac":
            fractions.append(depth + 1)
            yield Token("open", "(", *span)
        elif kind == "open":
            depth += 1
            yield Token(kind, "(", *span)
        elif kind == "close":
            yield Token(kind, ")", *span)
            if fractions and fractions[-1] == depth:
                fractions[-1] = -depth
                yield Token("operator", "/", span[1], span[1])
            elif fractions and fractions[-1] == -depth:
                fractions.pop()
                yield Token(kind, ")", *span)
            depth -= 1
        elif kind == "word" and CLAUSE_WORD.fullmatch(word.lower()):
            yield Token("stop", word, *span)
        elif kind == "word" and len(word) == 1 and (word not in "agmL" or text[span[0] - 1 : span[0]].isdigit()):
            yield Token("variable", word, *span)
        else:
            yield Token(kind, word, *span)


def numeral_value(text: str) -> Fraction:
    return Fraction(re.sub(r"[,'’\s]", "", text).rstrip("%"))


def _numeral(kind: str, word: str) -> str:
    """The number as `numeral_value` reads it; empty if it is too long, or is a root that is not whole."""
    digits = re.sub(r"\.\.\.|[^\d.]", "", word)
    if kind == "number":
        return digits + ("" if word[-1].isdigit() else "%") if len(digits) <= 40 else ""
    if kind == "comma":
        return re.sub(r"[^\d,]", "", word).replace(",", ".")
    if kind == "root":
        return str(isqrt(int(digits))) if isqrt(int(digits)) ** 2 == int(digits) else ""
    return str(parse_number(word) or "")
