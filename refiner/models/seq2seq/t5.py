"""T5's decoder, a step at a time, on the weights of a transformers model. Sequences that have ended cost nothing."""

from collections.abc import Iterator
from typing import Any

import torch

from refiner.models.decoding import HIDDEN, Decoding
from refiner.runtime.device import upload

_CPU_BAND = 24


class _Band:
    """The encoder's keys and values for some neighbouring rows. Batches are sorted, so a band has little padding."""

    def __init__(self, readers: list[Any], states: Any, lengths: Any) -> None:
        longest = int(lengths.max())
        states = states[:, :longest].contiguous()
        self.padding = upload((torch.arange(longest) >= lengths[:, None, None, None]) * HIDDEN, states.device)

        def by_head(reader: Any, layer: Any) -> Any:
            return layer(states).unflatten(2, (reader.n_heads, -1)).transpose(1, 2).contiguous()

        self.read = [(by_head(reader, reader.k), by_head(reader, reader.v)) for reader in readers]

    def __len__(self) -> int:
        return len(self.padding)

    def keep(self, rows: Any) -> None:
        if len(rows) < len(self):
            self.padding, self.read = self.padding[rows], [(keys[rows], values[rows]) for keys, values in self.read]


class T5Decoding(Decoding):
    """`states` is the encoder's output, and `lengths` tells it from its padding."""

    def __init__(self, model: Any, states: Any, lengths: list[int]) -> None:
        super().__init__(states.device)
        self.decoder, self.heads = model.decoder, model.config.num_heads
        scaled = getattr(model.config, "scale_decoder_outputs", model.config.tie_word_embeddings)
        self.scale = model.config.d_model**-0.5 if scaled and model.config.model_type == "t5" else 1.0
        readers = [block.layer[1].EncDecAttention for block in self.decoder.block]
        size = _CPU_BAND if states.is_cpu else len(states)
        parts = zip(states.split(size), torch.tensor(lengths).split(size), strict=True)
        self.bands = [_Band(readers, *part) for part in parts]
        nothing = self.bands[0].read[0][0].new_zeros(len(states), self.heads, 0, model.config.d_kv)
        self.written = [(nothing, nothing)] * len(readers)
        self.positions = torch.zeros(len(states), 0, dtype=torch.long)
        """Of each token so far, within its own sequence."""

    def keep(self, rows: Any) -> None:
        super().keep(rows)
        for band, mine in self._by_band(rows):
            band.keep(*self._places(mine))
        self.bands, self.positions, kept = list(filter(len, self.bands)), self.positions[rows], self._places(rows)
        self.written = [(keys[kept], values[kept]) for keys, values in self.written]

    def _forward(self, tokens: Any, live: Any, positions: Any, sees: Any) -> Any:
        self.positions = torch.cat([self.positions, positions], 1)
        span, places = self.positions.shape[1], self._places(live)
        by_distance = self.decoder.block[0].layer[0].SelfAttention.compute_bias(span, 1)[0, :, :, 0]
        distances = self._sent((positions[:, :, None] - self.positions[:, None]).clamp(0, span - 1))
        bias = by_distance[:, distances].transpose(0, 1).masked_fill(self._sent(~sees[:, None]), HIDDEN)

        def split(flat: Any) -> Any:
            """From a vector for each live place to rows, heads and places."""
            grid = flat.new_zeros(len(live), self.heads, live.shape[1], flat.shape[1] // self.heads)
            grid.transpose(1, 2)[places] = flat.unflatten(1, (self.heads, -1))
            return grid

        def join(grid: Any) -> Any:
            return grid.transpose(1, 2)[places].flatten(1)

        hidden = self.decoder.embed_tokens(self._sent(tokens[live]))
        for depth, block in enumerate(self.decoder.block):
            own, cross, feed_forward = block.layer
            attention, normed = own.SelfAttention, own.layer_norm(hidden)
            keys, values = self.written[depth]
            self.written[depth] = (
                torch.cat([keys, split(attention.k(normed))], 2),
                torch.cat([values, split(attention.v(normed))], 2),
            )
            hidden = hidden + attention.o(join(_attend(split(attention.q(normed)), *self.written[depth], bias)))
            queries = split(cross.EncDecAttention.q(cross.layer_norm(hidden)))
            seen = torch.cat([_attend(mine, *band.read[depth], band.padding) for band, mine in self._by_band(queries)])
            hidden = feed_forward(hidden + cross.EncDecAttention.o(join(seen)))
        return self.decoder.final_layer_norm(hidden) * self.scale

    def _by_band(self, rows: Any) -> Iterator[tuple[_Band, Any]]:
        return zip(self.bands, rows.split(list(map(len, self.bands))), strict=True)


def _attend(queries: Any, keys: Any, values: Any, bias: Any) -> Any:
    return (queries @ keys.mT + bias).softmax(-1) @ values
