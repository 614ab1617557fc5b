"""The ways to spend calls that a plan may take, and what each would have done with the user's own samples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np

from refiner.training.fitting.blend import Blend
from refiner.training.fitting.pools import Pools
from refiner.training.fitting.regression import Array

_SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 24, 32)
_BARS = (0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.04, 0.05, 0.065, 0.08, 0.1, 0.125, 0.15, 0.2, 0.3)
_LEADS = (2, 3, 4)
_THRESHOLDS = (0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7)
_MOST_BEFORE_ESCALATING = 4


@dataclass(frozen=True)
class Strategy:
    samples: int = 1
    bar: float = 0.0
    """Stop when the leading answer's `p_wrong` is at most this for each sample so far: the more have left it in doubt,
    the less one more is likely to help."""
    lead: int = 0
    """Stop when an answer leads by so many votes."""
    threshold: float | None = None
    """Escalate above this `p_wrong`."""

    @property
    def adaptive(self) -> bool:
        return bool(self.bar or self.lead)

    def settings(self, critic: bool) -> dict[str, Any]:
        """As a plan stores them."""
        settings: dict[str, Any] = {"samples": self.samples, "turns": 0}
        if self.samples > 1:
            settings["select"] = "weighted" if critic else "vote"
        if self.adaptive:
            settings |= {"adaptive": True, "stop_at": self.bar, "stop_rise": self.bar, "lead": self.lead}
        return settings | ({} if self.threshold is None else {"threshold": self.threshold, "turns": 1})


class Outcome(NamedTuple):
    """Each has a row for each problem, and a column for each order of its samples."""

    wrong: Array
    p_wrong: Array
    calls: Array
    """To the generators, and to the scorers that are paid for."""
    dollars: Array
    escalated: Array

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def of_problems(self, kept: Array) -> Self:
        return type(self)(*(each[kept] for each in self))


def plain_votes(most: int) -> list[Strategy]:
    return list(map(Strategy, sorted({min(size, most) for size in _SIZES})))


def strategies(most: int, critic: bool, stronger: bool) -> Iterator[Strategy]:
    for size in (vote.samples for vote in plain_votes(most)):
        bars = [Strategy(size, bar) for bar in _BARS if critic and 0 < bar * (size - 1) < 1]
        for one in [Strategy(size), *bars, *(Strategy(size, lead=lead) for lead in _LEADS if lead < size)]:
            yield one
            if stronger and size <= _MOST_BEFORE_ESCALATING and (critic or size > 1):
                yield from (replace(one, threshold=threshold) for threshold in _THRESHOLDS)


class Replay:
    """One blend on some problems."""

    def __init__(self, blend: Blend, pools: Pools) -> None:
        samples, evidence = pools.samples, (blend.scores(pools.samples), blend.terms)
        self.pools, (self.leaders, self._lead) = pools, pools.leaders(*evidence)
        lone = (pools.drafts >= 0).cumsum(1) == 1
        self._doubt = np.where(lone, blend.p_wrong(samples)[pools.drafts[:, :1]], self.leaders.p_wrong)
        """A lone draft is escalated by its own score."""
        self._stronger = pools.escalated(*evidence, self.leaders) if samples.can_escalate else self.leaders
        self._calls = sum((samples.scores[name].calls for name in blend.scorers), np.ones(len(samples.wrong)))
        self._dollars = sum((samples.scores[name].dollars for name in blend.scorers), samples.dollars)
        self._spent = pools.spent(self._calls), pools.spent(self._dollars)
        self._last_place = cache(self._stop)

    def __call__(self, strategy: Strategy) -> Outcome:
        pools = self.pools
        last = np.minimum(self._last_place(strategy.bar, strategy.lead), strategy.samples - 1)
        states = np.arange(len(last)), last
        found = [each[states] for each in (*self.leaders, *self._spent)]
        up = np.zeros(len(last), bool)
        if strategy.threshold is not None:
            up = (self._doubt[states] > strategy.threshold) & (pools.stronger >= 0)
            spent = found[2] + self._calls[pools.stronger], found[3] + self._dollars[pools.stronger]
            escalated = *(each[states] for each in self._stronger), *spent
            found = [np.where(up, new, old) for new, old in zip(escalated, found, strict=True)]
        return Outcome(*(each.reshape(-1, pools.orders) for each in (*found, up)))

    def _stop(self, bar: float, lead: int) -> Array:
        p_wrong = self.leaders.p_wrong
        settled = (p_wrong <= bar * np.arange(1, p_wrong.shape[1] + 1)) & (p_wrong < 1) & bool(bar or lead)
        settled |= bool(lead) & (self._lead >= lead)
        settled[:, -1] = True
        return settled.argmax(1)
