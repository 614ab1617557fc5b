"""What a search would hold after each sample, for many orders of each problem's samples at once.

This is `search.answers.ranked` and `Pooling.p_wrong` as arrays. A *pool* is one order of one problem's drafts, a
*state* is a pool after some of them, and a *row* is one distinct answer in a state.
"""

from typing import NamedTuple

import numpy as np

from refiner.training.fitting.regression import Array, chances
from refiner.training.fitting.samples import Samples
from refiner.types import PROVEN

TERMS = ("bias", "agreement", "commonest", "samples", "unanswered", "mean", "best", "overall")
"""The weights of `Pooling`, in the order of `Pools.terms`."""
_MOST_ORDERS = 8
_MOST_STATES = 130_000
"""Many problems are replayed in fewer orders."""


class Leaders(NamedTuple):
    """Of each state. One with no answer is wrong for certain."""

    wrong: Array
    p_wrong: Array


class Pools:
    def __init__(self, samples: Samples, problems: Array) -> None:
        self.samples, self.problems, most = samples, problems, samples.most
        own = np.flatnonzero(~samples.stronger)
        counts = np.bincount(samples.problems[own])
        self.orders = int(np.clip(_MOST_STATES // (len(counts) * most), 1, min(_MOST_ORDERS, counts.max())))
        grouped = np.split(own[np.argsort(samples.problems[own], kind="stable")], counts.cumsum()[:-1])
        self.drafts = np.concatenate([_orders(grouped[problem], self.orders, most, problem) for problem in problems])
        """Each pool's drafts, and -1 where a problem has no more."""
        stronger = np.full(len(counts), -1)
        stronger[samples.problems[samples.stronger]] = np.flatnonzero(samples.stronger)
        self.stronger = stronger[problems].repeat(self.orders)

        answers, places = np.where(self.drafts < 0, -1, samples.answers[self.drafts]), np.arange(most)
        unanswered, texts = (answers < 0) & (self.drafts >= 0), samples.texts[self.drafts]
        answers[((texts[:, :, None] == texts[:, None, :]) & (places < places[:, None])).any(2)] = -1
        same = (answers[:, :, None] == answers[:, None, :]) & (answers >= 0)[:, :, None]
        self._previous = np.where(same & (places < places[:, None]), places, -1).max(2)
        following = np.where(same & (places > places[:, None]), places, most).min(2)
        is_row = (answers >= 0)[:, None] & (places <= places[:, None]) & (places[:, None] < following[:, None])
        pool, drawn, latest = np.nonzero(is_row)
        earliest_first = np.lexsort((same.argmax(2)[pool, latest], drawn, pool))
        self._cells = pool[earliest_first], latest[earliest_first]
        """Each row's pool, and the place of the latest sample with its answer."""
        self.states = (pool * most + drawn)[earliest_first]
        self.right = ~samples.wrong[self.drafts[self._cells]]
        self._answers = answers[self._cells]
        self._unanswered = unanswered.cumsum(1).ravel()[self.states]

        self._votes = (same & (places <= places[:, None])).sum(2)[self._cells]

    def terms(self, scores: Array) -> tuple[Array, Array]:
        """Of each row, and whether its answer still stands.

        `scores` are the drafts' log-odds of being right, and NaN for one that was proven wrong, which has no vote.
        """
        tallies = self._tallies(scores)
        return _terms(tallies, self.states, self._unanswered), tallies[0] > 0

    def leaders(self, scores: Array, weights: Array) -> tuple[Leaders, Array]:
        """And by how many votes the commonest answer leads."""
        tallies = self._tallies(scores)
        votes, p_wrong = tallies[0], _p_wrong(tallies, self.states, self._unanswered, weights)
        best, top = self._best_rows(np.where(votes > 0, 1 - p_wrong, -1 / self._votes)), self._best_rows(votes)
        others = np.where(np.isin(np.arange(len(votes)), top), 0, votes)
        leaders = Leaders(self._by_state(best, ~self.right[best], True), self._by_state(best, p_wrong[best], 1.0))
        return leaders, self._by_state(top, votes[top] - others[self._best_rows(others)], 0)

    def escalated(self, scores: Array, weights: Array, otherwise: Leaders) -> Leaders:
        """The stronger model's answer, unless it has none or a proof is against it alone. Only agreement is pooled."""
        theirs = np.where(self.stronger < 0, -1, self.samples.answers[self.stronger])
        drafts, agreeing = self.stronger.repeat(self.samples.most), self._answers == theirs[self._cells[0]]
        own, tallies = self._tallies(scores), np.zeros((3, self.drafts.size))
        tallies[:, self.states[agreeing]] = own[:, agreeing]
        has_standing = np.bincount(self.states, own[0], len(drafts)).reshape(self.drafts.shape) > 0
        is_passed_over = (theirs[:, None] < 0) | (np.isnan(scores[self.stronger])[:, None] & has_standing)
        p_wrong = _p_wrong(_with_vote(tallies, scores[drafts]), np.arange(len(drafts)), 0, weights)
        pairs = zip((self.samples.wrong[drafts], p_wrong), otherwise, strict=True)
        return Leaders(*(np.where(is_passed_over, old, new.reshape(old.shape)) for new, old in pairs))

    def spent(self, amounts: Array) -> Array:
        """In each state, from what each draft takes. A sample that was not recorded would cost as much as the first."""
        return amounts[np.where(self.drafts < 0, self.drafts[:, :1], self.drafts)].cumsum(1)

    def _tallies(self, scores: Array) -> Array:
        pools, most = self.drafts.shape
        tallies = np.zeros((3, pools, most + 1))  # The place -1 stays empty.
        for place, drafts in enumerate(self.drafts.T):
            tallies[:, :, place] = _with_vote(tallies[:, np.arange(pools), self._previous[:, place]], scores[drafts])
        return tallies[:, *self._cells]

    def _best_rows(self, values: Array) -> Array:
        """In each state that has an answer, the earliest row with the highest value."""
        highest = np.full(self.drafts.size, -np.inf)
        np.maximum.at(highest, self.states, values.astype(float))
        rows = np.flatnonzero(values == highest[self.states])
        return rows[np.diff(self.states[rows], prepend=-1) != 0]

    def _by_state(self, rows: Array, values: Array, unanswered: float) -> Array:
        table = np.full(self.drafts.size, unanswered)
        table[self.states[rows]] = values
        return table.reshape(self.drafts.shape)


def _orders(drafts: Array, orders: int, most: int, seed: int) -> Array:
    """Shuffled, with first drafts that differ from order to order."""
    rng, table = np.random.default_rng(seed), np.full((orders, max(most, len(drafts))), -1)
    firsts = rng.permutation(drafts)
    for order in range(orders):
        rolled = np.roll(firsts, -order)
        table[order, : len(drafts)] = [rolled[0], *rng.permutation(rolled[1:])]
    return table[:, :most]


def _with_vote(tallies: Array, scores: Array) -> Array:
    """A tally is an answer's votes, their total score and their best."""
    votes, total, best = tallies
    added = np.array([votes + 1, total + scores, np.where(votes > 0, np.maximum(best, scores), scores)])
    return np.where(np.isnan(scores), tallies, added)


def _terms(tallies: Array, states: Array, unanswered: Array | int) -> Array:
    answered, overall = (np.bincount(states, each)[states] for each in tallies[:2])
    votes, drawn = tallies[0].clip(1), (answered + unanswered).clip(1)
    commonest = np.ones(states.max(initial=0) + 1)
    np.maximum.at(commonest, states, votes)
    columns = np.ones(len(votes)), np.log(votes), np.log(commonest[states]), np.log(drawn), unanswered / drawn
    return np.array([*columns, tallies[1] / votes, tallies[2], overall / answered.clip(1)]).T


def _p_wrong(tallies: Array, states: Array, unanswered: Array | int, weights: Array) -> Array:
    standing, p_wrong = tallies[0] > 0, np.full(len(states), PROVEN)
    p_wrong[standing] = 1 - chances((_terms(tallies, states, unanswered) @ weights)[standing], states[standing])
    return p_wrong.round(12)
