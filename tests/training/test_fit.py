import io
import json
import re
from random import Random

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from refiner import Refiner, train
from refiner.training.fitting.adapting import Table, fit_table, held_out_scores
from refiner.training.fitting.report import auroc_interval, calibration_error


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
    assert result.code == 0 and "recommended" in result.out and "refiner infer --run" in result.err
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
    assert result.code == 0 and "too few wrong drafts" in result.err and "only calibrated" in result.err
    assert not report_of(tmp_path / "run")["adapted"]
    assert Refiner(tmp_path / "run").score(question(6, 7, 5), draft(6, 7, 5, False)).p_wrong < 0.1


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
    assert resumed.code == 0 and "already has the drafts of" in resumed.err and "a vote weighted" in resumed.out
    assert 90 <= len(mock.bodies) <= 93 and report_of(tmp_path / "run")["drafts"] == 90
    changed = cli(*command, "--max-tokens", 99)
    assert changed.code == 2 and "another max_tokens" in changed.err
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
    assert "give a model to fine-tune" in cli(*command).err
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
    assert set(json.loads((run / "calibration.json").read_text())["weights"]) == {"verdict", "text"}
    right, wrong = Refiner(run).score(question(6, 7, 5), [draft(6, 7, 5, False), draft(6, 7, 5, True)])
    assert right.p_wrong < wrong.p_wrong and sum(wrong.step_scores) == pytest.approx(wrong.p_wrong)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (lambda given: given[:2], "either --generator"),
        (lambda given: given[2:], "must be a person's reviews"),
        (lambda given: ["--generator", "openai:m"], "give --input SOLVED"),
        (lambda given: [*given, "--samples", 2], "go with --generator"),
        (lambda given: [*given, "epochs=2"], "epochs"),
        (lambda given: given, "at least 5 problems, and has them for 3"),
    ],
)
def test_what_can_not_be_fitted_is_explained(cli, tmp_path, arguments, message):
    result = cli("fit", *arguments(files(tmp_path, 3)), "--out", tmp_path / "run")
    assert result.code == 2 and message in result.err


def test_a_folder_of_other_files_is_left_alone(cli, tmp_path):
    result = cli("fit", *files(tmp_path, 10), "--out", tmp_path)
    assert result.code == 2 and "not empty" in result.err and not (tmp_path / "run.json").exists()


def table(signal):
    rng = np.random.default_rng(0)
    verdict, hidden = rng.normal(size=(1500, 1)), rng.normal(size=(1500, 16))
    wrong = rng.random(1500) < 1 / (1 + np.exp(2 - 0.7 * verdict[:, 0] - signal * hidden[:, 0]))
    return Table(["verdict"], verdict, hidden, wrong, np.arange(1500))


def test_the_hidden_layer_counts_only_where_it_knows_more():
    informed, noise = table(1.5), table(0)
    gain = roc_auc_score(informed.wrong, held_out_scores(informed)) - roc_auc_score(informed.wrong, informed.features)
    assert gain > 0.1 and np.abs(fit_table(noise, True).correction).max() < 0.03
    assert calibration_error(noise.wrong, held_out_scores(noise)) < 0.03


def test_the_interval_is_around_scikit_learns_auroc_and_resamples_problems():
    rows = table(0)
    scores = rows.features[:, 0].round(1)
    figure, low, high = auroc_interval(rows.wrong, scores, rows.problems)
    assert figure == pytest.approx(roc_auc_score(rows.wrong, scores)) and low < figure < high
    repeated = auroc_interval(*(np.tile(column, 4) for column in (rows.wrong, scores, rows.problems)))
    assert repeated == pytest.approx((figure, low, high))
