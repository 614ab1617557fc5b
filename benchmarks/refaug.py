"""RefAug against plain fine-tuning: the same problems, batches and number of steps, over several seeds.

python -m benchmarks.refaug FOLDER [--solved FILE] [--real-drafts FOLDER] [--seeds N] [KEY=VALUE ...]

The problems come from GSM8K's training solutions. Half are whole ones, whose reflection gives the other equation of a
published right draft; half are the shorter ones made of their steps, with a rule's alternative. The test problems come
from the held-out tenth in the same way. The same command goes on.
"""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Annotated, Any

import numpy as np
from typer import Argument, Option

from benchmarks import command
from benchmarks.comparing import Outcome, gain, table
from refiner import Example, Refiner, Task, Trace, train
from refiner.config import parse_overrides
from refiner.files import write_atomic
from refiner.loop import refine
from refiner.records.reflections import dump_reflection
from refiner.runs import Run
from refiner.tasks import load_task
from refiner.tasks.mwp_parts import EquationAugmentation
from refiner.tasks.reading import read_examples
from refiner.training.builtin.sources import held_out, real_drafts

MOST_STEPS, DRAFTS_READ = 3, 12
SETTINGS = {
    "model": "HuggingFaceTB/SmolLM2-135M",
    "stages": "warmup,interact",
    "generated_share": 0,
    "varied_share": 0,
    "warmup_problems": 1440,
    "interact_problems": 120,
    "interact_mistakes": 0,
    "rule_drafts": 2,
    "feedback": "oracle",
    "learning_rate": 3e-4,
    "batch_size": 8,
    "beams": 2,
    "max_output": 20,
}
MEASURES = ("first draft, after the warm-up", "first draft", "revised from the oracle's feedback", "revised, blanked")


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


def prepare(folder: Path, task: Task, source: str, drafts_in: Path | None, problems: int, tested: int) -> None:
    solved, rng, augmentation = list(read_examples(load_task("gsm8k"), source)), Random(0), EquationAugmentation(task)
    taught = [example for example in solved if not held_out(example.problem.question)]
    drafts = {one.question: one.right for one in real_drafts(drafts_in)}
    pairs = list(islice(with_real_alternatives(task, taught, drafts), problems // 2))
    shorter = (one for e in taught for one in derived(task, e, e.steps or "")[1:2])
    pairs += [(one, augmentation.rephrase(one, rng)) for one in islice(shorter, problems - len(pairs))]
    test = (one for e in solved if held_out(e.problem.question) for one in derived(task, e, e.steps or ""))
    files: dict[str, list[dict[str, Any]]] = {
        "reflections": [dump_reflection(one, augmentation.reflect_with(one, other, rng)) for one, other in pairs],
        "train": [{"question": one.problem.question, "steps": one.steps} for one, _ in pairs],
        "test": [{"question": one.problem.question, "steps": one.steps} for one in islice(test, tested)],
    }
    for name, rows in files.items():
        write_atomic(folder / f"{name}.jsonl", "".join(f"{json.dumps(row)}\n" for row in rows))


def outcomes(folder: Path, examples: Sequence[Example]) -> list[Outcome]:
    """For each of `MEASURES`. No rule picks or makes a revision, so what is measured is the model's use of feedback."""
    run = Run.open(folder)
    task, problems = run.task(), [example.problem for example in examples]
    warm = list(refine(task, list(map(Trace, problems)), run.generator(task, "warmup"), None, turns=0))
    revised = [
        list(
            Refiner(folder, critic="oracle", gold=examples, edits=False, turns=1, blank_feedback=blank).refine(problems)
        )
        for blank in (False, True)
    ]
    first = [Trace(trace.problem, trace.turns[:1], chosen=0) for trace in revised[0]]
    return [Outcome.of(task, examples, traces) for traces in (warm, first, *revised)]


def main(
    folder: Path,
    overrides: Annotated[list[str] | None, Argument()] = None,
    solved: Annotated[str, Option(help="GSM8K's training file.")] = "gsm8k:train",
    real_drafts: Annotated[Path | None, Option(help="A folder with the published drafts' zip files.")] = None,
    seeds: Annotated[int, Option(min=1)] = 3,
    problems: Annotated[int, Option(min=2, help="Distinct training problems.")] = 240,
    tested: Annotated[int, Option(min=1, help="Test problems.")] = 300,
) -> None:
    task, test = load_task("mwp"), folder / "test.jsonl"
    if not test.is_file():
        folder.mkdir(parents=True, exist_ok=True)
        prepare(folder, task, solved, real_drafts, problems, tested)
    examples = list(read_examples(task, str(test)))
    settings = SETTINGS | {"train": folder / "train.jsonl", "dev_size": 1} | parse_overrides(overrides or ())
    arms: dict[str, list[list[Outcome]]] = {"plain": [], "RefAug": []}
    for seed in range(seeds):
        for name, reflections in zip(arms, (None, folder / "reflections.jsonl"), strict=True):
            run = train("mwp_cpu", folder / f"{name.lower()}-{seed}", seed=seed, reflections=reflections, **settings)
            arms[name].append(outcomes(Path(run), examples))
            print(name, "seed", seed, *(f"{100 * one.right.mean():.1f}" for one in arms[name][-1]), flush=True)
    rows = []
    for place, measure in enumerate(MEASURES):
        both = [[mine[place] for mine in by_seed] for by_seed in arms.values()]
        shares = [[100 * one.right.mean() for one in arm] for arm in both]
        means = [Outcome(*np.mean([list(vars(one).values()) for one in arm], axis=0)) for arm in both]
        rows.append([measure, *(f"{fmean(s):.1f} ({min(s):.1f} to {max(s):.1f})" for s in shares), gain(*means)])
    print(table([f"{len(examples)} problems; mean and range of {seeds} seeds", *arms, "gain"], rows))


if __name__ == "__main__":
    command.run(main)
