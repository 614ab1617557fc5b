import json

import pytest

from refiner import Flaw
from refiner.records.critic_data import dump_stepwise, labelled, labelled_together
from refiner.tasks import load_task

QUESTION = "A baker fills 6 trays with 8 rolls each, burns 3 and sells 30. How many are left?"
RIGHT = "She bakes 6 * 8 = 48 rolls.\nThen 48 - 3 = 45 are good.\nSo 45 - 30 = 15 are left.\nThe answer is 15."
OTHER_WAY = "She loses 3 + 30 = 33 rolls.\nShe bakes 6 * 8 = 48.\nSo 48 - 33 = 15 are left.\nThe answer is 15."
WRONG = "She bakes 6 * 8 = 48 rolls.\nThen 48 + 3 = 51 are good.\nSo 51 - 30 = 21 are left.\nThe answer is 21."
SLIP = "She bakes 6 * 8 = 46 rolls.\nThen 46 - 3 = 43 are good.\nSo 43 - 30 = 13 are left.\nThe answer is 13."


@pytest.fixture(params=["mwp", "gsm8k"])
def solved(request):
    task = load_task(request.param)
    return task, task.read(0, {"question": QUESTION, "answer": 15})


def test_an_answer_alone_blames_no_step_that_the_checks_cannot_prove(solved):
    task, example = solved
    wrong, slip = (labelled(task, example, draft, "recorded") for draft in (WRONG, SLIP))
    assert (wrong.wrong, wrong.flaws, dump_stepwise(task, wrong)) == (True, (), None)
    assert [flaw.step for flaw in slip.flaws] == [0]
    assert not any(dump_stepwise(task, slip)["labels"])


def test_the_step_is_inferred_from_the_nearest_right_draft(solved):
    task, example = solved
    wrong, *right = labelled_together(task, example, [WRONG, OTHER_WAY, RIGHT], "recorded")
    assert wrong.flaws == (Flaw("wrong_operator", 1),)
    assert dump_stepwise(task, wrong)["labels"][:3] == [True, False, False]
    assert [(row.wrong, row.flaws, row.gold) for row in right] == [(False, (), None)] * 2


def test_a_right_draft_with_no_working_shows_no_step(solved):
    task, example = solved
    assert labelled_together(task, example, [WRONG, "The answer is 15."], "recorded")[0].flaws == ()


def test_a_wrong_draft_with_no_working_has_no_step_to_blame(solved):
    task, example = solved
    assert labelled_together(task, example, ["The answer is 100003.", RIGHT], "recorded")[0].flaws == ()


def test_the_trl_export_says_what_it_left_out(cli, tmp_path):
    path = tmp_path / "rows.jsonl"
    rows = [
        {"id": id, "question": QUESTION, "answer": 15, "completion": text} for id, text in enumerate([WRONG, RIGHT])
    ]
    path.write_text("\n".join(map(json.dumps, rows)))
    result = cli("data", "--task", "gsm8k", "--input", path, "--drafts", path, "--format", "trl")
    assert all(json.loads(result.out)["labels"])
    assert "1 wrong drafts were left out" in result.err
