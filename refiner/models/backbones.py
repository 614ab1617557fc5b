"""The kinds of trainable model, and loading a checkpoint of any of them."""

import logging
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from threading import Lock
from typing import Any

import torch

from refiner.models.causal import Causal
from refiner.models.classifier import Classifier
from refiner.models.loading import base_of, kind_of, load_model, load_tokenizer, read_config
from refiner.models.seq2seq.encoding import fingerprint
from refiner.models.seq2seq.model import Seq2Seq
from refiner.models.trainable import TrainableModel, read_settings
from refiner.runtime.device import best_device, device_name
from refiner.types import Precision

AnyBackbone = type[Seq2Seq] | type[Causal] | type[Classifier]
_BACKBONES: dict[str, AnyBackbone] = {"seq2seq": Seq2Seq, "causal": Causal, "encoder": Classifier}

log = logging.getLogger("refiner")


class SharedBase:
    """One loaded model under several LoRA adapters, which take turns."""

    def __init__(self, model: Any) -> None:
        self.model, self._lock = model, Lock()
        self._adapted: Any = None

    def add(self, folder: Path) -> Callable[[], AbstractContextManager[None]]:
        """Gives what to enter for each use of this adapter."""
        from peft import PeftModel

        with self._lock:
            if self._adapted is None:
                self._adapted = PeftModel.from_pretrained(self.model, folder, name := "adapter0")
            else:
                self._adapted.load_adapter(folder, name := f"adapter{len(self._adapted.peft_config)}")

        @contextmanager
        def turn() -> Iterator[None]:
            with self._lock:
                self._adapted.set_adapter(name)
                yield

        return turn


def backbone_of(name: str | Path) -> AnyBackbone:
    return _BACKBONES[kind_of(read_config(name))]


def load_trainable(
    folder: Path,
    max_input: int,
    max_output: int,
    precision: Precision = "auto",
    bases: MutableMapping[str, Any] | None = None,
    share_encoder: bool = False,
) -> TrainableModel:
    """Adapters that are given the same `bases` share one copy of their base model, unless it is to be rounded. With
    `share_encoder`, models with the same encoder share its pass over a problem.
    """
    backbone, device, base = backbone_of(folder), best_device(), base_of(folder)
    precision = backbone.precision_for(read_config(folder), device, precision)
    log.info("Loading %s on %s in %s", folder, device_name(device), precision)
    dtype = torch.bfloat16 if backbone.large and precision == "bf16" else None
    turn: Callable[[], AbstractContextManager[None]] = nullcontext
    if bases is None or base == str(folder) or precision == "int8":
        model, tokenizer = load_model(folder, dtype, labels=())
    else:
        shared = bases[base] = bases.get(base) or SharedBase(load_model(base, dtype)[0])
        model, tokenizer, turn = shared.model, load_tokenizer(folder), shared.add(folder)
    key = fingerprint(model) if share_encoder and backbone is Seq2Seq and base == str(folder) else None
    loaded = backbone(model.to(device), tokenizer, read_settings(folder), max_input, max_output, precision, turn)
    if key and bases is not None and isinstance(loaded, Seq2Seq):
        loaded.encoder = bases.setdefault(key, loaded.encoder)
    return loaded
