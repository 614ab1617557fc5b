import io
import json
import re
from random import Random

import numpy as np
import pytest

from refiner import Refiner, train

pytestmark = pytest.mark.slow


def question(a, b, c):
    return f"A hall has {a} rows of {b} chairs, and {c} chairs break. How many chairs are left?"


def draft(a, b, c, wrong):
    sign, left = ("+", a * b + c) if wrong else ("-", a * b - c)
    return f"There are {a} * {b} = {a * b} chairs. So {a * b} {sign} {c} = {left} chairs are left. Answer: {left}"


def numbers(count, seed=0):
    return Random(seed).sample([(a, b, c) for a in range(5, 15) for b in range(15, 30) for c in (3, 4, 31, 32)], count)


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def files(folder, count, wrong=lambda id: id % 3 == 0):
    problems = list(enumerate(numbers(count)))
    solved = [{"id": id, "question": question(*n), "answer": n[0] * n[1] - n[2]} for id, n in problems]
    drafts = [{"id": id, "completion": draft(*n, wrong(id))} for id, n in problems]
    return "--input", write(folder / "solved.jsonl", solved), "--drafts", write(folder / "drafts.jsonl", drafts)


def report_of(run):
    return json.loads((run / "report.json").read_text())


def test_recorded_drafts_give_a_run_that_infer_uses(cli, tmp_path):
    given, run = files(tmp_path, 200), tmp_path / "run"
    result = cli("fit", *given, "--out", run)
    assert result.code == 0 and "beats length" in result.out and "refiner infer --run" in result.err
    report = report_of(run)
    assert (report["problems"], report["wrong"]) == (200, 67)
    assert report["auroc"]["the fitted critic"][0] > 0.95 and report["calibration_error"] < 0.05
    traces = [json.loads(line) for line in cli("infer", "--run", run, *given).out.splitlines()]
    assert {trace["threshold"] for trace in traces} == {report["recommended"]["threshold"]}
    assert all(trace["unsure"] for trace in traces if trace["id"] % 3 == 0)
    assert np.mean([trace["p_wrong"] for trace in traces]) == pytest.approx(67 / 200, abs=0.02)


@pytest.mark.parametrize("every", [40, 1000])
def test_with_few_wrong_drafts_it_says_so_and_only_calibrates(cli, tmp_path, every):
    result = cli("fit", *files(tmp_path, 80, lambda id: id % every == 39), "--out", tmp_path / "run")
    assert result.code == 0 and "too few wrong drafts" in result.out and "only calibrated" in result.out
    assert not report_of(tmp_path / "run")["adapted"]
    assert Refiner(tmp_path / "run").score(question(6, 7, 5), draft(6, 7, 5, False)).p_wrong < 0.1
    slip = Refiner(tmp_path / "run").score(question(6, 7, 5), "6 * 7 = 43 chairs. 43 - 5 = 38. Answer: 38")
    assert slip.p_wrong >= 0.99 and not slip.doubt


def test_sampling_shows_its_cost_and_goes_on_after_a_stop(cli, tmp_path, mock):
    rng = Random(0)
    mock.respond = lambda body: draft(
        *map(int, re.findall(r"\d+", body["messages"][-1]["content"])), rng.random() < 0.3
    )
    command = ["fit", *files(tmp_path, 30)[:2], "--generator", "openai:m", "--base-url", mock.url, "--no-cache"]
    command += ["--samples", 3, "--concurrency", 1, "--out", tmp_path / "run"]
    assert "90 calls (3 for each of 30 problems)" in cli(*command, "--dry-run").out
    assert not mock.bodies and not (tmp_path / "run").exists()
    assert cli(*command, "--budget", 300).code == 3
    resumed = cli(*command)
    assert resumed.code == 0 and "already has the drafts of" in resumed.err and "vote of 3" in resumed.out
    assert 90 <= len(mock.bodies) <= 93 and report_of(tmp_path / "run")["drafts"] == 90
    changed = cli(*command, "--max-tokens", 99)
    assert changed.code == 2 and "max_tokens (was" in changed.err
    moved = cli(*[str(word).replace("/v1", "/v2") for word in command])
    assert moved.code == 2 and "endpoint (was" in moved.err
    again = cli("fit", *command[1:3], "--drafts", tmp_path / "run" / "drafts.jsonl", "--out", tmp_path / "other")
    assert again.out == resumed.out


