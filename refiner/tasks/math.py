r"""Any mathematical answer: a word problem's number, an expression, an interval, a matrix.

question: Factor $x^2 + 2x + 1$.
answer:   (x+1)^2
"""

import math
import re
from collections.abc import Mapping
from fractions import Fraction
from functools import cache
from typing import Any

from data_gen.arithmetic.numbers import as_json, exact
from refiner.files import Published
from refiner.reading.expressions import ASKS_NUMBER, final_value, gold_value, is_ambiguous, is_typeset, same_expression
from refiner.reading.steps import is_program, plain_working, split_paragraphs
from refiner.tasks.base import Task
from refiner.tasks.gold import only_answer
from refiner.tasks.gsm8k import Gsm8k
from refiner.types import Answer, Example, Id, InputError, Problem

_MATH500 = Published(
    "https://media.githubusercontent.com/media/openai/prm800k/00811d6de065642a6967b9017d4cee59550c0ef4"
    "/prm800k/math_splits/test.jsonl",
    "35dc41080a3680858b27fa7e0533d2d547825316fc5dafe5d316f4ccc5a06132",
    "MIT",
)
_SIMPLE = 10**5
"""The largest denominator of a fraction that is known again from its float."""
_ASKS_PERCENT = re.compile(r"per ?cent|(?<![\d\\])(?<!\d )\\?%", re.IGNORECASE)
_ENDING = 120


class _Ratio(float):
    """It was written as a fraction, so it is no rounded decimal: 33/100 is not 1/3."""


class _Percent(float):
    """It was written with a percent sign that the question did not ask for: 12.5% is 12.5, and also 1/8."""


class _WholePercent(int):
    pass


_PERCENTS = (_Percent, _WholePercent)


