"""The statistics, as `evaluate` modules that need no hub. This is slow to import: import it where it is used."""

from collections.abc import Sequence
from typing import Any

import evaluate
import numpy as np
from datasets import Features, Value
from scipy import optimize, stats
from sklearn.metrics import brier_score_loss, roc_auc_score, roc_curve

ALPHA = 0.05
MAX_FALSE_POSITIVE_RATE = 0.10
BINS = 10
_GRID = (np.arange(2000) + 0.5) / 2000
_THRESHOLDS = np.arange(101) / 100


class _InMemory(evaluate.EvaluationModule):
    """By default a module spools its inputs to a locked cache file, which a second process would run into."""

    def __init__(self) -> None:
        super().__init__(keep_in_memory=True, seed=0)

    def _build_data_dir(self) -> str:
        """No cache folder is made: the home folder may be read-only."""
        return ""

    def _describe(self, **columns: str) -> dict[str, Any]:
        features = Features({name: Value(dtype) for name, dtype in columns.items()})
        return {"description": self.__doc__, "citation": "", "features": features}


class PairedChange(_InMemory, evaluate.Comparison):
    """The change in accuracy between two results on the same problems, with its interval and McNemar's exact test."""

    def _info(self) -> evaluate.ComparisonInfo:
        return evaluate.ComparisonInfo(**self._describe(before="bool", after="bool"))

    def _compute(self, before: Sequence[bool], after: Sequence[bool]) -> dict[str, Any]:
        pairs = list(zip(before, after, strict=True))
        problems, fixed, broken = len(pairs), pairs.count((False, True)), pairs.count((True, False))
        return {
            "problems": problems,
            "before": sum(before) / problems,
            "after": sum(after) / problems,
            "fixed": fixed,
            "broken": broken,
            "gain": (fixed - broken) / problems,
            "interval": (_lower_limit(fixed, broken, problems), -_lower_limit(broken, fixed, problems)),
            "p_value": float(stats.binomtest(fixed, fixed + broken).pvalue) if fixed + broken else 1.0,
        }


class Verdicts(_InMemory, evaluate.Metric):
    """A critic's verdicts. Predictions: the draft was flagged. References: it is wrong."""

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(**self._describe(predictions="bool", references="bool"))

    def _compute(self, predictions: Sequence[bool], references: Sequence[bool]) -> dict[str, Any]:
        return _rates(np.array(predictions), np.array(references))


class Scores(_InMemory, evaluate.Metric):
    """A critic's scores. Predictions: its probability that the draft is wrong. References: it is wrong."""

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(**self._describe(predictions="float64", references="bool"))

    def _compute(self, predictions: Sequence[float], references: Sequence[bool]) -> dict[str, Any]:
        scores, wrong = np.array(predictions), np.array(references)
        bins = _calibration(scores, wrong)
        result = {
            "brier": float(brier_score_loss(wrong.astype(int), scores, pos_label=1)),
            "calibration_error": sum(b["drafts"] * abs(b["p_wrong"] - b["wrong"]) for b in bins) / len(scores),
            "calibration": bins,
            "thresholds": [_at_threshold(scores, wrong, threshold) for threshold in _THRESHOLDS],
        }
        if wrong.any() and not wrong.all():
            false_positive_rate, recall, _ = roc_curve(wrong, scores, drop_intermediate=False)
            result["auroc"] = float(roc_auc_score(wrong, scores))
            result["recall_at_10_false_alarms"] = float(recall[false_positive_rate <= MAX_FALSE_POSITIVE_RATE].max())
        return result


def _lower_limit(fixed: int, broken: int, problems: int) -> float:
    """The lower end of the interval for (fixed - broken) / problems.

    That gain is C * (2F - 1), where C is the share of answers that changed and F the share of the changes that are
    fixes. This is a quantile of the product, with each share given the beta distribution of its unfavourable
    Clopper-Pearson limit. So it is above 0 just when the exact test rejects, and a few changes give a wide interval,
    where a bootstrap gives a narrow one or none.
    """
    changed = fixed + broken
    most_changed = stats.beta(changed + 1, problems - changed) if changed < problems else None
    if fixed == 0:
        return -float(most_changed.ppf(1 - ALPHA / 2)) if most_changed else -1.0
    fixes = stats.beta(fixed, broken + 1)
    gained = fixes.cdf(0.5) < ALPHA / 2
    changes = stats.beta(changed, problems - changed + 1) if gained else most_changed
    shares = changes.ppf(_GRID) if changes else 1.0

    def excess(gain: float) -> float:
        return float(np.mean(fixes.cdf((1 + gain / shares) / 2))) - ALPHA / 2

    return float(optimize.brentq(excess, 0, 1 if gained else -1))


def _mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None


def _calibration(scores: np.ndarray, wrong: np.ndarray) -> list[dict[str, Any]]:
    """The bins of equal width that hold a draft."""
    index = np.minimum((scores * BINS).astype(int), BINS - 1)
    members = (index == bin for bin in np.unique(index))
    return [{"drafts": int(m.sum()), "p_wrong": _mean(scores[m]), "wrong": _mean(wrong[m])} for m in members]


def _at_threshold(scores: np.ndarray, wrong: np.ndarray, threshold: float) -> dict[str, float | None]:
    return {"threshold": float(threshold)} | _rates(scores > threshold, wrong)


def _rates(flagged: np.ndarray, wrong: np.ndarray) -> dict[str, float | None]:
    return {
        "precision": _mean(wrong[flagged]),
        "recall": _mean(flagged[wrong]),
        "false_alarm_rate": _mean(flagged[~wrong]),
    }
