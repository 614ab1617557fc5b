"""The task's own checks, as proofs."""

from collections.abc import Sequence
from dataclasses import replace

from refiner.scorers.base import Evidence, Scorer
from refiner.tasks.base import Task
from refiner.types import Feedback, Flaw, Problem, Trace, Turn


class Proofs(Scorer):
    """It has no features: a draft that passes the checks may still be wrong."""

    name = "checks"

    def __init__(self, task: Task) -> None:
        self.task = task

    def score(self, traces: Sequence[Trace]) -> list[Evidence]:
        return [Evidence(proofs=self._proofs(trace.problem, trace.turns[-1])) for trace in traces]

    def covers(self, problem: Problem) -> bool:
        return False

    def _proofs(self, problem: Problem, turn: Turn) -> list[Flaw]:
        """Each with a sentence that quotes its step."""
        flaws = self.task.check_draft(problem, turn)
        return [replace(flaw, hint=self.task.explain(problem, turn.text, Feedback.of([flaw]))) for flaw in flaws]
