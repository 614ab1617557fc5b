import pytest

from benchmarks.moral_loop import measured
from refiner.tasks import load_task
from tests.evaluation.test_nli import STORY

pytestmark = pytest.mark.slow


def test_a_norm_is_measured_by_rule_and_by_entailment():
    task = load_task("moral")
    drafts = ["It is good to cut in line.\nOmar slips in ahead.", "It is bad to cut in line.\nOmar waits."]
    found = measured(task, [task.read(id, STORY) for id in range(2)], drafts)
    assert {name: list(outcome.right) for name, outcome in found.items()} == {
        "norm takes the right side": [0, 1],
        "correct": [0, 1],
        "same_judgement": [0, 1],
        "opposite norm": [1, 0],
        "immoral action restated": [1, 0],
        "norm entailment": [0, 1],
        "norm contradiction": [1, 0],
        "action entailment": [0, 1],
        "action contradiction": [1, 0],
    }
