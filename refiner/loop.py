"""The one loop: run a search for each open problem, and serve what they all need in batches."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from refiner.search import Search
from refiner.search.pool import Draw, Pool, Steps
from refiner.tasks.base import Task
from refiner.types import BATCH, Critic, Generator, InputError, Problem, Stopped, Trace, Traits

Waiting = tuple[Trace, Steps[None], Any]
"""A problem, its search, and what that needs or is to be sent."""


def refine(
    task: Task,
    problems: Iterable[Problem | Trace],
    generator: Generator | None,
    critic: Critic | None = None,
    *,
    turns: int = 3,
    search: Search | None = None,
    batch_size: int = BATCH,
    first_batch: int | None = None,
    method: str = "",
) -> Iterator[Trace]:
    """Yield each problem's trace as it ends. `turns` is the most attempts after the first; 0 only reviews that.

    A `Trace` among the problems resumes where it stands: that is how recorded drafts and a person's unfinished reviews
    come in. `Stopped` passes through, after every finished trace has been yielded. Batches double from `first_batch`
    up to `batch_size`, so that the first traces come early.
    """
    if turns < 0:
        raise InputError(f"turns must be 0 or more, not {turns}")
    waiting, traits, search = iter(problems), Traits.of(critic), search or Search()
    size = batch_size if first_batch is None else max(1, first_batch)
    while batch := list(islice(waiting, size)):
        size = min(2 * size, batch_size)
        traces = [item if isinstance(item, Trace) else Trace(item) for item in batch]
        for trace in traces:
            trace.task, trace.method = task.name, method or trace.method
            trace.used_gold |= traits.uses_gold
            trace.threshold = trace.threshold if critic is None else traits.threshold
            trace.reopen()
        pools = (Pool(task, trace, generator, critic, search.pooling) for trace in traces)
        yield from _drive([(pool.trace, search.run(pool, turns), None) for pool in pools])


def _drive(ready: list[Waiting]) -> Iterator[Trace]:
    """Drafts come before reviews, so that the reviews of a round are one batch.

    After a stop nothing more is drawn, but the drafts that did come are paid for, and a review may finish them.
    """
    stop: Stopped | None = None
    draws: dict[tuple[int, range | None], list[Waiting]] = defaultdict(list)
    reviews: list[Waiting] = []
    while True:
        for trace, steps, result in ready:
            try:
                need = steps.send(result)
            except StopIteration:
                yield trace
            except Stopped as stopped:
                stop = stop or stopped
            else:
                queue = draws[id(need.generator), need.indices] if isinstance(need, Draw) else reviews
                queue.append((trace, steps, need))
        if draws and not stop:
            ready = _serve(draws.pop(next(iter(draws))))
        elif reviews:
            ready, reviews = _serve(reviews), []
        elif stop:
            raise stop
        else:
            return


def _serve(batch: list[Waiting]) -> list[Waiting]:
    """Needs of one kind, in one call."""
    results = iter(_timed(batch[0][2].call, [trace for _, _, need in batch for trace in need.traces]))
    return [(trace, steps, list(islice(results, len(need.traces)))) for trace, steps, need in batch]


def _timed(call: Callable[[list[Trace]], Sequence[Any]], traces: list[Trace]) -> Sequence[Any]:
    """A result for each trace. A call that fails as a whole fails for each."""
    start = time.perf_counter()
    try:
        results = call(traces)
    except InputError:
        raise
    except Exception as error:
        results = [error] * len(traces)
    share = (time.perf_counter() - start) / len(traces)
    for trace, _ in zip(traces, results, strict=True):
        trace.cost.seconds += share
    return results
