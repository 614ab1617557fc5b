"""What a release offered keeps working, and what it stored keeps opening. Add to tests/stored; never change it."""

import inspect
import json
import shutil
from pathlib import Path
from random import Random

import pytest
import typer

import refiner
from refiner import Flaw, InputError, Refiner, Task, read_traces
from refiner.cli import make_app
from refiner.files import sha256
from refiner.records.critic_data import read_critic_rows
from refiner.records.reflections import reflector
from refiner.review import review_rows
from refiner.settings import Settings
from refiner.tasks import load_task

STORED = Path(__file__).parent / "stored"
PUBLIC = json.loads((STORED / "public.json").read_text())
QUESTION = "A shop has 48 pens and sells 15. How many are left?"


def test_every_public_name_keeps_its_arguments_in_order():
    assert set(PUBLIC["names"]) <= set(refiner.__all__)
    for name, arguments in PUBLIC["names"].items():
        found = getattr(refiner, name)
        if found is Refiner:
            assert set(arguments) <= {*inspect.signature(found).parameters, *Settings.model_fields}
        elif arguments:
            assert list(inspect.signature(found).parameters)[: len(arguments)] == arguments


def test_every_command_keeps_its_flags():
    commands = typer.main.get_command(make_app()).commands
    for name, flags in PUBLIC["flags"].items():
        assert set(flags) <= {flag for parameter in commands[name].params for flag in parameter.opts}


HOOKS = {
    "read": "id row",
    "read_question": "id row",
    "defect": "example",
    "generate": "seed simple",
    "steps": "problem draft",
    "answer": "problem draft",
    "check": "problem draft",
    "explain": "problem draft feedback",
    "rules": "example",
    "diagnose": "example draft",
    "score": "example draft",
    "claims": "example draft",
}


def test_a_task_keeps_its_own_hooks_and_its_notation():
    for hook, names in HOOKS.items():
        assert list(inspect.signature(getattr(Task(), hook)).parameters) == names.split()
    assert (Task().notation, Task("paper").notation) == ("compact", "paper")


def test_format_1_files_open():
    folder, flaws = STORED / "1", (Flaw("wrong_operator", 0),)
    [trace] = read_traces(folder / "traces.jsonl")
    assert (trace.id, trace.answer, trace.used_gold, trace.turns[0].feedback.flaws) == ("pens", 63, True, flaws)
    assert [row.wrong for row in read_critic_rows(folder / "critic_data.jsonl")] == [True, False]
    assert [(row.draft, row.flaws) for row in review_rows(folder / "reviewed.reviews.jsonl")] == [("48 + 15", flaws)]
    task = load_task("mwp")
    reflect = reflector(task, str(folder / "reflections.jsonl"), Random(0))
    assert reflect(task.read(0, {"question": QUESTION})).startswith("also B less C")


def test_format_1_traces_with_samples_keep_their_answers_and_scores():
    path = STORED / "1" / "sampled.jsonl"
    for trace, stored in zip(read_traces(path), map(json.loads, path.read_text().splitlines()), strict=True):
        assert (trace.answer, trace.p_wrong, trace.unsure) == (stored["answer"], stored["p_wrong"], stored["unsure"])
        samples = [{"answer": sample.answer, "p_wrong": sample.p_wrong} for sample in trace.turns[0].samples]
        assert samples == stored["turns"][0]["samples"]


def test_a_format_1_run_opens(tiny_run, tmp_path):
    """The stored files, around weights that are made here."""
    shutil.copytree(tiny_run, tmp_path / "run")
    shutil.copytree(STORED / "1" / "run", tmp_path / "run", dirs_exist_ok=True)
    stored = json.loads((STORED / "1" / "run" / "calibration.json").read_text())
    assert Refiner(tmp_path / "run").critic.threshold == stored["threshold"]
    assert Refiner(tmp_path / "run", threshold=0).solve(QUESTION).turns[0].feedback.text == "#0 wrong operator"


def test_a_run_that_began_on_an_earlier_preset_goes_on_with_it(tiny, tmp_path):
    settings = tiny | {"train": None, "generated_share": 1}
    refiner.train("mwp_cpu", tmp_path, stages="warmup", false_positive_rate=0.3, **settings)
    assert (refiner.train("mwp_cpu", tmp_path, stages="interact", **settings) / "generator").is_dir()


def test_a_format_2_calibration_opens(tiny_run, tmp_path):
    shutil.copytree(tiny_run, tmp_path / "run")
    stored = json.loads(Path(shutil.copy(STORED / "2" / "calibration.json", tmp_path / "run")).read_text())
    calibration = Refiner(tmp_path / "run").critic.calibration
    assert (list(calibration.weights.values()), calibration.threshold) == (stored["weights"], stored["threshold"])
    (tmp_path / "run" / "calibration.json").write_text(json.dumps(stored | {"format": 99}))
    with pytest.raises(InputError, match="upgrade"):
        Refiner(tmp_path / "run")


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("traces.jsonl", lambda path: list(read_traces(path))),
        ("critic_data.jsonl", lambda path: list(read_critic_rows(path))),
        ("run/run.json", lambda path: Refiner(path.parent)),
    ],
)
def test_a_newer_format_is_refused(tmp_path, name, read):
    path = tmp_path / Path(name).name
    path.write_text((STORED / "1" / name).read_text().replace('"format": 1', '"format": 99'))
    with pytest.raises(InputError, match="upgrade"):
        read(path)


@pytest.mark.parametrize(("critic", "resumes"), [("checks", True), ("builtin", False)])
def test_an_output_of_format_1_is_resumed_if_its_critic_is_the_same(cli, tmp_path, critic, resumes):
    problems, out = tmp_path / "in.jsonl", tmp_path / "out.jsonl"
    rows = [{"id": id, "question": QUESTION, "completion": "48 - 15 = 33"} for id in ("a", "z")]
    problems.write_text("".join(json.dumps(row) + "\n" for row in rows))
    out.write_text((STORED / "1" / "sampled.jsonl").read_text().splitlines(keepends=True)[0])
    meta = json.loads((STORED / "1" / "traces.jsonl.meta.json").read_text())
    meta["fingerprint"] |= {"critic": critic, "input": sha256(problems), "drafts": sha256(problems)}
    Path(f"{out}.meta.json").write_text(json.dumps(meta))
    result = cli(
        "infer", "--task", "gsm8k", "--critic", critic, "--input", problems, "--drafts", problems, "--out", out
    )
    assert [trace.id for trace in read_traces(out)] == ["a", "z"][: 1 + resumes]
    assert ("an earlier release's weights" in result.err) != resumes
