"""Keep the steps before the first likely flaw, and have the model go on from there."""

from dataclasses import dataclass, replace
from itertools import accumulate

from refiner.search.pool import Pool, Steps
from refiner.search.revise import Revise
from refiner.search.vote import Vote
from refiner.types import Beginning, Feedback, Traits, Turn

_LIKELY = 1 / 3
"""The chance that the first flaw has come by a step, at which that step is given up. A flaw that is kept stays."""


@dataclass(frozen=True)
class Restart(Revise):
    """A proof is also told to the model. With no step to go by, `how` says what follows."""

    def follow(self, pool: Pool, sampling: Vote) -> Steps[Turn]:
        last = pool.trace.turns[-1]
        if not (start := _start(pool, last)):
            return (yield from super().follow(pool, sampling))
        step, kept = start
        told = replace(last, feedback=None) if last.feedback and last.feedback.doubt else last
        drawn = yield from pool.draw([told], sampling.indices(pool, []), beginnings=[kept])
        if len(drawn) > 1:
            yield from pool.review(pool.line(), drawn)
        return replace(sampling.choose(pool, pool.line(), drawn), kept_steps=step)


def _start(pool: Pool, turn: Turn) -> tuple[int, Beginning] | None:
    """The step to write again, and what comes before it. A doubt of the first step keeps nothing."""
    feedback = turn.feedback
    if not (feedback and feedback.rejects and Traits.of(pool.generator).continues):
        return None
    step, starts = first_likely_flaw(feedback), pool.task.step_starts(pool.trace.problem, turn.text)
    if step is None or step >= len(starts) or (feedback.doubt and not step):
        return None
    return step, Beginning(turn.text[: starts[step]])


def first_likely_flaw(feedback: Feedback) -> int | None:
    """The first step that is proven or said to be wrong, or else the one that the step scores point to."""
    named = min((flaw.step for flaw in feedback.flaws if flaw.step is not None), default=None)
    scores = feedback.step_scores or ()
    if (named is not None and not feedback.doubt) or not any(scores):
        return named
    return next(step for step, chance in enumerate(accumulate(scores)) if chance >= _LIKELY * sum(scores))
