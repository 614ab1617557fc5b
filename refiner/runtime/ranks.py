"""Sharing work out over the processes of `accelerate launch`. With one process, nothing here imports torch."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import timedelta
from itertools import islice
from typing import Any, TypeVar

from refiner.types import BATCH, Problem, Stopped, Trace

Item = TypeVar("Item")
Result = TypeVar("Result")

_PATIENCE = timedelta(hours=12)
"""A rank may wait long for another's share of the exploration, and NCCL would give up after ten minutes."""


def is_main() -> bool:
    return os.environ.get("RANK", "0") == "0"


def rank_count() -> int:
    return int(os.environ.get("WORLD_SIZE", "1"))


def join_ranks() -> Any:
    """Start the process group, if there is one, and take this rank's device. Gives accelerate's state."""
    from accelerate import PartialState

    from refiner.runtime.device import best_device

    return PartialState(cpu=best_device() == "cpu", timeout=_PATIENCE)


def across_ranks(work: Callable[[list[Item]], Iterable[Result]], items: Sequence[Item]) -> list[Result]:
    """Each rank does its share, which may be empty, and all get every result, in order."""
    from accelerate.utils import gather_object

    state = join_ranks()
    share = -(-len(items) // state.num_processes)
    mine = list(items[state.process_index * share : (state.process_index + 1) * share])
    return list(gather_object(list(work(mine)) if mine else []))


def sharded(
    refine: Callable[[Iterable[Problem | Trace]], Iterator[Trace]],
    problems: Iterable[Problem | Trace],
    done: set[str],
    batch_size: int = BATCH,
) -> Iterator[Trace]:
    """Refine the problems that the main rank has not `done`. Only the main rank gets the traces.

    If one rank is `Stopped`, all are, once every rank's finished traces are out.
    """

    def until_stopped(share: list[Problem | Trace]) -> Iterator[Trace | Stopped]:
        try:
            yield from refine(share)
        except Stopped as stop:
            yield stop

    if rank_count() > 1:
        from accelerate.utils import gather_object

        join_ranks()
        done = set(gather_object(list(done)))
    waiting = (problem for problem in problems if str(problem.id) not in done)
    if rank_count() == 1:
        yield from refine(waiting)
    while batch := list(islice(waiting, batch_size * rank_count())):
        results = across_ranks(until_stopped, batch)
        yield from (result for result in results if isinstance(result, Trace) and is_main())
        if stops := [result for result in results if isinstance(result, Stopped)]:
            if is_main():  # A launcher kills every rank once one fails, so the others end quietly.
                raise stops[0]
            return
