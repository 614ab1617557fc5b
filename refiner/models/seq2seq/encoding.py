"""An encoder that remembers: a problem is read once for all of its drafts, reviews and revisions."""

import zlib
from collections import OrderedDict
from collections.abc import Sequence
from threading import Lock
from typing import Any

from torch.nn.utils.rnn import pad_sequence
from transformers.modeling_outputs import BaseModelOutput

from refiner.models.batches import Tokens, by_length

_REMEMBERED_TOKENS = 40_000
_CPU_BATCH_TOKENS = 768
"""Small batches have little padding and stay in the processor's cache."""


def fingerprint(model: Any) -> str:
    """The same for two models whose encoders have the same weights."""
    checksum = 0
    for weight in model.get_encoder().parameters():
        checksum = zlib.crc32(weight.detach().cpu().numpy(), checksum)
    return f"encoder {checksum}"


class Encoder:
    def __init__(self, model: Any, tokens: Tokens) -> None:
        self.encoder, self.tokens = model.get_encoder(), tokens
        self._states: OrderedDict[tuple[int, ...], Any] = OrderedDict()
        self._lock = Lock()

    def __call__(self, sources: Sequence[tuple[int, ...]]) -> dict[str, Any]:
        """The arguments that stand in for the sources in a call of the model."""
        with self._lock:  # A generator and a critic may share it, each in its own thread.
            return self._encode(sources)

    def _encode(self, sources: Sequence[tuple[int, ...]]) -> dict[str, Any]:
        device = self.encoder.device
        new = [source for source in dict.fromkeys(sources) if source not in self._states]
        for places in by_length(list(map(len, new)), _CPU_BATCH_TOKENS if device.type == "cpu" else _REMEMBERED_TOKENS):
            batch = [new[place] for place in places]
            inputs = {name: tensor.to(device) for name, tensor in self.tokens.inputs(batch).items()}
            for source, states in zip(batch, self.encoder(**inputs).last_hidden_state, strict=True):
                self._states[source] = states[: len(source)].clone()
        for source in sources:
            self._states.move_to_end(source)
        states = pad_sequence([self._states[source] for source in sources], batch_first=True)
        held = sum(map(len, self._states))
        while held > _REMEMBERED_TOKENS:
            held -= len(self._states.popitem(last=False)[0])
        mask = self.tokens.inputs(sources)["attention_mask"].to(device)
        return {"encoder_outputs": BaseModelOutput(last_hidden_state=states), "attention_mask": mask}
