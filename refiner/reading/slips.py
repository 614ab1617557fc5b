"""The miscalculations that a draft stands by. Each is told to its writer as a fact, so none is a guess."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

from data_gen.arithmetic.calculations import Calculation, find_calculations
from data_gen.arithmetic.markup import plain_signs, without_emphasis
from data_gen.arithmetic.numbers import find_numbers, lower, numbers_in, show
from data_gen.flow.chains import is_plainly_right
from refiner.reading.excuses import OTHER_ARITHMETIC, OWN_OPERATOR, is_disowned, is_meant
from refiner.reading.formulas import numeric_equations
from refiner.reading.marks import FORMULA, MOST_TRIED, RETRACTION
from refiner.reading.options import options_in
from refiner.reading.quantities import is_symbolic

_PART_BEFORE = re.compile(r"(?:[a-z!]\(?|\\[a-z]+\W?|\d, ?\(?|[,^]\(?|\b(?:day|week|step) )\Z")
_PART_AFTER = re.compile(r"[!^²³\"]| ?\( ?\d[^()]*\) ?=|,-?\d|, \d+[],]")
_NO_SUM = re.compile(
    r"\b(?:19|20)\d\d[-–]\d+ ?=|from \d+[-–]\d+ ?=|\dx\d[\^_]|/ ?\d+\(|(?<![\d.])[1-9]\d?\.\d00\b.*= ?\$?\d{4}"
)
"""A span of years or hours; `3x1^2`; `6 / 2(1 + 2)`; and `1.200` for twelve hundred."""
_FUNCTION = re.compile(r"\b(?:sin|cos|tan|log|ln) ?\Z")
_OF_THINGS = re.compile(r"(\d[^=\n]{0,30}[-+*/×÷] ?\$?\d[^=\n]{0,30})= ?\$?\d")
"""A sum that the calculator weighs and lets pass, such as `4 quarters + 3 dimes = $1.30`."""
_CODE = re.compile(r"```(?!(?:text|math|latex|plaintext)?\n)\w+\n.*?```", re.DOTALL)


class Slip(NamedTuple):
    step: int
    hint: str
    """What is wrong, in words."""


def find_slips(question: str, steps: Sequence[str], typeset: bool = False) -> list[Slip]:
    """A slip that the draft takes back, or does not go on with, is left out."""
    doubted = _doubted(steps, typeset)
    if not doubted or _has_other_arithmetic(question, steps, typeset):
        return []
    return [
        Slip(index, f"{one.expression} is {_shown(one.value)}, not {one.result}")
        for index, one in doubted
        if _stands(one, question, steps[index], steps[index + 1 :])
    ]


def has_calculation(question: str, steps: Sequence[str], typeset: bool = False) -> bool:
    """Whether any can be checked."""
    doubted = _doubted(steps, typeset)
    if _has_other_arithmetic(question, steps, typeset) if doubted else OWN_OPERATOR.search(lower(question)):
        return False
    sums = () if typeset else map(_OF_THINGS.search, steps[: doubted[0][0] if doubted else None])
    return (
        any(sum_ and not is_symbolic(lower(sum_[1])) for sum_ in sums)
        or any(not one.wrong for step in steps for one in _stated(step, typeset))
        or any(_stands(one, question, steps[index], steps[index + 1 :]) for index, one in doubted)
    )


class _Stated(NamedTuple):
    expression: str
    result: str
    value: Fraction
    stated: Fraction
    wrong: bool
    start: int
    end: int


def _doubted(steps: Sequence[str], typeset: bool) -> list[tuple[int, _Stated]]:
    """The first calculations whose numbers do not agree, each with its step."""
    found = (
        (index, one)
        for index, step in enumerate(steps)
        if typeset or not is_plainly_right(step)
        for one in _stated(step, typeset)
        if one.wrong
    )
    return list(islice(found, MOST_TRIED))


def _has_other_arithmetic(question: str, steps: Sequence[str], typeset: bool) -> bool:
    """A question with a slip is a riddle with sums of its own, or asks what is wrong with one."""
    if OWN_OPERATOR.search(lower(question)) or OTHER_ARITHMETIC.search(lower("\n".join([question, *steps]))):
        return True
    return bool(_doubted([question[:4000]], typeset))


def _stated(step: str, typeset: bool) -> Iterator[_Stated]:
    step = _CODE.sub(_blank, step)
    if typeset:
        for span in FORMULA.finditer(step):
            if _FUNCTION.search(step, max(span.start() - 5, 0), span.start()):
                continue
            for left, right, value, stated, holds in numeric_equations(span[span.lastindex or 0]):
                start = step.find(left, *span.span())
                end = step.find(right, start + len(left), span.end()) + len(right)
                place = (start, end) if 0 <= start < end - len(right) else span.span()
                yield _Stated(f"${left}$", f"${right}$", Fraction(value), Fraction(stated), not holds, *place)
        step = FORMULA.sub(_blank, step)
    for one in find_calculations(step) if not typeset or re.search(r"\d ?= ?\D?\d", step) else ():
        if one.value is not None and one.stated is not None and not (one.wrong and _may_be_right(step, one)):
            percent = "%" * bool(one.result and one.result.text.endswith("%") and "%" not in one.expression)
            expression = re.sub(r"(?<![\d)])\(([\d.]+)\)", r"\1", one.expression)
            yield _Stated(
                expression, _shown(one.stated) + percent, one.value, one.stated, one.wrong, one.start, one.end
            )


def _may_be_right(step: str, found: Calculation) -> bool:
    """Whether it is a piece of some algebra, a change of units, or rounded on the way."""
    assert found.value is not None and found.stated is not None
    written = lower(step[found.start : found.end])
    if _PART_BEFORE.search(lower(step[max(found.start - 12, 0) : found.start])) or _PART_AFTER.match(step, found.end):
        return True
    if _NO_SUM.search(lower(step[max(found.start - 6, 0) : found.end])):
        return True
    side = re.split(r"[=:,;]|[a-zA-Z]{3}", step[max(found.start - 20, 0) : found.start])[-1]
    whole = lower(plain_signs(side + step[found.start : found.end + 1]))
    if any(map(is_symbolic, whole.split("="))) or "!" in written or written.count("(") > written.count(")"):
        return True
    if found.stated == 1 and found.operators == ["/"] and re.search("[a-z]", written):
        return True
    is_rounded = found.stated.denominator != 1 and re.search(r"\.\d{3}.*=|[≈^]|=.*\d ?[-+*×]", whole)
    return bool(is_rounded) and abs(found.value - found.stated) * 250 < abs(found.value)


def _stands(slip: _Stated, question: str, step: str, later: Sequence[str]) -> bool:
    after = lower("\n".join([step[slip.end :], *later[:200]]))
    before, written = lower(step[: slip.start]), lower(step[slip.start : slip.end])
    if RETRACTION.search(after) or is_disowned(before, after):
        return False
    if (size := re.match(r"\d+(?: ?[x×] ?\d+)+", written)) and size[0] in question and before.endswith(("of ", "for ")):
        return False  # `The cost of 2 x 4 planks = 30`.
    if is_meant(slip.value, slip.stated, lower(question), before, written, after):
        return False
    after = re.sub(r"\bnot \$?[\d.,]+", "", after)
    mentioned = {number.value for number in find_numbers(without_emphasis(plain_signs(after[:4000])))}
    if re.match(r" ?= ?\$?\d+ ?[-+*/×]", after) and slip.value in mentioned:  # A running total, loosely written.
        return False
    if options := options_in(question):  # A writer picks the nearest option, so most slips do no harm.
        return slip.stated in numbers_in("\n".join(options.values()))
    if slip.result.startswith("$") and mentioned:  # Long working has side trips, such as roots that are only tried.
        goes_on = slip.stated in mentioned or "".join(slip.result.strip("$").split()) in "".join(after.split())
        return goes_on or "boxed" in slip.result
    return slip.stated in mentioned or slip.value not in mentioned


def _shown(value: Fraction) -> str:
    simple = value.limit_denominator(100)
    value = simple if abs(simple - value) <= abs(value) / 10**12 else value
    if 10**8 % value.denominator == 0:
        return show(value)
    return f"{value} (about {float(value):.6g})" if value is simple else f"about {float(value):.6g}"


def _blank(match: re.Match[str]) -> str:
    """What the calculator takes for an unknown, so that it reads nothing across it."""
    return "_" * len(match[0])
