"""A trained sequence-to-sequence model at inference: batched writing and scoring."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch

from refiner.files import read_versioned
from refiner.models.batches import Head, Row, Tokens, by_length, split_by_sequence
from refiner.models.examples import REFLECTION, Lesson, Prompt
from refiner.models.loading import load_model
from refiner.models.seq2seq import int8
from refiner.models.seq2seq.encoding import Encoder
from refiner.models.seq2seq.search import Allowed, Found, Search
from refiner.models.seq2seq.t5 import Decoding
from refiner.runtime.device import best_device, supports_bf16, within_memory
from refiner.types import InputError, Precision, Trace

SETTINGS = "refiner.json"
"""Beside a checkpoint: its trimmed vocabulary, and whether it was taught reflections."""
SETTINGS_FORMAT = 1

_BATCH_TOKENS = {"cpu": 6000, "mps": 12000, "cuda": 60000}


@dataclass(frozen=True)
class Output:
    text: str
    log_probability: float
    """Sure to be there only after a beam search."""
    tokens: int
    cut_off: bool


def read_settings(folder: str | Path) -> dict[str, Any]:
    path = Path(folder) / SETTINGS
    return read_versioned(path, SETTINGS_FORMAT) if path.is_file() else {}


class Seq2Seq:
    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        settings: dict[str, Any],
        max_input: int,
        max_output: int,
        precision: Precision,
    ) -> None:
        if not model.config.is_encoder_decoder:
            raise InputError(f"{model.name_or_path} is not a seq2seq model, and a run's generator and critic must be")
        self.model, self.max_output = model.eval(), max_output
        self.tokens = Tokens(tokenizer, model.config, max_input)
        self.encoder = Encoder(model, self.tokens)
        self.head = Head(model, settings.get("vocabulary"))
        self.stops = [self.tokens.end, *(self.tokens.of(REFLECTION)[:1] if settings.get("reflects") else ())]
        device = model.device.type
        can_round = device == "cpu" and self.tokens.relative and int8.available()
        if precision == "int8" and not can_round:
            raise InputError("int8 is for T5 models on an x86 CPU: leave --precision at auto")
        fastest = "int8" if can_round else "bf16" if supports_bf16(device) else "fp32"
        self.precision = fastest if precision == "auto" else precision
        if self.precision == "int8":
            int8.quantize(model)

    @classmethod
    def load(cls, folder: str | Path, max_input: int, max_output: int, precision: Precision = "auto") -> Self:
        model, tokenizer = load_model(folder)
        return cls(model.to(best_device()), tokenizer, read_settings(folder), max_input, max_output, precision)

    def write(
        self,
        prompts: Sequence[Prompt],
        n: int = 1,
        *,
        top_p: float | None = None,
        allowed: Sequence[Allowed] | None = None,
        least: float = 0.0,
    ) -> list[list[Output]]:
        """`n` outputs for each prompt: the likeliest first, or, with `top_p`, nucleus samples.

        A beam search may give up on outputs that are less likely than `least`.
        """
        sources = [self.tokens.source(prompt) for prompt in prompts]
        prefixes = [(self.tokens.start, *self.tokens.of(prompt.prefix)) for prompt in prompts]
        groups = defaultdict(list)  # With absolute positions, prefixes of unequal length can't share a batch.
        for index, prefix in enumerate(prefixes):
            groups[0 if self.tokens.relative else len(prefix)].append(index)
        copies = 1 if self.tokens.relative else n
        sizes = [
            copies * len(source + prefix) + n * self.max_output
            for source, prefix in zip(sources, prefixes, strict=True)
        ]

        def find(batch: Sequence[int]) -> list[list[Found]]:
            rules = None if allowed is None else [allowed[i] for i in batch]
            search = Search(self.head, self.stops, self.max_output, n, top_p, rules, least)
            return self._search(search, [sources[i] for i in batch], [prefixes[i] for i in batch])

        found: dict[int, list[Found]] = {}
        for group in groups.values():
            for places in by_length([sizes[i] for i in group], 4 * self._budget):
                batch = [group[place] for place in places]
                found |= zip(batch, within_memory(find, batch), strict=True)
        return [[self._output(*pair) for pair in found[index]] for index in range(len(prompts))]

    def score(self, lessons: Sequence[Lesson]) -> list[list[float]]:
        """The log-probability of each token that a lesson teaches."""
        rows = self.tokens.rows(lessons)
        scored: dict[int, list[list[float]]] = {}
        for batch in by_length([len(row.source) + row.length for row in rows], self._budget // 2):
            scored |= zip(batch, within_memory(self._score, [rows[index] for index in batch]), strict=True)
        return [sequence for index in range(len(rows)) for sequence in scored[index]]

    def charge(self, trace: Trace, prompt: Prompt, outputs: Sequence[Output] = ()) -> None:
        """Add one use of the model to a trace's cost, and say so if the problem did not fit."""
        trace.cost.input_tokens += len(self.tokens.source(prompt)) + len(self.tokens.of(prompt.prefix))
        trace.cost.output_tokens += sum(output.tokens for output in outputs)
        note = f"the problem is longer than the model's {self.tokens.max_input} tokens, so its middle was cut"
        if self.tokens.cuts(prompt) and note not in trace.notes:
            trace.notes.append(note)

    def _score(self, rows: Sequence[Row]) -> list[list[list[float]]]:
        with torch.no_grad(), self._autocast():
            inputs = self._placed(self.tokens.collate(rows)) | self.encoder([row.source for row in rows])
            values = self.head.log_probabilities(self.model, inputs | {"input_ids": None})
        return split_by_sequence(values.tolist(), rows)

    def _search(
        self, search: Search, sources: list[tuple[int, ...]], prefixes: list[tuple[int, ...]]
    ) -> list[list[Found]]:
        start = self.tokens.padded(prefixes, self.tokens.start, left=True).to(self.model.device)
        with torch.no_grad(), self._autocast():
            encoded = self.encoder(sources)
            if not self.tokens.relative:
                return search.by_generate(self.model, encoded, start)
            mask = self.tokens.padded([[1] * len(prefix) for prefix in prefixes], 0, left=True).to(start.device)
            decoding = Decoding(self.model, encoded["encoder_outputs"][0], encoded["attention_mask"])
            return search.run(decoding, start, mask)

    def _output(self, ids: list[int], score: float) -> Output:
        end = next((place for place, token in enumerate(ids) if token in self.stops), len(ids))
        text = self.tokens.tokenizer.decode(ids[:end], skip_special_tokens=True, clean_up_tokenization_spaces=False)
        return Output(text.strip(), score, min(end + 1, len(ids)), cut_off=end == len(ids))

    @property
    def _budget(self) -> int:
        return _BATCH_TOKENS[self.model.device.type]

    def _placed(self, tensors: dict[str, Any]) -> dict[str, Any]:
        return {name: tensor.to(self.model.device) for name, tensor in tensors.items()}

    def _autocast(self) -> Any:
        return torch.autocast(self.model.device.type, torch.bfloat16, enabled=self.precision == "bf16")
