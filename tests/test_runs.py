import json
import shutil

import pytest

from refiner import InputError, Refiner
from refiner.runs import Run


def test_a_task_in_a_file_is_not_run_unasked(tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({"format": 1, "config": {"task": "theirs.py:Task"}}))
    with pytest.raises(InputError, match=r"pass --task theirs\.py:Task"):
        Run.open(tmp_path).task()


@pytest.mark.parametrize(("text", "message"), [('{"format": 99}', "upgrade"), ('{"form', "is damaged")])
def test_a_checkpoints_settings_are_checked(tiny_run, tmp_path, text, message):
    shutil.copytree(tiny_run, tmp_path / "run")
    (tmp_path / "run" / "critic" / "refiner.json").write_text(text)
    with pytest.raises(InputError, match=message):
        Refiner(tmp_path / "run")
