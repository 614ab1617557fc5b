"""The weighted vote, adaptive sampling and escalation, through `Refiner` and the command line."""

import json
import re
import subprocess
import sys

import pytest

from refiner import Completion, Feedback, InputError, Refiner, Stopped
from refiner.records.traces import dump_trace, load_trace

PENS = "A shop has 48 pens and sells 15. How many are left?"


def draft(answer, p_wrong):
    return f"I doubt it by {p_wrong} in all.\nAnswer: {answer}"


class Reads:
    """A critic that takes each draft's word for its `p_wrong`."""

    threshold = 0.2

    def __init__(self):
        self.calls = 0

    def review(self, traces):
        self.calls += len(traces)
        scores = [float(trace.turns[-1].text.split()[4]) for trace in traces]
        return [Feedback("accept" if score <= self.threshold else "revise", "No.", p_wrong=score) for score in scores]


class Scripted:
    def __init__(self, *replies):
        self.replies, self.requests = replies, []

    def complete(self, requests):
        self.requests += requests
        replies = [self.replies[request.sample] for request in requests]
        return [reply if isinstance(reply, Exception) else Completion(reply, False, 10, 1) for reply in replies]


def solve(*replies, **settings):
    model, critic = Scripted(*replies), Reads()
    settings = {"samples": len(replies), "turns": 0} | settings
    trace = Refiner(task="gsm8k", generator=model, critic=critic, **settings).solve(PENS)
    answered = sum(isinstance(replies[request.sample], str) for request in model.requests)
    assert trace.cost.generator_calls - trace.cost.escalated_calls == answered
    assert trace.cost.critic_calls == critic.calls
    stored = load_trace(json.loads(json.dumps(dump_trace(trace))))
    assert (stored.turns, stored.p_wrong, stored.unsure) == (trace.turns, trace.p_wrong, trace.unsure)
    return trace


@pytest.mark.parametrize(("select", "answer"), [("vote", 1), ("critic", 3), ("weighted", 2)])
def test_each_way_of_choosing(select, answer):
    drafts = [draft(1, 0.95)] * 2 + [draft(2, 0.4), draft(2, 0.3), draft(3, 0.2)]
    trace = solve(*drafts, select=select)
    assert (trace.answer, trace.turns[0].p_wrong) == (answer, {1: 0.95, 2: 0.3, 3: 0.2}[answer])
    assert [sample.answer for sample in trace.turns[0].samples] == [1, 1, 2, 2, 3]
    assert trace.cost.critic_calls == (1 if select == "vote" else 4)


def test_the_vote_is_by_value_and_a_draft_with_no_answer_has_none():
    model = Scripted("", "", "", "Answer: 1", "Answer: 0.5", "Answer: 1/2")
    trace = Refiner(generator=model, critic="none", samples=6).solve(PENS)
    assert (trace.turns[0].text, trace.cost.generator_calls, trace.stop_reason) == ("Answer: 0.5", 6, "no_critic")


@pytest.mark.parametrize(("answers", "calls"), [("1111", 2), ("1211", 4), ("1234", 4)])
def test_with_no_critic_adaptive_stops_at_a_lead_of_two(answers, calls):
    model = Scripted(*(f"Answer: {answer}" for answer in answers))
    trace = Refiner(generator=model, critic="none", samples=4, adaptive=True).solve(PENS)
    assert (trace.answer, trace.cost.generator_calls, trace.unsure) == (1, calls, answers == "1234")


def test_verdicts_without_scores_weigh_and_the_count_breaks_ties():
    def choose(critic):
        model = Scripted("Answer: 1", "Answer: 2", "So.\nAnswer: 2", "Answer: 3")
        return Refiner(task="gsm8k", generator=model, critic=critic, samples=4, select="weighted", turns=0).solve(PENS)

    assert choose(lambda question, draft: "3" in draft).answer == 3
    assert choose(lambda question, draft: False).answer == 2


