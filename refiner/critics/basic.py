"""Critics that need no model of their own."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

from data_gen.arithmetic.numbers import find_numbers
from data_gen.flaws import UNREADABLE, parse_flaws
from refiner.tasks.base import Task
from refiner.types import Critic, Example, Feedback, Flaw, InputError, Problem, Trace, Traits, Turn


class Oracle:
    """Diagnoses against gold: a ceiling, and the one way in which gold reaches inference. Its traces say so."""

    uses_gold = True

    def __init__(self, task: Task, examples: Iterable[Example]) -> None:
        self.task = task
        examples = list(examples)
        self.by_question = {example.problem.question: example for example in examples}
        self.by_problem = {example.problem: example for example in examples}

    def review(self, traces: Sequence[Trace]) -> list[Feedback]:
        return [Feedback.of(self.task.diagnose(self._gold(trace), trace.turns[-1].text)) for trace in traces]

    def _gold(self, trace: Trace) -> Example:
        example = self.by_problem.get(trace.problem) or self.by_question.get(trace.problem.question)
        if example is None or (example.answer is None and example.steps is None):
            raise InputError(f"the oracle needs gold, and problem {trace.id!r} has no answer or steps")
        return example


class Checks:
    """The task's own checks: no model and no gold."""

    only_refutes = True

    def __init__(self, task: Task) -> None:
        self.task = task

    def covers(self, problem: Problem) -> bool:
        """Whether its drafts may have something to check."""
        return self.task.can_check(problem, "") or (self.task.arithmetic and bool(find_numbers(problem.question)))

    def review(self, traces: Sequence[Trace]) -> list[Feedback]:
        return [self._review(trace.problem, trace.turns[-1]) for trace in traces]

    def _review(self, problem: Problem, turn: Turn) -> Feedback:
        """A draft that was cut off has no answer, however sound it is so far."""
        flaws = self.task.check_draft(problem, turn) or [Flaw(UNREADABLE)] * turn.cut_off
        if flaws or self.task.can_check(problem, turn.text):
            return Feedback.of(flaws)
        return Feedback("abstain", "The draft has nothing that the task can check.")


class Chain:
    """A draft must pass each critic in turn; the first that objects gives the feedback. One that abstains is passed.

    If any critic gives scores, an objection without one counts as certain, so that all attempts can be ranked.
    """

    def __init__(self, *critics: Critic) -> None:
        self.critics = critics
        self.uses_gold = any(Traits.of(critic).uses_gold for critic in critics)
        thresholds = [Traits.of(critic).threshold for critic in critics]
        self.threshold = next((threshold for threshold in reversed(thresholds) if threshold is not None), None)

    def covers(self, problem: Problem) -> bool:
        return any(Traits.of(critic).covers(problem) for critic in self.critics)

    def review(self, traces: Sequence[Trace]) -> list[Feedback | Exception]:
        results: list[Feedback | Exception] = [Feedback("abstain")] * len(traces)
        vouched: set[int] = set()
        for critic in self.critics:
            passed = {i: last for i, last in enumerate(results) if isinstance(last, Feedback) and not last.rejects}
            for index, result in zip(passed, critic.review([traces[i] for i in passed]) if passed else (), strict=True):
                if isinstance(result, Exception):
                    results[index] = result
                elif result.rejects and result.p_wrong is None:
                    results[index] = replace(result, p_wrong=None if self.threshold is None else 1.0)
                elif result.p_wrong is not None or index not in vouched:
                    results[index] = result
                    if result.verdict == "accept" and not Traits.of(critic).only_refutes:
                        vouched.add(index)
        return results


class FunctionCritic:
    """A user's `function(question, draft)` as a critic.

    It may return a `Feedback`; True or None to accept and False to reject; a reason to reject, as text; a score
    from 0 (wrong) to 1 (right), which accepts from 0.5; or a pair of such a verdict or score and a reason.
    """

    def __init__(self, task: Task, function: Callable[[str, str], Any]) -> None:
        self.task, self.function = task, function

    def review(self, traces: Sequence[Trace]) -> list[Feedback | Exception]:
        return [self._review(trace) for trace in traces]

    def _review(self, trace: Trace) -> Feedback | Exception:
        try:
            result = self.function(trace.problem.question, trace.turns[-1].text)
        except Exception as error:
            return error
        if isinstance(result, Feedback):
            return result
        if isinstance(result, str):
            result = (not result.strip(), result)
        score, reason = result if isinstance(result, tuple) and len(result) == 2 else (result, "")
        score = score.item() if hasattr(score, "item") else score  # NumPy's and torch's scalars.
        flaws = parse_flaws(str(reason), self.task.kinds) or ()
        if score is None or isinstance(score, bool):
            return Feedback("revise" if score is False else "accept", str(reason), flaws)
        if not isinstance(score, Real) or not 0 <= float(score) <= 1:
            return InputError(f"the critic function returned {result!r}; a score must be from 0 to 1")
        passes = float(score) >= 0.5
        return Feedback(
            "accept" if passes else "revise", str(reason), flaws, 1 - float(score), doubt=not (passes or reason)
        )
