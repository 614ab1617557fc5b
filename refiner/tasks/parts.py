"""What a task may supply to get more out of training. Each part has defaults that suit a step a line."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import Self

from refiner.tasks.base import Task
from refiner.types import Example, Flaw, InputError, Problem


class Part:
    _once_on_task: Sequence[str] = ()
    """Methods that a task could once define itself. To pass over one in silence would train another model."""

    def __init__(self, task: Task) -> None:
        self.task = task

    @classmethod
    def of(cls, task: Task) -> Self:
        """The part of this kind that the task or its nearest parent `supplies`, else the default."""
        for name in cls._once_on_task:
            if callable(getattr(task, name, None)):
                raise InputError(
                    f"{type(task).__name__}.{name} would never be called: "
                    f"move it to a subclass of {cls.__name__}, and list that in the task's `supplies`"
                )
        supplied = (part for owner in type(task).__mro__ for part in vars(owner).get("supplies", ()))
        return next((part for part in supplied if issubclass(part, cls)), cls)(task)


class Notation(Part):
    """What the trained models read and write. Their vocabulary may have no line break and none of { } < \\ ^ ~ `"""

    _once_on_task = ("source", "encode", "decode", "evidence")

    def source(self, problem: Problem) -> str:
        return " ".join(problem.question.split())

    def encode(self, problem: Problem, draft: str) -> str:
        """A draft in the trained models' notation, with the same steps in the same order, on one line."""
        return " | ".join(self.task.steps(problem, draft))

    def decode(self, problem: Problem, output: str) -> str:
        """The draft that a trained model's output stands for: the inverse of `encode`."""
        return "\n".join(step.strip() for step in output.split("|"))

    def refusal(self, problem: Problem) -> str:
        """Why the trained models can't take this problem, with the form that they expect; empty if they can."""
        return ""

    def evidence(self, problem: Problem, draft: str) -> str:
        """A word or two for the trained critic that it can't see in the notation, such as the kind of result."""
        return ""

    def claim(self, problem: Problem, draft: str) -> tuple[str, str, str] | None:
        """A premise, a hypothesis and a case, for an encoder critic in the place of the whole problem and draft.

        It reads the first two, and learns a verdict apart for each case, which is one word. Give all drafts a claim,
        or none.
        """
        return None


class Repair(Part):
    """How the trained critic finds flaws by comparison, and how the trained generator is held to them."""

    _once_on_task = ("repeats", "contrast", "obeys", "mendings")
    samples = 0
    """How many revisions to sample if no beam follows the feedback and there is no repair. Beams of prose are alike."""

    def repeats(self, problem: Problem, draft: str, revision: str) -> bool:
        """Whether a revision only says again what was rejected."""
        return self.task.steps(problem, draft) == self.task.steps(problem, revision)

    def contrast(self, problem: Problem, draft: str, candidate: str) -> list[Flaw]:
        """The flaws that the draft has if `candidate`, another attempt, is right: the trained critic's feedback.

        By default there are none, and the critic's model names a flaw itself.
        """
        return []

    def follows(self, problem: Problem, draft: str, flaws: Sequence[Flaw], revision: str) -> bool:
        """Whether a revision follows the feedback on a draft. The trained generator prefers those that do."""
        return True

    def repairs(self, problem: Problem, draft: str, flaws: Sequence[Flaw]) -> list[str]:
        """Revisions that follow the feedback by construction, for the trained generator if none of its own does."""
        return []


class Augmentation(Part):
    """More training examples from each solved problem, and which problems are too alike to be split."""

    _once_on_task = ("family", "vary", "rephrase", "reflect")
    kinds: frozenset[str] = frozenset()
    """Of the problems that the task generates, so that training can leave some out."""

    def kind(self, generated: Example) -> str:
        return ""

    def everyday(self, seed: int | str) -> Iterator[Example]:
        """An endless seeded stream of solved problems, of kinds that the task's `generate` lacks; or none."""
        return iter(())

    def from_prose(self, example: Example, solution: str, rng: Random) -> list[Example]:
        """Solved problems, verified, from a problem with its answer and a right solution in prose."""
        raise InputError(f"the task {self.task.name} can't learn from `worked`: give its solutions as train=FILE")

    def family(self, example: Example) -> str:
        """Examples of one family stay on one side of the split into training and dev data."""
        return Notation.of(self.task).source(example.problem).lower()

    def vary(self, example: Example, rng: Random) -> Example:
        """Another problem, or a harder one, that follows from this one by rule, with its gold. Dev gets some too."""
        return example

    def rephrase(self, example: Example, rng: Random) -> str:
        """Another right draft, so that the critic does not take every difference from gold for a flaw."""
        return example.steps or ""

    def reflect(self, example: Example, rng: Random) -> str:
        """RefAug's reflection, made by rule: an alternative solution and a follow-up, in the models' notation."""
        raise InputError(f"the task {self.task.name} has no rule for reflections: have a model write them")
