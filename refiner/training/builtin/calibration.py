"""Weigh the graph with the solver, and set the scale and the zero of the log-odds, on drafts that neither has seen."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from refiner.records.critic_data import LabelledDraft
from refiner.scorers.builtin import BuiltinScorer
from refiner.scorers.builtin.arrays import Array
from refiner.scorers.builtin.network import WIDTH, Network
from refiner.scorers.builtin.scorer import Measured

_LONG_REJECTED, _SHORT_REJECTED, _DAMNED = 0.07, 0.08, 0.004
"""The most right drafts of any one source that may have a `p_wrong` above 0.5, and above 0.9."""
_ROUNDS = 10
"""Of setting the two zeros in turn, since a problem may be partly of each kind."""

Source = Sequence[LabelledDraft]


def calibrated(scorer: BuiltinScorer, short: Sequence[Source], long: Sequence[Source]) -> Network:
    """Short and long problems count alike in the weighing. The worst source of either kind sets that kind's zero."""
    kinds = [[_measured(scorer, source) for source in sources] for sources in (long, short)]
    tables, labels = ([np.concatenate([source[part] for source in kind]) for kind in kinds] for part in (0, 1))
    shares = np.concatenate([np.where(wrong, 1 / wrong.sum(), 1 / (~wrong).sum()) for wrong in labels])
    model = LogisticRegression().fit(np.concatenate(tables), np.concatenate(labels), shares / shares.mean())
    weights, zero = model.coef_[0], 0.0

    def worst(kind: Sequence[tuple[Array, Array]], share: float) -> float:
        return max(np.quantile(table[~wrong] @ weights - zero, 1 - share) for table, wrong in kind)

    for _ in range(_ROUNDS):
        zero += worst(kinds[0], _LONG_REJECTED)
        weights[0] -= worst(kinds[1], _SHORT_REJECTED)
    scale = np.log(9) / max(worst([*kinds[0], *kinds[1]], _DAMNED), np.log(9))
    network, head = scorer.network, scorer.network.weights["wrong"][:-1]
    rows = weights[:-2, None], weights[-2] * head, weights[-1] * head, [[-zero]]
    return replace(network, weights={**network.weights, "wrong": (scale * np.concatenate(rows)).astype(np.float32)})


def _measured(scorer: BuiltinScorer, drafts: Source) -> tuple[Array, Array]:
    """The features and the label of each draft that is judged."""
    evidence, head = scorer.score([draft.trace() for draft in drafts]), scorer.network.weights["wrong"][:, 0]
    judged = [(one.verified, d.wrong) for one, d in zip(evidence, drafts, strict=True) if isinstance(one, Measured)]
    rows = [[*s.expected[:-WIDTH], s.expected[-WIDTH:] @ head[:-1], s.log_odds - head[-1]] for s, _ in judged]
    return np.array(rows), np.array([wrong for _, wrong in judged])
