"""Real mistakes: what a generator writes for training problems, shared out over the ranks and kept for a resume."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from accelerate.utils import gather_object

from refiner.config import Config
from refiner.files import write_atomic
from refiner.generators.trained import TrainedGenerator
from refiner.runtime.progress import progress
from refiner.runtime.ranks import across_ranks, is_main
from refiner.types import Example, Trace

_CHUNK = 512


def explore(
    load: Callable[[], TrainedGenerator], examples: Sequence[Example], mistakes: int, config: Config, folder: Path
) -> list[list[str]]:
    """Each problem's distinct finished drafts, the likeliest first: enough for `mistakes` wrong ones."""
    if not mistakes or not examples:
        return [[] for _ in examples]
    generator, top_p = load(), config.top_p if config.exploration == "nucleus" else None
    count = mistakes + (top_p is None and mistakes > 1)  # One beam is usually the right draft.

    def drafts(chunk: list[Example]) -> list[list[str]]:
        options = generator.options([Trace(example.problem) for example in chunk], count, top_p)
        return [list(dict.fromkeys(draft.text for draft in mine if not draft.cut_off)) for mine in options]

    found: list[list[str]] = []
    with progress("exploring") as bar:
        for at in range(0, len(examples), _CHUNK):
            path = folder / f"drafts-{at}.json"
            if all(gather_object([path.exists()])):
                found += json.loads(path.read_text())
                continue
            torch.manual_seed(config.seed + at)
            found += across_ranks(drafts, examples[at : at + _CHUNK])
            if is_main():
                folder.mkdir(parents=True, exist_ok=True)
                write_atomic(path, json.dumps(found[at:]))
            bar.update(len(found), len(examples))
    return found
