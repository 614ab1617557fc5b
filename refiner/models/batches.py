"""Training examples as tensors, and their log-probabilities: the one forward pass behind both training and scoring."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import Any

import torch

from refiner.models.examples import END, Prompt, TrainingExample
from refiner.models.seq2seq import has_fast_path

IGNORED = -100
_PACKED_TOKENS = 192


@dataclass(frozen=True)
class Row:
    """One encoder input, with the decoder sequences that read it as (tokens, how many of them are only given)."""

    source: tuple[int, ...]
    sequences: tuple[tuple[tuple[int, ...], int], ...]

    @property
    def length(self) -> int:
        return sum(len(tokens) for tokens, _ in self.sequences)


class Tokens:
    """A tokenizer, and what a model's family needs around it."""

    def __init__(self, tokenizer: Any, config: Any, max_input: int) -> None:
        self.tokenizer, self.max_input = tokenizer, max_input
        self.causal = not config.is_encoder_decoder
        self.relative = has_fast_path(config)
        """Positions are relative, so sequences can be packed side by side or padded on the left."""
        self.end: int = tokenizer.eos_token_id
        self.pad: int = self.end if tokenizer.pad_token_id is None else tokenizer.pad_token_id
        start = getattr(config, "decoder_start_token_id", None)
        self.start: int = self.pad if start is None else start
        self.of: Callable[[str], tuple[int, ...]] = lru_cache(maxsize=8192)(self._tokenize)

    def _tokenize(self, text: str) -> tuple[int, ...]:
        text = text.replace(END, self.tokenizer.eos_token)
        return tuple(self.tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"])

    def source(self, prompt: Prompt) -> tuple[int, ...]:
        """A problem that is too long loses its middle; what is attached to it is never cut."""
        problem = self.of(prompt.problem)
        if self.cuts(prompt):
            problem = problem[: self.max_input // 2] + problem[-(self.max_input // 2) :]
        if self.causal and self.tokenizer.chat_template:
            text = self.tokenizer.decode(problem) if self.cuts(prompt) else prompt.problem
            turn = [{"role": "user", "content": f"{text} {prompt.attached}".strip()}]
            return self.of(self.tokenizer.apply_chat_template(turn, add_generation_prompt=True, tokenize=False))
        return problem + self.of(prompt.attached) + (self.of("\n") if self.causal else (self.end,))

    def cuts(self, prompt: Prompt) -> bool:
        return len(self.of(prompt.problem)) > self.max_input

    def rows(self, examples: Sequence[TrainingExample]) -> list[Row]:
        """Neighbours with the same encoder input share a row. The order of the examples is kept."""
        rows: list[Row] = []
        for example in examples:
            source, prefix = self.source(example.prompt), self.of(example.prompt.prefix)
            sequence = (prefix + self.of(example.target), 0 if example.whole else len(prefix))
            if self.relative and rows and rows[-1].source == source and rows[-1].length < _PACKED_TOKENS:
                rows[-1] = Row(source, (*rows[-1].sequences, sequence))
            else:
                rows.append(Row(source, (sequence,)))
        return rows

    def padded(self, rows: Sequence[Sequence[int]], fill: int, left: bool = False) -> Any:
        width = max(map(len, rows))
        gaps = [[fill] * (width - len(row)) for row in rows]
        return torch.tensor([[*gap, *row] if left else [*row, *gap] for row, gap in zip(rows, gaps, strict=True)])

    def encoder_inputs(self, sources: Sequence[Sequence[int]]) -> dict[str, Any]:
        ones = [[1] * len(source) for source in sources]
        return {"input_ids": self.padded(sources, self.pad), "attention_mask": self.padded(ones, 0)}

    def collate(self, rows: Sequence[Row]) -> dict[str, Any]:
        """The model's inputs, and `labels` in line with its logits."""
        labels = [[t for tokens, given in row.sequences for t in (*[IGNORED] * given, *tokens[given:])] for row in rows]
        if self.causal:
            batch = self.encoder_inputs([row.source + row.sequences[0][0][:-1] for row in rows])
            labels = [[IGNORED] * (len(row.source) - 1) + mine for row, mine in zip(rows, labels, strict=True)]
            return batch | {"labels": self.padded(labels, IGNORED)}
        shifted = [[t for tokens, _ in row.sequences for t in (self.start, *tokens[:-1])] for row in rows]
        batch = self.encoder_inputs([row.source for row in rows])
        batch |= {"decoder_input_ids": self.padded(shifted, self.pad), "labels": self.padded(labels, IGNORED)}
        if any(len(row.sequences) > 1 for row in rows):
            owners = [[i for i, (tokens, _) in enumerate(row.sequences) for _ in tokens] for row in rows]
            owner = self.padded(owners, -1)
            visible = (owner[:, :, None] == owner[:, None, :]).tril()
            batch["decoder_attention_mask"] = torch.where(visible, 0.0, -1e9)[:, None]
        return batch


class Head:
    """Makes a model's output layer compute only the positions that count and, if given, only a small vocabulary.

    The weights are left as they are, so checkpoints load in plain transformers.
    """

    def __init__(self, model: Any, vocabulary: Sequence[int] | None) -> None:
        self.layer = model.get_output_embeddings()
        self.trimmed = bool(vocabulary)
        self.tokens = torch.tensor(sorted(vocabulary)) if vocabulary else torch.arange(self.layer.out_features)
        """The token that each logit stands for."""

    def log_probabilities(self, model: Any, batch: dict[str, Any], among: Sequence[int] = ()) -> Any:
        """Of each label that is not ignored, row after row; or of each of the tokens `among`, in that label's place."""
        counted = batch["labels"] != IGNORED
        labels = batch["labels"][counted][:, None]
        labels = labels.new_tensor([among] * len(labels)) if among else labels
        self.layer.forward = lambda hidden: self.logits(hidden[counted])
        try:
            logits = model(**{key: value for key, value in batch.items() if key != "labels"}, use_cache=False).logits
        finally:
            del self.layer.forward
        tokens = self.tokens.to(labels.device)
        places = torch.searchsorted(tokens, labels).clamp(max=len(tokens) - 1)
        scores = logits.float().log_softmax(-1).gather(1, places).where(tokens[places] == labels, -20.0)
        return scores if among else scores[:, 0]

    def logits(self, hidden: Any) -> Any:
        if not self.trimmed:
            return type(self.layer).forward(self.layer, hidden)
        return torch.nn.functional.linear(hidden, self.layer.weight[self.tokens.to(hidden.device)])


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
