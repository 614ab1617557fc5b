"""Find the calculations in prose, and check them.

A calculator that cries wolf is worse than none. So rounding, remainders and percents are tolerated, and a doubtful
reading (part of an algebraic equation, a change of units) is kept only if it comes out right.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache

from data_gen.arithmetic.context import changes_units, is_part, is_range, is_worth, states_result
from data_gen.arithmetic.markup import ANNOTATION
from data_gen.arithmetic.notation import parse
from data_gen.arithmetic.numbers import LABEL, parse_number, same_number
from data_gen.arithmetic.phrases import find_phrases
from data_gen.arithmetic.program import Program, Unreadable, execute
from data_gen.arithmetic.tokens import Token, find_tokens, numeral_value

_NAMED = re.compile(rf"(?<!per )(?<!each )(?<!every )(?<!\ba )\b{LABEL} #?\Z", re.IGNORECASE)
_LABELLED = re.compile(r"(?:(?:^|\n)\W*(?P<word>[A-Z][a-z]+ )?|(?P<sign>#|\b(?i:for|on|in|at|during) [a-z]+ ))\Z")
_TERM = r"[$€£]?\d[\d,.]{0,20}(?<![,.])%?(?: [a-z]{2,12})??"
_RESULT_FIRST = re.compile(
    r"(?:(?<![^\n])|(?<=[.:*] )|(?<=\b[Ss]o )|(?=[$€£])|(?<=[a-z] )(?=[\d,.]{1,20}(?: [a-z]{2,12})? \())\**"
    r"(?P<result>[$€£]?\d[\d,.]{0,20})\**(?: ?= ?|(?P<aside>(?: [a-z]{2,12})? \((?:= ?)?))"
    rf"(?P<expression>{_TERM}(?:(?: ?[+*×÷] ?| [-−x/] ){_TERM}){{1,9}})(?(aside)\)(?! ?[-+*/×÷=])|(?=\.?$|[.,;] ))",
    re.MULTILINE,
)
_NOTATION = re.compile(
    r"^(?=[^=\n]{0,200}(?:mod|ceil|floor|min\(|max\(|//))(?P<expression>[^=\n]{1,200})= ?(?P<result>-?[\d.,]{1,30})$",
    re.MULTILINE,
)
_MOST_TOKENS = 80
_HIGHEST_POWER = 12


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
    told: bool = False
    """Whether that sign is a word such as `is`, which need not mean that the sides are equal."""

    @property
    def numbers(self) -> list[Token]:
        return [token for token in self.tokens if token.kind == "number"]

    @property
    def complete(self) -> bool:
        return bool(self.tokens) and self.tokens[-1].kind in ("number", "close")


@lru_cache(maxsize=128)
def find_calculations(text: str) -> tuple[Calculation, ...]:
    """The calculations in order. An annotation such as `<<48/2=24>>` stands for the prose around it."""
    sides = _sides(list(find_tokens(text, 0, len(text))))
    noted = [
        calculation
        for note in ANNOTATION.finditer(text)
        for calculation in _calculations(text, _sides(list(find_tokens(text, *note.span(1)))))
    ]
    noted += [*_in_notation(text), *_result_first(text)]
    covered = {position for calculation in noted for position in range(calculation.start, calculation.end)}
    plain = [found for found in _calculations(text, sides) if covered.isdisjoint(range(found.start, found.end))]
    results = {found.end for found in noted + plain}
    for terms, result, start in find_phrases(text):
        left, right = _Side(terms), _Side([result], equals="=", told=True)
        if result.end not in results and start not in covered:
            found = _calculation(text, left, right, *evaluate(_infix(terms)), start)
            if found and found.stated is not None:
                plain.append(found)
                results.add(result.end)
    return tuple(sorted(noted + plain, key=lambda calculation: calculation.start))


def _sides(tokens: Sequence[Token]) -> list[_Side]:
    """Runs of numbers, operators and brackets. The words that follow a number are its unit, and are passed over."""
    sides = [_Side()]
    for before, token in zip([Token("stop", "", 0, 0), *tokens], tokens, strict=False):
        side = sides[-1]
        if token.kind in ("equals", "yields"):
            sign = "≈" if re.search("≈|approx|about|rough", token.text) else "="
            sides.append(_Side(equals=sign if side.complete else "", told=token.kind == "yields"))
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
            if sides[index].told or sides[index + 1].told:
                break
            if value is None or evaluate(_infix(sides[index].tokens))[1] != value:
                break
            index += 1
        right = sides[index] if _follows(sides, index) else None
        if right and right.told and (_is_fraction(left) or (len(right.numbers) > 1 and not _is_fraction(right))):
            right = None
        calculation = _calculation(text, left, right, program, value, left.tokens[0].start)
        if calculation and calculation.wrong and right:
            calculation = _after_label(text, left, right, calculation)
        if not calculation and right and right.told:
            calculation = _calculation(text, left, None, program, value, left.tokens[0].start)
        if calculation:
            yield calculation


def _result_first(text: str) -> Iterator[Calculation]:
    """`19 = 12 + 7`, and `$12 (3 * $4)`. A number that is far from the value is something else, such as a count."""
    for match in _RESULT_FIRST.finditer(text) if "=" in text or "(" in text else ():
        before = text[max(match.start() - 40, 0) : match.start()]
        if _NAMED.search(before) or re.search(r"[-+*/×÷=x^] ?\Z", before.replace("**", "").lstrip("-* ")):
            continue
        for found in find_calculations(f"{match['expression']} = {match['result']}"):
            if found.value and found.stated is not None:
                is_near = 2 / 3 <= found.stated / found.value <= 3 / 2 and found.stated not in found.operands
                is_alike = len({"$" in part for part in match.group("result", "expression")}) == 1
                if not found.wrong or (is_near and (is_alike or "$" in match["result"])):
                    terms = tuple(find_tokens(text, *match.span("expression")))
                    yield replace(found, start=match.start("result"), end=match.end(), terms=terms, result=None)


def _in_notation(text: str) -> Iterator[Calculation]:
    """A line such as `53 mod 6 = 5` or `ceil(9 / 2) = 5`, whose operators are not read among words."""
    for line in _NOTATION.finditer(text):
        (program, value), stated = evaluate(line["expression"]), parse_number(line["result"])
        if value is not None and stated is not None:
            wrong = not same_number(stated, value)
            if not (wrong and len(program) > 1 and "mod" in line[0]):  # `3 + 17 mod 5` may mean either.
                terms = tuple(find_tokens(text, *line.span("expression")))
                yield Calculation(*line.span(), line["expression"].strip(), stated, value, wrong, program, terms, None)


def _after_label(text: str, left: _Side, right: _Side, whole: Calculation) -> Calculation | None:
    """A dash may only set off a label, as in `Step 1 - 7 * 12 = 84`. It is read so where the whole is wrong."""
    first, dash, *rest = left.tokens
    before = text[max(first.start - 40, 0) : first.start]
    named = dash.start - first.end < 4 and bool(_NAMED.search(before))
    if first.text == "-":  # A bullet.
        named, rest = False, [dash, *rest]
    elif dash.text != "-" or not first.text.isdigit():
        return whole
    elif not named and len(text[first.end : dash.start].split()) <= 2:
        label = _LABELLED.search(before)
        if not label or int(first.text) > 12 or not (label.lastgroup or (whole.value or 0) < 0):
            return whole
    side = replace(left, tokens=rest)
    if len(side.numbers) < 2:
        return None if named else whole
    after = _calculation(text, side, right, *evaluate(_infix(rest)), rest[0].start)
    return after if named or (after and after.value == after.stated) else whole


def _calculation(
    text: str, left: _Side, right: _Side | None, program: Program, value: Fraction | None, start: int
) -> Calculation | None:
    expression = _infix(left.tokens)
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
    words = text[start:end] + re.split(r",(?! 000)|[.\n]| (?:in|for|on|to|of|after|over) ", text[end : end + 24])[0]
    wrong = not _agrees(value, stated, result, "/" in expression or right.equals != "=", "%" in words)
    if wrong and not result and "/" in expression and any("." in number.text for number in right.numbers):
        wrong = abs(value - stated) * 200 > abs(value)  # "10/3 + 1 = 3.33 + 1" is rounded on the way.
    if wrong:
        names_a_share = _is_fraction(left) and (value < 1 <= stated or text.endswith("by ", 0, start))  # "3/4 = $15".
        if left.doubtful or right.doubtful or names_a_share or is_part(text, start):
            return None
        if is_range(text, left.tokens, stated) or is_worth(text, left.tokens, right.tokens[0], stated / (value or 1)):
            return None
        if right.told and not states_result(text, start, left.tokens, right.tokens):
            return None
        if changes_units(words.lower(), left.tokens, stated / (value or 1)):
            return None
    return replace(found, end=end, stated=stated, wrong=wrong, result=result)


def _stated(left: _Side, right: _Side, value: Fraction) -> tuple[Fraction | None, Token | None]:
    whole, first = evaluate(_infix(right.tokens))[1], right.numbers[0]
    if len(right.numbers) == 1:
        negative = right.tokens[0].text == "-"
        first = first._replace(text="-" + first.text, start=right.tokens[0].start) if negative else first
        return numeral_value(first.text), first
    if whole != value and len(right.tokens) > 3 and evaluate(_infix(right.tokens[:3]))[1] == value:
        return value, None  # "1 - 2/3 = 1/3 of $150".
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


def _follows(sides: Sequence[_Side], index: int) -> bool:
    return index < len(sides) and bool(sides[index].equals and sides[index].numbers)


def _is_fraction(side: _Side) -> bool:
    inner = [token for token in side.tokens if token.kind in ("number", "operator")]
    if len(inner) == 4 and inner[0].text == "-":
        return _is_fraction(_Side(side.tokens[1:]))
    if len(inner) != 3 or inner[1].text != "/" or (len(side.tokens) == 3 and inner[1].start == inner[1].end):
        return False
    return inner[1].start - inner[0].end <= (len(side.tokens) > 3)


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
    return re.sub("^- ", "-", " ".join(parts)).replace("( ", "(").replace(" )", ")")


@lru_cache(maxsize=128)
def evaluate(expression: str) -> tuple[Program, Fraction | None]:
    """Plain infix as steps, and its value if it has one."""
    if re.fullmatch(r"\(*[\d.]+\)*", expression):
        return (), Fraction(expression.strip("()"))
    if expression.count("^") and not _is_impossible(expression):
        expression = re.sub(r"([\d.]+|\([^()]*\)) \^ (\()?(-? ?\d+)\b(?!\.)(?(2)\))", _product, expression)
    try:
        program = parse(expression, [])
        return program, execute(program, [])[-1]
    except (Unreadable, IndexError):
        return (), None


def _product(power: re.Match[str]) -> str:
    times = int(power[3].replace(" ", ""))
    if not 1 <= abs(times) <= _HIGHEST_POWER:
        return power[0]
    product = " * ".join([power[1]] * times) if times > 0 else " / ".join(["1", *[power[1]] * -times])
    return f"({product})"