def test_a_persons_reviews_need_no_answers(cli, tmp_path, monkeypatch):
    given = files(tmp_path, 8)
    monkeypatch.setattr("sys.stdin", io.StringIO("".join("ok\n" if id % 3 else "should subtract\n" for id in range(8))))
    assert cli("infer", "--task", "gsm8k", *given, "--critic", "human", "--out", tmp_path / "seen.jsonl").code == 0
    assert cli("fit", "--drafts", tmp_path / "seen.jsonl", "--out", tmp_path / "run").code == 0
    assert (report_of(tmp_path / "run")["drafts"], report_of(tmp_path / "run")["wrong"]) == (8, 3)


def test_a_model_learns_to_read_another_tasks_drafts(cli, tmp_path, tiny):
    pets = [(f"Pet {id} is a {'cat' if id % 2 else 'dog'}. What does it say?", id % 2) for id in range(60)]
    solved = [{"question": asked, "answer": "meow" if cat else "woof"} for asked, cat in pets]
    drafts = [
        {"id": id, "completion": [f"It is a pet.\nAnswer: {row['answer']}", "It is a cow.\nAnswer: moo"]}
        for id, row in enumerate(solved)
    ]
    given = ["--input", write(tmp_path / "solved.jsonl", solved), "--drafts", write(tmp_path / "drafts.jsonl", drafts)]
    command = ["fit", "--task", "steps", *given, "--out", tmp_path / "run"]
    command += ["--model", tiny["model"], "critic_problems=400", "learning_rate=1e-2", "precision=fp32"]
    assert cli(*command).code == 0 and report_of(tmp_path / "run")["auroc"]["the fitted critic"][0] > 0.9
    assert "already trained" in cli(*command).err
    feedback = Refiner(tmp_path / "run").score(pets[0][0], "It is a cow.\nAnswer: moo")
    assert feedback.verdict == "revise" and sum(feedback.step_scores) == pytest.approx(feedback.p_wrong)


def test_the_gsm8k_preset_trains_a_reader_beside_the_verifier(cli, tmp_path, tiny):
    rows = [{"question": question(*n), "answer": draft(*n, False).replace(". ", ".\n")} for n in numbers(40)]
    common = {"task": "gsm8k", "gold": None, "flaws": [], "source": "generator", "format": 1}
    real = [
        {"id": id, "question": question(*n), "draft": draft(*n, wrong), "wrong": wrong, **common}
        for id, n in enumerate(numbers(40, seed=1))
        for wrong in (False, True)
    ]
    data = {"train": write(tmp_path / "train.jsonl", rows), "critic_data": write(tmp_path / "real.jsonl", real)}
    run = train("gsm8k_cpu", tmp_path / "run", **tiny | data, stages="critic,calibrate")
    assert set(json.loads((run / "calibration.json").read_text())["weights"]) == {"builtin", "text"}
    right, wrong = Refiner(run).score(question(6, 7, 5), [draft(6, 7, 5, False), draft(6, 7, 5, True)])
    assert right.p_wrong < wrong.p_wrong and sum(wrong.step_scores) == pytest.approx(wrong.p_wrong)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (lambda given: given[:2], "either --generator"),
        (lambda given: given[2:], "must be a person's reviews"),
        (lambda given: ["--generator", "openai:m"], "give --input SOLVED"),
        (lambda given: [*given, "--critic", "self"], "not a scorer that fit can weigh"),
        (lambda given: [*given, "--max-calls", 0.5], "1 or more"),
        (lambda given: [*given, "--max-error", 3], "between 0 and 1"),
        (lambda given: [*given, "epochs=2"], "epochs"),
        (lambda given: given, "at least 5 problems, and has 3"),
    ],
)
def test_what_can_not_be_fitted_is_explained(cli, tmp_path, arguments, message):
    result = cli("fit", *arguments(files(tmp_path, 3)), "--out", tmp_path / "run")
    assert result.code == 2 and message in result.err


def test_a_folder_of_other_files_is_left_alone(cli, tmp_path):
    result = cli("fit", *files(tmp_path, 10), "--out", tmp_path)
    assert result.code == 2 and "not empty" in result.err and not (tmp_path / "run.json").exists()


def sampled(folder, informative=True, problems=120, samples=6):
    """One file with questions, answers and samples. A wrong sample's reward is lower, if rewards are informative."""
    rng, rows = Random(0), []
    for id in range(problems):
        skill = rng.choice([0.3, 0.6, 0.95])
        for _ in range(samples):
            right = rng.random() < skill
            reward = rng.betavariate(*((6, 1) if right else (1, 4)) if informative else (2, 2))
            text = f"The answer is {'red' if right else rng.choice(['tan', 'sky', 'ash'])}."
            rows.append(
                {"id": id, "question": f"Colour {id}?", "answer": "red", "completion": text, "rm": {"s": reward}}
            )
    return ["--task", "exact", "--drafts", write(folder / "samples.jsonl", rows)]


