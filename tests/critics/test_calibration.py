import math
import subprocess
import sys
from random import Random

import pytest

from refiner import InputError
from refiner.critics.calibration import Calibration, fit


def test_the_true_odds_and_the_false_positive_rate_are_recovered():
    rng = Random(0)
    drafts = []
    for place in range(40000):
        a, b, c = rng.gauss(0, 3), rng.gauss(0, 2), float(place >= 20000)
        drafts.append(({"a": a, "b": b, "c": c}, rng.random() < 1 / (1 + math.exp(1 - 0.3 * a - 0.8 * b - 0.6 * c))))
    calibration = fit(drafts[10000:20000], drafts[20000:], false_positive_rate=0.1)
    assert calibration.weights == pytest.approx({"a": 0.3, "b": 0.8, "c": 0.6}, abs=0.1)
    assert calibration.bias == pytest.approx(-1, abs=0.1)
    flagged = [calibration.p_wrong(features) > calibration.threshold for features, wrong in drafts[:10000] if not wrong]
    assert sum(flagged) / len(flagged) == pytest.approx(0.1, abs=0.02)


def test_too_few_drafts_leave_the_raw_verdict_and_say_so(caplog):
    assert fit([({"verdict": 1.0}, True)] * 20, [], 0.1) == Calibration()
    assert "raw verdict" in caplog.text


def test_a_feature_with_no_weight_does_not_count():
    assert Calibration({"a": 2.0}, bias=-2.0).p_wrong({"a": 1.0, "newer": 9.0}) == 0.5


def test_it_is_stored_by_name_and_a_damaged_file_is_refused(tmp_path):
    calibration, path = Calibration({"a": 2.0, "b": 0.5}, -1.0, 0.3), tmp_path / "calibration.json"
    calibration.save(path, [({}, True), ({}, False)])
    assert Calibration.load(path) == calibration
    path.write_text(path.read_text().replace("bias", "tilt"))
    with pytest.raises(InputError, match="damaged: 'bias' is missing"):
        Calibration.load(path)


@pytest.mark.slow
def test_opening_a_run_needs_no_torch():
    subprocess.run([sys.executable, "-c", "import sys, refiner.runs; assert 'torch' not in sys.modules"], check=True)
