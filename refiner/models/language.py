"""What seq2seq and causal models share as `TrainableModel`s: batched generation and scoring."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from refiner.models.backbone import Backbone
from refiner.models.batches import Head, Row, by_length, split_by_sequence
from refiner.models.examples import REFLECTION, Prompt, TrainingExample
from refiner.models.search import Allowed, Found, Search
from refiner.runtime.device import within_memory
from refiner.types import Completion

Ids = tuple[int, ...]


class LanguageModel(Backbone, ABC):
    solves = True
    head_type = Head

    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        reflection = self.tokens.after("solution", REFLECTION)[:1] if self.settings.get("reflects") else ()
        self.stops = [self.tokens.end, *reflection]
        self._grammar = lru_cache(maxsize=None)(self._build_grammar)

    def generate(
        self,
        prompts: Sequence[Prompt],
        n: int = 1,
        *,
        top_p: float | None = None,
        openings: Sequence[tuple[str, ...]] | None = None,
        least: float = 0.0,
    ) -> list[list[Completion]]:
        sources = [self.tokens.source(prompt) for prompt in prompts]
        prefixes = [self.tokens.of(prompt.prefix) for prompt in prompts]
        groups = defaultdict(list)  # In `generate`, a decoder's prefixes of unequal length can't share a batch.
        for index, prefix in enumerate(prefixes):
            groups[0 if self.tokens.fast else len(prefix)].append(index)
        copies = 1 if self.tokens.fast else n
        sizes = [
            copies * (len(source + prefix) + 1) + n * self.max_output
            for source, prefix in zip(sources, prefixes, strict=True)
        ]

        def find(batch: Sequence[int]) -> list[list[Found]]:
            rules = None if openings is None else [self._grammar(prompts[i].prefix[:1], openings[i]) for i in batch]
            search = Search(self.head, self.stops, self.max_output, n, top_p, rules, least)
            with self._running():
                return self._search(search, [sources[i] for i in batch], [prefixes[i] for i in batch])

        found: dict[int, list[Found]] = {}
        for group in groups.values():
            for places in by_length([sizes[i] for i in group], 4 * self._budget):
                batch = [group[place] for place in places]
                found |= zip(batch, within_memory(find, batch), strict=True)
        return [[self._output(ids) for ids, _ in found[index]] for index in range(len(prompts))]

    def choose(self, prompts: Sequence[Prompt], options: Sequence[Sequence[str]]) -> list[list[float]]:
        """An option is read off the pass over any other that shares all but its last token."""
        passes: dict[tuple[Prompt, str], tuple[Ids, TrainingExample]] = {}
        for prompt, mine in zip(prompts, options, strict=True):
            ids = {option: self.tokens.after(prompt.prefix, option) for option in mine}
            longest = sorted(ids.items(), key=lambda pair: -len(pair[1]))
            for option, tokens in ids.items():
                other = next(other for other, theirs in longest if theirs[: len(tokens) - 1] == tokens[:-1])
                passes[prompt, option] = tokens, TrainingExample(prompt, other)
        among = sorted({token for tokens, _ in passes.values() for token in tokens})
        examples = list(dict.fromkeys(example for _, example in passes.values()))
        tables = dict(zip(examples, self._score(examples, among), strict=True))

        def read(tokens: Ids, example: TrainingExample) -> float:
            return float(sum(tables[example][place][among.index(token)] for place, token in enumerate(tokens)))

        return [[read(*passes[prompt, o]) for o in mine] for prompt, mine in zip(prompts, options, strict=True)]

    def count_tokens(self, text: str) -> int:
        return len(self.tokens.of(text))

    def score(self, examples: Sequence[TrainingExample]) -> list[list[float]]:
        return self._score(examples)

    def _score(self, examples: Sequence[TrainingExample], among: Sequence[int] = ()) -> list[list[Any]]:
        def run(rows: Sequence[Row]) -> list[list[list[Any]]]:
            with self._running():
                values = self._log_probabilities(rows, among)
            return split_by_sequence(values.tolist(), rows)

        return [sequence for row in self._in_batches(run, self.tokens.rows(examples)) for sequence in row]

    def _log_probabilities(self, rows: Sequence[Row], among: Sequence[int]) -> Any:
        return self.head.log_probabilities(self.model, self._inputs(rows), among)

    @abstractmethod
    def _search(self, search: Search, sources: list[Ids], prefixes: list[Ids]) -> list[list[Found]]: ...

    def _build_grammar(self, prefix: str, openings: tuple[str, ...]) -> Allowed:
        following: dict[Ids, set[int]] = defaultdict(set)
        for tokens in (self.tokens.after(prefix, opening) for opening in openings):
            for place, token in enumerate(tokens):
                following[tokens[:place]].add(token)
        end = self.tokens.end
        return lambda written: [end] if end in written else sorted(following.get(written, ())) or None

    def _output(self, ids: list[int]) -> Completion:
        end = next((place for place, token in enumerate(ids) if token in self.stops), len(ids))
        text = self.tokens.tokenizer.decode(ids[:end], skip_special_tokens=True, clean_up_tokenization_spaces=False)
        return Completion(text.strip(), cut_off=end == len(ids), output_tokens=min(end + 1, len(ids)))
