"""The one regression that `fit` uses: a choice among the rows of a group, or none of them, with a normal prior.

With one row in each group, it is logistic regression.
"""

import numpy as np

from refiner.critics.pooling import MOST_LOG_ODDS

Array = np.ndarray

BIAS_DEVIATION = 2.0
_CONVERGED = 1e-4
_NEWTON_STEPS = 50


def chances(log_odds: Array, groups: Array | None = None) -> Array:
    """Each row's probability of being the one chosen in its group."""
    odds = np.exp(log_odds.clip(-MOST_LOG_ODDS, MOST_LOG_ODDS))
    return odds / (1 + (odds if groups is None else np.bincount(groups, odds)[groups]))


def regress(
    inputs: Array, chosen: Array, counts: Array, mean: Array, deviation: Array, groups: Array | None = None
) -> tuple[Array, float]:
    """The likeliest weights, and the log of the marginal likelihood by Laplace's approximation.

    The rows of a group are adjacent, their `chosen` add up to at most 1, and all have the same weight in `counts`.
    """
    scaled, start, shift = inputs * deviation, inputs @ mean, np.zeros(len(mean))
    is_first = np.ones(len(chosen), bool) if groups is None else np.diff(groups, prepend=-1) != 0
    firsts, group = np.flatnonzero(is_first), is_first.cumsum() - 1

    def loss(shift: Array) -> float:
        odds = (start + scaled @ shift).clip(-MOST_LOG_ODDS, MOST_LOG_ODDS)
        return float(counts[firsts] @ np.log1p(np.bincount(group, np.exp(odds))) - counts @ (chosen * odds))

    for _ in range(_NEWTON_STEPS):
        p = chances(start + scaled @ shift, group)
        if groups is None:
            root = np.multiply(scaled, np.sqrt(counts * p * (1 - p))[:, None], dtype=np.float32)
            curvature = (root.T @ root).astype(float)  # Four times as fast as the plain product.
        else:
            expected = np.add.reduceat(scaled * p[:, None], firsts)
            curvature = scaled.T @ (scaled * (counts * p)[:, None]) - expected.T @ (expected * counts[firsts, None])
        curvature += np.eye(len(mean))
        step = np.linalg.solve(curvature, scaled.T @ (counts * (chosen - p)) - shift)
        before = loss(shift) + shift @ shift / 2
        while np.abs(step).max() > _CONVERGED and loss(shift + step) + (shift + step) @ (shift + step) / 2 > before:
            step /= 2
        if np.abs(step).max() <= _CONVERGED:
            break
        shift += step
    return mean + shift * deviation, float(-before - np.linalg.slogdet(curvature)[1] / 2)


def draft_counts(problems: Array) -> Array:
    """Drafts of one problem repeat each other, so together they count as the square root of their number."""
    return np.bincount(problems)[problems] ** -0.5
