"""Synthetic natural language reasoning: what follows from if-then rules and a fact.

If a person is small or red, then the person is fast. If Dan is old, then Dan is sad. Dan is tiny and cool.

tiny is small
Dan is person
Dan is small
Dan is fast
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from random import Random
from typing import Any, ClassVar

from data_gen.deductions import diagnosis, drafts, perturb
from data_gen.deductions.diagnosis import INVALID, MISSING_KNOWLEDGE, MISSING_LINK
from data_gen.deductions.generate import Difficulty, harder, make_question, renamed
from data_gen.deductions.puzzles import compact, parse
from data_gen.deductions.solver import solve
from data_gen.deductions.vocabulary import SUBJECTS
from data_gen.flaws import Flaw
from data_gen.sampler import Rule
from refiner.files import Published, github
from refiner.tasks.base import Task, as_lines
from refiner.tasks.parts import Augmentation, Notation, Repair
from refiner.types import Answer, Draft, Example, Id, InputError, Problem

_URL = github("debjitpaul/refiner", "64521fbb526c0666d8a14e6e8623490c6812139c", "data/srn")
_SHA256 = {
    "train": "2a2b1d880b91c1fb4b2b0eb0f27f8b8f7eef69f2bf996dac0f2134e64554c2b3",
    "val": "c7ab31b23f833ecc50687fc4fdcfa152886f42a520ca8059b1bb6113c86c632b",
    "test": "b76f862d7892e57dc171885f22cca8287afc006e1d7dd7f475621f850113452f",
}
_MIX: dict[Difficulty, int] = {"easy": 4, "medium": 6, "hard": 90}
_HARDER = 0.6
"""The share of varied puzzles that get another fact, besides other words."""
_NUMBER = re.compile(r"#\d+:")
_LEAD = re.compile(
    r"^[\W\d]*(?:(?:conclusion|(?:final )?answer)\W*:\W*)?(?:(?:so|therefore|thus|hence),? )?"
    r"|(?<=\bnothing)(?: new| else)? follows",
    re.IGNORECASE,
)
_FORM = (
    "The trained models know only if-then rules about one subject, with one-word attributes and no negation, and then "
    'a fact: "If a person is small or red, then the person is fast. Dan is tiny and cool." '
    f"If a rule is about a category, such as a person, the subject must be one of: {', '.join(SUBJECTS)}."
)


class PuzzleNotation(Notation):
    def source(self, problem: Problem) -> str:
        puzzle = parse(problem.question)
        return compact(puzzle) if puzzle and self.task.notation == "compact" else super().source(problem)

    def refusal(self, problem: Problem) -> str:
        return "" if parse(problem.question) else _FORM

    def encode(self, problem: Problem, draft: str) -> str:
        if self.task.notation == "paper":
            return " ".join(f"#{index}: {step}" for index, step in enumerate(self.task.steps(problem, draft)))
        puzzle = parse(problem.question)
        return drafts.shorten(puzzle, drafts.read(puzzle, draft)) if puzzle else super().encode(problem, draft)

    def decode(self, problem: Problem, output: str) -> str:
        if self.task.notation == "paper":
            return "\n".join(filter(None, map(str.strip, _NUMBER.split(output))))
        puzzle = parse(problem.question)
        return drafts.expand(puzzle, output) if puzzle else super().decode(problem, output)


class PuzzleRepair(Repair):
    def contrast(self, problem: Problem, draft: str, candidate: str) -> list[Flaw]:
        puzzle = parse(problem.question)
        return diagnosis.contrast(puzzle, *(drafts.read(puzzle, text) for text in (draft, candidate))) if puzzle else []

    def follows(self, problem: Problem, draft: str, flaws: Sequence[Flaw], revision: str) -> bool:
        """A revision does not repeat a step that was called invalid."""
        steps = dict(enumerate(self.task.steps(problem, draft)))
        refuted = {steps.get(flaw.step) for flaw in flaws if flaw.kind == INVALID and flaw.step is not None}
        return refuted.isdisjoint(self.task.steps(problem, revision))


class PuzzleAugmentation(Augmentation):
    def vary(self, example: Example, rng: Random) -> Example:
        if not (puzzle := parse(example.problem.question)):
            return example
        puzzle = harder(puzzle, rng) if rng.random() < _HARDER else puzzle
        return self.task.read(f"{example.problem.id}+", {"question": renamed(puzzle, rng)})


class Snlr(Task):
    """A question that the solver cannot parse goes to a frozen model as it is, and is judged by its answer alone."""

    name = "snlr"
    supplies = (PuzzleNotation, PuzzleRepair, PuzzleAugmentation)
    kinds: ClassVar[Mapping[str, str]] = {
        INVALID: "this does not follow from the rules and the fact",
        MISSING_LINK: "a step is missing here: that the subject meets a rule's condition, or what that rule gives",
        MISSING_KNOWLEDGE: "a step is missing here: what a word of the fact means, or what the subject is",
    }
    published: ClassVar[Mapping[str, Published]] = {
        f"snlr:{split}": Published(f"{_URL}/srn_{split}.json", sha256, "Apache-2.0")
        for split, sha256 in _SHA256.items()
    }
    instruction = (
        "Say what the rules add to the fact. Apply each rule to the fact only, never to another rule's result. "
        "Write one short statement a line: any synonym that you use, the subject's category if a rule names it, and "
        'the condition that the subject meets. End with "Conclusion:" and all that is new, or "Conclusion: Nothing".'
    )
    shots = (
        (
            "If a person is small or red, then the person is fast. Dan is tiny and cool.",
            "tiny is small\nDan is a person\nDan is small\nConclusion: Dan is fast",
        ),
        (
            "If a cow is big and slow, then the cow is happy. The cow is huge and young.",
            "Conclusion: Nothing",
        ),
        (
            "If a rose is soft, then it is red. If a plant is old, then it is weak. The rose is soft and old.",
            "The rose is soft\nThe rose is a plant\nThe rose is old\nConclusion: The rose is red and weak",
        ),
    )

    def read(self, id: Id, row: Mapping[str, Any]) -> Example:
        problem = self.read_question(id, row)
        answer, published = (_text(row, *keys) for keys in [("consequents", "answer"), ("explanations", "steps")])
        puzzle = parse(problem.question)
        steps = drafts.write(puzzle, solve(puzzle)) if puzzle else published
        answer = answer.replace(".\n", " and ").rstrip(".") if answer else self.answer(problem, steps or "")
        return Example(problem, answer, steps, published)

    def read_question(self, id: Id, row: Mapping[str, Any]) -> Problem:
        rules, fact, question = (_text(row, key) for key in ("rules", "fact", "question"))
        if rules and fact:
            lines = filter(None, map(str.strip, f"{rules}\n{fact}".splitlines()))
            return Problem(id, " ".join(line if line[-1] in ".;:?!" else f"{line}." for line in lines))
        if rules or fact or not question:
            raise InputError("it needs both `rules` and `fact`, or else a `question` that holds them")
        return Problem(id, question)

    def generate(self, seed: int | str, simple: bool = False) -> Iterator[Example]:
        for index in count():
            rng = Random(f"snlr/{seed}/{index}")
            difficulty: Difficulty = "easy" if simple else rng.choices(list(_MIX), list(_MIX.values()))[0]
            yield self.read(f"{difficulty}-{seed}-{index}", {"question": make_question(rng, difficulty)})

    def steps(self, problem: Problem, draft: str) -> list[str]:
        if puzzle := parse(problem.question):
            return [drafts.show(puzzle, step) for step in drafts.read(puzzle, draft)]
        return [step for line in _NUMBER.sub("\n", draft).splitlines() if (step := _LEAD.sub("", line).strip(" .*"))]

    def answer(self, problem: Problem, draft: str) -> str | None:
        steps, puzzle = self.steps(problem, draft), parse(problem.question)
        if not steps:
            return None
        return (
            f"The {steps[-1]}" if puzzle and puzzle.article and steps[-1].startswith(f"{puzzle.name} ") else steps[-1]
        )

    def check(self, problem: Problem, draft: str) -> list[Flaw]:
        puzzle = parse(problem.question)
        return diagnosis.diagnose(puzzle, drafts.read(puzzle, draft)) if puzzle else super().check(problem, draft)

    def check_draft(self, problem: Problem, draft: Draft) -> list[Flaw]:
        """The last step of a beginning is no conclusion, and what is missing may yet come."""
        puzzle = parse(problem.question)
        if not (puzzle and draft.unfinished):
            return super().check_draft(problem, draft)
        steps = [*drafts.read(puzzle, draft.text), solve(puzzle)[-1]]
        return [flaw for flaw in diagnosis.diagnose(puzzle, steps) if flaw.kind == INVALID]

    def can_check(self, problem: Problem, draft: str) -> bool:
        return parse(problem.question) is not None

    def rules(self, example: Example) -> Mapping[str, Rule]:
        puzzle = parse(example.problem.question)
        return perturb.rules(puzzle) if puzzle else {}

    def defect(self, example: Example) -> str | None:
        if parse(example.problem.question) is None:
            return "the solver cannot read its rules and fact"
        return super().defect(example)

    def diagnose(self, example: Example, draft: str) -> list[Flaw]:
        if self.defect(example) is None or not (steps := self.steps(example.problem, draft)):
            return self.check(example.problem, draft)
        return [] if self.score(example, draft)["correct"] else [Flaw(INVALID, len(steps) - 1)]

    def score(self, example: Example, draft: str) -> dict[str, float]:
        problem = example.problem
        steps = [step.lower() for step in self.steps(problem, draft)]
        scores = {"correct": float(bool(steps) and self._concludes(problem, steps[-1], str(example.answer)))}
        for name, gold in (("steps", example.steps), ("published_steps", example.published)):
            if gold is not None:
                right = [step.lower() for step in self.steps(problem, gold)]
                scores[f"{name}_in_order"] = float(steps == right)
                scores[f"{name}_as_set"] = float(set(map(_words, steps)) == set(map(_words, right)))
        return scores

    def same_answer(self, first: Answer, second: Answer) -> bool:
        return _words(str(first)) == _words(str(second))

    def _concludes(self, problem: Problem, conclusion: str, gold: str) -> bool:
        """A gold answer may also be bare attributes, such as `red and big`."""
        forms = (gold, self.answer(problem, f"Answer: {gold}") or gold)
        return any(self.same_answer(conclusion, form) for form in forms)


def _text(row: Mapping[str, Any], *keys: str) -> str | None:
    """The first of these columns that the row has. A list becomes lines."""
    value = next((row[key] for key in keys if key in row), "")
    return as_lines(value).strip() or None


def _words(statement: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", statement.lower())) - {"a", "an", "the", "is", "and"}
