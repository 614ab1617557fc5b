"""A frozen local model's first drafts, by engine. All get the same few-shot prompts, and decode greedily."""

from collections.abc import Iterator
from dataclasses import asdict
from importlib.util import find_spec
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

from benchmarks.speed.measuring import Meter, apart
from refiner import Request, Trace
from refiner.tasks import load_task
from refiner.tasks.prompts import Prompts

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_PROBLEMS, _BATCH, _MAX_TOKENS = 64, 32, 96

Timed = tuple[Meter, list[str]]


def table(model: str, scratch: Path) -> Iterator[str]:
    engines = {"batched `generate()`": apart(by_generate, model), "ours": apart(ours, model)}
    if find_spec("ctranslate2"):
        for kind in ("float32", "int8"):
            engines[f"CTranslate2, {kind}"] = apart(by_ctranslate2, model, kind, scratch)
    _, plain = engines["batched `generate()`"]
    yield from (f"| {model} | problems a second | replies as `generate()`'s |", "|---|---:|---:|")
    for name, (meter, replies) in engines.items():
        same = sum(mine.strip() == theirs.strip() for mine, theirs in zip(replies, plain, strict=True))
        yield f"| {name} | {meter.rate:.2f} | {same} of {_PROBLEMS} |"


def ours(name: str) -> Timed:
    from refiner.models.local import LocalModel

    model, requests, meter = LocalModel(name), _requests(), Meter(_PROBLEMS)
    meter.start()
    replies = [getattr(reply, "text", "") for reply in model.complete(requests)]
    meter.stop()
    return meter, replies


def by_generate(name: str) -> Timed:
    from refiner.models.local import LocalModel

    loaded, meter, replies = LocalModel(name), Meter(_PROBLEMS), []
    model, tokenizer = loaded.model, loaded.tokenizer
    prompts = _prompts(tokenizer)
    meter.start()
    for at in range(0, _PROBLEMS, _BATCH):
        batch = tokenizer.pad({"input_ids": prompts[at : at + _BATCH]}, padding_side="left", return_tensors="pt")
        written = model.generate(**batch.to(model.device), max_new_tokens=_MAX_TOKENS)
        replies += tokenizer.batch_decode(written[:, batch["input_ids"].shape[1] :], skip_special_tokens=True)
    meter.stop()
    return meter, replies


def by_ctranslate2(name: str, kind: str, scratch: Path) -> Timed:
    """Like ours, it reads the instruction and the shots once. Converting the model is not timed."""
    import ctranslate2
    import torch
    from transformers import AutoTokenizer

    folder = ctranslate2.converters.TransformersConverter(name).convert(str(scratch / f"frozen-{kind}"))
    generator = ctranslate2.Generator(folder, "auto", compute_type=kind, intra_threads=torch.get_num_threads())
    tokenizer, meter = AutoTokenizer.from_pretrained(name), Meter(_PROBLEMS)
    prompts = list(map(tokenizer.convert_ids_to_tokens, _prompts(tokenizer)))
    shared = [same[0] for same in takewhile(lambda column: len(set(column)) == 1, zip(*prompts, strict=False))]
    meter.start()
    results = generator.generate_batch(
        [prompt[len(shared) :] for prompt in prompts],
        static_prompt=shared,
        max_batch_size=_BATCH,
        max_length=_MAX_TOKENS,
        include_prompt_in_result=False,
    )
    meter.stop()
    return meter, [tokenizer.decode(result.sequences_ids[0], skip_special_tokens=True) for result in results]


def _requests() -> list[Request]:
    task = load_task("mwp")
    traces = (Trace(example.problem) for example in islice(task.generate("speed"), _PROBLEMS))
    return [Request(Prompts().for_generator(task, trace), max_tokens=_MAX_TOKENS) for trace in traces]


def _prompts(tokenizer: Any) -> list[list[int]]:
    chats = [[asdict(message) for message in request.messages] for request in _requests()]
    texts = tokenizer.apply_chat_template(chats, add_generation_prompt=True, tokenize=False)
    return list(tokenizer(texts, add_special_tokens=False)["input_ids"])
