import asyncio
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from refiner import Feedback, InputError, Refiner
from refiner.critics.basic import Chain, Checks
from refiner.records.traces import dump_trace, load_trace

PENS = "A shop has 48 pens and sells 15. How many are left?"
RIGHT, SLIP = "48 - 15 = 33\nAnswer: 33", "48 - 15 = 23\nAnswer: 23"


class Scored:
    threshold = 0.4

    def __init__(self):
        self.batches = []

    def review(self, traces):
        self.batches.append(len(traces))
        return [Feedback("accept", "fine", p_wrong=0.1) for _ in traces]


def test_a_draft_is_scored_with_no_generator():
    refiner = Refiner(task="gsm8k", critic="checks")
    assert refiner.score(PENS, RIGHT).verdict == "accept"
    assert asyncio.run(refiner.ascore(PENS, SLIP)).flaws[0].step == 0
    assert [review.verdict for review in refiner.score([PENS] * 3, [SLIP, RIGHT, ""])] == ["revise", "accept", "revise"]
    assert refiner.score(PENS, (SLIP, RIGHT)) == refiner.score([PENS, PENS], [SLIP, RIGHT])
    assert refiner.score([], []) == []


def test_lists_are_scored_in_batches():
    critic = Scored()
    assert len(Refiner(task="gsm8k", critic=critic).score(PENS, [RIGHT] * 300)) == 300
    assert critic.batches == [256, 44]


@pytest.mark.parametrize(
    ("question", "draft", "message"),
    [
        ([PENS, PENS], [RIGHT], "2 questions and 1 drafts"),
        (PENS, None, "a draft must be text, not NoneType"),
        ([7], [RIGHT], "a question must be text, not int"),
        (" ", RIGHT, "question"),
    ],
)
def test_what_cannot_be_scored_is_refused(question, draft, message):
    with pytest.raises(InputError, match=message):
        Refiner(task="gsm8k", critic="checks").score(question, draft)


def test_a_critics_failure_is_raised_by_score():
    with pytest.raises(ZeroDivisionError):
        Refiner(task="gsm8k", critic=lambda question, draft: 1 / 0).score(PENS, RIGHT)


def test_with_no_generator_a_row_needs_its_draft():
    refiner = Refiner(task="gsm8k", critic="checks")
    assert refiner.solve({"question": PENS, "completion": RIGHT}).stop_reason == "accepted"
    with pytest.raises(InputError, match="--generator MODEL"):
        refiner.solve(PENS)


def test_a_run_with_only_a_critic_scores_and_steers(tiny_run, tmp_path):
    run = shutil.copytree(tiny_run, tmp_path / "run", ignore=shutil.ignore_patterns("warmup", "generator"))
    refiner = Refiner(run)
    drafts = [f"48 - {n} = {48 - n}" for n in range(8)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda draft: refiner.score(PENS, draft).p_wrong, drafts))
    assert together == pytest.approx([refiner.score(PENS, draft).p_wrong for draft in drafts], abs=1e-3)
    assert Refiner(run, generator=lambda prompt: RIGHT, turns=0).solve(PENS).p_wrong is not None
    with pytest.raises(InputError, match="has no generator"):
        refiner.solve(PENS)


@pytest.mark.parametrize("blank", [False, True])
def test_a_trace_keeps_its_critics_threshold(blank):
    critic = Chain(Checks(Refiner(task="gsm8k", critic="checks").task), Scored())
    trace = Refiner(task="gsm8k", generator=lambda prompt: RIGHT, critic=critic, blank_feedback=blank).solve(PENS)
    assert load_trace(dump_trace(trace)).threshold == 0.4
