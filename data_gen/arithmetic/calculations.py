"""Find the calculations in prose, and check them.

A calculator that cries wolf is worse than none. So rounding, remainders and percents are tolerated, and a doubtful
reading (part of an algebraic equation, a change of units) is kept only if it comes out right.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache

from data_gen.arithmetic.notation import parse
from data_gen.arithmetic.numbers import NUMERAL
from data_gen.arithmetic.operators import SIGNS
from data_gen.arithmetic.program import Program, Unreadable, execute

ANNOTATION = re.compile(r"<<([^<>\n]{0,200})>>")

_TOKEN = re.compile(
    rf"(?P<skip>{ANNOTATION.pattern}|^[ \t]*[-*+•] |(?<!\d)\([^\W\d][^\d()=+*\n]{{2,40}}\)"
    r"|\\(?:text|mathrm|left|right)\b|(?<![\d)])(?<![\d)] )\*\*|\*\*(?! ?[\d(])"
    r"|\\[()\[\]$,;! ]|[$€£¢°'’\"]|[^\S\n]+|/ ?(?=[^\W\d]{2}|[hsmgL]\b))"
    r"|(?P<variable>\d{1,2}:\d\d|\d{41,}|\d+(?:st|nd|rd|th)s?\b|_+|-[a-zA-Z]\b|number\b|(?<=\d)[A-Z][a-z]{2,})"
    r"|(?P<mixed>\d{1,9} (?:and )?\d/[1-9]\d?(?![\d/]|\.\d))"
    rf"|(?P<number>(?:{NUMERAL})(?: ?\\?%| percent\b)?)"
    r"|(?P<frac>\\[dt]?frac)"
    r"|(?P<equals>=|≈|\\approx|equals\b|is equal to\b)"
    r"|(?P<operator>\*\*|[+*/×÷·^−–]|-(?![^\W\d])|\\times|\\cdot|\\div"
    r"|(?:[xX]|plus|minus|times|divided by|multiplied by|(?<=% )of|(?<=/\d )of)(?= {0,2}\\?[$€£(]?\.?\d| \\frac))"
    r"|(?P<open>[(\[{])|(?P<close>[)\]}])"
    r"|(?P<word>-?[^\W\d_]+(?:['’]s)?(?:\.(?= ?[+*/×÷=x] ))?)"
    r"|(?P<stop>.|\n)",
    re.MULTILINE,
)
_SIGNS = SIGNS | {"x": "*", "X": "*", "of": "*", "^": "^", "**": "^"}
_CLAUSE_WORD = re.compile(r"and|so|then|is|are|was|were|which|but|because|since|or|if|has|had|have|will|be|gives?")
_MEASURES = [
    re.compile(rf"\b({units})s?\b")
    for units in (
        "second|sec|minute|min|hour|hr|day|week|month|year|am|pm",
        "inch|inche|foot|feet|ft|yard|mile|mm|cm|m|km|meter|centimeter|kilometer",
        "ounce|oz|pound|lb|ton|g|kg|gram|kilogram|ml|liter|cup|pint|quart|gallon",
    )
]
_SCALED = re.compile(r"\b(?:cents?|dozens?|hundreds?|thousands?|[mb]illions?|half|squared|cubed|pairs?)\b|¢|\d[kK]\b")
_MOST_TOKENS = 80
_HIGHEST_POWER = 12


@dataclass(frozen=True)
class Token:
    """A number, an operator or a bracket: `text` is in plain signs, and the span is that of the prose."""

    kind: str
    text: str
    start: int
    end: int


@dataclass(frozen=True)
class Calculation:
    """`expression = stated`, at `start:end` of the prose."""

    start: int
    end: int
    expression: str
    """In plain infix."""
    stated: Fraction | None
    """None for an expression whose result is not written after it."""
    value: Fraction | None
    """The true value; None if there is none, as for a division by zero or a tower of powers."""
    wrong: bool
    program: Program
    """The expression as steps over constants."""
    terms: tuple[Token, ...]
    result: Token | None
    """Where the stated result is, if it is one number."""

    @property
    def operands(self) -> list[Fraction]:
        return [numeral_value(term.text) for term in self.terms if term.kind == "number"]

    @property
    def operators(self) -> list[str]:
        return [term.text for term in self.terms if term.kind == "operator"]


@dataclass
class _Side:
    """What stands on one side of an equals sign."""

    tokens: list[Token] = field(default_factory=list)
    doubtful: bool = False
    equals: str = ""
    """The sign that joins it to the side before."""

    @property
    def numbers(self) -> list[Token]:
        return [token for token in self.tokens if token.kind == "number"]

    @property
    def complete(self) -> bool:
        return bool(self.tokens) and self.tokens[-1].kind in ("number", "close")


@lru_cache(maxsize=4096)
def find_calculations(text: str) -> tuple[Calculation, ...]:
    """The calculations in order. An annotation such as `<<48/2=24>>` stands for the prose around it."""
    sides = _sides(list(_tokens(text, 0, len(text))))
    noted = [
        calculation
        for note in ANNOTATION.finditer(text)
        for calculation in _calculations(text, _sides(list(_tokens(text, *note.span(1)))))
    ]
    covered = {position for calculation in noted for position in range(calculation.start, calculation.end)}
    plain = [found for found in _calculations(text, sides) if covered.isdisjoint(range(found.start, found.end))]
    return tuple(sorted(noted + plain, key=lambda calculation: calculation.start))


def numeral_value(text: str) -> Fraction:
    return Fraction(text.replace(",", "").rstrip("%"))


def _tokens(text: str, start: int, end: int) -> Iterator[Token]:
    fractions: list[int] = []  # The depth of each open \frac; negative once its numerator has closed.
    depth = 0
    for match in _TOKEN.finditer(text, start, end):
        kind, word, span = str(match.lastgroup), match[0], match.span()
        if kind == "number":
            digits = re.sub(r"[^\d.]", "", word)
            percent = "" if word[-1].isdigit() else "%"
            yield Token(kind if len(digits) <= 40 else "variable", digits + percent, *span)
        elif kind == "mixed":
            yield Token("number", str(sum(map(Fraction, word.replace("and", "").split()))), *span)
        elif kind == "operator":
            yield Token(kind, _SIGNS[word], *span)
        elif kind == "frac":
            fractions.append(depth + 1)
            yield Token("open", "(", *span)
        elif kind == "open" and text.endswith(("\\text", "\\mathrm"), 0, span[0]):
            depth += 1
            yield Token("word", "", *span)
        elif kind == "open":
            depth += 1
            yield Token(kind, "(", *span)
        elif kind == "close" and re.search(r"\\(?:text|mathrm)\{[^{}]*$", text[max(span[0] - 50, 0) : span[0]]):
            depth -= 1
        elif kind == "close":
            yield Token(kind, ")", *span)
            if fractions and fractions[-1] == depth:
                fractions[-1] = -depth
                yield Token("operator", "/", span[1], span[1])
            elif fractions and fractions[-1] == -depth:
                fractions.pop()
                yield Token(kind, ")", *span)
            depth -= 1
        elif kind == "word" and _CLAUSE_WORD.fullmatch(word.lower()):
            yield Token("stop", word, *span)
        elif kind == "word" and len(word) == 1 and (word not in "agmL" or text[span[0] - 1 : span[0]].isdigit()):
            yield Token("variable", word, *span)
        elif kind != "skip":
            yield Token(kind, word, *span)


def _sides(tokens: Sequence[Token]) -> list[_Side]:
    """Runs of numbers, operators and brackets. The words that follow a number are its unit, and are passed over."""
    sides = [_Side()]
    for before, token in zip([Token("stop", "", 0, 0), *tokens], tokens, strict=False):
        side = sides[-1]
        if token.kind == "equals":
            sides.append(_Side(equals=token.text if side.complete else ""))
        elif token.kind == "word" and (side.complete or token.text in ("about", "approximately")):
            continue
        elif token.kind in ("word", "variable", "stop"):
            side.doubtful |= token.kind == "variable" or not side.complete
            sides.append(_Side(doubtful=token.kind == "variable"))
        elif token.kind == "operator":
            if side.complete or (token.text == "-" and before.kind not in ("word", "variable")):
                side.tokens.append(token)
            else:
                side.doubtful = True
                sides.append(_Side(doubtful=True))
        elif token.kind == "close" or not side.complete:
            side.tokens.append(token)
        elif token.kind == "open" and before.end == token.start == token.end - 1:
            side.tokens += [Token("operator", "*", token.start, token.start), token]
        else:
            sides.append(_Side([token], doubtful=before.kind != "word" or len(side.numbers) > 1))
    return [_trimmed(side) for side in sides]


def _trimmed(side: _Side) -> _Side:
    """The side without the brackets of the sentence around it, and without a trailing operator."""
    tokens: list[Token] = []
    opened = []
    for token in side.tokens[:_MOST_TOKENS]:
        if token.kind == "open":
            opened.append(len(tokens))
        elif token.kind == "close" and not opened:
            side.doubtful |= token is not side.tokens[-1]
            continue
        elif token.kind == "close":
            opened.pop()
        tokens.append(token)
    side.tokens = [token for index, token in enumerate(tokens) if index not in opened]
    side.doubtful |= len(tokens) == _MOST_TOKENS
    while side.tokens and not side.complete:
        side.tokens.pop()
    return side


def _calculations(text: str, sides: Sequence[_Side]) -> Iterator[Calculation]:
    """In `a + b = c + d = e`, the middle either restates the left side or goes on from its result."""
    index = 0
    while index < len(sides):
        left, index = sides[index], index + 1
        if len(left.numbers) < 2 or (left.equals and _is_fraction(left) and not _follows(sides, index)):
            continue
        program, value = evaluate(_infix(left.tokens))
        while _follows(sides, index) and _follows(sides, index + 1) and len(sides[index].numbers) > 1:
            if value is None or evaluate(_infix(sides[index].tokens))[1] != value:
                break
            index += 1
        right = sides[index] if _follows(sides, index) else None
        calculation = _calculation(text, left, right, program, value)
        if calculation:
            yield calculation


def _calculation(
    text: str, left: _Side, right: _Side | None, program: Program, value: Fraction | None
) -> Calculation | None:
    start, expression = left.tokens[0].start, _infix(left.tokens)
    end = (right or left).tokens[-1].end
    found = Calculation(start, end, expression, None, value, value is None, program, tuple(left.tokens), None)
    if value is None:
        return found if _is_impossible(expression) else None
    if right is None:
        return None if left.doubtful or " " not in text[start:end] else found
    stated, result = _stated(left, right, value)
    if stated is None:
        return None
    end = result.end if result else end
    words = text[start:end] + re.split(r"[,.\n]", text[end : end + 12])[0]
    wrong = not _agrees(value, stated, result, "/" in expression or right.equals != "=", "%" in words)
    names_a_share = _is_fraction(left) and value < 1 <= stated  # "3/4 = $15" says what three quarters are worth.
    if wrong and (left.doubtful or right.doubtful or names_a_share or _changes_units(words.lower(), left)):
        return None
    return replace(found, end=end, stated=stated, wrong=wrong, result=result)


def _stated(left: _Side, right: _Side, value: Fraction) -> tuple[Fraction | None, Token | None]:
    whole, first = evaluate(_infix(right.tokens))[1], right.numbers[0]
    if len(right.numbers) == 1:
        negative = right.tokens[0].text == "-"
        first = replace(first, text="-" + first.text, start=right.tokens[0].start) if negative else first
        return numeral_value(first.text), first
    restates = whole == value or _is_fraction(right) or {n.text for n in left.numbers} & {n.text for n in right.numbers}
    if whole != value and (numeral_value(first.text) == value or not restates):
        return numeral_value(first.text), first
    return whole, None


def _agrees(value: Fraction, stated: Fraction, result: Token | None, rounds: bool, percent: bool) -> bool:
    places = len(result.text.rstrip("%").partition(".")[2]) if result else 12
    slack = Fraction(1, 10 ** min(places, 9)) / (1 if rounds or places else 2)
    if percent and (stated == value / 100 or abs(value * 100 - stated) < slack):
        return True
    return abs(value - stated) < slack


def _changes_units(words: str, left: _Side) -> bool:
    some_percents = len({number.text.endswith("%") for number in left.numbers}) == 2
    adds = any(token.text in ("+", "-") for token in left.tokens)
    converts = any(len(set(measure.findall(words))) > 1 for measure in _MEASURES)
    return converts or bool(_SCALED.search(words)) or (some_percents and adds)


def _follows(sides: Sequence[_Side], index: int) -> bool:
    return index < len(sides) and bool(sides[index].equals and sides[index].numbers)


def _is_fraction(side: _Side) -> bool:
    inner = [token for token in side.tokens if token.kind in ("number", "operator")]
    return len(inner) == 3 and inner[1].text == "/" and inner[1].start - inner[0].end <= (len(side.tokens) > 3)


def _is_impossible(expression: str) -> bool:
    """Whether an expression without a value is the writer's fault, and not this reader's."""
    if "^" in expression:
        return bool(re.search(r"\^[( ]*[\d.]+[) ]*\^|\^[( ]*\d{4}", expression))
    return "/" in expression and evaluate(expression.replace("/", "*"))[1] is not None


def _infix(tokens: Sequence[Token]) -> str:
    """Plain infix. In `6 / 1/2` the tight fraction is one number."""
    parts = []
    for token in tokens:
        part = f"({token.text[:-1]}/100)" if token.text.endswith("%") else token.text
        parts.append(f"({part})" if token.kind == "number" and "/" in token.text else part)
    for index in range(1, len(tokens) - 2):
        sign, top, bar, bottom = tokens[index - 1 : index + 3]
        tight = top.kind == bottom.kind == "number" and bar.text == "/" and top.end + 1 == bottom.start
        if tight and sign.text == "/" and sign.end < top.start:
            parts[index], parts[index + 2] = "(" + parts[index], parts[index + 2] + ")"
    return " ".join(parts).replace("( ", "(").replace(" )", ")")


@lru_cache(maxsize=4096)
def evaluate(expression: str) -> tuple[Program, Fraction | None]:
    """Plain infix as steps, and its value if it has one."""
    if re.fullmatch(r"\(*[\d.]+\)*", expression):
        return (), Fraction(expression.strip("()"))
    if expression.count("^") and not _is_impossible(expression):
        expression = re.sub(r"([\d.]+|\([^()]*\)) \^ \(?(\d+)\b(?!\.)", _product, expression)
    try:
        program = parse(expression, [])
        return program, execute(program, [])[-1]
    except (Unreadable, IndexError):
        return (), None


def _product(power: re.Match[str]) -> str:
    times = int(power[2])
    if not 1 <= times <= _HIGHEST_POWER:
        return power[0]
    product = " * ".join([power[1]] * times)
    return f"({product}" if "^ (" in power[0] else f"({product})"
