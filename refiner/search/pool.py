"""One problem's attempts: how they are drawn and reviewed. A search is written against this."""

from collections.abc import Generator as Coroutine
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, cast

from refiner.critics.pooling import Pooling
from refiner.search.answers import Candidate, latest_line, ranked, votes
from refiner.tasks.base import Task
from refiner.types import (
    Answer,
    Beginning,
    Critic,
    Draft,
    Generator,
    NoDraft,
    Sampler,
    Stopped,
    StopReason,
    Trace,
    Traits,
    Turn,
)


@dataclass(frozen=True)
class Draw:
    """The generator's own choice of draft, or its samples with these indices."""

    generator: Generator
    traces: list[Trace]
    indices: range | None

    def call(self, traces: list[Trace]) -> Sequence[Any]:
        generator = cast(Sampler, self.generator)
        return generator.propose(traces) if self.indices is None else generator.sample(traces, self.indices)


@dataclass(frozen=True)
class Review:
    critic: Critic
    traces: list[Trace]

    def call(self, traces: list[Trace]) -> Sequence[Any]:
        return self.critic.review(traces)


Result = TypeVar("Result")
Steps = Coroutine[Draw | Review, Any, Result]
"""A search yields what it needs and is sent the results, so that the loop can batch the needs of all its problems."""


class Ended(Exception):
    """The search can't go on. What it has so far is kept."""

    def __init__(self, reason: StopReason, error: Exception | None = None) -> None:
        self.reason, self.error = reason, error


@dataclass
class Pool:
    """A `history` is the turns that a draft revises. With none, the draft is independent."""

    task: Task
    trace: Trace
    generator: Generator | None
    critic: Critic | None
    pooling: Pooling
    _failures: list[Exception | None] = field(default_factory=list)

    def draw(
        self,
        history: Sequence[Turn],
        indices: range | None = None,
        generator: Generator | None = None,
        beginnings: Sequence[Beginning] = (),
    ) -> Steps[list[Turn]]:
        """The drafts that came. Recorded drafts stand in for the first attempt, and for a generator that is missing."""
        trace = self.trace
        results: Sequence[Draft | Exception | None] = [NoDraft()]
        if not (history or generator or beginnings) and trace.recorded and not (trace.turns and self.generator):
            results = [trace.recorded[index] for index in indices or [0] if index < len(trace.recorded)] or results
        elif generator := generator or self.generator:
            trace.used_gold |= Traits.of(generator).uses_gold
            asked = [self._seen_after(history, beginning) for beginning in beginnings] or [self._seen_after(history)]
            replies = yield Draw(generator, asked, indices)
            results = [one for reply in replies for one in (reply if isinstance(reply, Sequence) else [reply])]
        self._keep_failures([result for result in results if not isinstance(result, Draft)])
        trace.cost.generator_calls += sum(not isinstance(result, Exception) for result in results)
        return [self.task.read_draft(trace.problem, result) for result in results if isinstance(result, Draft)]

    def review(self, history: Sequence[Turn], turns: Sequence[Turn]) -> Steps[None]:
        """Give feedback to those that have none. Turns with the same text are reviewed once."""
        known = {_written(turn): turn.feedback for turn in turns if turn.feedback}
        new = {_written(turn): turn for turn in turns if _written(turn) not in known}
        if self.critic and new:
            reviews = yield Review(self.critic, [self._seen_after([*history, turn]) for turn in new.values()])
            self._keep_failures([review for review in reviews if isinstance(review, Exception)])
            given = {key: review for key, review in zip(new, reviews, strict=True) if not isinstance(review, Exception)}
            self.trace.cost.critic_calls += len(given)
            known |= given
        for turn in turns:
            turn.feedback = turn.feedback or known.get(_written(turn))

    def require(self, turns: Sequence[Turn]) -> None:
        """End the search if an attempt gave nothing. Otherwise its failures cost only a note."""
        failures, self._failures = self._failures, []
        errors = [failure for failure in failures if failure and not isinstance(failure, NoDraft)]
        self.trace.notes += [str(failure) for failure in failures if isinstance(failure, NoDraft) and str(failure)]
        if turns and errors:
            self.trace.notes.append(f"{len(errors)} of the calls for its samples failed: {errors[0]}")
        elif errors:
            raise Ended("error", errors[0])
        elif not turns:
            raise Ended("no_generator" if any(failures) else "no_new_draft")

    def ranked(self, history: Sequence[Turn] = (), samples: Sequence[Turn] = ()) -> list[Candidate]:
        """The answers so far, best first, with these samples. Revisions are compared only with each other."""
        return ranked(self.task, [*([] if history else votes(self.trace.turns)), *samples], self.pooling)

    def is_vouched_for(self, candidate: Candidate) -> bool:
        """Whether the critic accepted one of its drafts, for more than a lack of slips."""
        accepted = any(turn.feedback and turn.feedback.verdict == "accept" for turn in candidate.votes)
        return accepted and not Traits.of(self.critic).only_refutes

    def agree(self, first: Answer | None, second: Answer | None) -> bool:
        return first is not None and second is not None and (first == second or self.task.same_answer(first, second))

    def line(self) -> list[Turn]:
        """The latest independent draft and its revisions."""
        return latest_line(self.trace.turns)

    def _seen_after(self, turns: Sequence[Turn], beginning: Beginning | None = None) -> Trace:
        """It shares the trace's `cost` and `notes`, so what a part records there is kept."""
        return replace(self.trace, turns=list(turns), recorded=(), beginning=beginning)

    def _keep_failures(self, failures: Sequence[Exception | None]) -> None:
        if stop := next((failure for failure in failures if isinstance(failure, Stopped)), None):
            raise stop
        self._failures += failures


def _written(turn: Turn) -> tuple[Any, ...]:
    """All that a scorer may read of a draft."""
    return turn.text, turn.cut_off, turn.unfinished, turn.reasoning, turn.logprobs, repr(turn.columns)
