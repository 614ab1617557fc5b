from typing import ClassVar

import pytest

from refiner.models import open_model
from refiner.tasks.base import Task
from refiner.training.model_written import written_reflections, written_rows
from refiner.types import Example, Flaw, Problem, Stopped

EXAMPLE = Example(Problem(0, "Double 3, then add 1."), "7", "3 * 2 = 6\n7")


class Sums(Task):
    kinds: ClassVar = {"slip": "the arithmetic is off"}
    hinted = frozenset({"slip"})


def scripted(*replies):
    waiting = iter(replies)

    def model(prompt):
        assert EXAMPLE.steps in prompt
        if isinstance(reply := next(waiting), Exception):
            raise reply
        return reply

    return open_model(model)


def test_only_verified_flaws_are_kept_and_the_rest_are_counted(caplog):
    model = scripted(
        "3 * 2 = 5\n6\nFeedback: #0 slip (it is 6)",
        "3 * 2 = 6\n8\n**Feedback:** #0 slip",
        "3 * 2 = 5\n6",
        "3 + 3 = 6\n7\nFeedback: #0 slip",
        "Feedback: #0 slip",
        OSError("down"),
    )
    rows = list(written_rows(Sums(), [EXAMPLE, Example(Problem(1, "unsolved"))], model, 6, 0))
    assert [(row.draft, row.flaws, row.wrong, row.source) for row in rows] == [
        ("3 * 2 = 5\n6", (Flaw("slip", 0, "it is 6"),), True, "model"),
        ("3 * 2 = 6\n8", (Flaw("slip", 1),), True, "model"),
    ]
    for count in ("Kept 2", "feedback of 1", "1 repeated", "1 right", "1 unreadable", "1 failed", "1 without gold"):
        assert count in caplog.text


def test_a_stop_keeps_the_rows_that_were_paid_for():
    rows = written_rows(Sums(), [EXAMPLE] * 2, scripted("5", Stopped("spent")), 1, 0)
    assert next(rows).draft == "5"
    with pytest.raises(Stopped):
        next(rows)


def test_a_reflection_needs_a_new_solution_with_the_right_answer(caplog):
    model = scripted("3 + 3 = 6\n7", "For n:\n\n2n + 1", "3 + 3 = 7\n8", "any", EXAMPLE.steps, "any")
    reflections = list(written_reflections(Sums(), [EXAMPLE] * 3, model))
    assert reflections == [(EXAMPLE, "Alternative: 3 + 3 = 6 | 7 Follow-up: For n: | 2n + 1")]
    assert "1 with a wrong alternative, 1 the same as the solution" in caplog.text
