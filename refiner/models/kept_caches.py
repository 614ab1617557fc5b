"""The keys and values of what a local model has read or written, so that it goes on without reading that again."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Self

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import DynamicCache

_MOST_BYTES = 2**31
"""They are kept on the host, and the oldest go first."""


@dataclass(frozen=True)
class Cached:
    tokens: tuple[int, ...] = ()
    tensors: tuple[Any, ...] = ()
    """Each layer's keys and then its values, by token, head and dimension."""

    @classmethod
    def of(cls, tokens: tuple[int, ...], cache: Any, row: int, mask: Any) -> Self:
        """A row of a batch, without its padding."""
        places = mask.nonzero()[: len(tokens), 0]
        parts = (part for layer in cache.layers for part in (layer.keys, layer.values))
        return cls(tokens, tuple(part[row].transpose(0, 1)[places] for part in parts))


class KeptCaches:
    def __init__(self) -> None:
        self._kept: deque[Cached] = deque()

    def add(self, cached: Cached) -> None:
        self._kept.append(Cached(cached.tokens, tuple(tensor.cpu() for tensor in cached.tensors)))
        token_bytes = sum(tensor[0].nbytes for tensor in cached.tensors)
        while token_bytes * sum(len(each.tokens) for each in self._kept) > _MOST_BYTES:
            self._kept.popleft()

    def longest(self, tokens: Sequence[int], best: Cached) -> Cached:
        """The longest start of `tokens` that is kept, unless `best` is as long."""
        tokens = tuple(tokens)
        for each in self._kept:
            if len(tokens) > (known := len(best.tokens)) and each.tokens[: known + 1] == tokens[: known + 1]:
                known = len(common_start([each.tokens, tokens]))
                best = Cached(tokens[:known], tuple(tensor[:known] for tensor in each.tensors))
        return best


def common_start(sequences: Iterable[Sequence[int]]) -> tuple[int, ...]:
    columns = zip(*sequences, strict=False)
    return tuple(column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns))


def stacked(rows: Sequence[Cached], model: Any) -> Any:
    """A batch's cache, padded on the left."""
    cache = DynamicCache(config=model.config)
    example = next((row.tensors for row in rows if row.tokens), ())

    def batch(place: int) -> torch.Tensor:
        tensors = [(row.tensors[place] if row.tokens else example[place][:0]).to(model.device) for row in rows]
        return pad_sequence(tensors, batch_first=True, padding_side="left").transpose(1, 2)

    for layer in range(len(example) // 2):
        cache.update(batch(2 * layer), batch(2 * layer + 1), layer)
    return cache
