"""Ways to make one attempt: a single draft, or the best of several samples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from refiner.search.answers import is_refuted
from refiner.search.pool import Pool, Steps
from refiner.types import Selection, Turn


@dataclass(frozen=True)
class Vote:
    """With one sample, the generator's own choice of draft, unless it must differ from an earlier one."""

    samples: int = 1
    select: Selection = "vote"

    def attempt(self, pool: Pool, history: Sequence[Turn]) -> Steps[Turn]:
        own_choice = self.samples == 1 and (history or not pool.trace.turns)
        drawn = yield from pool.draw(history, None if own_choice else self.indices(pool, history))
        if self.select != "vote" and len(drawn) > 1:
            yield from pool.review(history, drawn)
        chosen = self.choose(pool, history, drawn)
        agreeing = [turn for turn in drawn if pool.agree(turn.answer, chosen.answer)]
        if self.select == "vote" and len(agreeing) > 1:
            yield from pool.review(history, agreeing[:1])
            if is_refuted(first := agreeing[0]) and first.feedback and first.feedback.flaws:
                yield from pool.review(history, agreeing)  # A slip in one draft says nothing against the others.
            pool.require(drawn)
            chosen = replace(min(agreeing, key=risk), samples=chosen.samples)
        return chosen

    def indices(self, pool: Pool, history: Sequence[Turn]) -> range:
        """Those that no earlier attempt drew from the same prompt."""
        start = 0 if history else self.samples * len(pool.trace.turns)
        return range(start, start + self.samples)

    def choose(self, pool: Pool, history: Sequence[Turn], drawn: list[Turn]) -> Turn:
        pool.require(drawn)
        if len(drawn) == 1 and self.samples == 1:
            return drawn[0]
        finalists = drawn
        if self.select != "critic":
            mine, candidates = set(map(id, drawn)), pool.ranked(history, drawn)
            if self.select == "vote":
                candidates.sort(key=lambda candidate: -len(candidate.votes))
            groups = ([turn for turn in candidate.votes if id(turn) in mine] for candidate in candidates)
            finalists = next(filter(None, groups), drawn)
        return replace(min(finalists, key=risk), samples=tuple(drawn))


def risk(turn: Turn) -> tuple[bool, bool, bool, bool, float]:
    """Having an answer comes first, then having been reviewed, standing and being accepted, and then the score."""
    accepted = turn.feedback is not None and turn.feedback.verdict == "accept"
    score = 0.5 if turn.p_wrong is None else turn.p_wrong
    return turn.answer is None and not turn.unfinished, turn.feedback is None, is_refuted(turn), not accepted, score
