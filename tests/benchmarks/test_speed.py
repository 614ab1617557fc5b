"""That the benchmark measures what it says. No test here depends on how fast anything is."""

from itertools import islice

import pytest

from benchmarks.speed import inference, training
from refiner.config import load_config
from refiner.tasks import load_task

pytestmark = pytest.mark.slow
EXAMPLES = list(islice(load_task("mwp").generate("speed", True), 12))

pytestmark = pytest.mark.slow


def test_training_is_timed_from_its_second_step(tiny, tmp_path):
    settings = {"model": tiny["model"], "train": None, "stages": "warmup", "warmup_problems": 72}
    problems = [example.problem for example in EXAMPLES[:2]]
    ours = training.ours(settings, tmp_path / "run", problems)
    stock = training.stock(load_config("mwp_cpu", settings), 24, problems)
    assert [(meter.items, len(drafts)) for meter, drafts in (ours, stock)] == [(48, 2), (16, 2)]


def test_the_baseline_revises_the_problems_that_our_critic_sent_back(tiny_run):
    _, traces, _ = inference.ours(tiny_run, EXAMPLES, "fp32", "trained")
    stages = inference._calls(traces)
    sent_back = sum(trace.turns[0].feedback.rejects for trace in traces)
    assert [len(calls) for calls in stages] == [12, 12, sent_back]
    assert "number" in stages[0][0][0]
    assert sorted(map(id, inference._spread(traces, 20))) == sorted(map(id, traces))


def test_the_ratios_are_to_the_reference_style_loop(tiny_run, tmp_path, monkeypatch):
    monkeypatch.setattr(inference, "_PROBLEMS", 6)
    monkeypatch.setattr(inference, "find_spec", lambda _: None)
    [reference] = [line for line in inference.table(tiny_run, None, tmp_path) if "reference" in line]
    assert reference.split("|")[3].strip() == "1.0"
