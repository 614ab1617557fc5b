"""Where the calculations that a person typed belong: in one step, after the last, or in place of them all."""

from collections.abc import Sequence
from fractions import Fraction

from data_gen.arithmetic.numbers import same_number, show
from data_gen.arithmetic.operators import OPERATORS
from data_gen.equations.constraints import ANY, Pattern, Working
from refiner.review.english.kinds import Unclear
from refiner.review.english.tokens import Calculation
from refiner.types import Constraint


def typed_constraints(
    typed: Sequence[Calculation], draft: Working, step: int | None, cues: str, remarks: list[str]
) -> list[Constraint]:
    """`step` is the one that the person pointed at, and `cues` are the symbols of all their words."""
    left, op, right = typed[0].patterns[0]
    if left is None:
        holder = next((one for one in draft.at(step) if right in one.sources), None)
        if step is None and holder and "T" not in cues.partition("C")[0]:
            step = holder.step
        if step is None and ("~" in cues or "K" in cues) and len(draft.operations) == 1:
            step = draft.operations[0].step
        if step is None or "T" in cues.partition("C")[0] or ("M" in cues and not holder):
            return _appended(typed, draft, step, remarks)
        if not (target := holder or next(reversed(draft.at(step)), None)):
            return [Constraint("calculation", None, written([(None, op, right)]))]
        left = target.right if right == target.left != target.right else target.left
        if right == target.left and OPERATORS[op].commutes and len(typed) == 1:
            return [Constraint("calculation", step, written([(right, op, left)]))]
    patterns = _worked(typed, left, remarks)
    if step is None:
        step = _implied_step(patterns, draft, cues)
    if step is not None and not _covers_later_steps(patterns, draft, step):
        return [Constraint("calculation", step, written(patterns))]
    goes_on = draft.answer in patterns[0][::2] and draft.operations and _is_result(draft.answer, draft)
    if goes_on and len(patterns) == 1:
        return [Constraint("ending", None, written(patterns)), Constraint("longer")]
    return [Constraint("steps", None, written(patterns))]


def _appended(typed: Sequence[Calculation], draft: Working, step: int | None, remarks: list[str]) -> list[Constraint]:
    last = not draft.at(step) or draft.at(step)[-1] == draft.operations[-1]
    patterns = _worked(typed, draft.answer if last else draft.result(step), remarks)
    if last and len(patterns) == 1:
        return [Constraint("ending", None, written(patterns)), Constraint("longer")]
    return [Constraint("steps" if last else "calculation", None, written(patterns)), Constraint("longer")]


def _worked(typed: Sequence[Calculation], first: Fraction | None, remarks: list[str]) -> list[Pattern]:
    """A calculation with no left number goes on from the one before. A slip in a stated result is put right."""
    patterns: list[Pattern] = []
    value, slips = first, dict[Fraction | None, Fraction]()
    for calculation in typed:
        for left, op, right in calculation.patterns:
            left, right = value if left is None else slips.get(left, left), slips.get(right, right)
            if (op, right) == ("/", 0):
                raise Unclear("Your calculation divides by zero.")
            patterns.append((left, op, right))
            value = None if left is None or right is None else OPERATORS[op].apply(left, right)
        if value is not None and calculation.stated is not None and not same_number(value, calculation.stated):
            remarks.append(f"Your calculation gives {show(value)}, not {show(calculation.stated)}.")
            slips[calculation.stated] = value
    return list(dict.fromkeys(patterns))


def _implied_step(patterns: Sequence[Pattern], draft: Working, cues: str) -> int | None:
    """A lone calculation is the whole working, unless it builds on a step's result, or words say that it mends one."""
    if len(patterns) > 1 or "J" in cues or "R" in cues or len(draft.operations) < 2:
        return None
    numbers = set(patterns[0][::2])
    for one in draft.operations:
        made = {one.left, one.right} - set(one.sources)
        if made & numbers and not one.fits(patterns[0]):
            return one.step
    mended = [one for one in draft.operations if {one.left, one.right} == numbers and not one.fits(patterns[0])]
    return mended[0].step if mended and cues != "C" else None


def _covers_later_steps(patterns: Sequence[Pattern], draft: Working, step: int) -> bool:
    """The whole working was typed while one step was chosen."""
    later = [number for one in draft.operations if one.step > step for number in one.sources if number is not None]
    typed = {number for pattern in patterns for number in pattern[::2]}
    return len(patterns) > 1 and bool(later) and set(later) <= typed


def _is_result(number: Fraction | None, draft: Working) -> bool:
    return all(number not in one.sources for one in draft.operations)


def written(patterns: Sequence[Pattern]) -> str:
    return "; ".join(f"{ANY if left is None else left} {op} {right}" for left, op, right in patterns)
