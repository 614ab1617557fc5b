"""What follows a rejection: a proof is told to the model, and a doubt draws an independent sample."""

from dataclasses import dataclass, replace

from refiner.search.answers import is_copy
from refiner.search.pool import Ended, Pool, Steps
from refiner.search.vote import Vote
from refiner.types import Revision, Sampler, Traits, Turn

_MARGIN = 2
"""How many times likelier than the next an answer must be, to end a search among samples that disagree."""


@dataclass(frozen=True)
class Revise:
    how: Revision = "auto"

    def is_wanted(self, pool: Pool) -> bool:
        """Until a draft passes, or two independent ones agree. A later sample must also outweigh its rivals."""
        last = pool.trace.turns[-1]
        if last.feedback is None or not (last.feedback.rejects or last.resampled):
            return False
        leader, rival, *_ = [*pool.ranked(), None, None]
        if self._resamples(pool, doubt=True) and leader and leader.backers > 1:
            return False
        if self.how == "auto" and last.samples and pool.generator and self._resamples(pool, _is_doubt(last)):
            return False  # Its samples are what a doubt would draw.
        if last.feedback.rejects:
            return True
        if leader is None or rival is None or rival.backers == 0:
            return False
        return not pool.is_vouched_for(leader) or 1 - leader.p_wrong < _MARGIN * (1 - rival.p_wrong)

    def follow(self, pool: Pool, sampling: Vote) -> Steps[Turn]:
        if pool.generator is None and self.how != "resample":
            raise Ended("no_generator")
        if not self._resamples(pool, _is_doubt(pool.trace.turns[-1]) or _is_stuck(pool)):
            return (yield from sampling.attempt(pool, pool.line()))
        sample = yield from sampling.attempt(pool, [])
        if is_copy(sample, pool.trace.turns):
            raise Ended("no_new_draft")
        return replace(sample, resampled=True)

    def _resamples(self, pool: Pool, doubt: bool) -> bool:
        """A generator that was trained with its critic gets every feedback, and so does one that can't sample."""
        if self.how != "auto":
            return self.how == "resample"
        can_sample = isinstance(pool.generator, Sampler | None)
        return doubt and can_sample and not Traits.of(pool.generator).structured_feedback


def _is_stuck(pool: Pool) -> bool:
    """The model wrote the same draft again, and would be told the same again. A person's words are always told."""
    *earlier, last = pool.line()
    return bool(pool.critic) and any((turn.text, turn.feedback) == (last.text, last.feedback) for turn in earlier)


def _is_doubt(turn: Turn) -> bool:
    return turn.feedback is None or turn.feedback.doubt or not turn.feedback.rejects
