"""T5's decoder, a step at a time, on the weights of a transformers model.

A problem's beams or samples lie side by side in one row, each seeing only its own ancestors. So they share the
encoder's keys and values and the prefix, nothing is copied when beams change places, and ended ones cost nothing.
"""

from collections.abc import Iterator
from typing import Any

import torch

_HIDDEN = -1e9
_CPU_BAND = 24


class _Band:
    """The encoder's keys and values for some neighbouring rows. Batches are sorted, so a band has little padding."""

    def __init__(self, readers: list[Any], states: Any, mask: Any) -> None:
        longest = int(mask.sum(1).max())
        states, self.padding = states[:, :longest].contiguous(), (1.0 - mask[:, None, None, :longest]) * _HIDDEN

        def by_head(reader: Any, layer: Any) -> Any:
            return layer(states).unflatten(2, (reader.n_heads, -1)).transpose(1, 2).contiguous()

        self.read = [(by_head(reader, reader.k), by_head(reader, reader.v)) for reader in readers]

    def __len__(self) -> int:
        return len(self.padding)

    def keep(self, rows: Any) -> None:
        if not rows.all():
            self.padding, self.read = self.padding[rows], [(keys[rows], values[rows]) for keys, values in self.read]


class Decoding:
    """`states` is the encoder's output, and `mask` tells it from its padding."""

    def __init__(self, model: Any, states: Any, mask: Any) -> None:
        self.decoder, self.heads = model.decoder, model.config.num_heads
        scaled = getattr(model.config, "scale_decoder_outputs", model.config.tie_word_embeddings)
        self.scale = model.config.d_model**-0.5 if scaled and model.config.model_type == "t5" else 1.0
        readers = [block.layer[1].EncDecAttention for block in self.decoder.block]
        size = _CPU_BAND if states.is_cpu else len(states)
        self.bands = [_Band(readers, *part) for part in zip(states.split(size), mask.split(size), strict=True)]
        nothing = self.bands[0].read[0][0].new_zeros(len(states), self.heads, 0, model.config.d_kv)
        self.written = [(nothing, nothing)] * len(readers)
        self.positions = mask[:, :0]
        """Of each token so far, within its own sequence."""
        self.sees = mask.bool()[:, None, :0]
        """Which of those tokens belong to each sequence."""

    def begin(self, tokens: Any, mask: Any) -> Any:
        """Read each row's prefix, padded on the left. Gives the output at its last token."""
        real = mask.bool()
        self.sees = real[:, None]
        causal = self.sees.expand(-1, real.shape[1], -1).tril()
        return self._forward(tokens, real, mask.cumsum(1) - 1, causal)[mask.sum(1).cumsum(0) - 1]

    def step(self, tokens: Any, parents: Any, live: Any) -> Any:
        """Add a token to each of the sequences that `parents` names. Gives the outputs of the `live` ones."""
        inherited = self.sees.gather(1, parents[..., None].expand(-1, -1, self.sees.shape[2]))
        own = torch.eye(live.shape[1], dtype=torch.bool, device=live.device).expand(len(live), -1, -1)
        self.sees = torch.cat([inherited, own], 2)
        return self._forward(tokens, live, inherited.sum(2), self.sees)

    def keep(self, rows: Any) -> None:
        for band, mine in self._by_band(rows):
            band.keep(mine)
        self.bands, self.positions, self.sees = list(filter(len, self.bands)), self.positions[rows], self.sees[rows]
        self.written = [(keys[rows], values[rows]) for keys, values in self.written]

    def _forward(self, tokens: Any, live: Any, positions: Any, sees: Any) -> Any:
        self.positions = torch.cat([self.positions, positions], 1)
        span = self.positions.shape[1]
        by_distance = self.decoder.block[0].layer[0].SelfAttention.compute_bias(span, 1)[0, :, :, 0]
        distances = (positions[:, :, None] - self.positions[:, None]).clamp(0, span - 1)
        bias = by_distance[:, distances].transpose(0, 1).masked_fill(~sees[:, None], _HIDDEN)
        hidden = self.decoder.embed_tokens(tokens[live])
        for depth, block in enumerate(self.decoder.block):
            own, cross, feed_forward = block.layer
            attention, normed = own.SelfAttention, own.layer_norm(hidden)
            keys, values = self.written[depth]
            self.written[depth] = (
                torch.cat([keys, self._split(attention.k(normed), live)], 2),
                torch.cat([values, self._split(attention.v(normed), live)], 2),
            )
            seen = _attend(self._split(attention.q(normed), live), *self.written[depth], bias)
            hidden = hidden + attention.o(_join(seen, live))
            queries = self._split(cross.EncDecAttention.q(cross.layer_norm(hidden)), live)
            seen = torch.cat([_attend(mine, *band.read[depth], band.padding) for band, mine in self._by_band(queries)])
            hidden = feed_forward(hidden + cross.EncDecAttention.o(_join(seen, live)))
        return self.decoder.final_layer_norm(hidden) * self.scale

    def _by_band(self, rows: Any) -> Iterator[tuple[_Band, Any]]:
        return zip(self.bands, rows.split(list(map(len, self.bands))), strict=True)

    def _split(self, flat: Any, live: Any) -> Any:
        """From a vector for each live place to rows, heads and places."""
        split = flat.new_zeros(len(live), self.heads, live.shape[1], flat.shape[1] // self.heads)
        split.transpose(1, 2)[live] = flat.unflatten(1, (self.heads, -1))
        return split


def _join(split: Any, live: Any) -> Any:
    """From rows, heads and places back to a vector for each live place."""
    return split.transpose(1, 2)[live].flatten(1)


def _attend(queries: Any, keys: Any, values: Any, bias: Any) -> Any:
    return (queries @ keys.mT + bias).softmax(-1) @ values
