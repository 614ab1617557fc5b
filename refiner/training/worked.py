"""Training problems made from solutions in prose, such as GSM8K's."""

import logging
from pathlib import Path
from random import Random

from refiner.config import Config
from refiner.tasks import load_task
from refiner.tasks.base import Task
from refiner.tasks.parts import Augmentation
from refiner.tasks.reading import read_examples
from refiner.training.builtin.sources import held_out, real_drafts
from refiner.types import Example, InputError

log = logging.getLogger("refiner")


def worked_problems(task: Task, source: str, config: Config) -> tuple[list[Example], list[Example]]:
    """To train on, and for the dev set. All that come from one problem stay on one side.

    Where the file's solution can't be followed, up to `worked_drafts` published right drafts of the problem are tried.
    """
    augmentation, rng = Augmentation.of(task), Random(0)
    folder = Path(config.real_drafts) if config.real_drafts else None
    drafts = (
        {one.question: one.right[: config.worked_drafts] for one in real_drafts(folder)} if config.worked_drafts else {}
    )
    train: list[Example] = []
    dev: list[Example] = []
    solved = list(read_examples(load_task("gsm8k"), source))
    followed = 0
    for example in solved:
        question = example.problem.question.strip()
        made = (
            augmentation.from_prose(example, text, rng) for text in [example.steps or "", *drafts.get(question, ())]
        )
        found = next(filter(None, made), [])
        followed += bool(found)
        (dev if held_out(question) else train).extend(found)
    if not train:
        raise InputError(f"{source}: no solution has calculations that lead from its problem's numbers to its answer")
    log.info(
        "%s: %d of %d solutions were followed, and give %d problems", source, followed, len(solved), len(train + dev)
    )
    return train, rng.sample(dev, min(len(dev), config.dev_size))
