"""A decoder, a step at a time, for a search.

A problem's beams or samples lie side by side in one row, each seeing only its own ancestors. So they share the prompt's
keys and values, and nothing is copied when beams change places. Who sees what is worked out on the host: a device is
only sent indices, and nothing here waits for it.
"""

from abc import ABC, abstractmethod
from typing import Any

import torch

from refiner.runtime.device import upload

HIDDEN = -1e9


class Decoding(ABC):
    """Its methods take tensors on the host, and give outputs on the device."""

    def __init__(self, device: Any) -> None:
        self.device = device

    def begin(self, tokens: Any, mask: Any) -> Any:
        """Read each row's prefix, padded on the left. Gives the output at its last token."""
        real = mask.bool()
        self.sees = real[:, None]
        """Which of the tokens so far belong to each sequence."""
        outputs = self._forward(tokens, real, mask.cumsum(1) - 1, self.sees.expand(-1, real.shape[1], -1).tril())
        return outputs[self._sent(mask.sum(1).cumsum(0) - 1)]

    def read(self, tokens: Any, owners: Any) -> Any:
        """The output at each token of whole sequences that lie side by side. Padding has the owner -1."""
        sees = (owners[:, :, None] == owners[:, None]).tril()
        return self._forward(tokens, owners >= 0, sees.sum(2) - 1, sees)

    def step(self, tokens: Any, parents: Any, live: Any) -> Any:
        """Add a token to each of the sequences that `parents` names. Gives the outputs of the `live` ones."""
        inherited = self.sees.gather(1, parents[..., None].expand(-1, -1, self.sees.shape[2]))
        self.sees = torch.cat([inherited, torch.eye(live.shape[1], dtype=torch.bool).expand(len(live), -1, -1)], 2)
        return self._forward(tokens, live, inherited.sum(2), self.sees)

    def keep(self, rows: Any) -> None:
        """Go on with those rows alone that are true."""
        self.sees = self.sees[rows]

    @abstractmethod
    def _forward(self, tokens: Any, live: Any, positions: Any, sees: Any) -> Any:
        """The output at each live place, row after row."""

    def _sent(self, tensor: Any) -> Any:
        return upload(tensor, self.device)

    def _places(self, chosen: Any) -> tuple[Any, ...]:
        """Indexing by a mask would make the host wait to learn the size of the result."""
        return tuple(self._sent(chosen.nonzero()).unbind(1))
