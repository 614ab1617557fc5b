"""The statistics of every report. `wrong` says which drafts are, and `scores` are higher for those likelier to be.

Shares run from 0 to 1, and None means that one is not defined for these drafts.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

ALPHA = 0.05
BINS = 10
_RESAMPLES = 300
_GRID = (np.arange(2000) + 0.5) / 2000

Statistic = Callable[[np.ndarray], float]
"""Of how many times each draft counts. NaN where it is not defined."""


class Estimate(NamedTuple):
    """A figure, and its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Change:
    """Two results on the same problems."""

    problems: int
    before: float
    after: float
    fixed: int
    broken: int
    gain: float
    interval: tuple[float, float]
    p_value: float

    @property
    def verdict(self) -> Literal["helped", "hurt", "no_evidence"]:
        low, high = self.interval
        return "helped" if low > 0 else "hurt" if high < 0 else "no_evidence"


def auroc(wrong: ArrayLike, scores: ArrayLike) -> float | None:
    """The chance that a wrong draft scores above a right one. A tie counts as half."""
    area = _auroc(wrong, scores)(np.ones(np.shape(wrong)))
    return None if np.isnan(area) else area


def auroc_interval(wrong: ArrayLike, scores: ArrayLike, problems: ArrayLike) -> Estimate:
    """`problems` names each draft's problem. There must be both right and wrong drafts."""
    return bootstrap(_auroc(wrong, scores), problems)


def auroc_gain(wrong: ArrayLike, scores: ArrayLike, baseline: ArrayLike, problems: ArrayLike) -> Estimate:
    """How much better `scores` rank the drafts than `baseline` does, with both on the same resamples."""
    ours, theirs = _auroc(wrong, scores), _auroc(wrong, baseline)
    return bootstrap(lambda counts: ours(counts) - theirs(counts), problems)


def mirrors_grades(feature: str, wrong: ArrayLike, scores: ArrayLike) -> bool:
    """Whether it is a column of yes or no that all but equals the grades, as another grader's verdicts would."""
    return feature.startswith("column:") and len(np.unique(scores)) == 2 and (auroc(wrong, scores) or 0) > 0.95


def mean_interval(values: ArrayLike, problems: ArrayLike) -> Estimate:
    """For a paired interval, give the differences."""
    return bootstrap(lambda counts: float(np.average(np.asarray(values, float), weights=counts)), problems)


def bootstrap(statistic: Statistic, problems: ArrayLike) -> Estimate:
    """Whole problems are resampled, since the drafts of one are not independent."""
    names, groups = np.unique(problems, return_inverse=True)
    even = np.full(len(names), 1 / len(names))
    draws = (np.random.default_rng(seed).multinomial(len(names), even) for seed in range(_RESAMPLES))
    low, high = np.nanquantile([statistic(draw[groups]) for draw in draws], [ALPHA / 2, 1 - ALPHA / 2])
    return Estimate(statistic(np.ones(len(groups))), float(low), float(high))


def rates(wrong: ArrayLike, flagged: ArrayLike) -> dict[str, float | None]:
    wrong, flagged = np.asarray(wrong, bool), np.asarray(flagged, bool)
    return {
        "precision": _mean(wrong[flagged]),
        "recall": _mean(flagged[wrong]),
        "false_alarm_rate": _mean(flagged[~wrong]),
    }


def recall_at(wrong: ArrayLike, scores: ArrayLike, false_positive_rate: float) -> float | None:
    """The share of wrong drafts above the lowest threshold that flags no more than that share of the right ones."""
    wrong, scores = np.asarray(wrong, bool), np.asarray(scores, float)
    right = np.sort(scores[~wrong])[::-1]
    return _mean(scores[wrong] > right[int(false_positive_rate * len(right) + 1e-9)]) if len(right) else None


