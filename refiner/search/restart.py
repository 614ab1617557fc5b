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
        if pool.critic is None:
            told = pool.line()  # A person need not say anything twice.
        else:
            told = [replace(last, feedback=None) if last.feedback and last.feedback.doubt else last]
        drawn = yield from pool.draw(told, sampling.indices(pool, []), beginnings=[kept])
        drawn = [_if_it_went_on(pool, kept.steps, turn) for turn in drawn]
        if len(drawn) > 1:
            yield from pool.review(pool.line(), drawn)
        return replace(sampling.choose(pool, pool.line(), drawn), kept_steps=step)


def _start(pool: Pool, turn: Turn) -> tuple[int, Beginning] | None:
    """The step to write again, and what comes before it.

    A doubt of the first step keeps nothing. Nor is a draft cut inside code or JSON, or after it has given its answer.
    """
    feedback = turn.feedback
    if not (feedback and feedback.rejects and Traits.of(pool.generator).continues):
        return None
    step, starts = first_likely_flaw(feedback), pool.task.step_starts(pool.trace.problem, turn.text)
    if step is None or step >= len(starts) or (feedback.doubt and not step):
        return None
    kept = turn.text[: starts[step]]
    is_open = kept.count("```") % 2 or kept.lstrip().startswith("{")
    if is_open or pool.agree(pool.task.answer(pool.trace.problem, kept), turn.answer):
        return None
    return step, Beginning(kept)


def _if_it_went_on(pool: Pool, kept: str, turn: Turn) -> Turn:
    """Or else the reply alone: the last result of the kept steps is not the model's answer."""
    task, problem = pool.task, pool.trace.problem
    added = turn.text.removeprefix(kept.strip()).strip()
    if task.answer(problem, added) is None and pool.agree(task.answer(problem, kept), turn.answer):
        return task.read_draft(problem, replace(turn, text=added))
    return turn


def first_likely_flaw(feedback: Feedback) -> int | None:
    """The first step that is proven or said to be wrong, or else the one that the step scores point to."""
    named = min((flaw.step for flaw in feedback.flaws if flaw.step is not None), default=None)
    scores = feedback.step_scores or ()
    if (named is not None and not feedback.doubt) or not any(scores):
        return named
    return next(step for step, chance in enumerate(accumulate(scores)) if chance >= _LIKELY * sum(scores))