class Math(Gsm8k):
    name = "math"
    instruction = "Solve the problem step by step. Write out every calculation. Put the final answer in \\boxed{}."
    shots = (
        (
            "A baker fills 6 trays with 8 rolls each and sells 30 rolls. How many rolls are left?",
            "The baker makes 6 * 8 = 48 rolls.\nThere are 48 - 30 = 18 rolls left.\nThe answer is \\boxed{18}.",
        ),
        (
            "A square has an area of $50$. Find its perimeter.",
            "Its side is $\\sqrt{50} = 5\\sqrt{2}$.\nThe perimeter is $4 \\cdot 5\\sqrt{2} = 20\\sqrt{2}$.\n"
            "The answer is $\\boxed{20\\sqrt{2}}$.",
        ),
    )

    @property
    def published(self) -> Mapping[str, Published]:  # type: ignore[override]
        return {"math500": _MATH500, **Gsm8k.published, **_equations().published}

    def read(self, id: Id, row: Mapping[str, Any]) -> Example:
        """Gold is the `answer`, else what the `steps`, the `solution` or the `equation` come to."""
        problem, answer = self.read_question(id, row), only_answer(row.get("answer"))
        written = row.get("steps")
        if row.keys() & {"equation", "linear_formula"} or is_program(str(written)):
            solved = _equations().read(id, {key: value for key, value in row.items() if key != "answer"})
            written = self.steps(problem, solved.steps) if solved.steps else None
            answer = solved.answer if answer is None else answer
        if written is None and "\\boxed" in (solution := str(row.get("solution", ""))):
            written = solution.splitlines()
        elif written is None and answer is None:
            answer = row.get("solution")
        if written is None and isinstance(answer, str) and "\n" in answer.strip() and "\\begin" not in answer[:9]:
            written, answer = answer.splitlines(), None
        gold = {"question": problem.question, "steps": written, "answer": answer}
        return super(Gsm8k, self).read(id, {key: value for key, value in gold.items() if value is not None})

    def read_question(self, id: Id, row: Mapping[str, Any]) -> Problem:
        return (
            _equations().read_question(id, row) if row.keys() & {"body", "numbers"} else super().read_question(id, row)
        )

    def read_answer(self, problem: Problem, cell: object) -> Answer:
        if is_ambiguous(cell, problem.question):
            several, one = (str(cell).strip().replace(",", sign) for sign in (", ", "."))
            raise InputError(f"its answer {cell!r} is ambiguous: write {several!r} for two numbers, or {one!r} for one")
        if (value := gold_value(cell, problem.question)) is None:
            raise InputError(f"no answer can be read from {str(cell)[:60]!r}")
        return _as_written(value, str(cell), problem.question) if isinstance(value, Fraction) else value

    def steps(self, problem: Problem, draft: str) -> list[str]:
        if is_program(draft):
            return _equations().steps(problem, draft)
        if is_typeset(problem.question, draft):
            return split_paragraphs(plain_working(draft, problem.question))
        return super().steps(problem, draft)

    def answer(self, problem: Problem, draft: str) -> Answer | None:
        if is_program(draft):
            return _equations().answer(problem, draft)
        value = final_value(draft, problem.question)
        return _as_written(value, draft, problem.question) if isinstance(value, Fraction) else value

    def same_answer(self, first: Answer, second: Answer) -> bool:
        if isinstance(first, str) or isinstance(second, str):
            return same_expression(_latex(first), _latex(second))
        if isinstance(first, _PERCENTS) != isinstance(second, _PERCENTS):
            percent, plain = (first, second) if isinstance(first, _PERCENTS) else (second, first)
            if self.same_answer(float(Fraction(str(percent)) / 100), plain):
                return True
        if isinstance(first, _Ratio) or isinstance(second, _Ratio):
            return math.isclose(first, second)
        # A decimal stands for a fraction only if that is the simpler: 0.33 for 1/3, but not 1/4 for 20/81.
        simpler, other = sorted(map(_fraction, (first, second)), key=lambda value: value.denominator)
        is_rounded_fraction = simpler != other and 10**8 % simpler.denominator == 0 and other.denominator <= _SIMPLE
        return not is_rounded_fraction and super().same_answer(first, second)

    def can_check(self, problem: Problem, draft: str) -> bool:
        return self.answer(problem, draft) is not None and super().can_check(problem, draft)

    def _is_typeset(self, problem: Problem, reply: str) -> bool:
        return is_typeset(problem.question, reply)

    def _needs_answer(self, problem: Problem, draft: str) -> bool:
        """A proof or an explanation has no answer to read, and is none the worse."""
        return not draft.strip() or bool(ASKS_NUMBER.search(problem.question))


@cache
def _equations() -> Task:
    """Reads the files and the drafts that are in its notations."""
    from refiner.tasks.mwp import MathWordProblems  # Its many modules would slow the start of every command.

    return MathWordProblems()


def _as_written(value: Fraction, text: str, question: str) -> int | float:
    """A plain number wherever it is stored or shown, which remembers how the end of its text wrote it."""
    number, ending = as_json(value), text[-_ENDING:]
    is_percent = "%" in ending and re.search(rf"(?<![\d.]){re.escape(str(number))}\}}? ?\\?%", ending)
    if is_percent and not _ASKS_PERCENT.search(question):
        return _WholePercent(number) if value.denominator == 1 else _Percent(number)
    is_short_decimal = value.denominator != 1 and 10**8 % value.denominator == 0
    if is_short_decimal and ("/" in ending or "frac" in ending) and str(abs(number)).lstrip("0") not in ending:
        return _Ratio(number)
    return number


def _fraction(number: float) -> Fraction:
    """A fraction that was stored as a float is that fraction again."""
    simple = Fraction(number).limit_denominator(_SIMPLE)
    return simple if float(simple) == number else Fraction(number)


def _latex(answer: Answer) -> str:
    is_fraction = isinstance(answer, float) and _fraction(answer).denominator <= _SIMPLE
    return exact(_fraction(float(answer))) if is_fraction else str(answer)
