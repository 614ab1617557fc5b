"""Progress on stderr: a bar on a terminal, and an occasional line anywhere else."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from refiner.runtime.ranks import is_main

_SECONDS_A_LINE = 30
_SECONDS_A_BEAT = 15.0

log = logging.getLogger("refiner")


class Bar:
    def __init__(self, name: str, show: bool, display: Any = None) -> None:
        self.name, self.note, self.show, self.display = name, "", show, display
        self.task = display.add_task(name, total=None) if display else None
        self.last_line = time.monotonic()

    def update(self, done: int, total: int | None = None) -> None:
        if self.display:
            self.display.update(self.task, completed=done, total=total, description=f"{self.name} {self.note}")
        elif self.show and time.monotonic() - self.last_line > _SECONDS_A_LINE:
            self.last_line = time.monotonic()
            log.info("%s: %d%s %s", self.name, done, f" of {total}" if total else "", self.note)


@contextmanager
def progress(name: str, show: bool = True) -> Iterator[Bar]:
    if not (show and sys.stderr.isatty() and is_main()):
        yield Bar(name, show)
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = (*Progress.get_default_columns(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as display:
        yield Bar(name, show, display)


@contextmanager
def heartbeat(describe: Callable[[], str]) -> Iterator[None]:
    """A line now and then for as long as one call takes, even while that call can't stop to say anything."""
    over = threading.Event()

    def beat() -> None:
        while not over.wait(_SECONDS_A_BEAT):
            log.info("%s", describe())

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        over.set()
