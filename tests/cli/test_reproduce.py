import csv
import json

import pytest

from refiner import Problem, Trace, Turn, generate_problems
from refiner.paper import tables
from refiner.paper.experiments import Measure, Plan, Result

RESULT = Result("mwp", Measure("exact match", "strict", (39.8, 47.2, None)), 1000, [(30, 40, 60), (32, 44, 60)])


@pytest.fixture
def solved(tmp_path):
    rows = [{"question": e.problem.question, "steps": e.steps} for e in generate_problems("mwp", 40)]
    (path := tmp_path / "solved.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return path


def test_a_table_has_means_and_spreads_beside_the_published_figures():
    assert tables.write([RESULT], "markdown").endswith("| 31.0 ± 1.4 | 39.8 | 42.0 ± 2.8 | 47.2 | 60.0 ± 0.0 |  |")
    assert r"42.0 $\pm$ 2.8 & 47.2" in tables.write([RESULT], "latex")
    assert tables.write([RESULT], "csv").splitlines()[2] == "mwp,exact match,with the critic,1000,2,42.0,2.8,47.2"


def test_the_strict_match_keeps_the_order_of_the_file(tmp_path):
    question = "Al has 3 figs and gets 5. How many has he?"
    (test := tmp_path / "test.jsonl").write_text(json.dumps({"question": question, "equation": "5 + 3"}))
    plan = Plan.of("mwp", {"test": test}, 1, None)
    means = [plan._means([Trace(Problem(0, question), [Turn(draft, 8)], 0)]) for draft in ("5 + 3", "3 + 5")]
    assert [(one["strict"], one["equation_match"]) for one in means] == [(100, 100), (0, 100)]


def test_it_trains_each_seed_and_writes_every_format(cli, tiny, solved, tmp_path):
    settings = [f"{key}={value}" for key, value in tiny.items()] + [f"mwp.train={solved}", f"mwp.test={solved}"]
    out = tmp_path / "paper"
    result = cli("reproduce", "--out", out, "--task", "mwp", "--seeds", 2, "--scale", 0.5, "--limit", 4, *settings)
    assert result.code == 0 and result.out == (out / "table.md").read_text() and (out / "table.tex").is_file()
    config = json.loads((out / "mwp-1" / "run.json").read_text())["config"]
    assert (config["seed"], config["notation"], config["warmup_problems"]) == (1, "paper", 24)
    rows = list(csv.DictReader((out / "table.csv").open()))
    assert len(rows) == 9 and {(row["problems"], row["seeds"]) for row in rows} == {("4", "2")}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--task", "moral"], "give moral.train=FILE"),
        (["--task", "gsm8k"], "not 'gsm8k'"),
        (["logic.model=x"], "not 'logic'"),
        (["--task", "snlr", "preset=demo"], "must be a preset for snlr"),
    ],
)
def test_a_fault_shows_before_any_training(cli, tmp_path, arguments, cause):
    result = cli("reproduce", "--out", tmp_path / "paper", *arguments)
    assert result.code == 2 and cause in result.err and not (tmp_path / "paper").exists()
