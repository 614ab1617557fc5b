"""Critic data: drafts with their true flaws, made by rule, and their file formats."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any, Self

from data_gen.flaws import UNREADABLE, render_flaws
from data_gen.sampler import flawed_drafts
from refiner.files import read_records, require_format
from refiner.tasks.base import Task
from refiner.types import Draft, Example, Flaw, InputError, Problem, Trace, Turn

FORMAT = 1
NO_FLAW = "no hint"


@dataclass(frozen=True)
class LabelledDraft:
    """A draft that is known to be right or wrong. A wrong one has no flaws if it is not known where it goes wrong."""

    problem: Problem
    turn: Turn
    wrong: bool
    flaws: tuple[Flaw, ...] = ()
    gold: str | None = None
    """A right solution of the problem, written as a draft."""
    source: str = "rule"
    """Where the draft is from: `rule`, `gold`, `generator`, `recorded`, `model` or `person`."""

    @classmethod
    def of_gold(cls, task: Task, example: Example) -> Self:
        turn = task.read_draft(example.problem, example.steps or "")
        return cls(example.problem, turn, False, (), example.steps, "gold")

    @property
    def draft(self) -> str:
        return self.turn.text

    def trace(self) -> Trace:
        """As a critic takes it, without the label."""
        return Trace(self.problem, [self.turn])


def by_answer(task: Task, example: Example, draft: Draft | str, source: str = "generator") -> LabelledDraft:
    """Labelled by its final answer alone, which a draft that was cut off does not have."""
    turn = task.read_draft(example.problem, draft)
    wrong = turn.cut_off or not task.score(example, turn.text)["correct"]
    return LabelledDraft(example.problem, turn, wrong, (), example.steps, source)


def by_problem(drafts: Iterable[LabelledDraft]) -> dict[str, list[LabelledDraft]]:
    """By the question's words, so that one problem under two ids is never on both sides of a split."""
    problems = defaultdict(list)
    for draft in drafts:
        problems[" ".join(draft.problem.question.split())].append(draft)
    return problems


def labelled(task: Task, example: Example, draft: str, source: str) -> LabelledDraft:
    """Any draft, diagnosed against gold. An answer alone can't say where it went wrong: only the checks can, then."""
    problem, found = example.problem, task.diagnose(example, draft)
    proven = set() if example.steps else {(flaw.kind, flaw.step) for flaw in task.check(problem, draft)}
    flaws = [flaw for flaw in found if example.steps or (flaw.kind, flaw.step) in proven]
    return LabelledDraft(problem, task.read_draft(problem, draft), bool(found), tuple(flaws), example.steps, source)


def differs_from_gold(task: Task, example: Example, draft: str) -> bool:
    """Whether the draft's steps are other than gold's, though its answer may be right."""
    return task.steps(example.problem, draft) != task.steps(example.problem, example.steps or "")


def labelled_together(task: Task, example: Example, drafts: Sequence[str], source: str) -> list[LabelledDraft]:
    """One problem's drafts. Without gold steps, a wrong one is compared with the right one that it follows longest."""
    rows = [labelled(task, example, draft, source) for draft in drafts]
    if example.steps or not any(row.wrong for row in rows):
        return rows
    solved = [found for row in rows if not row.wrong and (found := as_solution(task, row))]

    def compared(row: LabelledDraft) -> LabelledDraft:
        words = set(row.draft.split())
        nearest_first = sorted(solved, key=lambda right: -len(words.intersection((right.steps or "").split())))
        flaws = max((task.diagnose(right, row.draft) for right in nearest_first), key=_first_step)
        return row if flaws == task.diagnose(example, row.draft) else replace(row, flaws=tuple(flaws))

    return [compared(row) if row.wrong and solved and as_solution(task, row) else row for row in rows]


def as_solution(task: Task, row: LabelledDraft) -> Example | None:
    """The draft as a solved problem, if it shows working that leads to its own answer."""
    problem, answer = row.problem, row.turn.answer
    with suppress(InputError):
        cells = {"question": problem.question, "steps": row.draft.splitlines(), "answer": answer}
        solved = replace(task.read(problem.id, cells), problem=problem)
        return None if task.defect(solved) else solved
    return None


def _first_step(flaws: Sequence[Flaw]) -> int:
    return min((flaw.step or 0 for flaw in flaws), default=0)


def perturbed(task: Task, example: Example, rng: Random) -> Iterator[LabelledDraft]:
    """Wrong drafts of one solved problem, made by the task's rules."""
    drafts = flawed_drafts(example.steps or "", task.rules(example), partial(task.diagnose, example), rng)
    for draft, flaws in drafts:
        yield LabelledDraft(example.problem, task.read_draft(example.problem, draft), True, flaws, example.steps)


def rule_rows(task: Task, examples: Iterable[Example], seed: int, per_problem: int) -> Iterator[LabelledDraft]:
    """Flawed drafts, each with one copy of the correct draft so that the two verdicts are balanced."""
    for example in examples:
        rng = Random(f"{seed}:{example.problem.question}")
        for row in islice(perturbed(task, example, rng), per_problem):
            yield row
            yield LabelledDraft.of_gold(task, example)


def dump_row(task: Task, row: LabelledDraft) -> dict[str, Any]:
    return {
        "id": row.problem.id,
        "question": row.problem.question,
        "draft": row.draft,
        "wrong": row.wrong,
        "feedback": render_flaws(row.flaws) if row.wrong else NO_FLAW,
        "flaws": [asdict(flaw) for flaw in row.flaws],
        "gold": row.gold,
        "source": row.source,
        "task": task.name,
        "format": FORMAT,
    }


def dump_stepwise(task: Task, row: LabelledDraft) -> dict[str, Any] | None:
    """TRL's stepwise supervision: true until the first flaw, and false from there on. None if that step is unknown."""
    steps = row.turn.steps or [row.draft]
    if row.wrong and len(steps) > 1 and all(flaw.kind == UNREADABLE for flaw in row.flaws):
        return None
    first = min(_first_step(row.flaws), len(steps) - 1) if row.wrong else len(steps)
    return {"prompt": row.problem.question, "completions": steps, "labels": [i < first for i in range(len(steps))]}


def read_critic_rows(path: str | Path, task: Task | None = None) -> Iterator[LabelledDraft]:
    """With a task, the drafts are read by it, and rows that were made for another are refused."""
    for line, record in read_records(path):
        where = f"{path}, line {line}"
        try:
            require_format(record["format"], FORMAT, f"{where}: it")
            if task and record["task"] != task.name:
                raise InputError(f"{where}: it is critic data for the task {record['task']}, not {task.name}")
            flaws = tuple(Flaw(**flaw) for flaw in record["flaws"])
            problem = Problem(record["id"], record["question"])
            turn = task.read_draft(problem, record["draft"]) if task else Turn(record["draft"])
            yield LabelledDraft(problem, turn, record["wrong"], flaws, record["gold"], record["source"])
        except (KeyError, TypeError) as error:
            raise InputError(f"{where}: not a row of `refiner data`: {error} is missing or malformed") from None
