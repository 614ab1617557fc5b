"""Multi-step word problems solved in sentences, as in GSM8K.

question: A baker fills 6 trays with 8 rolls each and sells 30 rolls. How many are left?
answer:   She bakes 6 * 8 = <<6*8=48>>48 rolls.
          She has 48 - 30 = <<48-30=18>>18 left.
          #### 18
"""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from data_gen.arithmetic.calculations import find_calculations
from data_gen.arithmetic.numbers import as_json, exact
from data_gen.free_text import answer_line
from data_gen.free_text.arithmetic_diagnosis import miscalculations
from refiner.files import Published, github
from refiner.reading.answers import final_number
from refiner.reading.steps import one_style, split_working
from refiner.tasks.gold import gold_number, only_answer
from refiner.tasks.steps import EscapedNotation, Steps
from refiner.types import Answer, Draft, Example, Id, Problem, Turn

_DATA = github("openai/grade-school-math", "3101c7d5072418e28b9008a6636bde82a006892c", "grade_school_math/data")
_SHA256 = {
    "train": "17f347dc51477c50d4efb83959dbb7c56297aba886e5544ee2aaed3024813465",
    "test": "3730d312f6e3440559ace48831e51066acaca737f6eabec99bccb9e4b3c39d14",
}


class WorkingNotation(EscapedNotation):
    def evidence(self, problem: Problem, draft: str) -> str:
        value = final_number(draft, problem.question)
        if value is None:
            return "unreadable"
        if miscalculations(self.task.steps(problem, draft)):
            return "miscalculated"
        return "negative" if value < 0 else "whole" if value.denominator == 1 else "fraction"

    def _styled(self, step: str) -> str:
        return one_style(step)


class Gsm8k(Steps):
    name = "gsm8k"
    arithmetic = True
    any_style = True
    supplies = (WorkingNotation,)
    published: ClassVar[Mapping[str, Published]] = {
        f"gsm8k:{split}": Published(f"{_DATA}/{split}.jsonl", sha256, "MIT") for split, sha256 in _SHA256.items()
    }
    instruction = (
        "Solve the problem in short sentences, one a line. Write out every calculation, as in `6 * 8 = 48`. "
        "End with a line `Answer: N` that holds the number alone."
    )
    shots: Sequence[tuple[str, str]] = (
        (
            "A baker fills 6 trays with 8 rolls each and sells 30 rolls. How many rolls are left?",
            "The baker makes 6 * 8 = 48 rolls.\nThere are 48 - 30 = 18 rolls left.\nAnswer: 18",
        ),
        (
            "A ferry ticket costs $14 for an adult and half as much for a child. What do 2 adults and 3 children pay?",
            "A child's ticket costs 14 / 2 = $7.\nThe adults pay 2 * 14 = $28.\nThe children pay 3 * 7 = $21.\n"
            "Together they pay 28 + 21 = $49.\nAnswer: 49",
        ),
        (
            "A tank holds 200 liters. A gardener uses 40% of it and shares the rest among 5 beds. "
            "How many liters does each bed get?",
            "The gardener uses 200 * 40 / 100 = 80 liters.\nThat leaves 200 - 80 = 120 liters.\n"
            "Each bed gets 120 / 5 = 24 liters.\nAnswer: 24",
        ),
    )

    def read(self, id: Id, row: Mapping[str, Any]) -> Example:
        """An `answer` that holds calculations is the whole solution, with or without its `####` line."""
        answer = only_answer(row.get("answer"))
        value = None if answer is None else gold_number(answer)
        if "steps" not in row and isinstance(answer, str) and "=" in answer and find_calculations(answer):
            row = {**row, "steps": answer.splitlines(), "answer": None}
        elif value is not None and ("steps" in row or "\n" not in str(answer)):
            row = {**row, "answer": exact(value)}
        return super().read(id, row)

    def read_draft(self, problem: Problem, draft: Draft | str) -> Turn:
        turn = super().read_draft(problem, draft)
        if turn.unfinished and turn.steps and turn.steps[-1].startswith(answer_line("")):
            turn.steps.pop()
        return turn

    def steps(self, problem: Problem, draft: str) -> list[str]:
        value = final_number(draft, problem.question)
        return split_working(draft, problem.question) + ([] if value is None else [answer_line(exact(value))])

    def answer(self, problem: Problem, draft: str) -> Answer | None:
        value = final_number(draft, problem.question)
        return None if value is None else as_json(value)

    def _is_typeset(self, problem: Problem, reply: str) -> bool:
        return False

    def _calculates(self, example: Example) -> bool:
        return not isinstance(example.answer, str)
