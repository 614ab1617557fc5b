"""Fit one probability to a set of scorers: first each draft's, from its features, and then each pooled answer's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from refiner.critics.calibration import Calibration
from refiner.critics.pooling import SUREST, Pooling
from refiner.training.fitting.pools import TERMS, Pools
from refiner.training.fitting.regression import BIAS_DEVIATION, Array, chances, draft_counts, regress
from refiner.training.fitting.samples import Samples
from refiner.types import PROVEN

_SIZES = (1, 2, 3, 4, 6, 8, 16, 32)
"""The numbers of samples that a pooling is fitted to."""
_PRIOR = Pooling(agreement=2.0, commonest=0.0, dissent=0.0)
"""The default trusts a majority more, as it can't know how far to trust the scores; only it needs `dissent`."""
_LEAST_AGREEMENT = 0.01
"""Even where agreement tells nothing, the commonest answer wins a vote."""


@dataclass(frozen=True)
class Blend:
    """With no scorers there is no critic, and answers are pooled on agreement alone."""

    scorers: tuple[str, ...]
    calibration: Calibration
    pooling: Pooling

    @property
    def terms(self) -> Array:
        return _terms(self.pooling)

    def p_wrong(self, samples: Samples) -> Array:
        """Of each draft, as the calibrated critic gives it. NaN where that abstains."""
        features, calibration = samples.features(self.scorers), self.calibration
        odds, judged = np.full(len(samples.wrong), calibration.bias), np.zeros(len(samples.wrong), bool)
        for name, weight in calibration.weights.items():
            odds += np.nan_to_num(weight * (features[name] - calibration.centres[name]))
            judged |= ~np.isnan(features[name])
        p_wrong = np.where(judged, chances(odds), np.nan)
        p_wrong = np.where(samples.proven(self.scorers), np.fmax(p_wrong, PROVEN), p_wrong)
        return np.where(samples.answers < 0, 1.0, p_wrong)

    def or_prior(self, samples: Samples) -> Array:
        """`p_wrong`, with the share of wrong drafts where the critic abstains."""
        return np.nan_to_num(self.p_wrong(samples), nan=self.pooling.unjudged or 0.5)

    def scores(self, samples: Samples) -> Array:
        """As `Pools` takes them."""
        p_wrong = self.or_prior(samples).clip(SUREST, 1 - SUREST)
        return np.where(samples.proven(self.scorers), np.nan, np.log((1 - p_wrong) / p_wrong))

    def loss(self, pools: Pools) -> Array:
        """For each problem, the log loss of saying which of the pooled answers is right, if any."""
        rows, (terms, standing) = _fitted_rows(pools), pools.terms(self.scores(pools.samples))
        states, right = pools.states[rows], pools.right[rows]
        p = np.where(standing[rows], chances(np.where(standing, terms @ self.terms, -np.inf)[rows], states), 1 - PROVEN)
        given, total, rights = (np.bincount(states, each)[states] for each in (p * right, p, right))
        losses = -np.log(np.where(rights > 0, given, 1 - total).clip(1 - PROVEN)) / np.bincount(states)[states]
        return np.bincount(states // (pools.samples.most * pools.orders), losses, len(pools.problems))


def fit_blend(samples: Samples, scorers: tuple[str, ...], folds: Sequence[Pools]) -> Blend:
    """To the problems of these folds."""
    rows = samples.fitted_to & np.isin(samples.problems, np.concatenate([pools.problems for pools in folds]))
    rows &= ~samples.proven(scorers)
    unjudged = float((samples.wrong[rows].sum() + 0.5) / (rows.sum() + 1))
    blend = Blend(scorers, _calibration(samples, scorers, rows), Pooling(unjudged=unjudged))
    if samples.most == 1 or not rows.any():
        return blend
    scores, parts = blend.scores(samples), []
    for place, pools in enumerate(folds):
        terms, standing = pools.terms(scores)
        kept = _fitted_rows(pools) & standing
        parts.append((terms[kept], pools.right[kept], pools.states[kept] * len(folds) + place))
    terms, right, states = map(np.concatenate, zip(*parts, strict=True))
    right = right / np.bincount(states, right).clip(1)[states]  # A task may accept several answers that differ.
    # A problem's states repeat each other, so together they count as a few.
    counts = np.full(len(right), sum(size <= samples.most for size in _SIZES) ** -0.5 / folds[0].orders)
    fitted = regress(terms, right, counts, _terms(_PRIOR), np.ones(len(TERMS)), states)[0]
    weights = dict(zip(TERMS, fitted.tolist(), strict=True))
    weights["agreement"] = max(weights["agreement"], _LEAST_AGREEMENT)
    return replace(blend, pooling=replace(_PRIOR, unjudged=unjudged, **weights))


def _calibration(samples: Samples, scorers: Sequence[str], rows: Array) -> Calibration:
    """The prior is the mean of the scorers as they stand, but for length. A missing feature is at its centre."""
    features = {name: v[rows] for name, v in samples.features(scorers).items() if not np.isnan(v[rows]).all()}
    if not features:
        return Calibration({})
    ready = [samples.scores[name].weights for name in scorers if name not in ("length", "checks")]
    own = {name: weight / len(ready) for weights in ready for name, weight in weights.items()}
    table = np.column_stack(list(features.values()))
    centres, spreads = np.nanmean(table, axis=0), np.nanstd(table, axis=0)
    inputs = np.column_stack([np.ones(len(table)), np.nan_to_num(table - centres)])
    mean = np.array([0, *(own.get(name, 0) for name in features)])
    deviation = np.array([BIAS_DEVIATION, *1 / spreads.clip(0.05)])
    fitted = regress(inputs, samples.wrong[rows], draft_counts(samples.problems[rows]), mean, deviation)[0]
    weights, middles = (dict(zip(features, each.tolist(), strict=True)) for each in (fitted[1:], centres))
    return Calibration(weights, float(fitted[0]), centres=middles)


def _terms(pooling: Pooling) -> Array:
    return np.array([getattr(pooling, term) for term in TERMS])


def _fitted_rows(pools: Pools) -> Array:
    most, reserved = pools.samples.most, pools.samples.is_reserved(pools.problems)
    return np.isin(pools.states % most + 1, _SIZES) & ~reserved[pools.states // (most * pools.orders)]
