import pytest

from refiner.serve.triage import NotReviewed, find_problem
from refiner.tasks import load_task
from refiner.tasks.reading import read_problems
from tests.serving import PENS, user

EARLIER = [user(PENS), {"role": "assistant", "content": "33"}]


def reviewed(text, earlier=()):
    try:
        return bool(find_problem(load_task("gsm8k"), "1", {"messages": [*earlier, user(text)]}))
    except NotReviewed:
        return False


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("What is 17 * 23?", True),
        ("How many legs do three dogs have?", True),
        ("Mia is 12, and Bo is twice her age. How old is Bo?", True),
        ("What is the capital of France?", False),
        ("What happened between 1914 and 1918?", False),
        ("Write 2 poems of 4 lines, will you?", False),
        ("How many errors are here?\n```\nx = 1 +\ny = 2\n```", False),
    ],
)
def test_a_word_problem_is_told_from_other_requests(text, expected):
    assert reviewed(text) == expected


def test_a_follow_up_is_not_reviewed_and_a_new_problem_is():
    assert [reviewed(text, EARLIER) for text in ("How many with 3 more?", PENS)] == [False, True]


def test_nearly_all_real_problems_are_reviewed(shared):
    problems = list(read_problems(load_task("gsm8k"), shared / "gsm8k" / "train.jsonl"))[:1000]
    assert sum(reviewed(problem.question) for problem in problems) >= 995
