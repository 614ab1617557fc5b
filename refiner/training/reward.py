"""A critic as a reward function, in the form that TRL's `GRPOTrainer` calls."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from refiner.models.chat import without_thinking
from refiner.models.replies import content_text
from refiner.pipeline import CriticSpec, Refiner
from refiner.tasks.base import Task
from refiner.tasks.reading import as_problem
from refiner.types import Completion, Feedback, InputError

Text = str | Sequence[Mapping[str, Any]]
"""Plain text, or chat messages."""


class Reward:
    """From 0 to 1 for each completion. It reads no column of the data but the question, so it sees no gold."""

    def __init__(self, refiner: Refiner, column: str | None) -> None:
        self.refiner, self.column = refiner, column
        self.__name__ = "refiner"  # TRL logs a reward under this name.

    def __call__(self, prompts: Sequence[Text], completions: Sequence[Text], **columns: Any) -> list[float]:
        if self.column is not None and self.column not in columns:
            raise InputError(f"the data has no column {self.column!r} to take the question from")
        questions = list(map(_question, prompts if self.column is None else columns[self.column]))
        drafts = list(map(_draft, completions))
        reviews = self.refiner.score(questions, drafts)
        task = self.refiner.task
        return [
            0.0 if task.answer(as_problem(task, 0, question), draft) is None else _value(review)
            for question, draft, review in zip(questions, drafts, reviews, strict=True)
        ]


def reward(
    run: str | Path | None = None,
    *,
    task: str | Task | None = None,
    critic: CriticSpec | None = None,
    column: str | None = None,
    **settings: Any,
) -> Reward:
    """A reward function: the critic's `1 - p_wrong`, or 1 and 0 for its verdict, and 0 for a draft with no answer.

    The critic is the run's, or else the built-in one. The question is the prompt, or its last message from the user,
    or the data's `column`. Other keywords are those of `Refiner`.
    """
    critic = "builtin" if critic is None and run is None else critic
    refiner = Refiner(run, task=task, generator="none", critic=critic, **settings)
    if refiner.critic is None:
        raise InputError("a reward needs a critic")
    return Reward(refiner, column)


def _question(prompt: Text) -> str:
    if isinstance(prompt, str):
        return prompt
    asked = [message for message in prompt if message.get("role") == "user"]
    if not asked:
        raise InputError("a prompt has no message from the user to take the question from")
    return content_text(asked[-1].get("content"))


def _draft(completion: Text) -> str:
    """What the assistant said, without its thinking, as everywhere else. Tools' replies are not its work."""
    if not isinstance(completion, str):
        said = (message for message in completion if message.get("role", "assistant") == "assistant")
        completion = "\n".join(content_text(message.get("content")) for message in said)
    draft = without_thinking(Completion(completion))
    return "" if draft.cut_off else draft.text


def _value(review: Feedback) -> float:
    return float(review.verdict == "accept") if review.p_wrong is None else 1 - review.p_wrong
