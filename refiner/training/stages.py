"""The stages that train a model. Each turns problems into training examples and calls `tune`."""

import math
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any

from data_gen.flaws import UNREADABLE, render_flaws
from refiner.config import Config
from refiner.models.backbones import backbone_of
from refiner.models.examples import (
    END,
    REFLECTION,
    RIGHT,
    WRONG,
    DraftIn,
    Prompt,
    TrainingExample,
    revision_prompt,
)
from refiner.models.trainable import read_settings
from refiner.records.critic_data import LabelledDraft, differs_from_gold, labelled, perturbed
from refiner.records.reflections import reflector
from refiner.runs import Run
from refiner.runtime.ranks import across_ranks, is_main
from refiner.scorers.verifier import verdict_prompt
from refiner.tasks.base import Task
from refiner.tasks.parts import Augmentation, Notation, Repair
from refiner.training.data import Data, draws, rounds
from refiner.training.exploring import explore
from refiner.training.tuning import tune
from refiner.types import Example, Flaw, InputError

_REPHRASED = 0.25
"""The share of problems on which the critic also sees a right draft that is not gold's."""
_REVISIONS_PER_PROBLEM = 2
_HINTED = 0.25
"""The share of feedback that keeps its hint, for a person's sake, where the critic is an encoder and can write none.
A generator that always had a hint learns to copy it, and then copies the flaw's name."""
_STEPS_NAMED = 10
_ENCODER_RATE = 5e-5
"""At the rates that suit a generator, a pretrained encoder often collapses to one answer."""


def warmup(run: Run, data: Data) -> None:
    """The generator learns to solve. With RefAug, each solution is followed by a reflection."""
    config, task = run.config, data.task
    reflect = reflector(task, config.reflections, Random(config.seed))
    pairs = []
    for example in data.draw(config.warmup_problems, "warmup", config.warmup_share):
        reflection = reflect(example)
        pairs.append(_solving(task, example, f" {REFLECTION} {reflection}" if reflection else ""))
    _train(run, config.model, pairs, "warmup", task, reflects=bool(config.reflections))


def critic(run: Run, data: Data) -> None:
    """The critic learns to verify drafts and, unless it is an encoder, goes on learning to solve their problems."""
    config, task, rng = run.config, data.task, Random(f"{run.config.seed}:critic")
    examples = data.draw(config.critic_problems, "critic")
    explored = explore(
        partial(run.generator, task, "warmup"), examples, config.critic_mistakes, config, run.path / "critic.partial"
    )
    rows = []
    for example, drafts in zip(examples, explored, strict=True):
        rows.append(LabelledDraft.of_gold(task, example))
        others = [Augmentation.of(task).rephrase(example, rng)] if rng.random() < _REPHRASED else []
        right = [
            row for row in _labelled(run, task, example, others + drafts) if not row.wrong and row.draft != row.gold
        ]
        rows += right[:1] + _mistakes(run, task, example, drafts, config.critic_mistakes, rng)
    rows += data.critic_rows * config.critic_data_epochs
    if not rows:
        raise InputError("the critic has nothing to learn from: raise critic_problems, or give more critic_data")
    start = critic_start(run)
    solves, known = backbone_of(start).solves, read_settings(start)
    claims = not solves and bool(
        known.get("cases") or not known
    )  # A critic that goes on reads what it has always read.
    draft_in = config.draft_in if solves else "encoder"
    pairs = [pair for row in rows for pair in _verifying(task, row, draft_in, solves, claims)]
    cases = _case_odds(pairs) if claims else {}
    named = [row.flaws[0] for row in rows if row.flaws and row.flaws[0].kind != UNREADABLE]
    kinds = {
        "located": sorted({flaw.kind for flaw in named if flaw.step is not None}.union(known.get("located", ()))),
        "whole": sorted({flaw.kind for flaw in named if flaw.step is None}.union(known.get("whole", ()))),
    }
    _train(replace(run, config=for_critic(config, start)), start, pairs, "critic", task, cases=cases, **kinds)


def _case_odds(pairs: Sequence[TrainingExample]) -> dict[str, float]:
    """The log-odds of `wrong` in each case of a claim. They come from how flaws are made, and say nothing of a draft:
    where most norms forbid, most flipped ones ask.
    """
    counts = Counter((pair.prompt.prefix, pair.target == RIGHT) for pair in pairs if pair.prompt.prefix)
    return {case: math.log((counts[case, False] + 1) / (counts[case, True] + 1)) for case, _ in counts}


def for_critic(config: Config, start: str | Path) -> Config:
    """The settings, with the critic's learning rate."""
    usual = config.learning_rate if backbone_of(start).solves else min(config.learning_rate, _ENCODER_RATE)
    return config.model_copy(update={"learning_rate": config.critic_learning_rate or usual})


def critic_start(run: Run) -> str | Path:
    """An earlier run's critic, unless another `critic_model` is named; else that model; else the warm-up's."""
    config = run.config
    earlier = Run.open(config.start_from) if config.start_from else None
    if earlier and earlier.has("critic") and config.critic_model in (None, earlier.config.critic_model):
        return earlier.part("critic")
    return config.critic_model or run.path / "warmup"


