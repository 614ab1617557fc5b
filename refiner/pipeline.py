"""`Refiner`: problems in and traces out, or drafts in and reviews out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, overload

from refiner.assembly import Assembly
from refiner.loop import refine
from refiner.records.inputs import open_items, paired
from refiner.types import Feedback, InputError, Problem, Trace, Traits


class Refiner(Assembly):
    """Critic-guided inference. Several threads may use it at once.

    `run` is a run's folder, whose task, generator, critic and plan are the defaults. The keywords are the fields of
    `Settings`, which are the flags of `refiner infer`; the oracle also needs `gold`.

    `generator` may also be a function of the prompt, a `Model` or a `Generator`. `critic` may also be a function of
    the question and the draft, a `Model`, a `Scorer` or a `Critic`. With no generator, it judges given drafts.
    """

    def solve(self, question: str | Mapping[str, Any]) -> Trace:
        """One problem: its text, or a row such as a file would hold."""
        [trace] = self.refine([question])
        return trace

    def refine(self, problems: str | Path | Iterable[str | Mapping[str, Any] | Problem | Trace]) -> Iterator[Trace]:
        """A trace for each problem of a file or an iterable, as it ends, which need not be in order.

        A row's `completion` is its first draft, or a list of `samples` to choose it among.
        """
        return refine(
            self.task,
            map(self._drafted, open_items(self.task, problems)),
            self.generator,
            self.critic,
            turns=self.turns,
            search=self.search,
            batch_size=self.batch_size,
            first_batch=self.batch_size // 8 if self._batches else None,  # A frozen model is slow to give a trace.
            method=self.method,
        )

    @overload
    def score(self, question: str, draft: str) -> Feedback: ...  # type: ignore[overload-overlap]
    @overload
    def score(self, question: str | Sequence[str], draft: Sequence[str]) -> list[Feedback]: ...
    def score(self, question: str | Sequence[str], draft: str | Sequence[str]) -> Feedback | list[Feedback]:
        """The critic's review of a draft. A list of drafts gives a list, for one question or for as many."""
        pairs = paired(self.task, question, draft)
        reviews = []
        for review in self.review([Trace(problem, [self.task.read_draft(problem, text)]) for problem, text in pairs]):
            if isinstance(review, Exception):
                raise review
            reviews.append(review)
        return reviews[0] if isinstance(draft, str) else reviews

    @overload
    async def ascore(self, question: str, draft: str) -> Feedback: ...  # type: ignore[overload-overlap]
    @overload
    async def ascore(self, question: str | Sequence[str], draft: Sequence[str]) -> list[Feedback]: ...
    async def ascore(self, question: str | Sequence[str], draft: str | Sequence[str]) -> Feedback | list[Feedback]:
        """`score`, without blocking the event loop."""
        import asyncio

        return await asyncio.to_thread(self.score, question, draft)

    def review(self, traces: Sequence[Trace]) -> list[Feedback | Exception]:
        """The critic's review of each trace's last turn, in batches. A failure comes in its place."""
        if self.critic is None:
            raise InputError("there is no critic to score with: give critic=, or a run that has one")
        batches = (traces[start : start + self.batch_size] for start in range(0, len(traces), self.batch_size))
        return [review for batch in batches for review in self.critic.review(batch)]

    def can_judge(self, problem: Problem) -> bool:
        """False if the problem alone shows that there will be no evidence on its draft, short of a proof."""
        return self.settings.samples > 1 or (self.critic is not None and Traits.of(self.critic).covers(problem))

    def _drafted(self, item: Problem | Trace) -> Problem | Trace:
        if isinstance(item, Problem):
            self.require_generator()
        return item
