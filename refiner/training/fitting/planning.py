"""Choose the scorers and the strategy by cross-validation over problems, and measure that choosing by another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from refiner.training.fitting.blend import Blend, fit_blend
from refiner.training.fitting.guarantee import certified
from refiner.training.fitting.pools import Pools
from refiner.training.fitting.regression import Array
from refiner.training.fitting.samples import FOLDS, Samples
from refiner.training.fitting.strategies import Outcome, Replay, Strategy, plain_votes, strategies
from refiner.types import InputError

Folds = frozenset[int]
Scorers = tuple[str, ...]

ALL = frozenset(range(FOLDS))
FEWEST_WRONG = 10
"""With fewer wrong drafts no scorer can be tested, and the ready ones stay on their record."""
_SIGNIFICANT = 1.645
"""Standard errors, for a one-sided test at 5%."""
_SURE_TO_STOP = 0.02
"""Of the error that is to be guaranteed. A search that stops sooner leaves its mistakes among its surest answers."""
_AS_ACCURATE, _AS_MANY_ANSWERED = 0.005, 0.02
"""With no limit on its cost, the plan is the cheapest that comes this near the best."""


@dataclass(frozen=True)
class Limits:
    """Calls and dollars are means for a problem. The error is among the answers that are not `unsure`."""

    calls: float | None = None
    dollars: float | None = None
    error: float | None = None

    def __post_init__(self) -> None:
        if self.calls is not None and not self.calls >= 1:
            raise InputError(f"--max-calls must be 1 or more, not {self.calls:g}")
        if self.dollars is not None and not self.dollars > 0:
            raise InputError(f"--max-cost must be above 0, not {self.dollars:g}")
        if self.error is not None and not 0 < self.error < 1:
            raise InputError(f"--max-error is a share between 0 and 1, such as 0.03, not {self.error:g}")

    def allow(self, outcome: Outcome) -> bool:
        """With a standard error to spare, since new problems will differ."""
        limited = ((self.calls, outcome.calls.mean(1)), (self.dollars, outcome.dollars.mean(1)))
        return all(limit is None or spent.mean() + _standard_error(spent) <= limit + 1e-12 for limit, spent in limited)


@dataclass(frozen=True)
class Plan:
    blend: Blend
    strategy: Strategy
    unsure_above: float


class _Option(NamedTuple):
    cost: float
    merit: float
    scorers: Scorers
    strategy: Strategy


class Planner:
    """Each method that takes `folds` sees no other problems, so that the rest can measure what it chose."""

    def __init__(self, samples: Samples, limits: Limits, untested: Scorers = ()) -> None:
        self.samples, self.limits, self.untested = samples, limits, untested
        """If there are any, these are the blend, whatever they add."""
        problems = np.arange(samples.problems.max() + 1)
        self.pools = [Pools(samples, problems[fold::FOLDS]) for fold in range(FOLDS)]
        self.priced = bool(sum((one.dollars for one in samples.scores.values()), samples.dollars).sum() > 0)
        if limits.dollars and not self.priced:
            raise InputError("--max-cost needs the price of every model: give --price, or use --max-calls")
        self.blend, self.plan, self._loss = cache(self._blend), cache(self._plan), cache(self._held_out_loss)

    def nested(self) -> tuple[Outcome, Array]:
        """Each problem under the plan that was made without its fold, and which of those answers are `unsure`."""
        plans = [self.plan(ALL - {fold}) for fold in range(FOLDS)]
        parts = [Replay(plan.blend, pools)(plan.strategy) for plan, pools in zip(plans, self.pools, strict=True)]
        unsure = [part.p_wrong > plan.unsure_above for part, plan in zip(parts, plans, strict=True)]
        return Outcome.joined(parts), np.concatenate(unsure)

    def outcomes(self, scorers: Scorers, tried: Sequence[Strategy], folds: Folds = ALL) -> Iterator[Outcome]:
        """Of each strategy, with each problem judged by a blend that was fitted without its fold."""
        replays = [Replay(self.blend(scorers, folds - {fold}), self.pools[fold]) for fold in sorted(folds)]
        return (Outcome.joined([replay(strategy) for replay in replays]) for strategy in tried)

    def adds(self, scorer: str, to: Scorers) -> tuple[float, bool]:
        """The share by which it lowers the log loss of the pooled answers, and whether that is beyond chance."""
        gains = self._gains(scorer, to, ALL)
        return float(gains.sum() / max(self._loss(to, ALL).sum(), 1e-9)), _is_beyond_chance(gains)

    def vote_at(self, cost: float, folds: Folds = ALL) -> Array:
        """Each problem's error under the best plain vote at this cost, which may mix two numbers of samples."""
        votes = self.outcomes((), plain_votes(self.samples.most), folds)
        points = [(self.cost(vote), vote.wrong.mean(1)) for vote in votes]
        mixes = [errors for spent, errors in points if spent <= cost] or [points[0][1]]
        for (low, cheap), (high, dear) in combinations(points, 2):
            mixes += [cheap + (dear - cheap) * (cost - low) / (high - low)] if low < cost < high else []
        return min(mixes, key=np.mean)

    def cost(self, outcome: Outcome) -> float:
        return float((outcome.dollars if self.priced else outcome.calls).mean())

    def is_paid(self, scorer: str) -> bool:
        return bool(self.samples.scores[scorer].calls.any())

    def _plan(self, folds: Folds) -> Plan:
        blends = [self.untested] if self.untested else self._useful(folds)
        if self.samples.most == 1 and not (self.samples.can_escalate or self.limits.error):  # Nothing to replay.
            blends = [max((*(b for b in blends if self._options(b, folds)), ()), key=len)]
        best = self._best([option for scorers in blends for option in self._options(scorers, folds)])
        if best is None or (best.scorers and self._loses_to_a_vote(best, folds)):
            best = self._best(self._options((), folds))
        if best is None:
            raise InputError(f"--max-cost is below the ${self.samples.dollars.mean():.2g} that one draft costs")
        blend, unsure_above = self.blend(best.scorers, folds), 0.5
        if self.limits.error:
            outcome = Outcome.joined([Replay(blend, self.pools[fold])(best.strategy) for fold in sorted(folds)])
            unsure_above = certified(outcome.of_problems(self._reserved(folds)), self.limits.error)
        return Plan(blend, best.strategy, unsure_above)

    def _loses_to_a_vote(self, option: _Option, folds: Folds) -> bool:
        if self.limits.error:
            return any(one.merit > option.merit and one.cost <= option.cost for one in self._options((), folds))
        return option.merit < 1 - self.vote_at(option.cost, folds).mean() - 1e-9

    def _useful(self, folds: Folds) -> list[Scorers]:
        """The free scorers that each add to those before them; and those with the paid ones that add to them."""
        paid = list(filter(self.is_paid, self.samples.scores))
        free = self._extended((), [scorer for scorer in self.samples.scores if scorer not in paid], folds)
        with_paid = (self._extended(free, scorers, folds) for scorers in (*([one] for one in paid), paid))
        return list(dict.fromkeys([free, *with_paid]))

    def _extended(self, blend: Scorers, scorers: Sequence[str], folds: Folds) -> Scorers:
        """The task's checks find facts, so a critic keeps them unless they mislead beyond chance."""
        for scorer in scorers:
            gains = self._gains(scorer, blend, folds)
            if _is_beyond_chance(gains) or (scorer == "checks" and blend and not _is_beyond_chance(-gains)):
                blend = (*blend, scorer)
        return blend

    def _gains(self, scorer: str, to: Scorers, folds: Folds) -> Array:
        return self._loss(to, folds) - self._loss((*to, scorer), folds)

    def _options(self, scorers: Scorers, folds: Folds) -> list[_Option]:
        tried = list(strategies(self.samples.most, bool(scorers), self.samples.can_escalate))
        tried = [one for one in tried if one.bar <= (self.limits.error or np.inf) * _SURE_TO_STOP]
        options, open_ = [], ~self._reserved(folds)
        for strategy, outcome in zip(tried, self.outcomes(scorers, tried, folds), strict=True):
            if self.limits.allow(outcome := outcome.of_problems(open_)):
                merit = _answerable(outcome, self.limits.error) if self.limits.error else 1 - outcome.wrong.mean()
                options.append(_Option(self.cost(outcome), round(merit, 9), scorers, strategy))
        return options

    def _best(self, options: Sequence[_Option]) -> _Option | None:
        limits = self.limits
        near = 0 if limits.calls or limits.dollars else _AS_MANY_ANSWERED if limits.error else _AS_ACCURATE
        enough = max((option.merit for option in options), default=0) - near
        return min((option for option in options if option.merit >= enough), key=lambda o: o.cost, default=None)

    def _blend(self, scorers: Scorers, folds: Folds) -> Blend:
        return fit_blend(self.samples, scorers, [self.pools[fold] for fold in sorted(folds)])

    def _held_out_loss(self, scorers: Scorers, folds: Folds) -> Array:
        losses = [self.blend(scorers, folds - {fold}).loss(self.pools[fold]) for fold in sorted(folds)]
        return np.concatenate(losses)[~self._reserved(folds)]

    def _reserved(self, folds: Folds) -> Array:
        return self.samples.is_reserved(np.concatenate([self.pools[fold].problems for fold in sorted(folds)]))


def _answerable(outcome: Outcome, max_error: float) -> float:
    """The share that a guarantee might cover. It leaves room for the test, and steadies rare errors with `p_wrong`."""
    order = np.argsort(outcome.p_wrong, axis=None, kind="stable")
    risks = (outcome.wrong + outcome.p_wrong).ravel()[order] / 2
    return float((risks.cumsum() <= max_error / 2 * np.arange(1, len(risks) + 1)).mean())


def _is_beyond_chance(gains: Array) -> bool:
    return bool(gains.mean() > _SIGNIFICANT * _standard_error(gains) + 1e-9)


def _standard_error(values: Array) -> float:
    return float(values.std() / np.sqrt(max(len(values) - 1, 1)))
