"""A person's verdicts as critic data."""

from collections.abc import Iterator
from pathlib import Path

from refiner.records.critic_data import CriticRow
from refiner.records.traces import read_traces
from refiner.review.session import BY_PERSON
from refiner.review.store import SUFFIX, Store, store_beside
from refiner.types import InputError, Trace


def review_rows(path: str | Path) -> Iterator[CriticRow]:
    """A row for each verdict that stands. `path` is a review store or its traces file.

    The draft that the person accepted is the `gold` of its problem's rows.
    """
    for trace in _reviewed(path):
        judged = [(turn.text, turn.feedback) for turn in trace.turns if turn.feedback]
        gold = next((draft for draft, feedback in judged if feedback.verdict == "accept"), None)
        for draft, feedback in judged:
            yield CriticRow(trace.problem, draft, feedback.verdict != "accept", feedback.flaws, gold, "person")


def reviewed_task(path: str | Path) -> str:
    """The name of the task that was reviewed."""
    return _reviewed(path)[0].task


def _reviewed(path: str | Path) -> list[Trace]:
    """The store also has the problems that are still open, so the traces are read only where it is gone."""
    store_path = Path(path) if str(path).endswith(SUFFIX) else store_beside(path)
    if store_path.exists():
        store = Store()
        store.replay(store_path)
        traces = [store.by_person[key] for key in store.judged()]
    else:
        traces = [trace for trace in read_traces(path) if BY_PERSON in trace.notes]
    if not traces:
        raise InputError(f"{path} holds no verdict by a person: give the --out of `refiner review` or `--critic human`")
    return traces
