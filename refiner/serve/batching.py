"""Concurrent calls, made as one."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from refiner.types import BATCH

Item = TypeVar("Item")
Result = TypeVar("Result")


class Batcher(Generic[Item, Result]):
    """Runs `work` in a thread, on all that came while it was busy. A lone call waits for no others."""

    def __init__(self, work: Callable[[list[Item]], Sequence[Result | Exception]]) -> None:
        self._work = work
        self._waiting: list[tuple[Item, asyncio.Future[Result]]] = []
        self._running: asyncio.Task[None] | None = None

    async def __call__(self, item: Item) -> Result:
        future: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.append((item, future))
        if self._running is None or self._running.done():
            self._running = asyncio.create_task(self._drain())
        return await future

    async def _drain(self) -> None:
        while batch := self._waiting[:BATCH]:
            del self._waiting[:BATCH]
            results = await asyncio.to_thread(self._each, [item for item, _ in batch])
            for (_, future), result in zip(batch, results, strict=True):
                if future.cancelled():
                    continue
                if isinstance(result, Exception):
                    future.set_exception(result)
                else:
                    future.set_result(result)

    def _each(self, items: list[Item]) -> Sequence[Result | Exception]:
        """A batch that fails is tried an item at a time, so that one caller's fault costs the others nothing."""
        try:
            return self._work(items)
        except Exception as error:
            return [error] if len(items) == 1 else [result for item in items for result in self._each([item])]
