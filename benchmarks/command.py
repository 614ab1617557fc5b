"""What the benchmarks' commands share."""

import sys
from collections.abc import Callable, Sequence

import typer

from refiner import Critic, Feedback, InputError, Task, Trace
from refiner.loop import refine


def run(main: Callable[..., None]) -> None:
    """As `refiner` does: bad input gives one message, and the exit code 2."""
    try:
        typer.run(main)
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)


def scored(task: Task, critic: Critic, traces: Sequence[Trace]) -> list[Feedback]:
    """The critic's review of each trace's draft, in order. Each has a `p_wrong`."""
    list(refine(task, traces, None, critic, turns=0))
    reviews = []
    for trace in traces:
        feedback = trace.turns[0].feedback
        if feedback is None or feedback.p_wrong is None:
            raise InputError(f"the critic gave no score to draft {trace.id}: {trace.error or 'it has no p_wrong'}")
        reviews.append(feedback)
    return reviews
