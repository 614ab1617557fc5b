"""Gradient descent with torch, for both built-in networks."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import torch
from torch.nn import functional

from refiner.scorers.builtin.arrays import Array, Numpy, Runs
from refiner.scorers.builtin.tokens import EDGE, UNKNOWN

_RATE = 3e-3
_PRECISION = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
_OWN_WORDS = 600
"""So many of the commonest words learn a vector of their own, beside the pretrained one."""

Batch = TypeVar("Batch", bound=tuple[Any, ...])


class _Max(torch.autograd.Function):
    """Several times as fast as the gradient of `scatter_reduce`."""

    @staticmethod
    def forward(context: Any, table: Array, runs: Runs) -> Array:
        empty = table.new_zeros(len(runs.lengths), table.shape[1])
        most = empty.scatter_reduce_(0, runs.owner[:, None].expand_as(table), table, "amax", include_self=False)
        context.owner, context.chosen = runs.owner, torch.eq(table, most[runs.owner], out=torch.empty_like(table))
        return most

    @staticmethod
    def backward(context: Any, *gradients: Array) -> Array:
        return gradients[0].index_select(0, context.owner).mul_(context.chosen), None


class _Linear(torch.autograd.Function):
    """In bfloat16 where the processor has it. Rows are padded, since each new shape is compiled."""

    @staticmethod
    def forward(context: Any, weights: Array, *inputs: Array) -> Array:
        context.widths, context.weights = [table.shape[1] for table in inputs], weights[:-1].to(_PRECISION)
        context.inputs = _padded(*inputs)
        return (context.inputs @ context.weights)[: len(inputs[0])] + weights[-1]

    @staticmethod
    def backward(context: Any, *gradients: Array) -> Array:
        [gradient], padded = gradients, _padded(*gradients)
        of_weights = torch.cat([(context.inputs.T @ padded).float(), gradient.sum(0, keepdim=True)])
        of_inputs = (padded @ context.weights.T)[: len(gradient)].split(context.widths, dim=1)
        needed = context.needs_input_grad[1:]
        return of_weights, *(table.float() if need else None for table, need in zip(of_inputs, needed, strict=True))


def _padded(*tables: Array) -> Array:
    rows, widths = len(tables[0]), [table.shape[1] for table in tables]
    step = 1 << max(rows.bit_length() - 3, 4)
    joined = torch.empty(rows + -rows % step, sum(widths), dtype=_PRECISION)
    joined[rows:] = 0
    for part, table in zip(joined[:rows].split(widths, dim=1), tables, strict=True):
        part.copy_(table)
    return joined


class Torch(Numpy):
    def __init__(self, dropout: float) -> None:
        self.dropout = dropout

    def linear(self, weights: Array, *inputs: Array) -> Array:
        return _Linear.apply(weights, *inputs)

    def relu(self, table: Array) -> Array:
        return table.relu()

    def join(self, *tables: Array) -> Array:
        return torch.cat(tables, dim=1)

    def take(self, table: Array, rows: Array) -> Array:
        return table.index_select(0, rows.flatten()).view(len(rows), -1)

    def mean(self, table: Array, runs: Runs) -> Array:
        total = table.new_zeros(len(runs.lengths), table.shape[1]).index_add(0, runs.owner, table)
        return total / runs.lengths.clamp(min=1)[:, None]

    def max(self, table: Array, runs: Runs) -> Array:
        return _Max.apply(table, runs)

    def product(self, left: Array, right: Array) -> Array:
        return (torch.as_tensor(left, dtype=_PRECISION) @ torch.as_tensor(right, dtype=_PRECISION)).float()

    def noise(self, table: Array) -> Array:
        return table * (torch.rand_like(table) > self.dropout) / (1 - self.dropout)


def as_tensors(batch: Batch) -> Batch:
    tables = (Runs(*map(torch.from_numpy, t)) if isinstance(t, Runs) else torch.from_numpy(t) for t in batch)
    return type(batch)(*tables)


def drop_words(words: Array, least: float, most: float) -> None:
    """The rarer a word, the more often, since rare words let a network learn its problems by heart."""
    chance = least + (most - least) * (words / _OWN_WORDS).clamp(max=1)
    words[(torch.rand(words.shape) < chance) & (words > EDGE)] = UNKNOWN


def descend(
    shapes: Mapping[str, tuple[int, int]],
    vectors: Array,
    loss: Callable[[Mapping[str, Array]], Array],
    steps: int,
    decay: float,
    seed: int,
) -> dict[str, Array]:
    """`loss` takes the next batch. The table of words is learnt as a projection of `vectors`."""
    torch.manual_seed(seed)
    words = next(name for name in shapes if name.endswith("words"))
    pretrained, width = torch.from_numpy(vectors).to(_PRECISION), shapes[words][1]
    learnt = {name: torch.randn(shape) * 0.7 * shape[0] ** -0.5 for name, shape in shapes.items()}
    learnt[words] = torch.randn(min(_OWN_WORDS, len(vectors)), width) * 0.2
    projection = torch.randn(vectors.shape[1], width) * 0.3 * vectors.shape[1] ** -0.5
    parameters = [table.requires_grad_() for table in (projection, *learnt.values())]

    def weights() -> dict[str, Array]:
        own = functional.pad(learnt[words], (0, 0, 0, len(vectors) - len(learnt[words])))
        return learnt | {words: own + Torch(0).product(pretrained, projection)}

    torch.set_flush_denormal(True)
    optimizer = torch.optim.AdamW(parameters, _RATE, weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min((step + 1) / 0.05, steps - step) / steps)
    for _ in range(steps):
        optimizer.zero_grad()
        loss(weights()).backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.step()
        schedule.step()
    torch.set_flush_denormal(False)
    return {name: table.detach().numpy() for name, table in weights().items()}
