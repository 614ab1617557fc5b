"""A search spends: it decides what to draw next, and when to stop."""

from dataclasses import dataclass, field
from typing import Protocol

from refiner.critics.pooling import Pooling
from refiner.search.answers import Candidate, best_of, best_turn, is_refuted, lines, ranked, votes, without_copies
from refiner.search.pool import Ended, Pool, Steps
from refiner.search.revise import Revise
from refiner.search.vote import Vote
from refiner.types import Pooled, StopReason, Trace, Turn


class FollowUp(Protocol):
    def is_wanted(self, pool: Pool) -> bool:
        """Whether the attempts so far call for another."""

    def follow(self, pool: Pool, sampling: Vote) -> Steps[Turn]:
        """The next attempt."""


@dataclass(frozen=True)
class Search:
    """How an attempt is sampled, what follows one that fails, and how the evidence is pooled."""

    sampling: Vote = field(default_factory=Vote)
    follow_up: FollowUp = field(default_factory=Revise)
    pooling: Pooling = field(default_factory=Pooling)
    unsure_above: float | None = None
    """If set, the answer's `p_wrong` alone says whether it is `unsure`."""

    def run(self, pool: Pool, most_turns: int) -> Steps[None]:
        """One problem, from wherever its trace stands to its answer."""
        trace = pool.trace
        try:
            if not trace.turns:
                trace.turns.append((yield from self.sampling.attempt(pool, [])))
            yield from _review_last(pool)
            while (wanted := self.follow_up.is_wanted(pool)) and len(trace.turns) <= most_turns:
                trace.turns.append((yield from self.follow_up.follow(pool, self.sampling)))
                yield from _review_last(pool)
        except Ended as end:
            trace.stop_reason = end.reason
            trace.error = f"{type(end.error).__name__}: {end.error}" if end.error else None
            self._conclude(pool)
        else:
            agreed = self._conclude(pool)
            trace.stop_reason = "max_turns" if wanted and trace.turns[-1].feedback else _reason(trace, agreed)

    def _conclude(self, pool: Pool) -> bool:
        """Choose the answer, and say whether independent drafts agree on it."""
        trace, turns = pool.trace, pool.trace.turns
        trace.chosen, ballots = best_turn(turns), votes(turns)
        finalists = sorted(map(best_of, lines(turns)), key=is_refuted)
        best = turns[trace.chosen] if trace.chosen is not None else None
        if best and best.escalated and is_refuted(best) == is_refuted(finalists[0]):
            # The weaker model's dissent is what the stronger one was asked about.
            ballots, finalists = [turn for turn in ballots if pool.agree(turn.answer, best.answer)], [best]
        for candidate in ranked(pool.task, ballots, self.pooling):
            if winner := next((turn for turn in finalists if pool.agree(turn.answer, candidate.answer)), None):
                trace.chosen = next(index for index, turn in enumerate(turns) if turn is winner)
                trace.pooled = self._pooled(pool, candidate, ballots)
                return candidate.backers > 1
        return False

    def _pooled(self, pool: Pool, candidate: Candidate, ballots: list[Turn]) -> Pooled | None:
        """None where the chosen turn's review says it all: a verdict with no score, or a draft that stands alone."""
        standing = sum(not is_refuted(turn) for turn in without_copies(ballots))
        scored = any(turn.p_wrong is not None for turn in candidate.votes)
        vouched, is_fitted = pool.is_vouched_for(candidate), self.pooling != Pooling()
        if not candidate.backers or (vouched and not scored) or not (standing > 1 or scored or is_fitted):
            return None
        if self.unsure_above is not None:
            return Pooled(candidate.p_wrong, candidate.p_wrong > self.unsure_above)
        if standing == 1:
            return None
        return Pooled(candidate.p_wrong, not (vouched or candidate.backers > 1) or candidate.p_wrong > 0.5)


def _review_last(pool: Pool) -> Steps[None]:
    *history, last = pool.line()
    if last.feedback is None and pool.critic:
        yield from pool.review(history, [last])
        pool.require([last] if last.feedback else [])
    if own := next((sample for sample in last.samples if sample.text == last.text), None):
        own.feedback = own.feedback or last.feedback


def _reason(trace: Trace, agreed: bool) -> StopReason:
    last, chosen = trace.turns[-1].feedback, trace.turns[trace.chosen or 0].feedback
    if last is None:
        return "no_critic"
    if last.verdict == "accept":
        return "accepted"
    return "agreed" if agreed else "abstained" if chosen and chosen.verdict == "abstain" else "max_turns"
