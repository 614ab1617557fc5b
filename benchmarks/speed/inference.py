"""One turn of refinement, beside the reference-style loop; and first drafts, by engine.

The baselines were not taught the paper's notation. So they are made to write as many tokens as our drafts, feedback and
revisions take in it, and they revise only the problems that our critic rejected.
"""

from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any

from benchmarks.speed.measuring import Meter, stock_model
from refiner import Example, Notation, Refiner, Trace, evaluate
from refiner.models.trainable import read_settings
from refiner.runs import Run
from refiner.tasks import load_task
from refiner.tasks.reading import read_solved
from refiner.types import Precision

Call = tuple[str, str]
"""What a model reads, and a text as long as what it writes."""

_PROBLEMS, _BATCH = 512, 32
_ONE_AT_A_TIME, _BATCHED = 20, 128
"""How many problems the slow baselines are timed on, of all sizes."""
_FEEDBACK, _NO_HINT = "The operator in #0 is incorrect.", "No hint"


def table(path: Path, file: str | None, scratch: Path) -> Iterator[str]:
    run, task = Run.open(path), load_task("mwp")
    examples = list(
        read_solved(task, file, {}) if file else islice(task.generate("speed", run.config.simple), _PROBLEMS)
    )
    runs = [ours(path, examples, precision, "trained") for precision in ("fp32", "auto")]
    traces = runs[0][1]
    loaded = stock_model(str(run.part("generator")))
    rows = {"reference-style loop": (by_generate(*loaded, _calls(_spread(traces, _ONE_AT_A_TIME)), 1), "")}
    for meter, found, used in runs:
        right = sum(row.final_right for row in evaluate(found, examples, task=task).rows) / len(found)
        rows[f"ours, {used}"] = meter, f"{100 * right:.1f}"
    reference = next(iter(rows.values()))[0].rate
    yield from (f"| one turn, {len(examples)} problems | a second | × the first | accuracy |", "|---|---:|---:|---:|")
    yield from (f"| {name} | {m.rate:.2f} | {m.rate / reference:.1f} | {right} |" for name, (m, right) in rows.items())
    yield ""
    yield from _engines(run, examples, traces, loaded, scratch)


def ours(run: Path, examples: Sequence[Example], precision: Precision, critic: str) -> tuple[Meter, list[Trace], str]:
    refiner: Any = Refiner(run, critic=critic, turns=1, precision=precision)
    meter = Meter(len(examples))
    meter.start()
    traces = list(refiner.refine(example.problem for example in examples))
    meter.stop()
    return meter, traces, refiner.generator.model.precision


def by_generate(model: Any, tokenizer: Any, stages: list[list[Call]], batch_size: int) -> Meter:
    """The stages are the generator's, the critic's and the generator's again. Batches are sorted by length."""
    meter = Meter(len(stages[0]))
    meter.start()
    for calls in (sorted(calls, key=lambda call: len(call[0])) for calls in stages):
        for at in range(0, len(calls), batch_size):
            sources, targets = zip(*calls[at : at + batch_size], strict=True)
            length = max(map(len, tokenizer(list(targets))["input_ids"]))
            batch = tokenizer(list(sources), padding=True, return_tensors="pt").to(model.device)
            inputs = {name: batch[name] for name in ("input_ids", "attention_mask")}
            written = model.generate(**inputs, min_new_tokens=length, max_new_tokens=length, use_cache=True)
            tokenizer.batch_decode(written)
    meter.stop()
    return meter


def by_ctranslate2(run: Run, tokenizer: Any, sources: list[str], scratch: Path) -> tuple[Meter, list[str]]:
    """Converting the model is not timed. It gets the same trimmed vocabulary as we do."""
    import ctranslate2
    import torch

    folder = ctranslate2.converters.TransformersConverter(str(run.part("generator"))).convert(str(scratch / "ct2"))
    if vocabulary := read_settings(run.part("generator")).get("vocabulary"):
        Path(folder, "vmap.txt").write_text("\t" + " ".join(tokenizer.convert_ids_to_tokens(vocabulary)), "utf-8")
    translator = ctranslate2.Translator(folder, "auto", compute_type="int8", intra_threads=torch.get_num_threads())
    meter, options = Meter(len(sources)), {"max_decoding_length": run.config.max_output, "use_vmap": bool(vocabulary)}
    meter.start()
    tokens = [tokenizer.convert_ids_to_tokens(ids) for ids in tokenizer(sources)["input_ids"]]
    results = translator.translate_batch(tokens, max_batch_size=_BATCH, beam_size=1, **options)
    written = [tokenizer.convert_tokens_to_string(result.hypotheses[0]).strip() for result in results]
    meter.stop()
    return meter, written


def _engines(
    run: Run, examples: Sequence[Example], traces: Sequence[Trace], loaded: tuple[Any, Any], scratch: Path
) -> Iterator[str]:
    """The same work for all: a greedy draft in our own notation, with the run's weights."""
    task = load_task("mwp")
    notation, problems = Notation.of(task), [example.problem for example in examples]

    def percent(drafts: Sequence[str]) -> str:
        right = sum(task.score(*pair)["correct"] for pair in zip(examples, drafts, strict=True))
        return f"{100 * right / len(drafts):.1f}"

    calls = [
        (notation.source(t.problem), notation.encode(t.problem, t.turns[0].text)) for t in _spread(traces, _BATCHED)
    ]
    meter, found, used = ours(run.path, examples, "auto", "none")
    drafts = {trace.id: trace.turns[0].text for trace in found if trace.turns}
    rows = {
        "batched `generate()`, fp32": (by_generate(*loaded, [calls], _BATCH), ""),
        f"ours, {used}": (meter, percent([drafts.get(problem.id, "") for problem in problems])),
    }
    if find_spec("ctranslate2"):
        meter, written = by_ctranslate2(run, loaded[1], list(map(notation.source, problems)), scratch)
        rows["CTranslate2, int8"] = meter, percent(list(map(notation.decode, problems, written)))
    yield from ("| first drafts alone | a second | accuracy |", "|---|---:|---:|")
    yield from (f"| {name} | {meter.rate:.1f} | {right} |" for name, (meter, right) in rows.items())


def _calls(traces: Sequence[Trace]) -> list[list[Call]]:
    paper = Notation.of(load_task("mwp", "paper"))
    stages: list[list[Call]] = [[], [], []]
    for trace in traces:
        source, feedback = paper.source(trace.problem), trace.turns[0].feedback
        draft, last = (paper.encode(trace.problem, turn.text) for turn in (trace.turns[0], trace.turns[-1]))
        rejected = feedback is not None and feedback.rejects
        stages[0].append((source, draft))
        stages[1].append((f"{source} {draft}", _FEEDBACK if rejected else _NO_HINT))
        stages[2] += [(f"{source} {draft} {_FEEDBACK}", last)] * rejected
    return stages


def _spread(traces: Sequence[Trace], count: int) -> list[Trace]:
    """The middle one of each of `count` equal parts, in the order of the work that they took."""
    ordered = sorted((t for t in traces if t.turns), key=lambda t: (len(t.turns), sum(len(x.text) for x in t.turns)))
    count = min(count, len(ordered))
    return [ordered[(2 * part + 1) * len(ordered) // (2 * count)] for part in range(count)]