@pytest.mark.parametrize(
    ("drafts", "answer", "calls"),
    [
        ([(1, 0.2), (2, 0.0), (2, 0.0)], 1, 1),
        ([(1, 0.5), (1, 0.6), (2, 0.0)], 1, 2),
        ([(1, 0.5), (2, 0.1), (2, 0.3), (1, 0.0)], 2, 3),
        ([(1, 0.9), (2, 0.7), (3, 0.8)], 2, 3),
    ],
)
def test_adaptive_stops_once_an_answer_leads(drafts, answer, calls):
    trace = solve(*(draft(*pair) for pair in drafts), adaptive=True)
    assert (trace.answer, trace.cost.generator_calls, trace.cost.input_tokens) == (answer, calls, 10 * calls)


def test_the_threshold_says_how_sure_adaptive_must_be():
    drafts = [draft(1, 0.4), draft(1, 0.5), draft(1, 0.5)]
    assert [solve(*drafts, adaptive=True, threshold=t).cost.generator_calls for t in (0.4, 0.3)] == [1, 2]


def test_a_failed_sample_costs_only_itself_and_a_stop_ends_the_run():
    trace = solve(draft(1, 0.5), OSError("down"), draft(1, 0.4), adaptive=True)
    assert (trace.answer, trace.error, trace.notes) == (1, None, ["1 of the calls for its samples failed: down"])
    with pytest.raises(Stopped):
        solve(draft(1, 0.5), Stopped("spent"), adaptive=True)


def test_samples_that_are_sent_back_are_revised_and_blanking_reaches_the_prompt():
    model = Scripted(draft(1, 0.5), draft(2, 0.6))
    settings = {"samples": 2, "select": "weighted", "turns": 1, "blank_feedback": True}
    trace = Refiner(task="gsm8k", generator=model, critic=Reads(), **settings).solve(PENS)
    assert (trace.stop_reason, trace.cost.generator_calls, trace.cost.critic_calls) == ("max_turns", 4, 4)
    assert "No." not in model.requests[-1].messages[-1].content


def test_a_draft_that_is_sent_back_is_solved_afresh_once():
    stronger = Scripted(draft(33, 0.9))
    trace = solve(draft(23, 0.5), escalate=stronger, turns=3)
    assert (trace.answer, trace.unsure, [turn.escalated for turn in trace.turns]) == (33, True, [False, True])
    assert (trace.cost.generator_calls, trace.cost.escalated_calls, trace.cost.input_tokens) == (2, 1, 20)
    assert [request.messages[-1].content for request in stronger.requests] == [PENS]
    assert solve(draft(23, 0.1), escalate=stronger, turns=3).cost.escalated_calls == 0


@pytest.mark.parametrize(("reply", "reason"), [(OSError("down"), "error"), ("", "max_turns")])
def test_the_first_answer_stays_if_the_stronger_model_gives_none(reply, reason):
    refiner = Refiner(task="gsm8k", generator=lambda prompt: "Answer: 23", critic="again", escalate=Scripted(reply))
    trace = refiner.solve(PENS)
    assert (trace.answer, trace.stop_reason) == (23, reason)


@pytest.mark.parametrize("settings", [{"select": "critic", "samples": 2}, {"escalate": str.upper}])
def test_each_needs_a_critic(settings):
    with pytest.raises(InputError, match="needs a critic"):
        Refiner(task="gsm8k", generator=str.lower, critic="none", **settings)


@pytest.mark.parametrize(("answers", "answer"), [("11", 1), ("12", 33)])
def test_samples_that_disagree_are_escalated_with_no_critic(answers, answer):
    model, stronger = Scripted(*(f"Answer: {one}" for one in answers)), Scripted("Answer: 33")
    assert Refiner(generator=model, critic="none", samples=2, escalate=stronger).solve(PENS).answer == answer


def test_a_rows_list_of_completions_is_chosen_among():
    row = {"question": PENS, "completion": [draft(1, 0.9), draft(2, 0.5), draft(3, 0.0)]}
    trace = Refiner(task="gsm8k", critic=Reads(), samples=2, select="weighted").solve(row)
    assert (trace.answer, trace.stop_reason, trace.cost.generator_calls) == (2, "no_generator", 2)


