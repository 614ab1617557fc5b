"""What the shipped weights must do. `benchmarks.verifier` measures the same on whole sets."""

import numpy as np
import pytest

from benchmarks.recorded import other_sets, recorded_sets, styled
from refiner import Refiner
from refiner.evaluation.metrics import auroc

MIA = "Mia earns 15 euros an hour and works 8 hours a day for 5 days. She spends 70 on food. How much is left?"
DAY = "She earns 15 * 8 = 120 a day."
WEEK = f"{DAY} In 5 days she earns 120 * 5 = 600."


def scored(drafts):
    """Each draft's label and its `p_wrong`, which is NaN where the critic abstains."""
    reviews = Refiner().review([draft.trace() for draft in drafts])
    return np.array([draft.wrong for draft in drafts]), np.array([review.p_wrong for review in reviews], float)


def test_the_readme_s_wrong_draft_is_rejected_and_its_correction_accepted():
    drafts = [f"{DAY} The answer is 120.", f"{WEEK} The answer is 600.", f"{WEEK} 600 - 70 = 530. The answer is 530."]
    assert [feedback.verdict for feedback in Refiner().score(MIA, drafts)] == ["revise", "revise", "accept"]


@pytest.mark.parametrize(
    ("question", "right", "wrong"),
    [
        ("Tom has 12 apples and buys 7 more. How many apples does he have?", "12 + 7 = 19", "12 - 7 = 5"),
        ("What is the sum of 8 and 5?", "8 + 5 = 13", "8 * 5 = 40"),
        ("A box holds 6 eggs. How many eggs are in 9 boxes?", "6 * 9 = 54", "6 + 9 = 15"),
        ("42 plums are shared equally by 7 children. How many does each get?", "42 / 7 = 6", "42 - 7 = 35"),
    ],
)
def test_it_tells_the_operation_of_a_one_line_draft(question, right, wrong):
    assert [feedback.verdict for feedback in Refiner().score(question, [right, wrong])] == ["accept", "revise"]


def test_style_is_no_evidence():
    wrong, p_wrong = scored(styled(Refiner().task))
    assert (p_wrong[~wrong] > 0.5).mean() <= 0.1 and (p_wrong[wrong] > 0.5).mean() >= 0.5


@pytest.mark.slow
@pytest.mark.parametrize(("problems", "least_auroc", "abstained"), [("gsm8k", 0.83, 0.1), ("svamp", 0.78, 0.25)])
def test_real_drafts_are_ranked_and_right_ones_are_kept(shared, problems, least_auroc, abstained):
    drafts = next(drafts for model, drafts in recorded_sets(Refiner().task, shared, problems) if "turbo" in model)
    wrong, p_wrong = scored(drafts)
    judged = ~np.isnan(p_wrong)
    assert 1 - judged.mean() <= abstained and auroc(wrong[judged], p_wrong[judged]) >= least_auroc
    assert (p_wrong[~wrong] > 0.5).mean() <= 0.12 and (p_wrong[~wrong] > 0.9).mean() <= 0.015


@pytest.mark.slow
def test_right_drafts_on_other_subjects_are_kept(shared):
    for name, drafts in other_sets(Refiner().task, shared, most=150):
        wrong, p_wrong = scored(drafts)
        assert (p_wrong[~wrong] > 0.5).mean() <= 0.1 and np.isnan(p_wrong).mean() >= 0.8, name
