"""Where steps begin, and what a beginning is taken to say."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refiner.tasks import BUILT_IN, load_task
from refiner.tasks.base import Task
from refiner.types import Draft, Problem

PROBLEM = Problem(0, "A baker fills 6 trays with 8 rolls each and sells 30 rolls. How many are left?")
SENTENCES = [
    "She bakes 6 * 8 = 48 rolls.",
    "That makes 6*8 = <<6*8=48>>48.",
    "48 rolls are **fresh**.",
    "She keeps <<48-30=18>>18 of them.",
    r"So \( 48 \times \frac{1}{2} = 24 \) are \text{warm}.",
    "Mr. Lee pays $1,200.50 for “all” of them.",
]
MARKERS = ["", "- ", "{}. ", "Step {}: ", "  * "]


@pytest.mark.slow
@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.sampled_from(SENTENCES), min_size=1, max_size=6),
    st.sampled_from(MARKERS),
    st.sampled_from(["\n", "\n\n", "\r\n"]),
    st.sampled_from(["gsm8k", "steps", "choice"]),
)
def test_each_step_begins_at_its_marker(sentences, marker, gap, name):
    lines = [marker.format(count) + line + gap for count, line in enumerate([*sentences, "Answer: 18"], 1)]
    expected = [len("".join(lines[:count])) for count in range(len(lines))]
    assert load_task(name).step_starts(PROBLEM, "".join(lines)) == expected


@pytest.mark.slow
@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.sampled_from([*SENTENCES, "\n", " ", "|", "$$", "İ", "1.", "?", "#### 3"])).map("".join))
def test_any_task_gives_a_start_for_each_step_in_order_or_none(text):
    for task in (Task(), *map(load_task, BUILT_IN)):
        starts = task.step_starts(PROBLEM, text)
        assert len(starts) in (0, len(task.steps(PROBLEM, text)))
        assert starts == sorted(starts)
        assert all(0 <= start <= len(text) for start in starts)


@pytest.mark.parametrize(
    ("name", "pieces"),
    [
        ("math", ["She bakes 6 * 8 = 48. ", "Then 48 - 30 = 18 are left.", ""]),
        ("math", ["1. Baked:\n\\[\n6 \\times 8 = 48\n\\]\n", "2. Left:\n$$\n48 - 30 = 18\n$$\n", "#### 18"]),
        ("math", ["We have\n$$\n\\sqrt{4} = 2\n$$\n\n", "$$x = 2$$\n\n", "So $\\boxed{2}$."]),
        ("mwp", []),
    ],
)
def test_sentences_formulas_and_programs(name, pieces):
    text = "".join(pieces) or "#0: multiply(number0, number1) | #1: subtract(#0, number2)"
    assert load_task(name).step_starts(PROBLEM, text) == [len("".join(pieces[:k])) for k in range(len(pieces))]


def test_a_task_of_ones_own_needs_nothing_more():
    class Moves(Task):
        def steps(self, problem, draft):
            return [move.strip().upper() for move in draft.split(";")]

    assert Moves().step_starts(PROBLEM, "go left; go left; stop") == [0, 9, 18]


@pytest.mark.parametrize("name", ["math", "gsm8k", "steps"])
def test_a_beginning_has_no_answer_and_needs_none_but_its_slip_is_a_proof(name):
    task = load_task(name)
    turn = task.read_draft(PROBLEM, Draft("She bakes 6 * 8 = 46 rolls.\n", unfinished=True))
    assert (turn.answer, turn.steps) == (None, ["She bakes 6 * 8 = 46 rolls."])
    assert [flaw.hint for flaw in task.check_draft(PROBLEM, turn)] == ["6 * 8 is 48, not 46"]
    assert task.check_draft(PROBLEM, Draft(""))
    assert not task.check_draft(PROBLEM, Draft("", unfinished=True))