def plan_of(run):
    return json.loads((run / "plan.json").read_text())["settings"]


def followed(cli, run, given, *flags):
    result = cli("infer", "--run", run, "--input", given[-1], "--drafts", given[-1], *flags)
    assert result.code == 0, result.err
    return [json.loads(line) for line in result.out.splitlines()]


def test_infer_follows_a_plan_within_its_calls_and_beats_the_vote(cli, tmp_path):
    given, run = sampled(tmp_path), tmp_path / "run"
    assert cli("fit", *given, "--critic", "column:rm.s", "--max-calls", 2.5, "--out", run).code == 0
    assert plan_of(run)["critic"] == "column:rm.s" and plan_of(run)["adaptive"]
    report, traces = report_of(run), followed(cli, run, given)
    assert np.mean([trace["cost"]["generator_calls"] for trace in traces]) <= 2.6
    accuracy = np.mean([trace["answer"] == "red" for trace in traces])
    assert accuracy > report["strategies"]["vote"][-1]["accuracy"] + 0.05
    assert accuracy == pytest.approx(report["plan"]["accuracy"], abs=0.04) and report["plan"]["gain_over_vote"][1] > 0
    assert (run / "report.html").read_text().count("<svg") == 3


def test_a_scorer_at_chance_is_dropped_and_the_vote_is_stored(cli, tmp_path):
    given, run = sampled(tmp_path, informative=False), tmp_path / "run"
    result = cli("fit", *given, "--critic", "column:rm.s", "--out", run)
    assert "The scorers did no better than chance" in result.out
    assert (plan_of(run)["critic"], plan_of(run)["select"]) == ("none", "vote")
    assert all(trace["p_wrong"] is not None for trace in followed(cli, run, given))


def test_a_guarantee_is_stated_or_everything_is_unsure(cli, tmp_path):
    given, run = sampled(tmp_path), tmp_path / "run"
    command = ["fit", *given, "--critic", "column:rm.s", "--out", run, "--max-error"]
    assert "with 90% confidence, at most 15%" in " ".join(cli(*command, 0.15).out.split())
    confident = [trace["answer"] == "red" for trace in followed(cli, run, given) if not trace["unsure"]]
    assert len(confident) > 90 and np.mean(confident) > 0.85
    assert "can't be guaranteed" in cli(*command, 0.001).out
    assert all(trace["unsure"] for trace in followed(cli, run, given))


def test_a_misspelt_column_and_a_missing_price_are_named(cli, tmp_path):
    command = ["fit", *sampled(tmp_path, problems=10), "--out", tmp_path / "run"]
    assert "scored none of the drafts. Their numbers are in: rm.s" in cli(*command, "--critic", "column:rm.x").err
    assert "give --price" in cli(*command, "--max-cost", 0.01).err
    assert "that one draft costs" in cli(*command, "--max-cost", 1e-9, "--price", "1,2").err


def test_a_function_runs_only_when_it_is_named_again(cli, tmp_path):
    (tmp_path / "mine.py").write_text("def red(question, draft):\n    return float('red' in draft)\n")
    given, run, spec = sampled(tmp_path, problems=40), tmp_path / "run", f"{tmp_path / 'mine.py'}:red"
    assert f"--critic {spec}" in cli("fit", *given, "--critic", spec, "--out", run).err
    refused = cli("infer", "--run", run, "--input", given[-1], "--drafts", given[-1])
    assert refused.code == 2 and "To run them" in refused.err
    assert np.mean([trace["answer"] == "red" for trace in followed(cli, run, given, "--critic", spec)]) > 0.9


@pytest.mark.parametrize(("knows", "kept"), [(True, "judge:openai:j"), (False, "none")])
def test_a_judge_is_kept_only_if_it_earns_its_calls(cli, tmp_path, mock, knows, kept):
    def judge(body):
        asked = body["messages"][-1]["content"]
        return "Yes" if ("is red" in asked if knows else "1?" in asked) else "No"

    mock.respond, run = judge, tmp_path / "run"
    command = ["fit", *sampled(tmp_path, problems=60), "--critic", "judge:openai:j", "--base-url", mock.url]
    assert "takes up to 360 calls" in cli(*command, "--dry-run", "--out", run).out and not mock.bodies
    assert cli(*command, "--no-cache", "--out", run).code == 0 and plan_of(run)["critic"] == kept
    assert report_of(run)["strategies"].get("weighted vote", [{"calls": 2}])[0]["calls"] == 2