def calibration_bins(wrong: ArrayLike, p_wrong: ArrayLike) -> list[dict[str, Any]]:
    """Of ten bins of equal width, those that hold a draft."""
    wrong, p_wrong = np.asarray(wrong, bool), np.asarray(p_wrong, float)
    index = np.minimum((p_wrong * BINS).astype(int), BINS - 1)
    members = (index == bin for bin in np.unique(index))
    return [{"drafts": int(m.sum()), "p_wrong": _mean(p_wrong[m]), "wrong": _mean(wrong[m])} for m in members]


def calibration_error(wrong: ArrayLike, p_wrong: ArrayLike) -> float:
    bins = calibration_bins(wrong, p_wrong)
    return sum(bin["drafts"] * abs(bin["p_wrong"] - bin["wrong"]) for bin in bins) / np.size(wrong)


def score_figures(wrong: ArrayLike, p_wrong: ArrayLike) -> dict[str, Any]:
    """All that a report says of a critic's probabilities."""
    wrong, p_wrong = np.asarray(wrong, bool), np.asarray(p_wrong, float)
    return {
        "auroc": auroc(wrong, p_wrong),
        "recall_at_10_false_alarms": recall_at(wrong, p_wrong, 0.1),
        "calibration_error": calibration_error(wrong, p_wrong),
        "brier": _mean((p_wrong - wrong) ** 2),
        "calibration": calibration_bins(wrong, p_wrong),
        "thresholds": [{"threshold": at / 100} | rates(wrong, p_wrong > at / 100) for at in range(101)],
    }


def paired_change(before: Sequence[bool], after: Sequence[bool]) -> Change:
    """The change in accuracy between two results on the same problems, with its interval and McNemar's exact test."""
    from scipy.special import bdtr

    pairs = list(zip(before, after, strict=True))
    problems, fixed, broken = len(pairs), pairs.count((False, True)), pairs.count((True, False))
    return Change(
        problems=problems,
        before=float(np.mean(before)),
        after=float(np.mean(after)),
        fixed=fixed,
        broken=broken,
        gain=(fixed - broken) / problems,
        interval=(_lower_limit(fixed, broken, problems), -_lower_limit(broken, fixed, problems)),
        p_value=min(1.0, 2 * float(bdtr(min(fixed, broken), fixed + broken, 0.5))),
    )


def _lower_limit(fixed: int, broken: int, problems: int) -> float:
    """The lower end of the interval for (fixed - broken) / problems.

    That gain is C * (2F - 1), where C is the share of answers that changed and F the share of the changes that are
    fixes. This is a quantile of the product, with each share given the beta distribution of its unfavourable
    Clopper-Pearson limit. So it is above 0 just when the exact test rejects, and a few changes give a wide interval,
    where a bootstrap gives a narrow one or none.
    """
    from scipy.optimize import brentq
    from scipy.special import betainc, betaincinv

    changed = fixed + broken
    most_changed = (changed + 1, problems - changed) if changed < problems else None
    if fixed == 0:
        return -float(betaincinv(*most_changed, 1 - ALPHA / 2)) if most_changed else -1.0
    gained = betainc(fixed, broken + 1, 0.5) < ALPHA / 2
    changes = (changed, problems - changed + 1) if gained else most_changed
    shares = betaincinv(*changes, _GRID) if changes else 1.0

    def excess(gain: float) -> float:
        return float(np.mean(betainc(fixed, broken + 1, np.clip((1 + gain / shares) / 2, 0, 1)))) - ALPHA / 2

    return float(brentq(excess, 0, 1 if gained else -1))


def _auroc(wrong: ArrayLike, scores: ArrayLike) -> Statistic:
    """The scores are ranked once, for all resamples."""
    is_wrong, ranks = np.asarray(wrong, bool), np.unique(scores, return_inverse=True)[1]

    def area(counts: np.ndarray) -> float:
        bad, good = (np.bincount(ranks, counts * side) for side in (is_wrong, ~is_wrong))
        pairs = bad.sum() * good.sum()
        return float(bad @ (good.cumsum() - good / 2) / pairs) if pairs else np.nan

    return area


def _mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None
