"""A critic as a reward function, in the form that TRL's `GRPOTrainer` calls."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from refiner.assembly import CriticSpec
from refiner.files.messages import last_turn
from refiner.pipeline import Refiner
from refiner.tasks.base import Task
from refiner.tasks.reading import as_problem
from refiner.types import Draft, Feedback, InputError, Stopped, Trace

Text = str | Sequence[Mapping[str, Any]]
"""Plain text, or chat messages."""

log = logging.getLogger("refiner")


class Reward:
    """From 0 to 1 for each completion, or None. It reads no gold: only the question, and a problem's options."""

    def __init__(self, refiner: Refiner, column: str | None) -> None:
        self.refiner, self.column = refiner, column
        self.__name__ = "refiner"  # TRL logs a reward under this name.
        self._end_tokens: set[int] = set()
        self._longest = 0

    def __call__(
        self,
        prompts: Sequence[Text],
        completions: Sequence[Text | None],
        completion_ids: Sequence[Sequence[int]] | None = None,
        **columns: Any,
    ) -> list[float | None]:
        if self.column is not None and self.column not in columns:
            raise InputError(f"the data has no column {self.column!r} to take the question from")
        task, questions = self.refiner.task, prompts if self.column is None else columns[self.column]
        cut_off = self._cut_off(completion_ids) if completion_ids else [False] * len(completions)
        traces = []
        for place, (question, completion) in enumerate(zip(questions, completions, strict=True)):
            options: dict[str, Any] = {name: columns[name][place] for name in ("options", "choices") if name in columns}
            problem = as_problem(task, place, {"question": question, **options})
            traces.append(Trace(problem, [task.read_draft(problem, _draft(completion, cut_off[place]))]))
        reviews = iter(self._reviews([trace for trace in traces if trace.turns[0].answer is not None]))
        return [0.0 if trace.turns[0].answer is None else _value(next(reviews)) for trace in traces]

    def _reviews(self, traces: Sequence[Trace]) -> Sequence[Feedback | Exception]:
        try:
            return self.refiner.review(traces)
        except Exception as error:
            return [error] * len(traces)

    def _cut_off(self, completion_ids: Sequence[Sequence[int]]) -> list[bool]:
        """TRL names neither its limit nor its end token. A completion shorter than another shows the token."""
        self._longest = max(self._longest, *map(len, completion_ids))
        self._end_tokens |= {ids[-1] for ids in completion_ids if 0 < len(ids) < self._longest}
        last_tokens = {ids[-1] for ids in completion_ids if len(ids)}
        ends = self._end_tokens or (last_tokens if len(last_tokens) == 1 else set())
        return [len(ids) > 0 and ids[-1] not in ends for ids in completion_ids]


def reward(
    run: str | Path | None = None,
    *,
    task: str | Task | None = None,
    critic: CriticSpec | None = None,
    column: str | None = None,
    **settings: Any,
) -> Reward:
    """A reward function: the critic's `1 - p_wrong`, or 1 and 0 for its verdict.

    A draft with no answer, or that was cut off, gets 0. One on which the critic abstains or fails gets None, which TRL
    leaves out. The question is the prompt, or its last message from the user, or the data's `column`. Other keywords
    are those of `Refiner`.
    """
    refiner = Refiner(run, task=task, generator="none", critic=critic, **settings)
    if refiner.critic is None:
        raise InputError("a reward needs a critic")
    return Reward(refiner, column)


def _draft(completion: Text | None, cut_off: bool) -> Draft:
    """What the assistant said and thought. Tools' replies are not its work."""
    if completion is None or isinstance(completion, str):
        return Draft(completion or "", cut_off)
    said, thought = last_turn(completion)
    return Draft("".join(said), cut_off, reasoning=thought)


def _value(review: Feedback | Exception) -> float | None:
    if isinstance(review, Stopped | InputError):
        raise review
    if isinstance(review, Exception):
        log.warning("a review failed, so its completion gets no reward: %r", review)
        return None
    if review.p_wrong is not None:
        return 1 - review.p_wrong
    return {"accept": 1.0, "revise": 0.0}.get(review.verdict)
