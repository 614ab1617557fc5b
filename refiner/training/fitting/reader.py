"""Fine-tune a reader of drafts, for `refiner fit --model` and for a preset with `critic_kind: fitted`."""

import logging
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path
from random import Random

from refiner.models.examples import RIGHT, WRONG, TrainingExample
from refiner.records.critic_data import LabelledDraft, as_solution, labelled_together, perturbed
from refiner.runs import Run
from refiner.scorers.reader import reader_prompts
from refiner.tasks.base import Task
from refiner.training.fitting.samples import FOLDS
from refiner.types import Example, InputError

_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.35, 700
_RULE_MADE = 0.25
"""How often a problem with no wrong draft gets one by rule."""
_MOST_ROUNDS = 20

log = logging.getLogger("refiner")


def held_out_questions(questions: Iterable[str]) -> set[str]:
    """Those that a reader does not train on. The ones that the built-in critic holds out too come first."""
    order = sorted(set(questions), key=lambda q: (zlib.crc32(q.strip().encode(errors="replace")) % 10, q[::-1]))
    return set(order[: min(max(round(_HELD_OUT_SHARE * len(order)), FOLDS), _MOST_HELD_OUT)])


def train_reader(run: Run, task: Task, problems: Sequence[Sequence[LabelledDraft]], start: str | Path) -> None:
    """Rounds over the problems. Each time, a problem gives a right draft and a wrong one, as far as it has them."""
    from refiner.training.stages import for_critic
    from refiner.training.tuning import tune

    config, rng = run.config, Random(f"{run.config.seed}:reader")
    drawn = islice(
        cycle(rng.sample(problems, len(problems))), min(config.critic_problems, _MOST_ROUNDS * len(problems))
    )
    rows = [row for drafts in drawn for row in _pair(task, drafts, config.rule_drafts > 0, rng)]
    turns = [(row.problem, row.turn) for row in rows]
    examples = [
        TrainingExample(prompt, _verdict(row))
        for row, (_, turn), prompt in zip(rows, turns, reader_prompts(task, turns), strict=True)
        if turn.answer is not None
    ]
    made = sum(row.source == "rule" for row in rows)
    log.info(
        "The reader learns from %d drafts: %d wrong, %d of those by rule", len(rows), sum(r.wrong for r in rows), made
    )
    settings = {"fitted": True, "reader": True}
    tune(
        start,
        examples,
        run.path / "critic",
        for_critic(config, start),
        settings=settings,
        metrics=run.path / "metrics.jsonl",
    )


def _pair(task: Task, drafts: Sequence[LabelledDraft], by_rule: bool, rng: Random) -> Iterator[LabelledDraft]:
    """The wrong draft's flawed step is inferred from the right one, and left out if there is none."""
    right, wrong = (rng.choice([row for row in drafts if row.wrong == side] or [None]) for side in (False, True))
    yield from filter(None, [right])
    if right and (answer := task.answer(right.problem, right.draft)) is not None:
        if wrong and not wrong.flaws:
            inferred = labelled_together(task, Example(right.problem, answer), [right.draft, wrong.draft], wrong.source)
            wrong = inferred[1] if inferred[1].wrong else wrong
        elif not wrong and by_rule and rng.random() < (1 if right.source == "gold" else _RULE_MADE):
            with suppress(InputError, NotImplementedError):
                wrong = next(perturbed(task, solved, rng), None) if (solved := as_solution(task, right)) else None
    yield from filter(None, [wrong])


def _verdict(row: LabelledDraft) -> str:
    step = next((flaw.step for flaw in row.flaws if flaw.step is not None), None)
    return RIGHT if not row.wrong else WRONG if step is None else f"{WRONG} #{step}"
