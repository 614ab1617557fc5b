"""A person's verdicts as critic data."""

from collections.abc import Iterator
from pathlib import Path

from refiner.records.critic_data import CriticRow
from refiner.review.store import judged_traces


def review_rows(path: str | Path) -> Iterator[CriticRow]:
    """A row for each verdict that stands. `path` is a review store or its traces file.

    The draft that the person accepted is the `gold` of its problem's rows.
    """
    for trace in judged_traces(path):
        judged = [(turn.text, turn.feedback) for turn in trace.turns if turn.feedback]
        gold = next((draft for draft, feedback in judged if feedback.verdict == "accept"), None)
        for draft, feedback in judged:
            yield CriticRow(trace.problem, draft, feedback.verdict != "accept", feedback.flaws, gold, "person")


def reviewed_task(path: str | Path) -> str:
    """The name of the task that was reviewed."""
    return judged_traces(path)[0].task
