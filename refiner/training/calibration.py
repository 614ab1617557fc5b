"""Turn the critic's raw signs into a probability, and choose its threshold, on real drafts that it never saw."""

import json
import logging
from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from refiner.critics.trained import Calibration
from refiner.critics.verifier import Signs
from refiner.files import write_atomic
from refiner.loop import make_turn
from refiner.runs import CALIBRATION, CALIBRATION_FORMAT, Run
from refiner.runtime.ranks import across_ranks, is_main
from refiner.training.data import FEWEST_DRAFTS, Data, enough_to_calibrate
from refiner.types import Example, Problem, Trace

Judged = tuple[Signs, bool]
"""A draft's signs, and whether it is wrong."""

log = logging.getLogger("refiner")


def calibrate(run: Run, data: Data) -> None:
    """On the held-out part of `critic_data` if it has real drafts, else on the generator's drafts of the dev set."""
    task, critic = data.task, run.critic(data.task, calibrated=False)

    def judge(drafts: list[tuple[Problem, str, bool]]) -> list[Judged]:
        traces = [Trace(problem, [make_turn(task, problem, text)]) for problem, text, _ in drafts]
        signs = across_ranks(critic.judge.signs, traces)
        return [(mine, wrong) for mine, (_, _, wrong) in zip(signs, drafts, strict=True) if mine is not None]

    if data.dev_rows:
        first, others = judge([(row.problem, row.draft, row.wrong) for row in data.dev_rows]), []
    else:
        generator = run.generator(task)

        def drafts(examples: list[Example]) -> list[list[tuple[Problem, str, bool]]]:
            options = generator.options([Trace(example.problem) for example in examples], run.config.beams)
            return [
                [(example.problem, d.text, not task.score(example, d.text)["correct"]) for d in mine if not d.cut_off]
                for example, mine in zip(examples, options, strict=True)
            ]

        found = across_ranks(drafts, data.dev)
        first = judge([draft for mine in found for draft in mine[:1]])
        runners_up = judge([draft for mine in found for draft in mine[1:]])
        others = [(signs._replace(revised=1.0), wrong) for signs, wrong in runners_up]
    calibration = fit(first, others, run.config.false_alarms)
    wrong = sum(wrong for _, wrong in first)
    log.info("calibrated on %d drafts, %d of them wrong: threshold %.3f", len(first), wrong, calibration.threshold)
    if is_main():
        record = asdict(calibration) | {"drafts": len(first), "wrong": wrong, "format": CALIBRATION_FORMAT}
        write_atomic(run.path / CALIBRATION, json.dumps(record, indent=2))


def fit(first: Sequence[Judged], others: Sequence[Judged], false_alarms: float) -> Calibration:
    """All drafts weigh the signs against each other. First drafts, which a user's report is on, set the scale.

    `others` stand for revisions: they are the generator's next-best drafts.
    """
    calibration = Calibration()
    if enough_to_calibrate([wrong for _, wrong in first]):
        for judged in ([*first, *others], first):
            signs, wrong = np.array([signs for signs, _ in judged]), [wrong for _, wrong in judged]
            mix = np.array([calibration.weights]).T if judged is first else np.eye(signs.shape[1])
            model = LogisticRegression().fit(signs @ mix, wrong)
            # A sign that seems to speak for the draft is noise: it would turn the critic's ranking upside down.
            weights = mix @ model.coef_[0].clip(min=1e-3)
            calibration = Calibration(tuple(weights.tolist()), float(model.intercept_[0]))
    else:
        log.warning(
            "calibration needs %d right and %d wrong drafts; p_wrong is the critic's raw verdict", *[FEWEST_DRAFTS] * 2
        )
    right = [calibration.p_wrong(signs) for signs, wrong in first if not wrong]
    if len(right) < FEWEST_DRAFTS:
        return calibration
    return replace(calibration, threshold=float(np.quantile(right, 1 - false_alarms, method="higher")))
