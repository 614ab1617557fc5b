"""One person's review of a list of problems. The terminal and the page are two faces of it."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from refiner.generators.prompted import PromptedGenerator
from refiner.loop import refine
from refiner.records.reviews import BY_PERSON, LEFT_OUT, Event, Store, before_verdict, open_store
from refiner.review.following import missed, note_misses
from refiner.review.triage import Triage, most_doubtful_first
from refiner.search import Search
from refiner.search.restart import Restart
from refiner.search.revise import Revise
from refiner.types import Critic, Feedback, InputError, Problem, Stopped, Trace, Traits

if TYPE_CHECKING:
    from refiner.pipeline import Refiner

log = logging.getLogger("refiner")

DRAFT_AHEAD = 8
RANK_AHEAD = 32


class Session:
    """The person judges a problem from its first draft on, so each trace has one judge, whom its notes name.

    With `doubtful_first`, drafts are shown in the order of the critic's `p_wrong`: all of them if they were
    recorded, and `RANK_AHEAD` at a time if a frozen model is still to write them.
    """

    def __init__(
        self,
        refiner: "Refiner",
        problems: Iterable[Problem | Trace],
        store: Store,
        triage: Triage | None = None,
        *,
        doubtful_first: bool = False,
    ) -> None:
        self.refiner, self.task, self.store = refiner, refiner.task, store
        if isinstance(refiner.generator, PromptedGenerator):
            refiner.generator.keep_cache = True  # A step that the person marks is written again.
        self.settled: dict[str, Trace] = {}
        """The problems that were left to the critic."""
        self._method = re.sub(r", critic .*?(?=, |$)", r"\g<0>+human", refiner.method).replace(" none+", " ")
        self._suggested: dict[tuple[str, str], Feedback | None] = {}
        self._visited: Trace | None = None
        traces = self._resume(problems)
        self._order = list(traces)
        begun = [key for key in store.begun() if key in traces]
        if triage:
            traces = {key: traces.pop(key) for key in begun} | self._sort_out(traces, triage)
        self.queue = traces
        """The person's problems, finished or not, as they are listed."""
        self._ahead = list(dict.fromkeys([*begun, *traces]))
        """The same, as they are shown: the one in hand first, and those that were put off last."""
        scores = Traits.of(refiner.critic).threshold is not None
        recorded = all(trace.turns for trace in traces.values())
        self._ranks = doubtful_first and scores and not triage and (recorded or not is_structured(refiner))
        self._rank()

    def current(self) -> Trace | None:
        """The trace whose last draft is to be judged now, or None when all is done."""
        if self._visited:
            return self._visited
        while trace := next(self._open(), None):
            if _awaits_verdict(trace):
                return trace
            if trace.turns:
                self.waiting(1)
            else:
                self.waiting(RANK_AHEAD if self._ranks else DRAFT_AHEAD)
                self._rank()
        return None

    def waiting(self, limit: int) -> list[Trace]:
        """Draft or revise the first `limit` open problems in one batch, and return those that then need a verdict."""
        traces = list(islice(self._open(), limit))
        self._draft([trace for trace in traces if not _awaits_verdict(trace)])
        return [trace for trace in traces if not trace.stop_reason]

    def suggestion(self, trace: Trace) -> Feedback | None:
        self._suggest([trace])
        return self._suggested[str(trace.id), trace.turns[-1].text]

    def doubt(self, trace: Trace) -> float | None:
        """The critic's `p_wrong` for a problem's first draft, if it has given one."""
        first = trace.turns[0] if trace.turns else None
        feedback = first and (self._suggested.get((str(trace.id), first.text)) or first.feedback)
        return feedback.p_wrong if feedback else None

    def judge(self, trace: Trace, feedback: Feedback) -> None:
        """Put a verdict on disk. No model is asked until the next draft is wanted."""
        judged = deepcopy(trace)
        judged.turns[-1].feedback = feedback
        judged.cost.critic_calls += 1
        judged.notes = [*(note for note in judged.notes if note not in (BY_PERSON, LEFT_OUT)), BY_PERSON]
        if feedback.verdict == "accept" or not self.revisions_left(judged):
            self._follow_person([judged])
        note_misses(judged)
        self._record("verdict", judged)

    def revised(self, trace: Trace) -> Trace:
        """The problem that was just judged, with its revision, or finished if there is none."""
        if not self.queue[str(trace.id)].stop_reason:
            self.waiting(1)
        return self.queue[str(trace.id)]

    def revisions_left(self, trace: Trace) -> int:
        return 0 if self.refiner.generator is None else max(self.refiner.turns + 1 - len(trace.turns), 0)

    def last_judged(self) -> Trace | None:
        """The problem that `undo` would change, as it stands."""
        return self.queue.get(str(self.store.undoable[-1].id)) if self.store.undoable else None

    def can_redo(self) -> bool:
        return bool(self.store.redoable) and str(self.store.redoable[-1].id) in self.queue

    def undo(self) -> None:
        """Take back the last act, with the revision that it led to, and show that problem. What it cost stays."""
        earlier = deepcopy(self.store.undoable[-1])
        earlier.cost = replace(self.queue[str(earlier.id)].cost, critic_calls=earlier.cost.critic_calls)
        self._record("undo", earlier)
        self.visit(str(earlier.id))

    def redo(self) -> None:
        self._record("redo", deepcopy(self.store.redoable[-1]))

    def skip(self, trace: Trace) -> None:
        """Show this problem again after the others."""
        key, self._visited = str(trace.id), None
        if key in self.queue and _is_open(self.queue[key]):
            self.store.add("later", self.queue[key])
            self._put_last(key)

    def leave_out(self, trace: Trace, out: bool = True) -> None:
        """Keep this problem out of the traces and the training data, or put it back."""
        trace = self.queue.get(str(trace.id), trace)
        notes = [note for note in trace.notes if note != LEFT_OUT] + [LEFT_OUT] * out
        self._record("leave", replace(deepcopy(trace), notes=notes))
        if not out:
            self.visit(str(trace.id))

    def visit(self, key: str, turn: int | None = None) -> None:
        """Show a draft of any problem: by default the one that it ended on. Nothing changes until it is judged."""
        self._visited = None
        if key in self.settled:
            self._visited = self._from_first_draft(self.store.by_critic[key]) if self.settled[key].turns else None
            return
        self._put_first(key)
        trace = self.queue[key]
        if not (trace.stop_reason or _awaits_verdict(trace)) or (trace.error and not trace.turns):
            self._draft([trace])
        if trace.turns:
            self._visited = before_verdict(trace, len(trace.turns) - 1 if turn is None else turn)

    def listed(self) -> list[Trace]:
        """The person's problems, then those that the critic settled."""
        return [*self.queue.values(), *self.settled.values()]

    def done(self) -> int:
        return sum(not _is_open(trace) for trace in self.queue.values())

    def finished(self) -> list[Trace]:
        """Every finished trace that was not left out, the critic's and the person's, in the order of the input."""
        traces = self.settled | self.queue
        return [traces[key] for key in self._order if traces[key].stop_reason and LEFT_OUT not in traces[key].notes]

    def _record(self, event: Event, trace: Trace) -> None:
        key = str(trace.id)
        self.store.add(event, trace)
        self.settled.pop(key, None)
        self.queue[key], self._visited = trace, None
        self._put_first(key)

    def _put_first(self, key: str) -> None:
        self._ahead = [key, *(other for other in self._ahead if other != key)]

    def _put_last(self, key: str) -> None:
        self._ahead.sort(key=lambda other: other == key)

    def _open(self) -> Iterator[Trace]:
        return filter(_is_open, map(self.queue.__getitem__, self._ahead))

    def _draft(self, traces: list[Trace]) -> None:
        """The critic chooses a first draft among samples. A revision is a single draft."""
        settings = self.refiner.settings
        sampled = [trace for trace in traces if not trace.turns and settings.samples > 1]
        for trace in list(self._refine(sampled, self.refiner.critic, self.refiner.search, turns=0)):
            if trace.turns:
                trace.turns = self._from_first_draft(trace).turns
        self._follow_person([trace for trace in traces if trace.turns or not trace.stop_reason])
        for trace in traces:
            note_misses(trace)
            self.store.add("draft", trace)

    def _follow_person(self, traces: list[Trace]) -> None:
        """Go on until a verdict is needed. Samples are set aside meanwhile: their votes don't outweigh a person."""
        aside = [(turn, turn.samples) for trace in traces for turn in trace.turns]
        for turn, _ in aside:
            turn.samples = ()
        follow_up = Restart() if self.refiner.search.follow_up == Revise() else self.refiner.search.follow_up
        try:
            for trace in list(self._refine(traces, None, Search(follow_up=follow_up))):
                if trace.stop_reason == "no_critic":
                    trace.reopen()
        finally:
            for turn, samples in aside:
                turn.samples = samples

    def _suggest(self, traces: list[Trace]) -> None:
        fresh = [trace for trace in traces if (str(trace.id), trace.turns[-1].text) not in self._suggested]
        for trace, feedback in zip(fresh, _suggestions(self.refiner.critic, fresh), strict=True):
            self._suggested[str(trace.id), trace.turns[-1].text] = feedback

    def _rank(self) -> None:
        """Put what is drafted in the order of doubt, after what was begun and before what was put off."""
        if self._ranks:
            self._suggest([before_verdict(trace, 0) for trace in self.queue.values() if trace.turns])
            self.queue = dict(sorted(self.queue.items(), key=lambda item: most_doubtful_first(self.doubt(item[1]))))
            self._ahead = list(dict.fromkeys([*(key for key in self.store.begun() if key in self.queue), *self.queue]))
        for key in self.store.later:
            self._put_last(key)

    def _refine(
        self, traces: list[Trace], critic: Critic | None, search: Search, turns: int | None = None
    ) -> Iterator[Trace]:
        generator, turns = self.refiner.generator, self.refiner.turns if turns is None else turns
        return refine(self.task, traces, generator, critic, turns=turns, search=search, method=self._method)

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
                trace.reopen()
        if self.refiner.settings.samples == 1:  # Recorded drafts cost nothing to read, and can then be ranked.
            self._follow_person([trace for trace in traces.values() if trace.recorded and not trace.turns])
        return traces

    def _check_same(self, given: Trace, known: Trace) -> None:
        drafts = {self.task.read_draft(given.problem, draft).text for draft in given.recorded or given.turns[:1]}
        first = {self.task.read_draft(given.problem, turn).text for turn in known.turns[:1]}
        differs = {
            f"task ({known.task})": known.task != self.task.name,
            "question": known.problem.question != given.problem.question,
            "first draft": bool(drafts) and not first <= drafts,
        }
        if what := next((name for name, wrong in differs.items() if wrong), None):
            raise InputError(
                f"the reviews kept for this output have another {what} for problem {given.id}: choose another --out"
            )

    def _sort_out(self, traces: dict[str, Trace], triage: Triage) -> dict[str, Trace]:
        """Let the critic work through `traces` alone, settle what it may, and return the rest for the person."""
        if self.refiner.critic is None and self.refiner.settings.samples == 1:
            raise InputError("--ask and --sure need a critic or a vote to go first: give --run, --critic or --samples")
        ended = self.store.by_critic
        fresh = [deepcopy(trace) for key, trace in traces.items() if key not in ended or ended[key].error]
        if fresh:
            log.info("The critic goes through %d problems first.", len(fresh))
        for trace in self._refine(fresh, self.refiner.critic, self.refiner.search):
            self.store.add("critic", trace)
        picked = triage.pick((ended[key] for key in traces), spent=len(self.store.judged()))
        asked = {str(trace.id): self._from_first_draft(trace) for trace in picked}
        for key in traces.keys() - asked.keys():
            self.settled[key] = replace(ended[key], notes=[*ended[key].notes, triage.note(ended[key])])
        return asked

    def _from_first_draft(self, ended: Trace) -> Trace:
        first = ended.turns[0]
        if first.feedback and first.feedback.verdict != "invalid":
            self._suggested[str(ended.id), first.text] = first.feedback
        trace = replace(deepcopy(ended), turns=[replace(first, feedback=None)])
        trace.reopen()
        return trace


