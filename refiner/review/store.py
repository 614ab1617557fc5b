"""The review store: a log that is only appended to. Each line is an event and the trace as it then stood."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from refiner.files import JsonlWriter, read_records, require_format
from refiner.records.traces import dump_trace, load_trace
from refiner.types import InputError, Trace

FORMAT = 1
SUFFIX = ".reviews.jsonl"

Event = Literal["critic", "draft", "verdict", "undo"]


def store_beside(traces: str | Path) -> Path:
    """Where the verdicts behind a traces file are kept."""
    return Path(f"{str(traces).removesuffix('.jsonl')}{SUFFIX}")


class Store:
    """What the log amounts to, by `str(id)`. Without a writer it lives in memory."""

    def __init__(self, writer: JsonlWriter | None = None) -> None:
        self.by_critic: dict[str, Trace] = {}
        """How the trained critic alone ended each problem."""
        self.by_person: dict[str, Trace] = {}
        """Each problem that was drafted for the person, open or finished."""
        self.verdicts: list[tuple[str, int]] = []
        """The problem and turn of each verdict that stands, oldest first."""
        self.version = 0
        """Grows with every verdict and every undo."""
        self._writer = writer

    def add(self, event: Event, trace: Trace) -> None:
        if self._writer:
            self._writer.write({"format": FORMAT, "event": event, "trace": dump_trace(trace)})
            if event in ("verdict", "undo"):
                self._writer.sync()
        self._apply(event, trace)

    def replay(self, path: Path) -> None:
        for line, record in read_records(path):
            try:
                require_format(record["format"], FORMAT)
                self._apply(record["event"], load_trace(record["trace"]))
            except InputError as error:
                raise InputError(f"{path}, line {line}: {error}") from None
            except (LookupError, TypeError, AttributeError) as error:
                raise InputError(f"{path}, line {line}: not a review: {error} is missing or malformed") from None

    def judged(self) -> Iterable[str]:
        """The problems with a verdict by the person, in the order in which they were begun."""
        return dict.fromkeys(key for key, _ in self.verdicts)

    def _apply(self, event: Event, trace: Trace) -> None:
        key = str(trace.id)
        (self.by_critic if event == "critic" else self.by_person)[key] = trace
        if event == "verdict":
            self.verdicts.append((key, len(trace.turns) - 1))
        elif event == "undo":
            self.verdicts.pop()
        self.version += event in ("verdict", "undo")


@contextmanager
def open_store(path: Path | None) -> Iterator[Store]:
    """The store at `path`, locked against a second review, with all that it already holds."""
    if path is None:
        yield Store()
        return
    with JsonlWriter(path, {"holds": "reviews"}) as writer:
        store = Store(writer)
        store.replay(path)
        yield store
