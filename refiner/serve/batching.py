"""Concurrent calls, made as one."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, TypeVar

from refiner.types import BATCH

Item = TypeVar("Item")
Result = TypeVar("Result")


class Batcher(Generic[Item, Result]):
    """Runs `work` in a thread of its own, on all that came while it was busy. A lone call waits for no others.

    It is called as `work` is, and a failure comes in the place of its item's result.
    """

    def __init__(self, work: Callable[[list[Item]], Sequence[Result | Exception]]) -> None:
        self._work = work
        self._waiting: deque[tuple[Item, Future[Result | Exception]]] = deque()
        self._thread = ThreadPoolExecutor(1)

    def __call__(self, items: Sequence[Item]) -> list[Result | Exception]:
        return [future.result() for future in self.submit(items)]

    def submit(self, items: Sequence[Item]) -> list[Future[Result | Exception]]:
        calls: list[tuple[Item, Future[Result | Exception]]] = [(item, Future()) for item in items]
        self._waiting.extend(calls)
        self._thread.submit(self._drain)
        return [future for _, future in calls]

    def _drain(self) -> None:
        while self._waiting:
            batch = [self._waiting.popleft() for _ in range(min(len(self._waiting), BATCH))]
            for (_, future), result in zip(batch, self._each([item for item, _ in batch]), strict=True):
                future.set_result(result)

    def _each(self, items: list[Item]) -> Sequence[Result | Exception]:
        """A batch that fails is tried an item at a time, so that one caller's fault costs the others nothing."""
        try:
            return self._work(items)
        except Exception as error:
            return [error] if len(items) == 1 else [result for item in items for result in self._each([item])]
