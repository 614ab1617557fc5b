"""Calculations that are told in words: `half of 90 is 45`, `subtracting 3 from 10 gives 7`."""

import re
from collections.abc import Iterator
from fractions import Fraction
from functools import cache

from data_gen.arithmetic.numbers import exact, find_numbers, has_any, lower
from data_gen.arithmetic.operators import SIGNS
from data_gen.arithmetic.tokens import EQUALS, YIELDS, Token

_SHARE = "A of (?:the )?B"
"""A product only where A is a fraction: not in `3 of the 12`."""
_PHRASES = {
    "A + B": ["(?:sum|total) of A and B", "add(?:ing)? A (?:and|to) B(?: together)?", "A more than B"],
    "A - B": [
        "(?:subtract(?:ing)?|tak(?:e|ing)(?: away)?) B (?:away )?from A",
        "B (?:less than|fewer than|subtracted from) A",
        "A less B",
    ],
    "A ~ B": ["difference (?:between|of) A and B"],  # The smaller from the larger.
    "A * B": [
        "product of A and B",
        "multiply(?:ing)? A (?:by|and|with) B",
        "A (?:(?:groups|lots|sets) of|multiplied with) B",
        _SHARE,
    ],
    "A / B": [
        "quotient of A and B",
        "A over B",
        "divid(?:e|ing) A by B",
        r"A (?:split|divided|shared) (?:\w+ly )?(?:among|between|into) B",
    ],
    "A / 2": ["(?:one |a )?half (?:of )?(?:the )?A", "halving A"],
    "A / 3": ["a third of (?:the )?A"],
    "A / 4": ["(?:a|one) (?:quarter|fourth) of (?:the )?A"],
    "A * 0.75": ["three quarters of (?:the )?A"],
    "A * 2": ["(?:twice|double|doubling)(?: of| as m(?:any|uch) as)? A", "A doubled"],
    "A * 3": ["(?:thrice|triple|tripling)(?: of)? A", "A tripled"],
    "A ^ 2": ["A squared", "square of A"],
    "A ^ 3": ["A cubed", "cube of A"],
}
_NUMBER = r"\**[$€£]?(?P<{0}>\x01\x02*)\**"
_UNIT = r"(?: (?!times|more|less|fewer|and|or|is|squared|cubed|percent|doubled|tripled)[a-z]{2,20})??"
_RESULT = rf",? ?(?:{EQUALS}|{YIELDS}) ?{_NUMBER.format('C')}"
_CUE = re.compile(
    r"(?:half|halving|twice|doubl|thrice|tripl|squar|cube|sum|total of|add|subtract|tak|than|differen|product|multipl"
    r"|quotient|divi|split|shared|plus|minus|times|\d (?:less|over|of) |(?:group|lot|set|third|quarter|th)s? of|% of)"
)
_SENTENCE = re.compile(r"(?:[^.\n]++|\.\d)++")
_OUTLINE = re.compile(rf"\x01\x02*[*%]*(?: [a-z]{{2,20}}){{0,2}},? ?(?:{EQUALS}|{YIELDS}) ?\**[$€£]?\x01")
_IN_SIGNS = re.compile(r"[-+*/x×÷] ?\$?[\d.,]{1,30} ?=")
_STATES = re.compile(rf"(?:{EQUALS}|{YIELDS}) ?\**[$€£]?(?:[-\d]|[zotfsen][elniwho])")


def find_phrases(text: str) -> Iterator[tuple[list[Token], Token, int]]:
    """For each: its terms in the order of infix, its result, and where its words start."""
    for sentence in _SENTENCE.finditer(text):
        lowered = lower(sentence[0])
        if _CUE.search(lowered) and _STATES.search(_IN_SIGNS.sub("", lowered)):
            yield from _phrases(lowered, sentence.start())


def _phrases(sentence: str, offset: int) -> Iterator[tuple[list[Token], Token, int]]:
    masked, values = list(sentence.replace("\x01", " ")), {}
    for number in find_numbers(sentence):
        if sentence.startswith(("one half", "one quarter", "three quarters of"), number.start):
            continue
        masked[number.start : number.end] = "\x01".ljust(number.end - number.start, "\x02")
        values[number.start] = number.value
    text = "".join(masked)
    for phrase, words, expression in _listed() if _OUTLINE.search(text) else ():
        for match in _pattern(phrase).finditer(text) if has_any(text, words) else ():
            known = {name: values[match.start(name)] for name in match.groupdict()}
            compares_by_share = "than" in phrase and known["A" if "more" in phrase else "B"] < 1  # "1/3 more than 9".
            if min(known.values()) < 0 or compares_by_share or (phrase == _SHARE and known["A"] >= 1):
                continue
            first, sign, second = expression.split()
            if sign == "~":
                first, sign, second = ("A", "-", "B") if known["A"] >= known["B"] else ("B", "-", "A")
            end = offset + max(match.end(name) for name in known if name != "C")
            left, right, result = (_token(match, name, known, offset, end) for name in (first, second, "C"))
            yield [left, Token("operator", sign, end, end), right], result, offset + match.start()


def _token(match: re.Match[str], name: str, known: dict[str, Fraction], offset: int, end: int) -> Token:
    if name not in known:  # A constant that the words imply has no place of its own.
        return Token("number", name, end, end)
    return Token("number", exact(known[name]), offset + match.start(name), offset + match.end(name))


@cache
def _listed() -> list[tuple[str, list[str], str]]:
    """Each phrase, the words of which a match has at least one, and its expression."""
    phrases = [(f"A {words} B", f"A {sign} B") for words, sign in SIGNS.items() if words[0].isalpha()]
    phrases += [(phrase, expression) for expression, listed in _PHRASES.items() for phrase in listed]
    telling = re.compile(r"\b(?!and|the|ing|any|uch|one)[a-z]{3,}")
    return [(phrase, telling.findall(phrase) or [" of "], expression) for phrase, expression in phrases]


@cache
def _pattern(phrase: str) -> re.Pattern[str]:
    return re.compile(r"(?<!\w)" + re.sub("[AB]", lambda name: _NUMBER.format(name[0]) + _UNIT, phrase) + _RESULT)
