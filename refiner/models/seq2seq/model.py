"""An encoder-decoder as a `TrainableModel`: batched generation and scoring."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import torch

from refiner.models.batches import Head, Row, Tokens, by_length, split_by_sequence
from refiner.models.examples import REFLECTION, Prompt, TrainingExample
from refiner.models.loading import load_model
from refiner.models.seq2seq import int8
from refiner.models.seq2seq.encoding import Encoder
from refiner.models.seq2seq.search import Allowed, Found, Search
from refiner.models.seq2seq.t5 import Decoding
from refiner.models.trainable import Output, read_settings
from refiner.runtime.device import best_device, supports_bf16, within_memory
from refiner.types import InputError, Precision, Trace

_BATCH_TOKENS = {"cpu": 6000, "mps": 12000, "cuda": 60000}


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
        self._grammar = lru_cache(maxsize=None)(self._build_grammar)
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

    def generate(
        self,
        prompts: Sequence[Prompt],
        n: int = 1,
        *,
        top_p: float | None = None,
        openings: Sequence[tuple[str, ...]] | None = None,
        least: float = 0.0,
    ) -> list[list[Output]]:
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
            rules = None if openings is None else [self._grammar(openings[i]) for i in batch]
            search = Search(self.head, self.stops, self.max_output, n, top_p, rules, least)
            return self._search(search, [sources[i] for i in batch], [prefixes[i] for i in batch])

        found: dict[int, list[Found]] = {}
        for group in groups.values():
            for places in by_length([sizes[i] for i in group], 4 * self._budget):
                batch = [group[place] for place in places]
                found |= zip(batch, within_memory(find, batch), strict=True)
        return [[self._output(*pair) for pair in found[index]] for index in range(len(prompts))]

    def score(self, examples: Sequence[TrainingExample]) -> list[list[float]]:
        return self._score(examples)

    def choose(self, prompts: Sequence[Prompt], options: Sequence[Sequence[str]]) -> list[list[float]]:
        """An option is read off the pass over any other that shares all but its last token."""
        of = self.tokens.of
        among = sorted({token for mine in options for option in mine for token in of(option)})
        passes: dict[tuple[Prompt, str], TrainingExample] = {}
        for prompt, mine in zip(prompts, options, strict=True):
            longest = sorted(mine, key=self.count_tokens, reverse=True)
            for option in mine:
                stem = of(option)[:-1]
                passes[prompt, option] = TrainingExample(prompt, next(o for o in longest if of(o)[: len(stem)] == stem))
        examples = list(dict.fromkeys(passes.values()))
        tables = dict(zip(examples, self._score(examples, among), strict=True))

        def read(prompt: Prompt, option: str) -> float:
            table = tables[passes[prompt, option]]
            return float(sum(table[place][among.index(token)] for place, token in enumerate(of(option))))

        return [[read(prompt, option) for option in mine] for prompt, mine in zip(prompts, options, strict=True)]

    def count_tokens(self, text: str) -> int:
        return len(self.tokens.of(text))

    def record_usage(self, trace: Trace, prompt: Prompt, outputs: Sequence[Output] = ()) -> None:
        trace.cost.input_tokens += len(self.tokens.source(prompt)) + len(self.tokens.of(prompt.prefix))
        trace.cost.output_tokens += sum(output.tokens for output in outputs)
        note = f"the problem is longer than the model's {self.tokens.max_input} tokens, so its middle was cut"
        if self.tokens.cuts(prompt) and note not in trace.notes:
            trace.notes.append(note)

    def _score(self, examples: Sequence[TrainingExample], among: Sequence[int] = ()) -> list[list[Any]]:
        def run(rows: Sequence[Row]) -> list[list[list[Any]]]:
            with torch.no_grad(), self._autocast():
                inputs = self._placed(self.tokens.collate(rows)) | self.encoder([row.source for row in rows])
                values = self.head.log_probabilities(self.model, inputs | {"input_ids": None}, among)
            return split_by_sequence(values.tolist(), rows)

        rows = self.tokens.rows(examples)
        scored: dict[int, list[list[Any]]] = {}
        for batch in by_length([len(row.source) + row.length for row in rows], self._budget // 2):
            scored |= zip(batch, within_memory(run, [rows[index] for index in batch]), strict=True)
        return [sequence for index in range(len(rows)) for sequence in scored[index]]

    def _build_grammar(self, openings: tuple[str, ...]) -> Allowed:
        following: dict[tuple[int, ...], set[int]] = defaultdict(set)
        for tokens in map(self.tokens.of, openings):
            for place, token in enumerate(tokens):
                following[tokens[:place]].add(token)
        end = self.tokens.end
        return lambda written: [end] if end in written else sorted(following.get(written, ())) or None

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
