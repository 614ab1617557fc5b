"""Math word problems, solved by an equation.

    A van holds 1,200 kg. Three crates of 85.5 kg go in. How much more fits?
    #0: multiply(number1, number2) | #1: subtract(number0, #0)

A draft may also be infix with the real numbers, or a frozen model's prose.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from data_gen.arithmetic import notation
from data_gen.arithmetic.numbers import as_json, numbers_in, parse_number, same_number
from data_gen.arithmetic.program import Operand, Program, Unreadable
from data_gen.equations import masking
from data_gen.equations.diagnosis import differences
from data_gen.equations.rules import rules
from data_gen.equations.trees import canonical, same_meaning, to_program, to_tree
from data_gen.flaws import UNREADABLE
from data_gen.sampler import Rule
from refiner.files import Published, github
from refiner.reading import equations
from refiner.reading.equations import read_solution
from refiner.tasks.base import Task, as_lines
from refiner.tasks.gold import gold_number
from refiner.tasks.mwp_parts import EquationAugmentation, EquationNotation, EquationRepair, gold_program, solved_stories
from refiner.types import Answer, Example, Feedback, Flaw, Id, InputError, Problem

_SVAMP = ("arkilpatel/SVAMP", "689d7ccac74b9983a2ac7cc3b264f441b99e7c53")
_REPLACE = "another_calculation_is_needed_in_its_place"
_GOLD = ("equation", "linear_formula", "steps")


class MathWordProblems(Task):
    name = "mwp"
    arithmetic = True
    any_style = True
    supplies = (EquationNotation, EquationRepair, EquationAugmentation)
    kinds: ClassVar[Mapping[str, str]] = {
        "wrong_operator": "the operation is the wrong one",
        "wrong_first_operand": "the first number is not the one that the question needs",
        "wrong_second_operand": "the second number is not the one that the question needs",
        "swapped_operands": "the two numbers are the wrong way round",
        "missing_step": "a step is missing: something that the question needs is left out",
        "extra_step": "this step is not needed",
        "miscalculation": "the arithmetic is wrong",
        "implausible_value": "the result is unlikely for this question",
    }
    published: ClassVar[Mapping[str, Published]] = {
        "svamp:train": Published(
            github(*_SVAMP, "data/mawps-asdiv-a_svamp/train.csv"),
            "c761cdc6390a67a285c6c346a2931f61bc8f47430eceaeb123cc3d0263efa821",
            "MIT; it includes ASDiv-A, which is CC BY-NC 4.0 (non-commercial)",
        ),
        "svamp:test": Published(
            github(*_SVAMP, "SVAMP.json"), "5be77703a6d891ae476d7c082787ad361392aa02453b132516cdd5f4e7934e3e", "MIT"
        ),
    }
    instruction = 'Solve the problem. Write each calculation as an equation, and end with "The answer is N."'
    shots = (
        (
            "A ferry has 6 rows of 8 seats. 31 seats are taken. How many seats are free?",
            "The ferry has 6 * 8 = 48 seats. 48 - 31 = 17 seats are free. The answer is 17.",
        ),
        (
            "Ines planted 14 tulips and 9 ferns. Her brother planted 5 tulips. How many tulips did they plant?",
            "The ferns do not count. They planted 14 + 5 = 19 tulips. The answer is 19.",
        ),
        (
            "A baker packs 72 rolls equally into 9 bags. How many rolls go in each bag?",
            "Each bag gets 72 / 9 = 8 rolls. The answer is 8.",
        ),
    )

    def read(self, id: Id, row: Mapping[str, Any]) -> Example:
        problem = self.read_question(id, row)
        answer = None if "answer" not in row else as_json(gold_number(row["answer"]))
        if (written := _written(row)) is None:
            return Example(problem, answer)
        try:
            steps = notation.write_steps(to_program(canonical(to_tree(written_program(row)))))
        except Unreadable:
            return Example(problem, answer, None, written)
        return Example(problem, self.answer(problem, steps) if answer is None else answer, steps)

    def read_question(self, id: Id, row: Mapping[str, Any]) -> Problem:
        return Problem(id, _question(row)[0])

    def defect(self, example: Example) -> str | None:
        if example.steps is None and example.published:
            fault = (
                read_solution(example.problem.question, example.published).fault
                or "it is not arithmetic that leads to the answer"
            )
            return f"its equation {example.published[:80]!r} can't be used: {fault}"
        return super().defect(example)

    def generate(self, seed: int | str, simple: bool = False) -> Iterator[Example]:
        from data_gen.equations.stories import stories  # Its many modules would slow the start of every command.

        return solved_stories(self, stories(seed, simple=simple))

    def steps(self, problem: Problem, draft: str) -> list[str]:
        return list(read_solution(problem.question, draft).shown_steps)

    def answer(self, problem: Problem, draft: str) -> Answer | None:
        answer = read_solution(problem.question, draft).answer
        return None if answer is None else as_json(answer)

    def check(self, problem: Problem, draft: str) -> list[Flaw]:
        return equations.check(problem.question, draft)

    def can_check(self, problem: Problem, draft: str) -> bool:
        solution = read_solution(problem.question, draft)
        return solution.shown and bool(solution.program)

    def explain(self, problem: Problem, draft: str, feedback: Feedback) -> str:
        """A step that is not needed, just where one is missing, is one flaw to a reader."""
        extra = {flaw.step for flaw in feedback.flaws if flaw.kind == "extra_step"}
        both = {flaw.step for flaw in feedback.flaws if flaw.kind == "missing_step"} & extra
        if not both or feedback.text != Feedback.of(feedback.flaws).text:
            return super().explain(problem, draft, feedback)
        flaws = (Flaw(_REPLACE, flaw.step) if flaw.step in both else flaw for flaw in feedback.flaws)
        return super().explain(problem, draft, Feedback.of(list(dict.fromkeys(flaws))))

    def rules(self, example: Example) -> Mapping[str, Rule]:
        return rules(len(numbers_in(example.problem.question)))

    def diagnose(self, example: Example, draft: str) -> list[Flaw]:
        question = example.problem.question
        solution = read_solution(question, draft)
        if Task.score(self, example, draft)["correct"]:
            return []
        if solution.answer is None:
            return [Flaw(UNREADABLE, None, solution.fault)]
        flaws = [Flaw("miscalculation", step) for step in solution.miscalculated]
        if gold := gold_program(example):
            flaws += differences(to_tree(solution.program), to_tree(gold), numbers_in(question))
        return solution.on_shown_steps(flaws or [Flaw("implausible_value", len(solution.steps) - 1)])

    def score(self, example: Example, draft: str) -> dict[str, float]:
        question = example.problem.question
        solution, gold = read_solution(question, draft), gold_program(example)
        scores = super().score(example, draft)
        if gold:
            mine = solution.program if solution.shown else ()
            scores["equation_match"] = float(
                bool(mine) and same_meaning(to_tree(mine), to_tree(gold), numbers_in(question))
            )
        return scores

    def same_answer(self, first: Answer, second: Answer) -> bool:
        one, other = parse_number(first), parse_number(second)
        return one is not None and other is not None and same_number(one, other)


def written_program(row: Mapping[str, Any]) -> Program:
    """A row's gold equation, in its own order. Empty if it has none."""
    (question, operands), written = _question(row), _written(row) or ""
    if re.search(r"\bnumber\d", written):
        program = notation.parse(written)
        return program if operands is None else masking.renumber(program, operands)
    solution = read_solution(question, written)
    # A guess at unshown working is no gold. A bare number of the problem's is its own working.
    return solution.program if solution.shown or parse_number(written) in numbers_in(question) else ()


def _written(row: Mapping[str, Any]) -> str | None:
    return next((as_lines(row[key]) for key in _GOLD if key in row), None)


def _question(row: Mapping[str, Any]) -> tuple[str, list[Operand] | None]:
    """The whole text with its real numbers; and, if the row had them masked, what each `numberN` stands for."""
    if not {"question", "body"} & row.keys():
        raise InputError("it has no `question`")
    body, text = str(row.get("body", "")).strip(), str(row.get("question", "")).strip()
    if body and "ques" not in row and not text.startswith(body):
        text = f"{body}{',' * body[-1].isalnum()} {text}" if text else body
    if not re.search(r"\bnumber\d", text):
        return text, None
    listed = row.get("numbers", [])
    values = [parse_number(value) for value in (listed if isinstance(listed, list) else str(listed).split())]
    numbers = [value for value in values if value is not None]
    if len(numbers) < len(values):
        raise InputError(f"its `numbers`, {listed!r}, are not all numbers")
    try:
        return masking.unmask(text, numbers)
    except Unreadable as error:
        raise InputError(str(error)) from None
