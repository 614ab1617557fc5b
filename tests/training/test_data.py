import pytest

from refiner import Augmentation, Notation
from refiner.config import load_config
from refiner.tasks import load_task
from refiner.training.data import Data


def test_no_stage_draws_a_dev_problem_or_its_family(shared):
    task = load_task("mwp")
    data = Data.load(
        task, load_config("mwp_cpu", {"train": shared / "svamp/train.csv", "generated_share": 0, "varied_share": 0})
    )
    assert len(data.dev) >= 300
    family = Augmentation.of(task).family
    assert not set(map(family, data.dev)) & set(map(family, data.draw(5000, "warmup")))


@pytest.mark.slow
def test_unseen_problems_were_drawn_by_no_stage():
    task, config = load_task("mwp"), load_config("demo", {})
    data = Data.load(task, config)
    seen = data.dev + data.draw(config.warmup_problems, "warmup") + data.draw(config.critic_problems, "critic")
    assert not {Notation.of(task).source(e.problem) for e in seen} & {
        Notation.of(task).source(e.problem) for e in data.unseen(300)
    }


@pytest.mark.slow
def test_rule_made_rows_are_all_trained_on_except_those_of_dev_problems(cli, tmp_path):
    solved, rows = tmp_path / "solved.jsonl", tmp_path / "rows.jsonl"
    cli("data", "--task", "mwp", "--generate", 50, "--format", "problems", "--out", solved)
    cli("data", "--task", "mwp", "--input", solved, "--out", rows)
    data = Data.load(load_task("mwp"), load_config("demo", {"train": solved, "critic_data": rows}))
    assert {row.problem.question for row in data.critic_rows} == {example.problem.question for example in data.train}


def test_one_large_family_does_not_take_the_file_for_the_dev_set(tmp_path):
    for other in ("What is 3 times 5?", "How many in all are 3 times 5?"):
        rows = [f"A {'big ' * n}shop has 9 pens and sells 4. How many are left?,9-4" for n in range(9)]
        (tmp_path / "train.csv").write_text("\n".join(["question,equation", *rows, f"{other},3*5"]))
        data = Data.load(load_task("mwp"), load_config("demo", {"train": tmp_path / "train.csv"}))
        assert (len(data.train), len(data.dev)) == (9, 1)