RIGHT, SLIP = "48 - 15 = 33\nAnswer: 33", "48 - 15 = 23\nAnswer: 23"


@pytest.fixture
def infer(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        "in": [{"id": id, "question": PENS} for id in "abc"],
        "drafts": [{"id": "a", "completion": [SLIP, SLIP, RIGHT]}]
        + [{"id": id, "completion": text} for id, text in zip("bbcb", [RIGHT, SLIP, SLIP, SLIP], strict=True)],
        "strong": [{"id": "a", "completion": RIGHT}],
    }
    for name, rows in files.items():
        (tmp_path / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))

    def run(*flags):
        result = cli("infer", "--task", "gsm8k", "--input", "in.jsonl", "--drafts", "drafts.jsonl", *flags)
        traces = sorted(map(json.loads, result.out.splitlines()), key=lambda trace: trace["id"])
        return [(trace["answer"], trace["cost"]["generator_calls"]) for trace in traces], result

    return run


def test_recorded_drafts_are_samples(infer):
    assert infer("--samples", 3, "--critic", "none")[0] == [(23, 3), (23, 3), (23, 1)]
    assert infer("--samples", 3, "--select", "weighted")[0] == [(33, 3), (33, 3), (23, 1)]
    answers, result = infer("--samples", 3, "--adaptive", "--critic", "checks")
    assert answers == [(33, 3), (33, 3), (23, 1)]
    assert "1 problems have fewer than 3 drafts" in result.err
    assert "Marked unsure: 1 of the 3 answers" in result.err.splitlines()[-1]


def test_a_file_is_replayed_as_the_stronger_model(infer, tmp_path):
    answers, result = infer("--escalate", "strong.jsonl")
    assert answers == [(33, 2), (33, 1), (23, 1)]
    assert "1 of the problems: strong.jsonl has no draft" in result.err
    assert "absent.jsonl" in infer("--escalate", "absent.jsonl")[1].err
    assert infer("--escalate", "strong.jsonl", "--out", "out.jsonl")[1].code == 0
    (tmp_path / "strong.jsonl").write_text(json.dumps({"id": "c", "completion": RIGHT}))
    assert "other settings or input" in infer("--escalate", "strong.jsonl", "--out", "out.jsonl")[1].err


def test_the_stronger_model_may_be_at_another_endpoint(infer, mock):
    mock.respond = lambda body: RIGHT
    answers, _ = infer("--escalate", "openai:big", "--escalate-base-url", mock.url)
    assert answers == [(33, 2), (33, 1), (33, 2)]
    assert {body["model"] for body in mock.bodies} == {"big"}


@pytest.mark.slow
def test_a_pasted_draft_is_judged_by_the_builtin_critic_without_torch():
    command = [sys.executable, "-X", "importtime", "-m", "refiner", "infer", PENS, "--draft", SLIP]
    result = subprocess.run(command, capture_output=True, text=True)
    assert re.search(r"^  1\. 48 - 15 = 23\. +<- \d+% likely the first flaw$", result.stdout, re.MULTILINE)
    assert "48 - 15 is 33" in result.stdout and "likely to be wrong" in result.stdout.splitlines()[-1]
    assert "torch" not in {line.split("|")[-1].strip() for line in result.stderr.splitlines()}


def test_pasted_drafts_are_judged(cli):
    lines = cli("infer", PENS, "--draft", SLIP, "--critic", "checks").out.splitlines()
    assert "  1. 48 - 15 = 23." in lines and lines[-1] == "Answer: 23. Marked unsure."
    shown = cli("infer", PENS, "--draft", SLIP, "--draft", RIGHT, "--critic", "checks").out
    assert "Chosen among 2 samples: 23, 33" in shown and shown.splitlines()[-1].startswith("Answer: 33")
    assert "did you mean --drafts" in cli("infer", PENS, "--draft", __file__).err
    assert cli("infer", "--input", __file__, "--draft", SLIP).code == 2
