"""What a task tells the pipeline. A draft is always text; only its task knows how to read it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Literal

from data_gen.flaws import UNREADABLE, Feedback, Flaw
from data_gen.sampler import Rule
from refiner.files import Published
from refiner.reading import split_thinking
from refiner.types import Answer, Draft, Example, Id, InputError, Problem, Turn

NotationName = Literal["compact", "paper"]


class Task:
    """Subclass this for a new task. Give `kinds` and `rules`; `read`, `steps`, `answer`, `diagnose` and `score` have
    defaults for a step a line.

    No method that takes a draft may raise on it, whatever it holds: a draft that can't be read is a normal outcome.
    Methods that take a `Problem` serve inference. Those that take an `Example` see gold.
    """

    name: str = ""
    kinds: ClassVar[Mapping[str, str]] = {}
    """Each kind of flaw, in snake case, with a phrase that explains it to a person or a prompted model."""
    hinted: ClassVar[frozenset[str]] = frozenset()
    """The kinds whose flaws carry a hint, which a trained critic learns to write."""
    published: ClassVar[Mapping[str, Published]] = {}
    """Files that can be fetched from their publisher, by a name such as `svamp:train`."""
    instruction: str = "Solve the problem, one step a line. Put the answer alone on the last line."
    """Tells a prompted model what to write, in a form that `steps` and `answer` can read."""
    shots: Sequence[tuple[str, str]] = ()
    """Worked (question, reply) pairs for a prompted model."""
    criteria: Sequence[str] = ()
    """What an open-ended draft must meet. A prompted critic then gives a score."""
    problems: Sequence[Problem] = ()
    """What to solve if no input is given."""
    arithmetic: ClassVar[bool] = False
    """Whether its drafts work out a number from a word problem, so that the built-in critic can verify them."""
    any_style: ClassVar[bool] = False
    """Whether it reads a reply in any style, so that a model needs none of its `instruction`."""
    verbatim: ClassVar[bool] = False
    """A table's cells are text to it: numbers in them are never respelt."""
    supplies: ClassVar[Sequence[type]] = ()
    """Its own `Notation`, `Repair` or `Augmentation`, if it has any. A subclass inherits those that it leaves out."""

    def __init__(self, notation: NotationName = "compact") -> None:
        self.notation = notation

    def read(self, id: Id, row: Mapping[str, Any]) -> Example:
        """One row of a file, with lower-case keys and no empty values. Gold is optional.

        Raise `InputError` with the cause; the caller adds the file and the row.
        """
        if "question" not in row:
            raise InputError("it has no `question`")
        steps = row.get("steps")
        steps = None if steps is None else as_lines(steps)
        return Example(Problem(id, str(row["question"])), row.get("answer"), steps)

    def steps(self, problem: Problem, draft: str) -> list[str]:
        """The draft as a person reads it. A flaw's `step` is an index into this list."""
        return [line.strip() for line in draft.splitlines() if line.strip()]

    def answer(self, problem: Problem, draft: str) -> Answer | None:
        steps = self.steps(problem, draft)
        return steps[-1] if steps else None

    def rules(self, example: Example) -> Mapping[str, Rule]:
        """A perturbation rule for each kind of flaw."""
        raise NotImplementedError

    def diagnose(self, example: Example, draft: str) -> list[Flaw]:
        """What is wrong with any draft: empty only for a right one. The oracle, and the label of all critic data.

        The default names the first step that differs from gold, with the task's first kind of flaw.
        """
        if self.score(example, draft)["correct"]:
            return []
        steps, gold = self.steps(example.problem, draft), self.steps(example.problem, example.steps or "")
        if not steps:
            return [Flaw(UNREADABLE)]
        differing = (index for index, (mine, right) in enumerate(zip(steps, gold, strict=False)) if mine != right)
        return [Flaw(next(iter(self.kinds)), next(differing, len(steps) - 1))]

    def score(self, example: Example, draft: str) -> dict[str, float]:
        """`correct` (0 or 1), which decides accuracy, fixed and broken, then any other measures from 0 to 1."""
        gold = example.answer if example.answer is not None else self.answer(example.problem, example.steps or "")
        answer = self.answer(example.problem, draft)
        return {"correct": float(answer is not None and gold is not None and self.same_answer(answer, gold))}

    # The rest follows from those six, or is needed by one command only.

    def read_question(self, id: Id, row: Mapping[str, Any]) -> Problem:
        """The problem alone, for inference: no gold in the row, however broken, may change or stop it."""
        gold = {"answer", "steps", "equation"}
        return self.read(id, {key: value for key, value in row.items() if key not in gold}).problem

    def same_answer(self, first: Answer, second: Answer) -> bool:
        """For votes and for grading. Where one of them is gold, it is the second."""
        return first == second or str(first).strip().casefold() == str(second).strip().casefold()

    def settle_gold(self, rows: Sequence[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
        """A file's rows before each is `read`, for gold whose meaning shows only in all of them together."""
        return list(rows)

    def read_draft(self, problem: Problem, draft: Draft | str) -> Turn:
        """The one reading of a draft. One that is cut off or unfinished has no answer: its last number is working."""
        draft = Draft(draft) if isinstance(draft, str) else draft
        turn = Turn(**{name: getattr(draft, name) for name in Draft.__dataclass_fields__})
        reply, thinking, unfinished = split_thinking(draft.text)
        if thinking or unfinished:
            turn.text, turn.cut_off = reply, draft.cut_off or unfinished
            turn.reasoning = f"{draft.reasoning}\n\n{thinking}".strip()
        turn.answer = None if turn.cut_off or turn.unfinished else self.answer(problem, turn.text)
        turn.steps = self.steps(problem, turn.text)
        return turn

    def step_starts(self, problem: Problem, draft: str) -> list[int]:
        """Where each of `steps` begins, with its list marker, so that `draft[:starts[k]]` is all before step `k`.

        Empty where the steps are not pieces of the draft.
        """
        from refiner.reading.spans import find_starts  # Its patterns would slow the start of every command.

        return find_starts(draft, self.steps(problem, draft))

    def defect(self, example: Example) -> str | None:
        """Why this example must not be trained on, if there is a reason."""
        if example.steps is None:
            return "it has no gold steps"
        if not self.score(example, example.steps)["correct"]:
            return f"its steps give {self.answer(example.problem, example.steps)}, but its answer is {example.answer}"
        return None

    def generate(self, seed: int | str, simple: bool = False) -> Iterator[Example]:
        """An endless seeded stream of solved problems."""
        raise InputError(f"the task {self.name} has no problem generator: give it a file of solved problems")

    def check(self, problem: Problem, draft: str) -> list[Flaw]:
        """The flaws that can be found with no model and no gold: the `checks` critic."""
        return [Flaw(UNREADABLE)] if self.answer(problem, draft) is None else []

    def check_draft(self, problem: Problem, draft: Draft) -> list[Flaw]:
        """`check`, but an unfinished draft is not at fault for what it lacks."""
        flaws = self.check(problem, draft.text)
        return [flaw for flaw in flaws if flaw.step is not None] if draft.unfinished else flaws

    def can_check(self, problem: Problem, draft: str) -> bool:
        """Whether `check` has anything to verify in this draft. If not, the `checks` critic abstains."""
        return type(self).check is not Task.check

    def explain(self, problem: Problem, draft: str, feedback: Feedback) -> str:
        """Feedback for a person or a prompted model, quoting the draft's own steps."""
        steps = self.steps(problem, draft)
        lines = []
        for flaw in feedback.flaws:
            if flaw.hint and flaw.hint in feedback.text and flaw.hint.endswith("."):  # The words say it already.
                continue
            meaning = self.kinds.get(flaw.kind, flaw.kind.replace("_", " "))
            if flaw.kind == UNREADABLE:
                meaning = "no answer can be read from it"
            where = "In the solution" if flaw.step is None or flaw.step >= len(steps) else f'In "{steps[flaw.step]}"'
            lines.append(f"{where}, {meaning}" + (f": {flaw.hint}." if flaw.hint else "."))
        if feedback.text != Feedback.of(feedback.flaws).text:
            lines.append(feedback.text)
        return " ".join(lines).strip()

    def claims(self, example: Example, draft: str) -> dict[str, tuple[str, str]]:
        """For `refiner eval --nli`: named pairs of a premise from gold and a hypothesis from the draft."""
        raise InputError(f"--nli needs a task with claims to judge, such as moral; {self.name} has none")


def as_lines(cell: object) -> str:
    """A cell's text. A list becomes a line for each item."""
    return "\n".join(map(str, cell)) if isinstance(cell, list) else str(cell)
