import json

import pytest

COMMAND = ("data", "--task", "mwp", "--generate", 20)


@pytest.mark.slow
def test_rows_depend_on_the_seed_alone_and_resume(cli, tmp_path):
    out, first = tmp_path / "rows.jsonl", cli(*COMMAND).out
    assert first == cli(*COMMAND).out != cli(*COMMAND, "--seed", 1).out
    cli(*COMMAND, "--out", out)
    out.write_text(out.read_text()[:3000])
    assert cli(*COMMAND, "--out", out).code == 0
    assert out.read_text() == first


def test_trl_rows_are_true_until_the_first_flaw(cli):
    ours, theirs = ([*map(json.loads, cli(*COMMAND, "--format", name).out.splitlines())] for name in ("critic", "trl"))
    for row, stepwise in zip(ours, theirs, strict=True):
        assert set(stepwise) == {"prompt", "completions", "labels"}
        assert len(stepwise["completions"]) == len(stepwise["labels"])
        assert all(stepwise["labels"]) != row["wrong"]
        if row["wrong"]:
            assert stepwise["labels"].index(False) == (row["flaws"][0]["step"] or 0)
