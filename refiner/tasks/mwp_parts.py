"""What word problems supply for training: numbers masked by letters, edits of an equation, and harder variants."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice, product
from random import Random
from typing import TYPE_CHECKING

from data_gen.arithmetic import notation
from data_gen.arithmetic.numbers import numbers_in, parse_number
from data_gen.arithmetic.program import Given, Program, Unreadable
from data_gen.equations import masking, reflections
from data_gen.equations.constants import implied
from data_gen.equations.distractors import add_distractor
from data_gen.equations.repair import repairs
from data_gen.equations.trees import to_program, to_tree
from data_gen.equations.worked import problems_from
from refiner.reading import equations
from refiner.reading.equations import read_solution
from refiner.tasks.base import Task
from refiner.tasks.parts import Augmentation, Notation, Repair
from refiner.types import Example, Flaw, Problem

if TYPE_CHECKING:
    from data_gen.equations.stories import Story

_MOST_PLACINGS = 4
_NO_EQUATION = "(no equation that fits the problem)"
"""With no number in it that could be taken for an answer."""
_ROUNDINGS = {"ceil": "round the quotient up", "floor": "round the quotient down", "mod": "take the remainder"}
_FUNCTION_WORDS = re.compile(
    r"\b(?:how|many|much|what|more|fewer|less|than|left|each|every|per|all|total|altogether|together|now|if|there"
    r"|some|then|after|into|from|to|at|on|of|in|with|for|and|but|did|will|would|were|had|has|need)\b"
)


class EquationNotation(Notation):
    def source(self, problem: Problem) -> str:
        return masking.mask(problem.question, self._names(problem))

    def encode(self, problem: Problem, draft: str) -> str:
        program = read_solution(problem.question, draft).program
        if not program:
            return "nothing"
        if self.task.notation == "paper":
            return notation.write_steps(program).replace("(", " ( ").replace(")", " )")
        return notation.write_chain(program, self._names(problem))

    def decode(self, problem: Problem, output: str) -> str:
        with suppress(Unreadable):
            paper = self.task.notation == "paper"
            program = notation.parse(output) if paper else notation.parse_chain(output, self._names(problem))
            return notation.write_steps(program)
        return _NO_EQUATION

    def evidence(self, problem: Problem, draft: str) -> str:
        if self.task.notation == "paper":
            return ""
        return equations.kind_of_value(problem.question, read_solution(problem.question, draft))

    def _names(self, problem: Problem) -> list[str]:
        count = len(numbers_in(problem.question))
        if self.task.notation == "paper":
            return [f"number{index}" for index in range(count)]
        return masking.letters_for(problem.question, count)


class EquationRepair(Repair):
    def repeats(self, problem: Problem, draft: str, revision: str) -> bool:
        return self.task.answer(problem, draft) == self.task.answer(problem, revision)

    def contrast(self, problem: Problem, draft: str, candidate: str) -> list[Flaw]:
        solution = read_solution(problem.question, draft)
        if not solution.shown:  # Its steps are our guess, and the writer would not know them.
            return [Flaw("implausible_value", len(solution.shown_steps) - 1)]
        roundings = self._roundings(problem, draft).items()
        return [flaw for flaw, text in roundings if text == candidate] or self._edits(problem, draft, candidate)

    def follows(self, problem: Problem, draft: str, flaws: Sequence[Flaw], revision: str) -> bool:
        if any(flaw.kind == "implausible_value" for flaw in flaws):
            return not self.task.check(problem, revision)
        if asked := [text for flaw, text in self._roundings(problem, draft).items() if flaw in flaws]:
            return self.repeats(problem, asked[0], revision)
        repaired = self._edits(problem, draft, revision)
        return {(flaw.kind, flaw.step) for flaw in flaws} <= {(flaw.kind, flaw.step) for flaw in repaired}

    def repairs(self, problem: Problem, draft: str, flaws: Sequence[Flaw]) -> list[str]:
        unasked = any(flaw.kind == "implausible_value" for flaw in flaws)
        if rounded := [text for flaw, text in self._roundings(problem, draft).items() if unasked or flaw in flaws]:
            return rounded
        solution, count = read_solution(problem.question, draft), len(numbers_in(problem.question))
        placings = islice(product(*map(solution.in_program, flaws)), _MOST_PLACINGS if solution.program else 0)
        constants = implied(problem.question)
        trees = dict.fromkeys(
            t for flaws in placings for t in repairs(to_tree(solution.program), flaws, count, constants)
        )
        return [notation.write_steps(to_program(tree)) for tree in trees]

    def _roundings(self, problem: Problem, draft: str) -> dict[Flaw, str]:
        """Each way to make a fraction of something counted whole, under the feedback that asks for it."""
        step = next((flaw.step for flaw in self.task.check(problem, draft) if flaw.hint == "not whole"), None)
        program = read_solution(problem.question, draft).program
        if step is None or program[step].op != "/":
            return {}
        return {
            Flaw("wrong_operator", step, words): notation.write_steps(
                (*program[:step], replace(program[step], op=op), *program[step + 1 :])
            )
            for op, words in _ROUNDINGS.items()
        }

    def _edits(self, problem: Problem, draft: str, other: str) -> list[Flaw]:
        return self.task.diagnose(Example(problem, self.task.answer(problem, other), other), draft)


class EquationAugmentation(Augmentation):
    @cached_property
    def kinds(self) -> frozenset[str]:  # type: ignore[override]
        from data_gen.equations.stories import KINDS

        return KINDS

    def kind(self, generated: Example) -> str:
        return str(generated.problem.id).partition("-")[0]

    def everyday(self, seed: int | str) -> Iterator[Example]:
        from data_gen.equations.stories import stories

        return solved_stories(self.task, stories(seed, everyday=True))

    def from_prose(self, example: Example, solution: str, rng: Random) -> list[Example]:
        answer = parse_number(example.answer)
        found = [] if answer is None else problems_from(example.problem.question, solution, answer, rng)
        rows = ({"question": one.question, "steps": notation.write_steps(one.program)} for one in found)
        return [self.task.read(f"{example.problem.id}.{place}", row) for place, row in enumerate(rows)]

    def family(self, example: Example) -> str:
        """Published problems repeat a template with other names and things; its function words give it away."""
        return " ".join(_FUNCTION_WORDS.findall(example.problem.question.lower()))

    def vary(self, example: Example, rng: Random) -> Example:
        question = masking.respace(example.problem.question)
        count = len(numbers_in(question))
        if not (added := add_distractor(question, rng)) or len(numbers_in(added[0])) != count + 1:
            return example
        moved = masking.renumber(gold_program(example), [Given(i + (i >= added[1])) for i in range(count)])
        varied = Example(Problem(f"{example.problem.id}+", added[0]), example.answer, notation.write_steps(moved))
        return example if self.task.defect(varied) else varied

    def rephrase(self, example: Example, rng: Random) -> str:
        numbers = numbers_in(example.problem.question)
        return notation.write_steps(reflections.alternative(gold_program(example), numbers, rng))

    def reflect(self, example: Example, rng: Random) -> str:
        return self.reflect_with(example, self.rephrase(example, rng), rng)

    def reflect_with(self, example: Example, alternative: str, rng: Random) -> str:
        numbers = numbers_in(example.problem.question)
        letters = masking.letters_for(example.problem.question, len(numbers) + 1)
        text = f"also {Notation.of(self.task).encode(example.problem, alternative)}"
        if follow_up := reflections.follow_up(gold_program(example), numbers, rng):
            steps = notation.write_chain(follow_up[1], letters)
            text += f". If the answer is {letters[-1]} then {letters[follow_up[0]]} is {steps}"
        return text


def solved_stories(task: Task, told: Iterator["Story"]) -> Iterator[Example]:
    for index, story in enumerate(told):
        yield task.read(f"{story.kind}-{index}", {"question": story.text, "equation": story.equation})


def gold_program(example: Example) -> Program:
    return read_solution(example.problem.question, example.steps).program if example.steps else ()
