import math
from random import Random

import pytest

from refiner.critics.trained import Calibration
from refiner.training.calibration import fit


def test_the_true_odds_and_the_false_alarm_rate_are_recovered():
    rng = Random(0)
    signs = [(rng.gauss(0, 3), rng.gauss(0, 2), float(place >= 20000)) for place in range(40000)]
    judged = [((a, b, c), rng.random() < 1 / (1 + math.exp(1 - 0.3 * a - 0.8 * b - 0.6 * c))) for a, b, c in signs]
    calibration = fit(judged[10000:20000], judged[20000:], false_alarms=0.1)
    assert [*calibration.weights, calibration.bias] == pytest.approx([0.3, 0.8, 0.6, -1], abs=0.1)
    alarms = [calibration.p_wrong(signs) > calibration.threshold for signs, wrong in judged[:10000] if not wrong]
    assert sum(alarms) / len(alarms) == pytest.approx(0.1, abs=0.02)


def test_too_few_drafts_leave_the_raw_verdict_and_say_so(caplog):
    assert fit([((1.0, 1.0, 0.0), True)] * 20, [], 0.1) == Calibration()
    assert "raw verdict" in caplog.text
