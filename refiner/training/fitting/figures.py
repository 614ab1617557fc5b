"""What a plan does on problems that played no part in making it. This is `report.json`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from refiner.evaluation.metrics import (
    auroc,
    auroc_gain,
    auroc_interval,
    calibration_bins,
    calibration_error,
    mean_interval,
    mirrors_grades,
    rates,
)
from refiner.training.fitting.planning import ALL, Planner, Scorers
from refiner.training.fitting.regression import Array
from refiner.training.fitting.samples import FOLDS
from refiner.training.fitting.strategies import Outcome, Strategy, plain_votes, strategies

FORMAT = 2
CRITIC, LENGTH = "the fitted critic", "the draft's length"
VOTE = "vote"

Figures = dict[str, Any]


def figures(planner: Planner, lengths: Array, false_positive_rate: float) -> Figures:
    samples, own = planner.samples, ~planner.samples.stronger
    return {
        "format": FORMAT,
        "problems": int(samples.problems.max() + 1),
        "drafts": int(own.sum()),
        "wrong": int(samples.wrong[own].sum()),
        "unanswered": int((samples.answers[own] < 0).sum()),
        "stronger_alone": None if own.all() else float(1 - samples.wrong[~own].mean()),
        "plan": _plan(planner),
        "strategies": _strategies(planner),
        "scorers": [_scorer(planner, name) for name in samples.scores],
        **_critic(planner, lengths),
        "recommended": _threshold(planner, false_positive_rate),
    }


def _plan(planner: Planner) -> Figures:
    """Each fold is run by the plan that the other folds would have chosen, so the choosing is held out too."""
    outcome, unsure = planner.nested()
    wrong, p_wrong, problems = outcome.wrong.ravel(), outcome.p_wrong.ravel(), np.arange(len(outcome.wrong))
    one_draft, vote = (planner.vote_at(cost) - outcome.wrong.mean(1) for cost in (0, planner.cost(outcome)))
    surest = np.argsort(p_wrong, kind="stable")
    errors = wrong[surest].cumsum() / np.arange(1, len(wrong) + 1)
    return _point(outcome) | {
        "escalated": float(outcome.escalated.mean()),
        "gain_over_one_draft": mean_interval(one_draft, problems),
        "gain_over_vote": mean_interval(vote, problems),
        "auroc": auroc(wrong, p_wrong),
        "calibration_error": calibration_error(wrong, p_wrong),
        "calibration": calibration_bins(wrong, p_wrong),
        "answered": float(1 - unsure.mean()),
        "error": None if unsure.all() else float(outcome.wrong[~unsure].mean()),
        "error_by_share": [(share / 20, float(errors[(len(wrong) * share - 1) // 20])) for share in range(1, 21)],
    }


def _strategies(planner: Planner) -> dict[str, list[Figures]]:
    """Each family along one of its settings. Nothing here is chosen by its result."""
    samples, scorers = planner.samples, planner.plan(ALL).blend.scorers
    every = list(strategies(samples.most, bool(scorers), samples.can_escalate))
    fewest = min((one.samples for one in every if one.threshold), default=0)
    families: dict[str, tuple[Scorers, Sequence[Strategy]]] = {
        VOTE: ((), plain_votes(samples.most)),
        "weighted vote": (scorers, plain_votes(samples.most) if scorers and samples.most > 1 else []),
        "adaptive": (scorers, [one for one in every if one.lead == 2 and not one.threshold]),
        "escalation": (scorers, [one for one in every if one.threshold and one.samples == fewest]),
    }
    return {
        family: [vars(one) | _point(found) for one, found in zip(tried, planner.outcomes(blend, tried), strict=True)]
        for family, (blend, tried) in families.items()
        if tried
    }


def _scorer(planner: Planner, name: str) -> Figures:
    """What it adds is measured against the kept scorers that were tried before it."""
    samples, kept, order = planner.samples, planner.plan(ALL).blend.scorers, list(planner.samples.scores)
    scores, rows = samples.scores[name], (samples.answers >= 0) & ~samples.stronger
    weighed = (scores.weights[feature] * v for feature, v in scores.features.items() if feature in scores.weights)
    own = sum(weighed, 1e3 * scores.proven)
    judged = rows & ~np.isnan(own)
    adds, beyond_chance = planner.adds(name, tuple(one for one in kept if order.index(one) < order.index(name)))
    return {
        "name": name,
        "judged": float(judged.sum() / rows.sum()),
        "auroc": auroc(samples.wrong[judged], own[judged]),
        "mirrors_grades": mirrors_grades(name, samples.wrong[judged], own[judged]),
        "adds": adds,
        "beyond_chance": bool(beyond_chance),
        "paid": planner.is_paid(name),
        "kept": name in kept,
    }


def _critic(planner: Planner, lengths: Array) -> Figures:
    """On single drafts with an answer. One on which the critic abstains counts with the prior."""
    samples, p_wrong = planner.samples, np.zeros(len(lengths))
    for fold in range(FOLDS):
        held = samples.problems % FOLDS == fold
        p_wrong[held] = planner.plan(ALL - {fold}).blend.or_prior(samples)[held]
    rows, has_critic = (samples.answers >= 0) & ~samples.stronger, bool(planner.plan(ALL).blend.scorers)
    wrong, p_wrong, lengths, problems = samples.wrong[rows], p_wrong[rows], lengths[rows], samples.problems[rows]
    both = 0 < wrong.mean() < 1
    rankings = ({CRITIC: p_wrong} if has_critic else {}) | {LENGTH: lengths}
    return {
        "auroc": {name: auroc_interval(wrong, scores, problems) for name, scores in rankings.items() if both},
        "gain_over_length": auroc_gain(wrong, p_wrong, lengths, problems) if both and has_critic else None,
        "calibration_error": calibration_error(wrong, p_wrong) if has_critic else None,
    }


def _threshold(planner: Planner, false_positive_rate: float) -> Figures:
    """For the scorers that are kept, on the drafts that they judge: an abstention is not a rejection."""
    samples, scorers = planner.samples, planner.plan(ALL).blend.scorers
    by_fold = [planner.blend(scorers, ALL - {fold}).p_wrong(samples) for fold in range(FOLDS)]
    p_wrong = np.choose(samples.problems % FOLDS, by_fold)
    judged = (samples.answers >= 0) & ~samples.stronger & ~np.isnan(p_wrong)
    wrong, p_wrong = samples.wrong[judged], p_wrong[judged]
    threshold = float(np.quantile(p_wrong[~wrong], 1 - false_positive_rate)) if 0 < wrong.sum() < len(wrong) else 0.5
    least_caught = p_wrong[wrong & (p_wrong > threshold)].min(initial=0.5)
    threshold = float(p_wrong[p_wrong < least_caught].max(initial=threshold))  # Rejecting these would catch no more.
    found = rates(wrong, p_wrong > threshold)
    return {"threshold": threshold, "wrong_caught": found["recall"], "right_sent_back": found["false_alarm_rate"]}


def _point(outcome: Outcome) -> Figures:
    dollars = None if np.isnan(outcome.dollars).any() else float(outcome.dollars.mean())
    return {"accuracy": float(1 - outcome.wrong.mean()), "calls": float(outcome.calls.mean()), "dollars": dollars}
