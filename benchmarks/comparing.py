"""What the benchmarks of selection and revision share: the outcomes of a method, and paired intervals."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from refiner import Example, Task, Trace

RESAMPLES = 2000


@dataclass(frozen=True)
class Outcome:
    """One value for each problem. `right` is a probability where the method has chance in it."""

    right: np.ndarray
    drafts: np.ndarray
    reviews: np.ndarray

    @classmethod
    def of(cls, task: Task, examples: Sequence[Example], traces: Iterable[Trace]) -> Self:
        by_id = {trace.id: trace for trace in traces}
        rows = []
        for example in examples:
            trace = by_id[example.problem.id]
            if trace.error:
                raise RuntimeError(f"problem {trace.id}: {trace.error}")
            right = trace.answer is not None and task.score(example, trace.turns[trace.chosen].text)["correct"]
            rows.append((right, trace.cost.generator_calls, trace.cost.critic_calls))
        return cls(*np.array(rows, dtype=float).T)

    def mixed(self, other: Self, share: float) -> Self:
        """What is expected if a random `share` of the problems gets the other method."""
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return type(self)(*((1 - share) * mine + share * theirs for mine, theirs in pairs))


def gain(control: Outcome, method: Outcome) -> str:
    """In points, with a 95% interval from resampling the problems."""
    differences = 100 * (method.right - control.right)
    resampled = np.random.default_rng(0).choice(differences, (RESAMPLES, len(differences))).mean(axis=1)
    low, high = np.percentile(resampled, [2.5, 97.5])
    return f"{differences.mean():+.1f} ({low:+.1f} to {high:+.1f})"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
