"""Adapt the built-in network to one model's drafts, in a logistic regression whose prior is the network as it stands.

Its last hidden layers may correct its log-odds, as far as the marginal likelihood of the drafts supports.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from refiner.scorers.builtin import BuiltinScorer
from refiner.scorers.builtin.network import CORRECTION, Network
from refiner.training.fitting.regression import BIAS_DEVIATION, Array, draft_counts, regress
from refiner.training.fitting.samples import FOLDS, Samples

FEWEST_TO_ADAPT = 50
"""Right drafts, and wrong ones. With fewer, the scores are only calibrated."""
_MOST_TO_ADAPT = 10_000
"""Drafts. More would cost much memory, and add little."""
_HIDDEN_DEVIATIONS = (0.01, 0.02, 0.05, 0.15, 0.5)
_SCALE_DEVIATION = 0.3


def adapt(scorer: BuiltinScorer, samples: Samples) -> tuple[Samples, Network | None]:
    """In the samples that come back, a draft's score is from a network that was not adapted to its problem."""
    scores, problems = samples.scores[scorer.name], samples.problems
    own, hidden = scores.features[scorer.name], scores.hidden
    rows = np.flatnonzero(samples.fitted_to & ~np.isnan(own))
    rows = rows[np.argsort(problems[rows], kind="stable")][:_MOST_TO_ADAPT]
    wrong, folds = samples.wrong[rows], problems[rows] % FOLDS
    if hidden is None or min(wrong.sum(), (~wrong).sum()) < FEWEST_TO_ADAPT:
        return samples, None
    table = np.column_stack([np.ones(len(rows)), own[rows], hidden[rows]])
    weights, deviation = corrected(table, wrong, problems[rows])
    if not deviation:
        return samples, None

    def scored(weights: Array) -> Array:
        return weights[0] + weights[1] * own + hidden @ weights[2:].astype(hidden.dtype)

    log_odds = scored(weights)
    for fold in np.unique(folds):
        if (rest := folds != fold).any():
            held = (problems % FOLDS == fold) & ~samples.is_reserved(problems)
            log_odds[held] = scored(corrected(table[rest], wrong[rest], problems[rows][rest], [deviation])[0])[held]
    scores = replace(scores, features={**scores.features, scorer.name: log_odds - weights[0]})
    layers = {"wrong": scorer.network.weights["wrong"] * weights[1], CORRECTION: weights[2:, None]}
    layers = {**scorer.network.weights, **{name: table.astype(np.float32) for name, table in layers.items()}}
    return replace(samples, scores={**samples.scores, scorer.name: scores}), replace(scorer.network, weights=layers)


def corrected(
    table: Array, wrong: Array, problems: Array, deviations: Sequence[float] = _HIDDEN_DEVIATIONS
) -> tuple[Array, float]:
    """A weight for each column of the table: ones, the network's log-odds, and its hidden units. With the likeliest of
    the `deviations` for the hidden units' weights, or 0 if they are best left out.
    """
    centre, spread, counts = table[:, 2:].mean(axis=0), table[:, 2:].std(axis=0) + 0.1, draft_counts(problems)
    inputs = np.column_stack([table[:, :2], (table[:, 2:] - centre) / spread])
    priors, chosen = [(0.0, BIAS_DEVIATION), (1.0, _SCALE_DEVIATION)], 0.0
    best, likelihood = regress(inputs[:, :2], wrong, counts, *np.array(priors).T)
    for deviation in deviations:
        tried = regress(inputs, wrong, counts, *np.array(priors + [(0.0, deviation)] * len(centre)).T)
        if tried[1] <= likelihood:
            break
        (best, likelihood), chosen = tried, deviation
    correction = np.pad(best[2:], (0, inputs.shape[1] - len(best))) / spread
    return np.array([best[0] - centre @ correction, best[1], *correction]), chosen
