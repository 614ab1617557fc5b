"""One person's review of a list of problems. The terminal and the page are two faces of it."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from refiner.loop import refine, reopen
from refiner.review.store import Store, open_store
from refiner.review.triage import Triage
from refiner.types import Critic, Feedback, InputError, Problem, Stopped, Trace, Traits

if TYPE_CHECKING:
    from refiner.pipeline import Refiner

log = logging.getLogger("refiner")

BY_PERSON = "Verdicts by a person."
"""The note on each trace whose verdicts are all a person's."""

DRAFT_AHEAD = 8


class Session:
    """The person judges a problem from its first draft on, so each trace has one judge, whom its notes name."""

    def __init__(
        self, refiner: "Refiner", problems: Iterable[Problem | Trace], store: Store, triage: Triage | None = None
    ) -> None:
        self.refiner, self.task, self.store = refiner, refiner.task, store
        self.settled: dict[str, Trace] = {}
        """The problems that were left to the critic."""
        self.queue: dict[str, Trace] = {}
        """The person's problems, finished or not, in the order in which they are shown."""
        self._method = refiner.method.removesuffix("none") + ("+human" if refiner.critic else "human")
        self._suggested: dict[tuple[str, str], Feedback | None] = {}
        traces = self._resume(problems)
        self._order = list(traces)
        self.queue = {key: traces.pop(key) for key in store.judged() if key in traces}
        self.queue |= self._sort_out(traces, triage) if triage else traces

    def current(self) -> Trace | None:
        """The trace whose last draft is to be judged now, or None when all is done."""
        while trace := next(self._open(), None):
            if _awaits_verdict(trace):
                return trace
            self.waiting(1 if trace.turns else DRAFT_AHEAD)
        return None

    def waiting(self, limit: int) -> list[Trace]:
        """Draft or revise the first `limit` open problems in one batch, and return those that then need a verdict."""
        traces = list(islice(self._open(), limit))
        needy = [trace for trace in traces if not _awaits_verdict(trace)]
        for trace in list(self._refine(needy, None)):  # The loop must end before a trace is reopened.
            if trace.stop_reason == "no_critic":
                reopen(trace)
            self.store.add("draft", trace)
        return [trace for trace in traces if not trace.stop_reason]

    def suggestion(self, trace: Trace) -> Feedback | None:
        key = (str(trace.id), trace.turns[-1].text)
        if key not in self._suggested:
            self._suggested[key] = _suggestion(self.refiner.critic, trace)
        return self._suggested[key]

    def judge(self, trace: Trace, feedback: Feedback) -> None:
        """Put a verdict on disk. No model is asked until the next draft is wanted."""
        judged = deepcopy(trace)
        judged.turns[-1].feedback = feedback
        judged.cost.critic_calls += 1
        if BY_PERSON not in judged.notes:
            judged.notes.append(BY_PERSON)
        if feedback.verdict == "accept" or not self.can_revise(judged):
            [judged] = self._refine([judged], None)
        self.store.add("verdict", judged)
        self.queue[str(trace.id)] = judged

    def revised(self, trace: Trace) -> Trace:
        """The problem that was just judged, with its revision, or finished if there is none."""
        if not self.queue[str(trace.id)].stop_reason:
            self.waiting(1)
        return self.queue[str(trace.id)]

    def can_revise(self, trace: Trace) -> bool:
        return self.refiner.generator is not None and len(trace.turns) <= self.refiner.turns

    def last_judged(self) -> Trace | None:
        """The trace that `undo` would reopen."""
        return self.queue.get(self.store.verdicts[-1][0]) if self.store.verdicts else None

    def undo(self) -> None:
        """Take back the last verdict, with the revision that it led to, and show that draft again."""
        key, turn = self.store.verdicts[-1]
        trace = deepcopy(self.queue[key])
        del trace.turns[turn + 1 :]
        trace.turns[turn].feedback = None
        reopen(trace)
        trace.cost.critic_calls -= 1
        self.store.add("undo", trace)
        del self.queue[key]
        self.queue = {key: trace} | self.queue

    def skip(self, trace: Trace) -> None:
        """Show this problem again after the others."""
        self.queue[str(trace.id)] = self.queue.pop(str(trace.id))

    def done(self) -> int:
        return sum(trace.stop_reason is not None for trace in self.queue.values())

    def finished(self) -> list[Trace]:
        """Every finished trace, the critic's and the person's, in the order of the input."""
        traces = self.settled | self.queue
        return [traces[key] for key in self._order if traces[key].stop_reason]

    def _open(self) -> Iterator[Trace]:
        return (trace for trace in self.queue.values() if not trace.stop_reason)

    def _refine(self, traces: list[Trace], critic: Critic | None) -> Iterator[Trace]:
        """With no critic, the loop stops where a verdict is needed."""
        refiner = self.refiner
        return refine(self.task, traces, refiner.generator, critic, turns=refiner.turns, method=self._method)

    def _resume(self, problems: Iterable[Problem | Trace]) -> dict[str, Trace]:
        """Each problem as the store last saw it. One that ended in an error is tried again."""
        traces: dict[str, Trace] = {}
        for item in problems:
            trace = deepcopy(item) if isinstance(item, Trace) else Trace(item)
            key = str(trace.id)
            if key in traces:
                raise InputError(f"two problems have the id {key}")
            if known := self.store.by_person.get(key) or self.store.by_critic.get(key):
                self._check_same(trace, known)
            trace = traces[key] = self.store.by_person.get(key, trace)
            trace.task, trace.method = self.task.name, trace.method or self._method
            if trace.stop_reason == "error":
                reopen(trace)
        return traces

    def _check_same(self, given: Trace, known: Trace) -> None:
        differs = {
            "task": known.task != self.task.name,
            "question": known.problem.question != given.problem.question,
            "first draft": any(a.text != b.text for a, b in zip(given.turns[:1], known.turns, strict=False)),
        }
        if what := next((name for name, wrong in differs.items() if wrong), None):
            raise InputError(
                f"the reviews kept for this output have another {what} for problem {given.id}: choose another --out"
            )

    def _sort_out(self, traces: dict[str, Trace], triage: Triage) -> dict[str, Trace]:
        """Let the critic work through `traces` alone, settle what it may, and return the rest for the person."""
        if self.refiner.critic is None:
            raise InputError("--ask and --sure need a trained critic to go first: give --run")
        ended = self.store.by_critic
        fresh = [deepcopy(trace) for key, trace in traces.items() if key not in ended or ended[key].error]
        if fresh:
            log.info("The critic goes through %d problems first.", len(fresh))
        for trace in self._refine(fresh, self.refiner.critic):
            self.store.add("critic", trace)
        picked = triage.pick((ended[key] for key in traces), spent=len(list(self.store.judged())))
        asked = {str(trace.id): self._from_first_draft(trace) for trace in picked}
        for key in traces.keys() - asked.keys():
            self.settled[key] = replace(ended[key], notes=[*ended[key].notes, triage.note(ended[key])])
        return asked

    def _from_first_draft(self, ended: Trace) -> Trace:
        first = ended.turns[0]
        self._suggested[str(ended.id), first.text] = first.feedback
        trace = replace(deepcopy(ended), turns=[replace(first, feedback=None)])
        reopen(trace)
        return trace


