"""Any draft of a word problem, in any notation or in prose, read into one form; and its checks, which need no gold."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache

from data_gen.arithmetic.calculations import find_calculations
from data_gen.arithmetic.markup import plain_signs, without_emphasis
from data_gen.arithmetic.notation import MAX_LENGTH, parse, write_working
from data_gen.arithmetic.numbers import numbers_in, same_number, show
from data_gen.arithmetic.program import Given, Program, Unreadable, execute, value_of
from data_gen.equations.constraints import Operation, Working, working_of
from data_gen.equations.trees import post_order, to_program, to_tree
from data_gen.flaws import UNREADABLE, Flaw
from refiner.reading.prose import lift
from refiner.reading.slips import find_slips
from refiner.reading.steps import is_program, plain_working, split_working

# Text that fails to parse and looks like this is a broken program, not prose with an answer somewhere in it.
_CODE = re.compile(
    r"\A\s*#\d+\s*:\s*\w+\s*\(|\A[\d ,.()^*/+-]*\Z|\bnumber\d|__\w+__|[a-z_]\.[a-z_]+\(|^(?:import|def) ", re.MULTILINE
)
_DRESSING = re.compile(r"```\w*|\A\s*\*\*|(?:\*\*|\.)\s*\Z")
_STATED = re.compile(r"\banswer(?: is|:)", re.IGNORECASE)
_MEASURED = re.compile(
    r"how many (?:more |fewer |square |cubic )*(?:inches|feet|km|kg|cm|(?:(?:kilo|centi|milli|tea|table)?"
    r"(?:meter|metre|gram|liter|litre|spoon)|yard|mile|acre|ounce|pound|ton|cup|pint|quart|gallon"
    r"|second|minute|hour|dollar|euro|degree)s)\b",
    re.IGNORECASE,
)
"""A question about an amount that is measured, and so need not be whole."""


@dataclass(frozen=True)
class Solution:
    """`program` holds only the steps that the answer depends on, and `steps` and `values` match it one to one."""

    answer: Fraction | None
    program: Program = ()
    steps: tuple[str, ...] = ()
    values: tuple[Fraction, ...] = ()
    miscalculated: tuple[int, ...] = ()
    fault: str = ""
    """Why there is no answer."""
    shown: bool = True
    """False if the draft has no working, and `program` is only a guess at it."""
    lines: tuple[str, ...] = ()
    """The steps that people see, if they are fewer: a written calculation is one, whatever its count of operators."""

    @property
    def shown_steps(self) -> tuple[str, ...]:
        return self.lines or self.steps

    def on_shown_steps(self, flaws: Sequence[Flaw]) -> list[Flaw]:
        """Flaws that are located in the program, moved to the steps that people see."""

        def moved(flaw: Flaw) -> Flaw:
            if not self.lines or flaw.step is None:
                return flaw
            return replace(flaw, step=self.lines.index(self.steps[min(flaw.step, len(self.steps) - 1)]))

        return list(dict.fromkeys(map(moved, flaws)))

    def in_program(self, flaw: Flaw) -> list[Flaw]:
        """A flaw on a step that people see, at each of that step's operators."""
        if flaw.step is None or flaw.step >= len(self.lines):
            return [flaw]
        return [replace(flaw, step=index) for index, step in enumerate(self.steps) if step == self.lines[flaw.step]]


@lru_cache(maxsize=8192)
def read_solution(question: str, draft: str) -> Solution:
    numbers = numbers_in(question)
    bare = _DRESSING.sub("", draft).strip() if len(draft) <= MAX_LENGTH else draft
    if re.fullmatch(r"[$-]*[\d.,]+", bare):
        return _from_prose(question, draft)
    try:
        program = parse(bare, numbers)
    except Unreadable as error:
        is_code = _CODE.search(bare[:MAX_LENGTH]) and not _STATED.search(draft)
        return _broken(draft, error) if is_code else _from_prose(question, draft)
    try:
        program = to_program(to_tree(program))
        values = execute(program, numbers)
    except Unreadable as error:
        return _broken(_before_the_fault(program, numbers) or draft, error)
    return Solution(values[-1], program, tuple(write_working(program, numbers)), tuple(values))


