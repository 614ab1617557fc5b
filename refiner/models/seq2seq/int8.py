"""int8 matrix products for inference on an x86 CPU, by the oneDNN kernels that come with torch.

Each token has its own scale, so a result does not depend on the rest of its batch.
"""

import platform
from functools import cache
from typing import Any

import torch

_ZERO = 128
_LARGEST_WEIGHT = 63
"""Seven bits: without VNNI instructions, the sum of two 8-bit products can overflow."""


class _Rounder:
    """Neighbouring layers often read the same tensor, which is then rounded once."""

    def __init__(self) -> None:
        self._last: tuple[Any, Any, Any] = (None, None, None)

    def __call__(self, hidden: Any) -> tuple[Any, Any]:
        last = self._last
        if hidden is not last[0]:
            largest = torch.maximum(hidden.amax(-1, keepdim=True), -hidden.amin(-1, keepdim=True))
            scales = largest.clamp_(min=1e-20).div_(_ZERO - 1)
            zero = hidden.new_full(hidden.shape[-1:], _ZERO + 0.5)  # A row, since the kernel is slow on a scalar.
            rounded = torch.addcmul(zero, hidden, scales.reciprocal()).int().to(torch.uint8)
            last = self._last = (hidden, rounded, scales)
        return last[1:]


class Int8Linear(torch.nn.Module):
    weight = None
    """T5 asks for its type."""

    def __init__(self, weight: Any, rounder: _Rounder) -> None:
        super().__init__()
        self.rounder, self.scales = rounder, weight.abs().amax(1).clamp(min=1e-20) / _LARGEST_WEIGHT
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        self.packed = torch.ops.onednn.qlinear_prepack((weight / self.scales[:, None]).round().to(torch.int8), None)

    def forward(self, hidden: Any) -> Any:
        rounded, scales = self.rounder(hidden)
        product = torch.ops.onednn.qlinear_pointwise(
            rounded, 1.0, _ZERO, self.packed, self.scales, self.zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return product.mul_(scales)


class _Norm(torch.nn.Module):
    """T5's layer norm, in fewer passes over its input."""

    def __init__(self, layer: Any) -> None:
        super().__init__()
        self.weight, self.epsilon = layer.weight, layer.variance_epsilon

    def forward(self, hidden: Any) -> Any:
        variance = torch.linalg.vector_norm(hidden, dim=-1, keepdim=True).square() / hidden.shape[-1]
        return (hidden * (variance + self.epsilon).rsqrt()).mul_(self.weight)


@cache
def available() -> bool:
    """The kernels are not in torch's stable interface, so they are tried before they are trusted."""
    if platform.machine().lower() not in ("x86_64", "amd64"):
        return False
    ones = torch.ones(8, 64)
    try:
        return bool(torch.allclose(Int8Linear(ones, _Rounder())(ones), ones @ ones.T, rtol=1e-3))
    except (AttributeError, RuntimeError):
        return False


def quantize(model: Any) -> None:
    """In place, for the layers of a T5's blocks. The embeddings and the output layer stay as they are."""
    rounder = _Rounder()
    for module in [*model.encoder.block.modules(), *model.decoder.block.modules()]:
        for name, layer in list(module.named_children()):
            if type(layer) is torch.nn.Linear:
                setattr(module, name, Int8Linear(layer.weight.detach(), rounder))
            elif name == "layer_norm":
                setattr(module, name, _Norm(layer))
            elif isinstance(layer, torch.nn.GELU):
                layer.approximate = "none"  # Three times as fast as tanh, and nearer to it than the rounding is.
