"""The last stage: calibrate the critic on real drafts that it never saw, and measure which problems it knows."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from refiner.config import Config
from refiner.critics.calibration import Calibration, Measured, fit, threshold_for
from refiner.evaluation.metrics import auroc, rates
from refiner.records.critic_data import LabelledDraft, differs_from_gold, rule_rows
from refiner.runs import CALIBRATION, Run
from refiner.runtime.ranks import across_ranks, is_main
from refiner.scorers.novelty import Familiar
from refiner.tasks.base import Task
from refiner.tasks.parts import Notation
from refiner.training.data import Data
from refiner.types import Example, InputError, Trace

_SHYER = (1 / 2, 1 / 4, 0)
"""Of the false positive rate. The loop may take these thresholds instead, if its answers are then better."""

log = logging.getLogger("refiner")


def calibrate(run: Run, data: Data) -> None:
    """On the held-out part of `critic_data` if it has real drafts; else on the generator's drafts of the dev set and of
    the unfamiliar problems or, with `judge: rules`, on rule-made flaws.
    """
    config, task, verifier = run.config, data.task, run.trained_scorer(data.task, calibrated=False).verifier

    def measure(drafts: Sequence[LabelledDraft]) -> list[Measured]:
        features = across_ranks(verifier.features, [draft.trace() for draft in drafts])
        return [(mine, draft.wrong) for mine, draft in zip(features, drafts, strict=True) if mine is not None]

    earlier, taught, unfamiliar = _earlier(config), _taught(data), data.unfamiliar()
    if unfamiliar:
        verifier.familiar = Familiar.of((Notation.of(task).source(e.problem) for e in taught), earlier.familiar)
    rows = data.dev_rows or (list(rule_rows(task, data.dev, config.seed, 1)) if config.judge == "rules" else [])
    found = [[row] for row in rows] or _own_drafts(run, task, data.dev + unfamiliar)
    first = measure([draft for mine in found for draft in mine[:1]])
    runners_up = measure([draft for mine in found for draft in mine[1:]])
    others: list[Measured] = [({**features, "revised": 1.0}, wrong) for features, wrong in runners_up]
    domain = earlier.domain.widened(example.problem.question for example in taught)
    domain = domain.widened(row.problem.question for row in data.critic_rows + data.dev_rows)
    calibration = replace(fit(first, others, config.false_positive_rate), familiar=verifier.familiar, domain=domain)
    mistakes = sum(wrong for _, wrong in first)
    log.info("calibrated on %d drafts, %d of them wrong: threshold %.3f", len(first), mistakes, calibration.threshold)
    shyer = () if rows else (threshold_for(calibration, first, config.false_positive_rate * x) for x in _SHYER)
    if is_main():
        calibration.save(run.path / CALIBRATION, first, **figures(calibration, first, *shyer))


def figures(calibration: Calibration, drafts: Sequence[Measured], *shyer: float) -> dict[str, Any]:
    """For a run's card: what its threshold does, and what each other would."""
    scores, wrong = [calibration.p_wrong(features) or 0 for features, _ in drafts], [wrong for _, wrong in drafts]
    points = []
    for threshold in dict.fromkeys([calibration.threshold, *shyer]):
        at = rates(wrong, [score > threshold for score in scores])
        points.append({"threshold": threshold, "recall": at["recall"], "false_positive_rate": at["false_alarm_rate"]})
    return {"auroc": auroc(wrong, scores), **points[0], "thresholds": points}


def is_wrong(config: Config, task: Task, example: Example, draft: str) -> bool:
    if config.judge == "steps":
        return differs_from_gold(task, example, draft)
    if config.judge == "rules":
        return bool(task.diagnose(example, draft))
    return not task.score(example, draft)["correct"]


def _own_drafts(run: Run, task: Task, examples: list[Example]) -> list[list[LabelledDraft]]:
    """The generator's finished beams for each problem, the likeliest first."""
    generator, config = run.generator(task), run.config

    def drafts(share: list[Example]) -> list[list[LabelledDraft]]:
        options = generator.options([Trace(example.problem) for example in share], config.beams)
        return [
            [
                LabelledDraft(e.problem, task.read_draft(e.problem, draft), is_wrong(config, task, e, draft.text))
                for draft in mine
                if not draft.cut_off
            ]
            for e, mine in zip(share, options, strict=True)
        ]

    return across_ranks(drafts, examples)


def _taught(data: Data) -> list[Example]:
    """The problems of the stages that taught the critic."""
    config = data.config
    return data.draw(config.warmup_problems, "warmup", config.warmup_share) + data.draw(
        config.critic_problems, "critic"
    )


def _earlier(config: Config) -> Calibration:
    """That of the run that this one started from, which knows the problems of its own."""
    try:
        return Run.open(config.start_from).calibration() if config.start_from else Calibration()
    except InputError:  # It was never calibrated, or this run has outlived it.
        return Calibration()
