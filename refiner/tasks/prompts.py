"""The words that prompted generators and critics are given. A YAML file can replace any of them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from pydantic import Field, ValidationInfo, field_validator

from refiner.tasks.base import Task
from refiner.tasks.yaml_form import Form, Shot
from refiner.types import Feedback, Message, Problem, Trace, Turn

_NO_TEXT = "(no answer)"
"""Stands for an empty draft, since some servers refuse an empty message."""
_NOTE = "Note: {feedback}"


class CriticShot(Form):
    question: str
    draft: str
    reply: str


class Prompts(Form):
    """A field that is None is made from the task."""

    instruction: str | None = None
    shots: tuple[Shot, ...] | None = None
    revise: str = "{feedback}\nWrite the whole answer again, corrected, in the same form."
    try_again: str = "That may be wrong. Try again, in the same form."
    restart: str | None = None
    """If set, a revision is sampled in a new conversation: the problem and then this, without the rejected draft."""
    go_on: str = "The answer begins:\n{steps}\nWrite the rest of it in the same form, without repeating those steps."
    """Follows the problem, for a model that can't be given the steps that are kept as the start of its reply."""
    temperature: float = Field(default=0.7, gt=0, le=2)
    """For several samples of one prompt. A single draft is greedy."""
    critic_instruction: str | None = None
    critic_shots: tuple[CriticShot, ...] | None = None
    critic_request: str = 'Review it briefly. End with "Verdict: accept" or "Verdict: revise".'
    """Follows each draft. Without it, a small model solves the problem again."""
    stop_score: float | None = Field(default=None, gt=0, le=10)
    """A score out of 10 from which a draft is accepted, whatever the verdict."""

    @field_validator("revise", "restart", "go_on")
    @classmethod
    def _holds_its_field(cls, wording: str | None, info: ValidationInfo) -> str | None:
        needed = "{steps}" if info.field_name == "go_on" else "{feedback}"
        if wording is not None and needed not in wording:
            raise ValueError(f"it must hold {needed}")
        return wording

    def for_generator(self, task: Task, trace: Trace, kept: str = "") -> tuple[Message, ...]:
        """The instruction, the shots, the problem, and every draft so far with its feedback.

        A restart sees no earlier draft: only feedback, and the steps that are `kept`.
        """
        shots = task.shots if self.shots is None else [(shot.question, shot.reply) for shot in self.shots]
        texts = [text for shot in shots for text in shot] + [trace.problem.question]
        restart = self.restart or (trace.beginning and _NOTE)
        if restart and trace.turns:
            told = trace.turns if trace.beginning else [_without_steps(trace.turns[-1])]
            words = " ".join(dict.fromkeys(_words(task, trace.problem, turn) for turn in told)).strip()
            texts[-1] += f"\n{restart.replace('{feedback}', words)}" if words else ""
        if kept:
            texts[-1] += f"\n\n{self.go_on.replace('{steps}', kept.strip())}"
        for turn in () if restart else trace.turns:
            words = _words(task, trace.problem, turn)
            texts += [turn.text, self._revise(task, turn).replace("{feedback}", words) if words else self.try_again]
        return _conversation(self.instruction or task.instruction, texts)

    def for_critic(self, task: Task, trace: Trace) -> tuple[Message, ...]:
        """The instruction, the shots, the earlier drafts with their reviews, and the draft to review."""
        shots = self._default_critic_shots(task) if self.critic_shots is None else self.critic_shots
        texts = [text for shot in shots for text in (_attempt(shot.question, shot.draft), shot.reply)]
        texts.append(_attempt(trace.problem.question, trace.turns[0].text))
        for earlier, turn in zip(trace.turns, trace.turns[1:], strict=False):
            p_wrong = earlier.feedback.p_wrong if earlier.feedback else None
            score = None if p_wrong is None else round(10 * (1 - p_wrong))
            texts.append(self._review(task, _words(task, trace.problem, earlier), score, "revise"))
            texts.append(f"Revised attempt:\n{turn.text or _NO_TEXT}")
        texts[::2] = [f"{text}\n\n{self.critic_request}".rstrip() for text in texts[::2]]
        return _conversation(self.critic_instruction or self._default_critic_instruction(task), texts)

    def _revise(self, task: Task, turn: Turn) -> str:
        """A broken rule of a text is told alone: a small model that is asked for the whole text again copies it."""
        is_edit = task.criteria and turn.feedback and turn.feedback.flaws and "revise" not in self.model_fields_set
        return "{feedback}" if is_edit else self.revise

    def _scored(self, task: Task) -> bool:
        return self.stop_score is not None or bool(task.criteria)

    def _default_critic_instruction(self, task: Task) -> str:
        judge = "Check each step."
        if task.criteria:
            judge = f"The writer was told:\n{self.instruction or task.instruction}\n\nCheck each criterion."
        score = ' Then write a line "Score: N/10".' if self._scored(task) else ""
        return (
            f"Review the attempt. {judge} Say briefly what is wrong and how to fix it.{score} "
            'End with the line "Verdict: revise", or "Verdict: accept" if there is nothing to fix.'
        )

    def _default_critic_shots(self, task: Task) -> Iterator[CriticShot]:
        """One review of each verdict, made from the task's own shots: a small model won't keep the form without."""
        if not task.shots:
            return
        question, reply = task.shots[0]
        words = reply.split(" ")
        unfinished = self._review(task, "It stops before the end. Finish it.", 3, "revise")
        yield CriticShot(question=question, draft=" ".join(words[: len(words) // 2]), reply=unfinished)
        question, reply = task.shots[-1]
        yield CriticShot(question=question, draft=reply, reply=self._review(task, "Nothing to fix.", 10, "accept"))

    def _review(self, task: Task, words: str, score: int | None, verdict: str) -> str:
        rating = f"Score: {score}/10" if score is not None and self._scored(task) else ""
        return "\n".join(filter(None, [words, rating, f"Verdict: {verdict}"]))


def _words(task: Task, problem: Problem, turn: Turn) -> str:
    """Flaws in the draft's own terms; free words as they are."""
    feedback = turn.feedback or Feedback("revise")
    return (task.explain(problem, turn.text, feedback) if feedback.flaws else feedback.text).strip()


def _without_steps(turn: Turn) -> Turn:
    """Only the flaws of the draft as a whole: a small model copies any wrong step that is quoted to it."""
    if not (turn.feedback and turn.feedback.flaws):
        return turn
    whole = tuple(flaw for flaw in turn.feedback.flaws if flaw.step is None)
    sentences = [flaw.hint for flaw in whole if flaw.hint.endswith(".") and flaw.hint in turn.feedback.text]
    return replace(turn, feedback=Feedback("revise", " ".join(sentences), whole))


def _attempt(question: str, draft: str) -> str:
    return f"{question}\n\nAttempt:\n{draft or _NO_TEXT}"


def _conversation(instruction: str, texts: Iterable[str]) -> tuple[Message, ...]:
    """`texts` are the user's and the assistant's by turns."""
    turns = (Message("assistant" if index % 2 else "user", text or _NO_TEXT) for index, text in enumerate(texts))
    return (Message("system", instruction), *turns)
