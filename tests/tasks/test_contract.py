"""What the pipeline relies on, for every task; and each task's way through all four commands."""

import json
from itertools import islice
from pathlib import Path
from random import Random

import pytest

from refiner import Flaw, InputError, Problem
from refiner.records.critic_data import perturbed
from refiner.tasks import BUILT_IN, Notation, Repair, load_task
from refiner.tasks.reading import read_examples, read_problems
from tests.solved import rows_of

OWN = f"{Path(__file__).parents[2] / 'examples' / 'my_task.py'}:MyTask"
ODD_DRAFTS = ["", " \n", "#9:", "7^7^7^7^7 = 1", "1/0 = 3", "{" * 500, "\x1b[2J<script>", "a " * 3000]


@pytest.fixture(params=[*BUILT_IN, OWN], ids=lambda name: name.rpartition(":")[2])
def case(request, tmp_path):
    path = tmp_path / "solved.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows_of(request.param)))
    return load_task(request.param), path


def test_gold_is_right_and_survives_the_models_notation(case):
    task, path = case
    for example, problem in zip(read_examples(task, path), read_problems(task, path), strict=True):
        assert example.problem == problem
        assert task.defect(example) is None
        for draft in (
            example.steps,
            Notation.of(task).decode(problem, Notation.of(task).encode(problem, example.steps)),
        ):
            assert task.score(example, draft)["correct"] == 1
            assert task.diagnose(example, draft) == []
        assert "\n" not in Notation.of(task).source(problem) + Notation.of(task).encode(problem, example.steps)


@pytest.mark.slow
def test_perturbations_are_seeded_flawed_and_located(case):
    task, path = case
    rows, again = (
        [row for example in read_examples(task, path) for row in islice(perturbed(task, example, Random(1)), 4)]
        for _ in range(2)
    )
    assert rows == again
    assert len({row.flaws[0].kind for row in rows}) > 1
    for row in rows:
        assert row.draft != row.gold
        for flaw in row.flaws:
            assert flaw.kind in {*task.kinds, "unreadable"}
            assert flaw.step is None or flaw.step < len(task.steps(row.problem, row.draft))


@pytest.mark.parametrize("draft", ODD_DRAFTS, ids=range(len(ODD_DRAFTS)))
def test_any_draft_is_a_normal_outcome(case, draft):
    task, path = case
    example = next(read_examples(task, path))
    problem = example.problem
    assert task.score(example, draft)["correct"] == 0
    assert task.diagnose(example, draft)
    assert isinstance(task.check(problem, draft), list)
    assert isinstance(Repair.of(task).contrast(problem, draft, example.steps), list)
    assert isinstance(Repair.of(task).repairs(problem, draft, [Flaw(kind, 0) for kind in task.kinds]), list)
    assert isinstance(
        Notation.of(task).decode(problem, draft)
        + Notation.of(task).encode(problem, draft)
        + Notation.of(task).evidence(problem, draft),
        str,
    )


def test_a_subclass_supplies_one_part_and_inherits_the_others():
    class Loud(Notation):
        def source(self, problem):
            return problem.question.upper()

    class Mine(type(load_task("mwp"))):
        supplies = (Loud,)

    problem = Problem(0, "Add 3 to 4.")
    assert Notation.of(Mine()).source(problem) == "ADD 3 TO 4."
    assert Repair.of(Mine()).repeats(problem, "3 + 4", "4 + 3")


@pytest.mark.parametrize(("method", "part"), [("encode", Notation), ("obeys", Repair)])
def test_a_parts_method_on_the_task_itself_is_refused(method, part):
    task = type("Mine", (type(load_task("steps")),), {method: lambda *_: ""})()
    with pytest.raises(InputError, match=f"Mine.{method} would never be called: .* {part.__name__}"):
        part.of(task)


@pytest.mark.slow
def test_data_train_infer_and_eval(case, tiny, cli, tmp_path):
    task, path = case
    run, traces = tmp_path / "run", tmp_path / "traces.jsonl"
    rows = [json.loads(line) for line in cli("data", "--task", task.name, "--input", path).out.splitlines()]
    assert 2 * sum(row["wrong"] for row in rows) == len(rows) > 0
    assert all(bool(row["flaws"]) == row["wrong"] and row["feedback"] and row["draft"] for row in rows)

    settings = [f"{key}={value}" for key, value in tiny.items()]
    assert cli("train", "steps_cpu", f"task={task.name}", f"train={path}", *settings, "--out", run).code == 0
    assert cli("infer", "--run", run, "--task", task.name, "--input", path, "--out", traces).code == 0
    report = json.loads(cli("eval", traces, "--gold", path, "--task", task.name, "--json").out)
    assert report["problems"] == 12