def interact(run: Run, data: Data) -> None:
    """The generator drafts, gets feedback, and learns gold as the revision; afresh in each round."""
    config, task = run.config, data.task
    parts = ["warmup", *rounds(config)]
    done = max(place for place, part in enumerate(parts) if run.has(part))
    for before, part in zip(parts[done:], parts[done + 1 :], strict=False):
        rng = Random(f"{config.seed}:{part}")
        examples = data.draw(draws(config)[part], part)
        explored = explore(
            partial(run.generator, task, before),
            examples,
            config.interact_mistakes,
            config,
            run.path / f"{part}.partial",
        )
        mistakes = [
            _mistakes(run, task, e, drafts, config.interact_mistakes, rng)
            for e, drafts in zip(examples, explored, strict=True)
        ]
        mistakes = [rng.sample(rows, min(len(rows), _REVISIONS_PER_PROBLEM)) for rows in mistakes]
        feedback = iter(_feedback(run, task, [row for rows in mistakes for row in rows], rng))
        pairs = []
        for example, drafts, rows in zip(examples, explored, mistakes, strict=True):
            pairs.append(solving := _solving(task, example))
            if config.own_drafts and drafts and drafts[0] != example.steps and not task.diagnose(example, drafts[0]):
                pairs.append(_solving(task, replace(example, steps=drafts[0])))
            for row in rows:
                draft = Notation.of(task).encode(row.problem, row.draft)
                prompt = revision_prompt(solving.prompt.problem, draft, next(feedback), config.draft_in)
                pairs.append(TrainingExample(prompt, solving.target))
        start = "critic" if config.share_encoder and before == "warmup" else before
        _train(run, run.path / start, pairs, part, task, frozen_encoder=config.share_encoder)
        if before != "warmup" and is_main():
            shutil.rmtree(run.path / before)


def _solving(task: Task, example: Example, after: str = "") -> TrainingExample:
    notation = Notation.of(task)
    draft = notation.encode(example.problem, example.steps or "")
    return TrainingExample(Prompt(notation.source(example.problem)), draft + after + END)


def _verifying(
    task: Task, row: LabelledDraft, draft_in: DraftIn, solves: bool, claims: bool
) -> Iterator[TrainingExample]:
    notation = Notation.of(task)
    source, draft = notation.source(row.problem), notation.encode(row.problem, row.draft)
    prompt = verdict_prompt(notation, row.problem, row.draft, draft_in, claims)
    if row.wrong:
        flaws = [flaw if flaw.kind in task.hinted else replace(flaw, hint="") for flaw in row.flaws[:1]]
        yield TrainingExample(prompt, f"{WRONG} {render_flaws(flaws)}{END}" if flaws else WRONG)
        return
    is_gold = solves and row.draft == row.gold
    if is_gold and draft_in == "encoder":
        yield TrainingExample(Prompt(source), draft + END)
    yield TrainingExample(prompt, RIGHT, whole=is_gold)


def _labelled(run: Run, task: Task, example: Example, drafts: Sequence[str]) -> Iterator[LabelledDraft]:
    for draft in (draft for draft in drafts if task.answer(example.problem, draft) is not None):
        row = labelled(task, example, draft, "generator")
        if run.config.judge == "steps" and not row.wrong and differs_from_gold(task, example, draft):
            flaws = Repair.of(task).contrast(example.problem, draft, example.steps or "")
            row = replace(row, wrong=True, flaws=tuple(flaws))
        yield row


def _mistakes(
    run: Run, task: Task, example: Example, drafts: Sequence[str], most: int, rng: Random
) -> list[LabelledDraft]:
    """At most `most` of the generator's own wrong drafts, then flaws made by rule."""
    real = [row for row in _labelled(run, task, example, drafts) if row.wrong][:most]
    made = (row for row in perturbed(task, example, rng) if row.draft not in drafts)
    readable = (row for row in made if row.turn.answer is not None)
    return real + list(islice(readable, run.config.rule_drafts))


def _feedback(run: Run, task: Task, rows: list[LabelledDraft], rng: Random) -> list[Sequence[Flaw]]:
    if run.config.feedback == "critic":
        trained = run.critic(task, calibrated=False)
        trained.threshold = -1.0  # These drafts are known to be wrong: it is asked only where and how.
        return [feedback.flaws for feedback in across_ranks(trained.review, [row.trace() for row in rows])]
    if run.config.feedback == "none":
        return [()] * len(rows)
    noise = run.config.feedback_noise if run.config.feedback == "noisy" else 0.0
    told = [_noisy(task, row, rng) if rng.random() < noise else row.flaws for row in rows]
    separate = run.config.critic_model
    if not separate or backbone_of(run.part("critic") if run.has("critic") else separate).solves:
        return told
    return [flaws if rng.random() < _HINTED else [replace(flaw, hint="") for flaw in flaws] for flaws in told]


def _noisy(task: Task, row: LabelledDraft, rng: Random) -> Sequence[Flaw]:
    """What other critics would say: a mistaken flaw, only a part of the truth, what the checks find, or nothing."""
    mistaken = Flaw(rng.choice(list(task.kinds)), rng.randrange(len(row.turn.steps) or 1))
    return rng.choice([[mistaken], [mistaken], row.flaws[:1], task.check(row.problem, row.draft)[:1], []])


def _train(run: Run, start: str | Path, pairs: list[TrainingExample], part: str, task: Task, **settings: Any) -> None:
    config = run.config
    flaws = [Flaw(kind, step) for kind in task.kinds for step in range(_STEPS_NAMED)]
    trim_to = [RIGHT, WRONG, *(render_flaws([flaw]) for flaw in flaws)] if config.trim_head else None
    metrics = run.path / "metrics.jsonl"
    weight = config.reflection_weight if settings.get("reflects") else None
    tune(
        start,
        pairs,
        run.path / part,
        config,
        trim_to=trim_to,
        settings=settings,
        metrics=metrics,
        reflection_weight=weight,
    )