def test_escalation_is_planned_within_a_cost(cli, tmp_path):
    given, run = sampled(tmp_path, samples=1), tmp_path / "run"
    stronger = write(tmp_path / "big.jsonl", [{"id": id, "completion": "The answer is red."} for id in range(120)])
    flags = ["--escalate", stronger, "--price", "1000,1000", "--escalate-price", "10000,10000", "--max-cost", 0.05]
    assert cli("fit", *given, "--critic", "column:rm.s", *flags, "--out", run).code == 0
    plan, traces = report_of(run)["plan"], followed(cli, run, given)
    assert plan["dollars"] <= 0.05 and plan["accuracy"] > 0.95 and 0.3 < plan["escalated"] < 0.7
    assert report_of(run)["stronger_alone"] == 1
    assert np.mean([trace["cost"]["escalated_calls"] for trace in traces]) == pytest.approx(plan["escalated"], abs=0.08)


def test_failed_samples_are_counted_and_cut_offs_stay_wrong_in_the_saved_drafts(cli, tmp_path, mock):
    def respond(body):
        a, b, c = map(int, re.findall(r"\d+", body["messages"][-1]["content"]))
        if len(mock.bodies) in (5, 9):
            return 400, {"error": "no"}
        choice = {"message": {"content": draft(a, b, c, False)}, "finish_reason": "length" if c > 9 else "stop"}
        return 200, {"choices": [choice]}

    mock.respond, solved = respond, files(tmp_path, 30)[:2]
    command = ["fit", *solved, "--generator", "openai:m", "--base-url", mock.url, "--no-cache", "--samples", 2]
    assert "2 of the 60 samples failed" in cli(*command, "--concurrency", 1, "--out", tmp_path / "run").err
    assert cli("fit", *solved, "--drafts", tmp_path / "run" / "drafts.jsonl", "--out", tmp_path / "again").code == 0
    first, again = report_of(tmp_path / "run"), report_of(tmp_path / "again")
    assert first["drafts"] == 58 and first["wrong"] == again["wrong"] > 20
    assert cli(*command, "--out", tmp_path / "run").code == 0 and report_of(tmp_path / "run")["drafts"] == 60


def test_traces_give_their_task_and_all_their_samples(cli, tmp_path):
    given, traces, run = sampled(tmp_path, problems=20), tmp_path / "traces.jsonl", tmp_path / "run"
    assert cli("infer", *given, "--input", given[-1], "--samples", 4, "--out", traces).code == 0
    assert cli("fit", "--drafts", traces, "--input", given[-1], "--out", run).code == 0
    assert report_of(run)["drafts"] == 80 and Refiner(run).task.name == "exact"


def test_a_column_of_grades_is_called_a_ceiling_by_fit_and_eval(cli, tmp_path):
    rows = map(json.loads, sampled(tmp_path, problems=30)[-1].read_text().splitlines())
    file = write(tmp_path / "graded.jsonl", [row | {"ok": "red" in row["completion"]} for row in rows])
    given, traces = ["--task", "exact", "--input", file, "--drafts", file], tmp_path / "traces.jsonl"
    assert "oracle ceiling" in " ".join(
        cli("fit", *given, "--critic", "column:ok", "--out", tmp_path / "a").out.split()
    )
    for column, warns in (("ok", True), ("rm.s", False)):
        cli("infer", *given, "--critic", f"column:{column}", "--out", traces, "--overwrite")
        assert (f"column:{column} is a yes or no" in cli("eval", traces, "--gold", file).out) == warns


def test_drafts_that_are_all_wrong_are_refused(cli, tmp_path):
    result = cli("fit", *files(tmp_path, 10, lambda id: True), "--out", tmp_path / "run")
    assert result.code == 2 and "no draft is right" in result.err


def test_the_command_to_use_a_plan_repeats_what_the_plan_does_not_hold(cli, tmp_path):
    flags = ["--max-tokens", 99, "--param", "effort=low"]
    result = cli("fit", *sampled(tmp_path, problems=10), *flags, "--out", tmp_path / "run")
    assert """--max-tokens 99 --param 'effort="low"'""" in result.err


def test_options_that_the_task_does_not_read_are_pointed_out(cli, tmp_path):
    row = {"question": "Which?", "options": ["this", "that"], "answer": 1, "completion": "The answer is 1."}
    solved = write(tmp_path / "solved.jsonl", [row])
    assert "Did you mean --task choice?" in cli("fit", "--drafts", solved, "--dry-run", "--out", tmp_path / "run").err
