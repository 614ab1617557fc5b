"""The warm-up of `mwp_cpu`, beside stock training: batch 8, unsorted, the paper's notation, plain AdamW.

A few steps show the speed, and teach too little to compare. With `learn`, all train on that many problems, and their
first drafts are graded on the dev set.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.speed.measuring import Meter, stock_model
from refiner import Notation, Problem, Refiner, train
from refiner.config import Config, load_config
from refiner.tasks import load_task
from refiner.training.data import Data

_OURS, _STOCK = 264, 48
"""Problems to be timed on. They come in random order."""
_STOCK_BATCH, _LONGEST = 8, 64


def table(settings: dict[str, Any], scratch: Path, learn: int = 0) -> Iterator[str]:
    config = load_config("mwp_cpu", settings)
    dev = Data.load(task := load_task("mwp"), config).dev if learn else []
    problems = [example.problem for example in dev]
    mine = settings | {"stages": "warmup", "warmup_problems": learn or _OURS}
    ways = {"stock": stock(config, learn or _STOCK, problems), "ours": ours(mine, scratch / "warmup", problems)}
    yield from ("| training | examples a second | × stock | dev accuracy |", "|---|---:|---:|---:|")
    for name, (meter, drafts) in ways.items():
        right = [task.score(example, draft)["correct"] for example, draft in zip(dev, drafts, strict=True)]
        accuracy = f"{100 * sum(right) / len(right):.1f}" if right else "see --learn"
        yield f"| {name} | {meter.rate:.1f} | {meter.rate / ways['stock'][0].rate:.1f} | {accuracy} |"


def ours(settings: dict[str, Any], out: Path, problems: Sequence[Problem]) -> tuple[Meter, list[str]]:
    with _after_the_first_step(load_config("mwp_cpu", settings).batch_size) as meter:
        train("mwp_cpu", out, **settings)
    traces = Refiner(out, critic="none").refine(problems) if problems else ()
    drafts = {trace.problem.question: trace.turns[0].text for trace in traces if trace.turns}
    return meter, [drafts.get(problem.question, "") for problem in problems]


def stock(config: Config, count: int, problems: Sequence[Problem]) -> tuple[Meter, list[str]]:
    import torch

    paper, examples = Notation.of(load_task("mwp", "paper")), Data.load(load_task("mwp"), config).draw(count, "warmup")
    model, tokenizer = stock_model(config.model)
    optimizer = torch.optim.AdamW(model.train().parameters(), lr=1e-4)
    with _after_the_first_step(_STOCK_BATCH) as meter:
        for at in range(0, len(examples) - _STOCK_BATCH + 1, _STOCK_BATCH):
            chosen = examples[at : at + _STOCK_BATCH]
            sources = [paper.source(example.problem) for example in chosen]
            targets = [paper.encode(example.problem, example.steps or "") for example in chosen]
            batch = tokenizer(sources, text_target=targets, padding=True, return_tensors="pt").to(model.device)
            labels = batch["labels"].masked_fill(batch["labels"] == tokenizer.pad_token_id, -100)
            model(batch["input_ids"], batch["attention_mask"], labels=labels).loss.backward()
            optimizer.step()
            optimizer.zero_grad()

    def draft(problem: Problem) -> str:
        source = tokenizer(paper.source(problem), return_tensors="pt")["input_ids"].to(model.device)
        [written] = model.eval().generate(source, max_new_tokens=_LONGEST)
        return paper.decode(problem, tokenizer.decode(written, skip_special_tokens=True))

    return meter, list(map(draft, problems))


@contextmanager
def _after_the_first_step(batch_size: int) -> Iterator[Meter]:
    """Loading and saving are left out: a real run pays for them once."""
    from torch.optim.optimizer import register_optimizer_step_post_hook

    meter = Meter(0)

    def step(*_: Any) -> None:
        if meter.began:
            meter.items += batch_size
            meter.stop()
        else:
            meter.start()

    with register_optimizer_step_post_hook(step):
        yield meter
