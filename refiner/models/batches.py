"""Training examples as tensors, and their log-probabilities: the one forward pass behind both training and scoring."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import Any

import torch

from refiner.models.decoding import HIDDEN
from refiner.models.examples import END, Prompt, TrainingExample
from refiner.runtime.device import upload

IGNORED = -100
UNKNOWN = -20.0
"""The log-probability of what a model has no output for."""
_PACKED_TOKENS = 192


@dataclass(frozen=True)
class Row:
    """One input, with the sequences that follow it as (tokens, how many of them are only given)."""

    source: tuple[int, ...]
    sequences: tuple[tuple[tuple[int, ...], int], ...]

    @property
    def length(self) -> int:
        return sum(len(tokens) for tokens, _ in self.sequences)

    @property
    def labels(self) -> list[int]:
        return [token for tokens, given in self.sequences for token in (*[IGNORED] * given, *tokens[given:])]

    @property
    def owners(self) -> list[int]:
        """The sequence that each token belongs to."""
        return [index for index, (tokens, _) in enumerate(self.sequences) for _ in tokens]

    def shifted(self, start: int) -> list[int]:
        """What the model reads in each label's place."""
        return [token for tokens, _ in self.sequences for token in (start, *tokens[:-1])]


class Tokens(ABC):
    """A tokenizer, and what a kind of model needs around it."""

    fast = False
    """Sequences can lie side by side behind one input, so the model gets packed rows, our search and a trimmed head."""

    def __init__(self, tokenizer: Any, config: Any, max_input: int) -> None:
        self.tokenizer, self.max_input = tokenizer, max_input
        self.context: float = getattr(config, "max_position_embeddings", math.inf)
        self.end: int = tokenizer.eos_token_id
        self.pad: int = self.end if tokenizer.pad_token_id is None else tokenizer.pad_token_id
        self.of: Callable[[str], tuple[int, ...]] = lru_cache(maxsize=8192)(self._tokenize)

    def _tokenize(self, text: str) -> tuple[int, ...]:
        text = text.replace(END, self.tokenizer.eos_token or "")
        return tuple(self.tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"])

    @abstractmethod
    def source(self, prompt: Prompt) -> tuple[int, ...]:
        """What the model reads before the prompt's prefix."""

    @abstractmethod
    def collate(self, rows: Sequence[Row]) -> dict[str, Any]:
        """The model's inputs, and `labels` in line with its logits."""

    def positions(self, row: Row) -> int:
        """How many of the model's `context` a row takes."""
        return max(len(row.source), *(len(tokens) for tokens, _ in row.sequences))

    def after(self, prefix: str, text: str) -> tuple[int, ...]:
        """The tokens of `text` as a new word after `prefix`, which may be empty."""
        return self.of(text)

    def cut(self, prompt: Prompt) -> str:
        """What the user should know if the prompt does not fit."""
        note = f"the problem is longer than the model's {self.max_input} tokens, so its middle was cut"
        return note * (len(self.of(prompt.problem)) > self.max_input)

    def _problem(self, prompt: Prompt) -> tuple[int, ...]:
        """A problem that is too long loses its middle; what is attached to it is never cut."""
        problem, half = self.of(prompt.problem), self.max_input // 2
        return problem[:half] + problem[-half:] if len(problem) > self.max_input else problem

    def rows(self, examples: Sequence[TrainingExample]) -> list[Row]:
        """Neighbours with the same input share a row. The order of the examples is kept."""
        rows: list[Row] = []
        for example in examples:
            source, prefix = self.source(example.prompt), self.of(example.prompt.prefix)
            sequence = (prefix + self.after(example.prompt.prefix, example.target), 0 if example.whole else len(prefix))
            if self.fast and rows and rows[-1].source == source and rows[-1].length < _PACKED_TOKENS:
                rows[-1] = Row(source, (*rows[-1].sequences, sequence))
            else:
                rows.append(Row(source, (sequence,)))
        return rows

    def padded(self, rows: Sequence[Sequence[int]], fill: int, left: bool = False) -> Any:
        width = max(map(len, rows))
        gaps = [[fill] * (width - len(row)) for row in rows]
        return torch.tensor([[*gap, *row] if left else [*row, *gap] for row, gap in zip(rows, gaps, strict=True)])

    def inputs(self, rows: Sequence[Sequence[int]], left: bool = False) -> dict[str, Any]:
        ones = [[1] * len(row) for row in rows]
        return {"input_ids": self.padded(rows, self.pad, left), "attention_mask": self.padded(ones, 0, left)}


def attention_bias(sees: Any) -> Any:
    """For every head, from whether each place of each row sees each other."""
    return torch.where(sees, 0.0, HIDDEN)[:, None]


class Head:
    """Makes a model's output layer compute only the positions that count and, if given, only a small vocabulary.

    The weights are left as they are, so checkpoints load in plain transformers.
    """

    def __init__(self, model: Any, vocabulary: Sequence[int] | None) -> None:
        self.layer = model.get_output_embeddings()
        self.trimmed = bool(vocabulary)
        self.tokens = torch.tensor(sorted(vocabulary)) if vocabulary else torch.arange(self.layer.out_features)
        """The token that each logit stands for."""
        self._tokens_on = lru_cache(lambda device, tokens=self.tokens: upload(tokens, device))

    def log_probabilities(self, model: Any, batch: dict[str, Any], among: Sequence[int] = ()) -> Any:
        """Of each label that is not ignored, row after row; or of each of the tokens `among`, in that label's place."""
        counted = batch["labels"] != IGNORED
        self.layer.forward = lambda hidden: self.logits(hidden[counted])
        try:
            logits = model(**{key: value for key, value in batch.items() if key != "labels"}, use_cache=False).logits
        finally:
            del self.layer.forward
        return self.read(logits, batch["labels"][counted], among)

    def read(self, logits: Any, labels: Any, among: Sequence[int]) -> Any:
        labels = labels.new_tensor([among] * len(labels)) if among else labels[:, None]
        tokens = self._tokens_on(labels.device)
        places = torch.searchsorted(tokens, labels).clamp(max=len(tokens) - 1)
        scores = logits.float().log_softmax(-1).gather(1, places).where(tokens[places] == labels, UNKNOWN)
        return scores if among else scores[:, 0]

    def logits(self, hidden: Any) -> Any:
        if not self.trimmed:
            return type(self.layer).forward(self.layer, hidden)
        return torch.nn.functional.linear(hidden, self.layer.weight[self._tokens_on(hidden.device)])


def by_length(sizes: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Indices in batches of like size, each within a budget of tokens once it is padded."""
    batch: list[int] = []
    for index in sorted(range(len(sizes)), key=sizes.__getitem__):
        if batch and (len(batch) + 1) * sizes[index] > budget:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def split_by_sequence(values: Sequence[Any], rows: Sequence[Row]) -> list[list[list[Any]]]:
    """`log_probabilities`, for each row and each of its sequences."""
    counts = [[len(tokens) - given for tokens, given in row.sequences] for row in rows]
    ends = accumulate(count for row in counts for count in row)
    return [[list(values[(end := next(ends)) - count : end]) for count in row] for row in counts]
