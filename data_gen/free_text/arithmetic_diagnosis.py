"""Find the first wrong step of a worked solution, by its calculations and whatever its wording."""

import re
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

from data_gen.arithmetic.calculations import Calculation, find_calculations
from data_gen.arithmetic.numbers import find_numbers
from data_gen.arithmetic.program import execute
from data_gen.flaws import Flaw

_Placed = tuple[int, Calculation]


def miscalculations(steps: Sequence[str]) -> list[Flaw]:
    """The calculator: needs no gold."""
    wrong = (any(calculation.wrong for calculation in find_calculations(step)) for step in steps)
    return [Flaw("wrong_result", index) for index, is_wrong in enumerate(wrong) if is_wrong]


def reaches_answer(steps: Sequence[str]) -> bool:
    """Whether the number on the last line is, give or take rounding, one that the working mentions."""
    values = _numbers(steps[:-1]) | {calculation.stated or Fraction(0) for _, calculation in _placed(steps)}
    return any(abs(value - answer) < 1 for answer in _numbers(steps[-1:]) for value in values)


def first_flaw(question: str, gold: Sequence[str], steps: Sequence[str]) -> Flaw:
    """Where a draft with the wrong answer first goes wrong. Both lists of steps end in their answer line."""
    flaw = _departure(question, gold, steps) if gold else Flaw("wrong_answer", len(steps) - 1)
    return min([*miscalculations(steps), flaw], key=lambda flaw: flaw.step or 0)


def _departure(question: str, gold: Sequence[str], steps: Sequence[str]) -> Flaw:
    right, mine = [calculation for _, calculation in _placed(gold)], _placed(steps)
    reached = {value for calculation in right for value in (calculation.stated, *execute(calculation.program, []))}
    reached |= _numbers(gold) - _numbers([question])
    suspects = [_astray(mine, reached), _contradicting(gold, steps)]
    astray = min((place for place in suspects if place is not None), default=None)
    done = {calculation.stated for _, calculation in mine[:astray]}
    pending = [calculation for calculation in right if calculation.stated not in done]
    if astray is not None:
        return Flaw(_kind([calculation for _, calculation in mine], astray, pending), mine[astray][0])
    known = reached | done | _numbers([question])
    for index, step in enumerate(steps[:-1]):
        if not find_calculations(step) and not _numbers([step]) <= known:
            return Flaw("wrong_step", index)
    stops_short = pending and not _numbers(gold[-1:]) & done and _numbers(steps[-1:]) <= known
    return Flaw("missing_step" if stops_short else "wrong_answer", len(steps) - 1)


def _astray(mine: Sequence[_Placed], reached: set[Fraction | None]) -> int | None:
    """The first calculation that neither gives one of gold's values nor leads to one by another way."""
    needed: set[Fraction] = set()
    first = None
    for place in reversed(range(len(mine))):
        calculation = mine[place][1]
        if calculation.stated in needed or calculation.stated in reached:
            needed.update(calculation.operands)
        else:
            first = place
    return first


def _contradicting(gold: Sequence[str], steps: Sequence[str]) -> int | None:
    """The first calculation in one of gold's own sentences that gives another result, even if gold has it elsewhere."""
    results: dict[str, set[Fraction | None]] = {}
    for index, calculation in _placed(gold):
        results.setdefault(_words(gold[index]), set()).add(calculation.stated)
    expected = [results.get(words) if (words := _words(step)) else None for step in steps]
    for place, (index, calculation) in enumerate(_placed(steps)):
        if (right := expected[index]) and calculation.stated not in right:
            return place
    return None


def _words(step: str) -> str:
    return " ".join(re.findall(r"[^\W\d]{2,}", step))


def _kind(mine: Sequence[Calculation], place: int, pending: Sequence[Calculation]) -> str:
    this = mine[place]
    if place and _redoes(this, mine[place - 1], mine[place - 1].stated):
        return "repeated_step"
    if not pending:
        return "wrong_step"
    meant = max(pending, key=lambda other: _shared(this, other) + 0.9 * (this.operators == other.operators))
    if Counter(this.operands) == Counter(meant.operands):
        return "wrong_operand" if this.operators == meant.operators else "wrong_operator"
    if this.operators != meant.operators or _shared(this, meant) < len(this.operands) - 1:
        return "wrong_step"
    instead = Counter(this.operands) - Counter(meant.operands)
    for skipped in pending:
        if skipped.stated in meant.operands and any(operand in instead for operand in skipped.operands):
            late = any(_redoes(later, skipped, this.stated) for later in mine[place + 1 : place + 2])
            return "wrong_order" if late else "missing_step"
    return "wrong_operand"


def _redoes(this: Calculation, other: Calculation, value: Fraction | None) -> bool:
    """Whether `this` is `other` with `value` in the place of one operand."""
    if this.operators != other.operators or len(this.operands) != len(other.operands):
        return False
    return [mine for mine, theirs in zip(this.operands, other.operands, strict=True) if mine != theirs] == [value]


def _shared(first: Calculation, second: Calculation) -> int:
    return (Counter(first.operands) & Counter(second.operands)).total()


def _placed(steps: Sequence[str]) -> list[_Placed]:
    return [(i, found) for i, step in enumerate(steps) for found in find_calculations(step) if found.stated is not None]


def _numbers(steps: Sequence[str]) -> set[Fraction]:
    return {number.value for step in steps for number in find_numbers(step)}
