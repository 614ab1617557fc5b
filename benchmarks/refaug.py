"""RefAug against plain fine-tuning: the same problems, batches and number of steps, over several seeds.

python -m benchmarks.refaug FOLDER [--solved FILE] [--tested FILE] [--real-drafts FOLDER] [--seeds N] [KEY=VALUE ...]

The problems come from GSM8K's training solutions. Up to half are whole ones, whose reflection gives the other equation
of a published right draft; the rest are the shorter ones made of their steps, with a rule's alternative. The test
problems are made in the same way from GSM8K's test set. The same command goes on.
"""

import json
from collections.abc import Iterator, Sequence
from itertools import islice, product
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Annotated, Any

import numpy as np
from typer import Argument, Option

from benchmarks import command
from benchmarks.comparing import Outcome, gain, table
from refiner import Example, Refiner, Task, train
from refiner.config import parse_overrides
from refiner.files import write_atomic
from refiner.records.reflections import dump_reflection
from refiner.tasks import load_task
from refiner.tasks.mwp_parts import EquationAugmentation
from refiner.tasks.reading import read_examples
from refiner.training.builtin.sources import real_drafts

MOST_STEPS, DRAFTS_READ = 3, 6
SETTINGS = {"stages": "warmup", "generated_share": 0, "varied_share": 0, "dev_size": 1, "batch_size": 16}


def derived(task: Task, example: Example, solution: str) -> list[Example]:
    found = EquationAugmentation(task).from_prose(example, solution, Random(0))
    return [one for one in found if len(task.steps(one.problem, one.steps or "")) <= MOST_STEPS]


def with_real_alternatives(
    task: Task, solved: Sequence[Example], drafts: dict[str, list[str]]
) -> Iterator[tuple[Example, str]]:
    """Whole problems, each with the first right draft whose equation is not gold's."""
    for example in solved:
        question = " ".join(example.problem.question.split())
        texts = [example.steps or "", *drafts.get(example.problem.question.strip(), [])[:DRAFTS_READ]]
        wholes = (one for text in texts for one in derived(task, example, text) if one.problem.question == question)
        gold = next((one for one in derived(task, example, texts[0]) if one.problem.question == question), None)
        if gold and (other := next((one.steps for one in wholes if one.steps != gold.steps), None)):
            yield gold, other


def prepare(folder: Path, task: Task, source: str, drafts_in: Path | None, problems: int) -> None:
    solved, rng, augmentation = list(read_examples(load_task("gsm8k"), source)), Random(0), EquationAugmentation(task)
    drafts = {one.question: one.right for one in real_drafts(drafts_in)}
    pairs = list(islice(with_real_alternatives(task, solved, drafts), problems // 2))
    print(f"{len(pairs)} reflections have a published draft's equation", flush=True)
    shorter = (one for e in solved for one in derived(task, e, e.steps or "")[1:2])
    pairs += [(one, augmentation.rephrase(one, rng)) for one in islice(shorter, problems - len(pairs))]
    files: dict[str, list[dict[str, Any]]] = {
        "reflections": [dump_reflection(one, augmentation.reflect_with(one, other, rng)) for one, other in pairs],
        "train": [{"question": one.problem.question, "steps": one.steps} for one, _ in pairs],
    }
    for name, rows in files.items():
        write_atomic(folder / f"{name}.jsonl", "".join(f"{json.dumps(row)}\n" for row in rows))


def accuracies(run: Path, task: Task, families: Sequence[Sequence[Example]]) -> list[float]:
    """One for each family of problems that were made from the same solution, since those are not independent."""
    examples = [example for family in families for example in family]
    traces = Refiner(run, critic="none").refine(example.problem for example in examples)
    right = iter(Outcome.of(task, examples, traces).right)
    return [fmean(islice(right, len(family))) for family in families]


def main(
    folder: Path,
    overrides: Annotated[list[str] | None, Argument()] = None,
    solved: Annotated[str, Option(help="GSM8K's training file.")] = "gsm8k:train",
    tested: Annotated[str, Option(help="GSM8K's test file.")] = "gsm8k:test",
    real_drafts: Annotated[Path | None, Option(help="A folder with the published drafts' zip files.")] = None,
    seeds: Annotated[int, Option(min=1)] = 2,
    problems: Annotated[int, Option(min=2, help="Distinct training problems.")] = 4000,
) -> None:
    task, taught = load_task("mwp"), folder / "train.jsonl"
    if not taught.is_file():
        folder.mkdir(parents=True, exist_ok=True)
        prepare(folder, task, solved, real_drafts, problems)
    families = list(filter(None, (derived(task, e, e.steps or "") for e in read_examples(load_task("gsm8k"), tested))))
    settings = SETTINGS | {"train": taught, "warmup_problems": problems} | parse_overrides(overrides or ())
    arms = {"plain": None, "refaug": folder / "reflections.jsonl"}
    by_seed = np.zeros((seeds, len(arms), len(families)))
    for seed, (place, arm) in product(range(seeds), enumerate(arms)):
        if not (scores := folder / f"{arm}-{seed}.json").is_file():
            run = train("mwp_cpu", folder / f"{arm}-{seed}", seed=seed, reflections=arms[arm], **settings)
            write_atomic(scores, json.dumps(accuracies(run, task, families)))
        by_seed[seed, place] = json.loads(scores.read_text())
    results = {f"seed {seed}": both for seed, both in enumerate(by_seed)} | {"mean": by_seed.mean(axis=0)}
    rows = [
        [name, *(f"{100 * arm.mean():.1f}" for arm in both), gain(*(Outcome(arm, arm * 0, arm * 0) for arm in both))]
        for name, both in results.items()
    ]
    print(
        table([f"{sum(map(len, families))} problems from {len(families)} solutions", "plain", "RefAug", "gain"], rows)
    )


if __name__ == "__main__":
    command.run(main)