def read_working(question: str, draft: str, steps: Sequence[str], answer: Fraction | None) -> Working:
    """The operations of a draft whose task has split it into `steps`: one each, or sentences with any number."""
    solution = read_solution(question, draft)
    if solution.program and solution.shown and solution.steps == tuple(steps):
        return Working(working_of(solution.program, numbers_in(question)).operations, answer)
    operations: list[Operation] = []
    for index, step in enumerate(steps):
        for calculation in find_calculations(step):
            sound = calculation.program and calculation.value is not None
            for one in working_of(calculation.program, ()).operations if sound else ():
                known = {earlier.value for earlier in operations}
                sources = (None if one.left in known else one.left, None if one.right in known else one.right)
                operations.append(Operation(index, one.op, one.left, one.right, one.value, sources))
    return Working(tuple(operations), answer)


def check(question: str, draft: str) -> list[Flaw]:
    """What execution shows, on the steps that people see.

    In the trained models' own notation, a negative amount or a fraction of something counted is reported too. They
    learn to revise it; for another writer it is no proof.
    """
    solution = read_solution(question, draft)
    if solution.answer is None:
        return [Flaw(UNREADABLE, None, solution.fault)]
    if solution.miscalculated and (slips := find_slips(question, split_working(draft, question))):
        quote = solution.steps[solution.miscalculated[0]]
        hint = next(iter(find_slips(question, [quote])), slips[0]).hint
        return solution.on_shown_steps([Flaw("miscalculation", solution.miscalculated[0], hint)])
    kind = kind_of_value(question, solution) if is_program(draft) else ""
    is_counted = "how many" in question.lower() and not (kind == "fraction" and _MEASURED.search(question))
    if kind == "negative" or (kind in ("fraction", "endless") and is_counted):
        odd = (i for i, v in enumerate(solution.values) if (v < 0 if kind == "negative" else v.denominator != 1))
        return [Flaw("implausible_value", next(odd, None), "negative" if kind == "negative" else "not whole")]
    return []


def kind_of_value(question: str, solution: Solution) -> str:
    """One word for the answer, set against the problem's own numbers."""
    numbers, answer = numbers_in(question), solution.answer
    if answer is None or solution.miscalculated:
        return "broken"
    if answer <= 0 and all(number >= 0 for number in numbers):
        return "negative" if answer else "zero"
    if answer.denominator == 1:
        return "whole"
    if 1000 % answer.denominator:
        return "endless" if all(number.denominator == 1 for number in numbers) else "long"
    return "fraction" if all(number.denominator == 1 for number in numbers) else "mixed"


def _before_the_fault(program: Program, numbers: Sequence[Fraction]) -> str:
    """A program that can't be run to its end, with real numbers: `4 - 4 = 0, then 12 / 0`."""
    shown = ""
    with suppress(Unreadable):
        for done, step in enumerate(program):
            results, shown = execute(program[:done], numbers), ""
            left, right = (show(value_of(operand, numbers, results)) for operand in (step.left, step.right))
            shown = ", then ".join([*write_working(program[:done], numbers), f"{left} {step.op} {right}"])
    return shown


def _broken(draft: str, error: Unreadable) -> Solution:
    return Solution(
        None,
        steps=(without_emphasis(plain_signs(draft.strip()[:400]))[:200],) if draft.strip() else (),
        fault=str(error),
    )


def _from_prose(question: str, draft: str) -> Solution:
    numbers = numbers_in(question)
    lifted = lift(draft, numbers, question)
    if lifted.answer is None:
        return _broken(draft, Unreadable("it states no answer"))
    try:
        order = post_order(lifted.program or ())
        program = to_program(to_tree(lifted.program or ()))
        values = execute(program, numbers)
    except Unreadable:
        given = next((index for index, number in enumerate(numbers) if same_number(number, lifted.answer)), None)
        program = to_program(lifted.answer if given is None else Given(given))
        return Solution(
            lifted.answer, program, (f"The answer is {show(lifted.answer)}",), (lifted.answer,), shown=False
        )
    slips = tuple(place for place, index in enumerate(order) if index in lifted.miscalculated)
    quotes = tuple(lifted.quotes[index] for index in order)
    written = " ".join(without_emphasis(plain_signs(plain_working(draft, question))).split())
    lines = tuple(dict.fromkeys(reversed(lifted.quotes)))[::-1] if len(set(quotes)) < len(quotes) else ()
    shown = all(quote in written for quote in quotes)
    return Solution(lifted.answer, program, quotes, tuple(values), slips, shown=shown, lines=lines)
