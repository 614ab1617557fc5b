"""The last stage: calibrate the critic on real drafts that it never saw."""

import logging

from refiner.critics.calibration import Labelled, fit
from refiner.critics.fitted import FittedCritic
from refiner.loop import make_turn
from refiner.runs import CALIBRATION, Run
from refiner.runtime.ranks import across_ranks, is_main
from refiner.training.data import Data
from refiner.training.fitting import preset
from refiner.types import Example, Problem, Trace

log = logging.getLogger("refiner")


def calibrate(run: Run, data: Data) -> None:
    """On the held-out part of `critic_data` if it has real drafts, else on the generator's drafts of the dev set."""
    task, critic = data.task, run.critic(data.task, calibrated=False)
    if isinstance(critic, FittedCritic):
        preset.calibrate(run, data, critic)
        return

    def verify(drafts: list[tuple[Problem, str, bool]]) -> list[Labelled]:
        traces = [Trace(problem, [make_turn(task, problem, text)]) for problem, text, _ in drafts]
        features = across_ranks(critic.verifier.features, traces)
        return [(mine, wrong) for mine, (_, _, wrong) in zip(features, drafts, strict=True) if mine is not None]

    if data.dev_rows:
        first, others = verify([(row.problem, row.draft, row.wrong) for row in data.dev_rows]), []
    else:
        generator = run.generator(task)

        def drafts(examples: list[Example]) -> list[list[tuple[Problem, str, bool]]]:
            options = generator.options([Trace(example.problem) for example in examples], run.config.beams)
            return [
                [(example.problem, d.text, not task.score(example, d.text)["correct"]) for d in mine if not d.cut_off]
                for example, mine in zip(examples, options, strict=True)
            ]

        found = across_ranks(drafts, data.dev)
        first = verify([draft for mine in found for draft in mine[:1]])
        runners_up = verify([draft for mine in found for draft in mine[1:]])
        others = [({**features, "revised": 1.0}, wrong) for features, wrong in runners_up]
    calibration = fit(first, others, run.config.false_positive_rate)
    wrong = sum(wrong for _, wrong in first)
    log.info("calibrated on %d drafts, %d of them wrong: threshold %.3f", len(first), wrong, calibration.threshold)
    if is_main():
        calibration.save(run.path / CALIBRATION, first, **calibration.figures(first))
