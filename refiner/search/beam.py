"""Search step by step: extend each beginning a little, and keep those that the critic scores best."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from refiner.search.pool import Pool, Steps
from refiner.search.vote import Vote, risk
from refiner.types import Beginning, Draft, Traits, Turn

_BRANCHES = 2
_HALF_A_CHARACTER = "\N{REPLACEMENT CHARACTER}"
_STRIDES = [round(32 * 1.25**depth) for depth in range(16)]
"""The tokens that each round adds: a step or two at first, and more as a draft turns out long."""


@dataclass(frozen=True)
class Beam(Vote):
    """It follows a rejected draft. A weak scorer of steps can't make up for sampling, so the first draft is greedy.

    Its drafts share their beginnings, so they vote for its answer but make that no surer.
    """

    width: int = 2
    max_tokens: int | None = None

    def attempt(self, pool: Pool, history: Sequence[Turn]) -> Steps[Turn]:
        trace, finished, width, left = pool.trace, list[Turn](), self.width, self.max_tokens or sum(_STRIDES)
        if not trace.turns or not Traits.of(pool.critic).covers(trace.problem):
            return (yield from super().attempt(pool, history))
        kept, first = [Beginning()], _BRANCHES * width * (len(trace.turns) - 1)
        for stride in _STRIDES:
            if not kept or left < 1:
                break
            indices = range(first, first + math.ceil(_BRANCHES * width / len(kept)))
            drawn = yield from pool.draw([], indices, beginnings=[k._replace(tokens=min(stride, left)) for k in kept])
            found = dict(_split(pool, turn) for turn in drawn if turn.text)
            yield from pool.review([], judged := [turn for turn in found.values() if turn.text])
            finished += [turn for turn in judged if not turn.unfinished]
            if any(turn.reasoning for turn in drawn) or (judged and all(turn.p_wrong is None for turn in judged)):
                break
            best = sorted(found, key=lambda beginning: risk(found[beginning]))[:width]
            kept = [beginning for beginning in best if found[beginning].unfinished]
            width, left = width - len(best) + len(kept), left - stride
        if not any(turn.answer is not None for turn in finished):
            return (yield from super().attempt(pool, history))
        return replace(self.choose(pool, trace.turns, finished), samples=())


def _split(pool: Pool, turn: Turn) -> tuple[Beginning, Turn]:
    """Where to go on from, and what to judge: a step is judged once it is complete."""
    if not turn.unfinished:
        return Beginning(turn.text), turn
    task, problem = pool.task, pool.trace.problem
    cut = [0, *task.step_starts(problem, turn.text)[: len(turn.steps)]][-1]
    steps = Draft(turn.text[:cut].strip(), logprobs=turn.logprobs, unfinished=True)
    return Beginning(turn.text[:cut], turn.text[cut:].rstrip(_HALF_A_CHARACTER)), task.read_draft(problem, steps)
