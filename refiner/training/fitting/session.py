"""From labelled drafts to a fitted run: train any reader, score, plan, and store."""

import json
import logging
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from refiner.config import Config
from refiner.files import validate, write_atomic
from refiner.models.trainable import read_settings
from refiner.records.critic_data import LabelledDraft, by_problem
from refiner.runs import CALIBRATION, PLAN, PLAN_FORMAT, VERIFIER, Run
from refiner.scorers.base import Scorer
from refiner.scorers.builtin import BuiltinScorer
from refiner.scorers.builtin.network import Network
from refiner.scorers.length import log_length
from refiner.tasks.base import Task
from refiner.training.fitting.adapting import adapt
from refiner.training.fitting.figures import figures
from refiner.training.fitting.planning import ALL, FEWEST_WRONG, Limits, Planner
from refiner.training.fitting.reader import held_out_questions, train_reader
from refiner.training.fitting.report import FitReport
from refiner.training.fitting.samples import Samples
from refiner.training.fitting.scoring import READY, STRONGER, measured
from refiner.types import InputError

REPORT, PAGE = "report.json", "report.html"
NO_MODEL = "builtin"
"""The `model` of a run that fine-tunes none."""
_READER = {"learning_rate": 5e-4, "batch_size": 16}
_DRAWS = 1000, 10_000
"""The fewest and the most problems that a reader is shown by default. Between them, one for each draft."""

log = logging.getLogger("refiner")


def fit_config(task: Task, model: str | None, settings: Mapping[str, Any]) -> Config:
    own = {"task": task.name, "model": model or NO_MODEL, "critic_kind": "fitted", "stages": "critic,calibrate"}
    config: Config = validate(Config, {**_READER, **settings, **own}, "the settings of fit")
    return config


def fit_plan(
    run: Run,
    task: Task,
    drafts: Sequence[LabelledDraft],
    scorers: Mapping[str, Scorer],
    limits: Limits,
    stronger: str | None = None,
) -> FitReport:
    """`stronger` names the model of the drafts whose source is `STRONGER`."""
    if run.config.model != NO_MODEL:
        drafts, scorers = _train(run, task, drafts), {**scorers, "reader": run.reader(task)}
    sampled = all(draft.source != "person" for draft in drafts)
    samples = measured(task, drafts, scorers, sampled=sampled, reserving=bool(limits.error))
    too_few = (samples.wrong & (samples.answers >= 0) & ~samples.stronger).sum() < FEWEST_WRONG
    untested = tuple(name for name in READY if too_few and name in samples.scores)
    report, network = calibrate(run, drafts, scorers, samples, limits, untested)

    (run.path / PLAN).unlink(missing_ok=True)
    store(run, report, network)
    plan, settings = report.plan, {}
    if report.replayed:
        settings = plan.strategy.settings(bool(plan.blend.scorers)) | {"unsure_above": plan.unsure_above}
        settings |= {} if plan.strategy.threshold is None else {"escalate": stronger}
    settings = {"critic": ",".join(plan.blend.scorers) or "none", **settings}
    stored = {"format": PLAN_FORMAT, "settings": settings, "pooling": plan.blend.pooling.as_dict()}
    write_atomic(run.path / PLAN, json.dumps(stored, indent=2))
    return report


def calibrate(
    run: Run,
    drafts: Sequence[LabelledDraft],
    scorers: Mapping[str, Scorer],
    samples: Samples,
    limits: Limits,
    untested: tuple[str, ...],
) -> tuple[FitReport, Network | None]:
    network = None
    if "builtin" in samples.scores and isinstance(builtin := scorers["builtin"], BuiltinScorer):
        samples, network = adapt(builtin, samples)
    planner = Planner(samples, limits, untested)
    plan, lengths = planner.plan(ALL), np.array([log_length(draft.turn) for draft in drafts])
    network = network if "builtin" in plan.blend.scorers else None
    found = figures(planner, lengths, run.config.false_positive_rate) | {"adapted": network is not None}
    replayed = samples.most > 1 or samples.can_escalate or limits != Limits()
    return FitReport(found, plan, limits, replayed), network


def store(run: Run, report: FitReport, network: Network | None) -> None:
    for earlier in (CALIBRATION, f"critic/{VERIFIER}"):
        (run.path / earlier).unlink(missing_ok=True)
    if network:
        (run.path / "critic").mkdir(exist_ok=True)
        network.save(run.path / "critic" / VERIFIER)
    found, blend = report.figures, report.plan.blend
    write_atomic(run.path / REPORT, json.dumps(found | {"findings": report.findings()}, indent=2))
    report.write_page(run.path / PAGE)
    if blend.scorers:
        calibration = replace(blend.calibration, threshold=found["recommended"]["threshold"])
        calibration.save(run.path / CALIBRATION, [({}, row < found["wrong"]) for row in range(found["drafts"])])


def _train(run: Run, task: Task, drafts: Sequence[LabelledDraft]) -> list[LabelledDraft]:
    """Train the reader, and return the drafts of the problems that it has not seen."""
    problems = by_problem(drafts)
    held_out = held_out_questions(problems)
    seen = [[d for d in group if d.source != STRONGER] for asked, group in problems.items() if asked not in held_out]
    if read_settings(run.path / "critic").get("reader"):
        log.info("critic: already trained")
    elif not seen:
        raise InputError("there are too few problems to train a model on and hold some out: leave out --model")
    else:
        shutil.rmtree(run.path / "critic", ignore_errors=True)
        draws = {"critic_problems": min(max(sum(map(len, seen)), _DRAWS[0]), _DRAWS[1])}
        config = run.config.model_copy(update={} if "critic_problems" in run.config.model_fields_set else draws)
        train_reader(Run(run.path, config), task, seen, config.model)
    return [draft for question, group in problems.items() if question in held_out for draft in group]
