"""Labelled drafts and what the scorers made of them, as arrays with a row for each draft."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from refiner.training.fitting.regression import Array

FOLDS = 5


@dataclass(frozen=True)
class Scores:
    """One scorer's evidence."""

    features: Mapping[str, Array]
    """NaN where a draft has none."""
    weights: Mapping[str, float]
    """The scorer's own, which are the prior."""
    proven: Array
    calls: Array
    """Those that were paid for."""
    dollars: Array
    hidden: Array | None = None
    """The built-in network's last layers, to adapt it by."""


@dataclass(frozen=True)
class Samples:
    problems: Array
    """Numbered from 0. A problem's fold is its number modulo `FOLDS`."""
    texts: Array
    """Drafts that are copies of each other, and so have one vote, have the same number."""
    answers: Array
    """Drafts of one problem that agree have the same number, and a draft with no answer has -1."""
    wrong: Array
    stronger: Array
    """The stronger model wrote it. A problem has at most one such draft, and nothing is fitted to it."""
    dollars: Array
    """NaN where the price is not known."""
    scores: Mapping[str, Scores]
    most: int
    """The samples that a plan may draw."""
    reserving: bool = False
    """Whether most problems are kept from all fitting and choosing, for a guarantee."""

    @cached_property
    def can_escalate(self) -> bool:
        return bool(self.stronger.any())

    @cached_property
    def fitted_to(self) -> Array:
        return (self.answers >= 0) & ~self.stronger & ~self.is_reserved(self.problems)

    def is_reserved(self, problems: Array) -> Array:
        """Four in five of each fold."""
        return self.reserving & (problems // FOLDS % 5 > 0)

    def proven(self, scorers: Sequence[str]) -> Array:
        return np.any([np.zeros(len(self.wrong), bool), *(self.scores[name].proven for name in scorers)], axis=0)

    def features(self, scorers: Sequence[str]) -> dict[str, Array]:
        return {name: values for scorer in scorers for name, values in self.scores[scorer].features.items()}
