"""Whether a frozen model revises better from the built-in critic's words, on problems of SVAMP and ASDiv.

python -m benchmarks.revision DATA/recorded_drafts openai:NAME --base-url URL [--prompts FILE] [--dev] [--only METHOD]

An endpoint's replies are cached, so a second run pays only for what the first did not reach.
"""

import logging
import random
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from benchmarks import command
from benchmarks.comparing import Outcome, gain, table
from data_gen.arithmetic.numbers import as_json, parse_number
from refiner import Example, Problem, Refiner
from refiner.files import read_records

FILES = ("SVAMP_test.jsonl", "ASDiv_test.jsonl")
TEST, DEV = slice(150), slice(150, 200)
"""Of each file's problems, shuffled."""
MAX_TOKENS = 96
METHODS: dict[str, dict[str, Any]] = {
    "one draft": {"critic": "none"},
    "the critic's words": {"critic": "builtin"},
    "feedback blanked": {"critic": "builtin", "blank_feedback": True},
    "checks alone": {"critic": "checks"},
    "Self-Refine": {"critic": "self", "turns": 1, "prompts": None},
    "vote of 3": {"critic": "none", "samples": 3},
    "weighted vote of 3": {"critic": "builtin", "samples": 3, "select": "weighted", "turns": 0},
    "adaptive, up to 3": {"critic": "builtin", "samples": 3, "adaptive": True, "turns": 0},
}


def examples_in(folder: Path, part: slice) -> list[Example]:
    """Of the problems whose answer is one number."""
    chosen = []
    for name in FILES:
        rows = [(row, parse_number(str(row["answer"]).removeprefix("#### "))) for _, row in read_records(folder / name)]
        found = [Example(Problem(0, row["question"]), as_json(gold)) for row, gold in rows if gold is not None]
        random.Random(0).shuffle(found)
        chosen += found[part]
    return [replace(example, problem=replace(example.problem, id=id)) for id, example in enumerate(chosen)]


def main(
    folder: Path,
    model: str,
    base_url: str | None = None,
    prompts: Path | None = None,
    turns: int = 2,
    threshold: float | None = None,
    dev: Annotated[bool, Option(help="Use 100 other problems, to choose settings on.")] = False,
    only: Annotated[list[str] | None, Option(help="The start of a method's name. Repeatable.")] = None,
) -> None:
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    examples, outcomes = examples_in(folder, DEV if dev else TEST), {}
    shared = {"prompts": prompts, "turns": turns, "base_url": base_url, "max_tokens": MAX_TOKENS, "timeout": 3600}
    for name, settings in METHODS.items():
        if not outcomes or not only or name.startswith(tuple(only)):
            doubt = {"threshold": threshold} if settings["critic"] == "builtin" else {}
            refiner = Refiner(task="mwp", generator=model, **shared | settings | doubt)
            outcomes[name] = Outcome.of(refiner.task, examples, refiner.refine(e.problem for e in examples))
    alone = outcomes["one draft"]
    rows = [
        [
            name,
            f"{100 * outcome.right.mean():.1f}",
            f"{(outcome.right > alone.right).sum()}, {(outcome.right < alone.right).sum()}",
            "" if outcome is alone else gain(alone, outcome),
            f"{outcome.drafts.mean():.2f}",
            f"{outcome.reviews.mean():.2f}",
        ]
        for name, outcome in outcomes.items()
    ]
    print(table([f"{len(examples)} problems", "accuracy", "fixed, broken", "gain", "drafts", "reviews"], rows))
    if words := outcomes.get("the critic's words"):
        for name in outcomes.keys() & {"feedback blanked", "Self-Refine", "vote of 3"}:
            print(f"The critic's words against {name}: {gain(outcomes[name], words)}")


if __name__ == "__main__":
    command.run(main)