@contextmanager
def open_session(
    refiner: "Refiner",
    problems: Iterable[Problem | Trace],
    store_path: Path | None,
    triage: Triage,
    *,
    doubtful_first: bool = False,
) -> Iterator[Session]:
    with open_store(store_path) as store:
        if store_path and store.undoable:
            log.warning("Resuming from your verdicts so far: %d. %s", store.verdicts(), starting_over(store_path))
        yield Session(refiner, problems, store, triage, doubtful_first=doubtful_first)


def starting_over(store_path: Path) -> str:
    return (
        f"They are kept in {store_path}, even if the traces are deleted. "
        "To start over, give another --out: these verdicts and traces stay as they are."
    )


def _suggestions(critic: Critic | None, traces: list[Trace]) -> list[Feedback | None]:
    """What a critic makes of each last draft. It works on copies, and its failure costs only the suggestion."""
    if critic is None or not traces:
        return [None] * len(traces)
    results: Sequence[Feedback | Exception]
    try:
        results = critic.review(deepcopy(traces))
    except (Stopped, InputError):
        raise
    except Exception as error:
        results = [error] * len(traces)
    for trace, result in zip(traces, results, strict=True):
        if isinstance(result, Exception):
            log.warning("The critic has no suggestion for problem %s: %r", trace.id, result)
    return [None if isinstance(result, Exception) or result.verdict == "invalid" else result for result in results]


def is_structured(refiner: "Refiner") -> bool:
    """Whether the generator understands only flaws and constraints, and no free words."""
    return Traits.of(refiner.generator).structured_feedback


def ending(trace: Trace) -> str:
    """How a problem ended, for the person; nothing if it is open."""
    if LEFT_OUT in trace.notes:
        return f"Problem {trace.id}: left out."
    if not trace.stop_reason:
        return ""
    reason = {
        "accepted": "accepted",
        "max_turns": "marked wrong, with no revisions left",
        "no_generator": "marked wrong" if trace.turns else "there is no draft, and no generator",
        "no_new_draft": "the generator has no other draft",
    }.get(trace.stop_reason, f"the generator failed ({trace.error}); run it again to retry")
    return f"Problem {trace.id}: {reason}. {missed(trace, len(trace.turns))}".rstrip()


def _is_open(trace: Trace) -> bool:
    return not trace.stop_reason and LEFT_OUT not in trace.notes


def _awaits_verdict(trace: Trace) -> bool:
    return bool(trace.turns) and trace.turns[-1].feedback is None