@contextmanager
def open_session(
    refiner: "Refiner", problems: Iterable[Problem | Trace], store_path: Path | None, triage: Triage
) -> Iterator[Session]:
    with open_store(store_path) as store:
        if store.verdicts:
            log.warning("Going on from the verdicts in %s. Delete it to start over.", store_path)
        yield Session(refiner, problems, store, triage)


def _suggestion(critic: Critic | None, trace: Trace) -> Feedback | None:
    """What a critic makes of the last draft. It works on a copy, and its failure costs only the suggestion."""
    if critic is None:
        return None
    try:
        [result] = critic.review([deepcopy(trace)])
    except (Stopped, InputError):
        raise
    except Exception as error:
        result = error
    if isinstance(result, Exception):
        log.warning("The critic has no suggestion for problem %s: %r", trace.id, result)
        return None
    return result


def is_structured(refiner: "Refiner") -> bool:
    """Whether the generator understands only flaws, and no free words."""
    return Traits.of(refiner.generator).structured_feedback


def ending(trace: Trace) -> str:
    """How a finished problem ended, for the person."""
    reason = {
        "accepted": "accepted",
        "max_turns": "marked wrong, with no revisions left",
        "no_generator": "marked wrong" if trace.turns else "there is no draft, and no generator",
        "no_new_draft": "the generator has no other draft",
    }.get(trace.stop_reason or "", f"the generator failed ({trace.error}); the same command tries it again")
    return f"Problem {trace.id}: {reason}."


def _awaits_verdict(trace: Trace) -> bool:
    return bool(trace.turns) and trace.turns[-1].feedback is None
