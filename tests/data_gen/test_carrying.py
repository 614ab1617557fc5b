from fractions import Fraction
from itertools import islice
from random import Random

import pytest

from data_gen.free_text.carrying import carried
from refiner.records.critic_data import perturbed
from refiner.tasks import load_task

HOURS = ["An hour has 60 minutes.", "2 hours are 120 minutes.", "120 minutes are 7,200 seconds.", "Answer: 7200"]


def test_a_changed_number_reaches_the_answer():
    changed = carried("How many seconds are 2 hours?", HOURS, 1, Fraction(120), Fraction(12))
    assert changed == [HOURS[0], "2 hours are 12 minutes.", "12 minutes are 720 seconds.", "Answer: 720"]


@pytest.mark.parametrize(
    ("question", "steps", "answer"),
    [
        ("How many seconds are 2 hours?", HOURS[:-1], 7200),
        ("Convert 3 km to meters.", "1 km is 1000 meters. | So 3 km is 3000 meters.", "3000 meters"),
        ("Convert 5 feet to inches.", "1 foot = 12 inches | 5 * 12 = 60 | So 5 feet is 60 inches", "60 inches"),
        ("Ann is older than Bob, and Bob than Cyd. Who is youngest?", "Ann beats Bob. | Bob beats Cyd.", "Cyd"),
        ("Whales breathe air. Do they have gills?", "Air needs lungs. | So they have lungs.", "No"),
    ],
)
def test_no_rule_made_mistake_keeps_the_right_answer(question, steps, answer):
    task = load_task("steps")
    example = task.read(0, {"question": question, "steps": steps, "answer": answer})
    rows = [row for seed in range(5) for row in islice(perturbed(task, example, Random(seed)), 8)]
    assert len({row.draft for row in rows}) > 3
    assert not [row.draft for row in rows if task.score(example, row.draft)["correct"]]


def test_a_stated_fact_stays_and_two_equal_quantities_are_told_apart():
    steps = ["A yard is 3 feet.", "So 3 yards are 9 feet.", "A foot is 12 inches.", "So 9 feet are 108 inches."]
    changed = carried("How many inches are 3 yards?", steps, 1, Fraction(3), Fraction(2))
    assert changed == [steps[0], "So 2 yards are 6 feet.", steps[2], "So 6 feet are 72 inches."]
