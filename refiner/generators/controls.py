"""Generators that spend several samples on each proposal: the controls that a critic has to beat at equal cost."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Protocol, runtime_checkable

from refiner.loop import make_turn
from refiner.tasks.base import Task
from refiner.types import Critic, Draft, Feedback, InputError, Stopped, Trace, Traits, Turn


@runtime_checkable
class Sampler(Protocol):
    def sample(self, traces: Sequence[Trace], n: int) -> Sequence[list[Draft] | Exception]:
        """Up to `n` drafts for each trace. It adds tokens to `cost`, but no calls."""


class _Sampling:
    def __init__(self, task: Task, generator: Sampler, n: int) -> None:
        if n < 1:
            raise InputError(f"the number of samples must be 1 or more, not {n}")
        if not isinstance(generator, Sampler):
            raise InputError(f"{type(generator).__name__} can't draw several samples: it has no `sample` method")
        self.task, self.generator, self.n = task, generator, n
        self.uses_gold = Traits.of(generator).uses_gold
        self.structured_feedback = Traits.of(generator).structured_feedback

    def _draw(self, traces: Sequence[Trace]) -> list[list[Turn] | Exception]:
        """Each trace's samples, as the task reads them."""
        drawn: list[list[Turn] | Exception] = []
        for trace, drafts in zip(traces, self.generator.sample(traces, self.n), strict=True):
            trace.used_gold |= self.uses_gold
            if isinstance(drafts, Exception):
                drawn.append(drafts)
            else:
                trace.cost.generator_calls += len(drafts[1:])  # The loop counts the first.
                drawn.append([make_turn(self.task, trace.problem, draft.text, draft.cut_off) for draft in drafts])
        return drawn


class SelfConsistency(_Sampling):
    """Proposes the first of `n` samples that gives their commonest answer. One with no answer has no vote."""

    def propose(self, traces: Sequence[Trace]) -> list[Draft | Exception | None]:
        return [turns if isinstance(turns, Exception) else _commonest(turns) for turns in self._draw(traces)]


class BestOfN(_Sampling):
    """Proposes the one of `n` samples that the critic likes best. Samples with the same text are reviewed once."""

    def __init__(self, task: Task, generator: Sampler, critic: Critic, n: int) -> None:
        super().__init__(task, generator, n)
        self.critic = critic
        self.uses_gold |= Traits.of(critic).uses_gold

    def propose(self, traces: Sequence[Trace]) -> list[Draft | Exception | None]:
        drawn = [turns if isinstance(turns, Exception) else _distinct(turns) for turns in self._draw(traces)]
        # Each copy shares its trace's `cost` and `notes`, so what the critic records there is kept.
        candidates = [
            replace(trace, turns=[*trace.turns, turn])
            for trace, turns in zip(traces, drawn, strict=True)
            if not isinstance(turns, Exception)
            for turn in turns
        ]
        reviews = iter(self.critic.review(candidates) if candidates else ())
        return [
            turns if isinstance(turns, Exception) else _best(trace, turns, list(islice(reviews, len(turns))))
            for trace, turns in zip(traces, drawn, strict=True)
        ]


def _commonest(turns: Sequence[Turn]) -> Draft | None:
    if not turns:
        return None
    answers = [turn.answer.casefold() if isinstance(turn.answer, str) else turn.answer for turn in turns]
    votes = Counter(answer for answer in answers if answer is not None)
    winner = turns[answers.index(votes.most_common(1)[0][0]) if votes else 0]
    return Draft(winner.text, winner.cut_off)


def _distinct(turns: Sequence[Turn]) -> list[Turn]:
    return list({(turn.text, turn.cut_off): turn for turn in turns}.values())


def _best(trace: Trace, turns: Sequence[Turn], reviews: Sequence[Feedback | Exception]) -> Draft | Exception | None:
    reviewed = [(turn, review) for turn, review in zip(turns, reviews, strict=True) if isinstance(review, Feedback)]
    trace.cost.critic_calls += len(reviewed)
    errors = [review for review in reviews if isinstance(review, Exception)]
    if stops := [error for error in errors if isinstance(error, Stopped)]:
        return stops[0]
    if not reviewed:
        return errors[0] if errors else None
    if errors:
        trace.notes.append(f"{len(errors)} of {len(reviews)} samples could not be reviewed: {errors[0]}")
    winner, _ = min(reviewed, key=lambda pair: _doubt(*pair))
    return Draft(winner.text, winner.cut_off)


def _doubt(turn: Turn, review: Feedback) -> tuple[bool, bool, float]:
    """Having an answer comes first, then being accepted, then the score."""
    return turn.answer is None, review.verdict != "accept", 1.0 if review.p_wrong is None else review.p_wrong
