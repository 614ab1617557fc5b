"""Loading Hugging Face models: from safetensors only, and with remote code off."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import torch
import transformers
from transformers import AutoConfig, AutoTokenizer
from transformers.activations import NewGELUActivation
from transformers.models.auto import modeling_auto

from refiner.models.checkpoints import adapted
from refiner.models.examples import RIGHT, WRONG
from refiner.models.seq2seq import has_fast_path
from refiner.runtime.device import reuse_freed_memory
from refiner.types import InputError

Kind = Literal["seq2seq", "causal", "encoder"]
_CLASSES = {
    "seq2seq": modeling_auto.AutoModelForSeq2SeqLM,
    "causal": modeling_auto.AutoModelForCausalLM,
    "encoder": modeling_auto.AutoModelForSequenceClassification,
}


def load_model(
    name: str | Path, dtype: Any = None, *, trainable: bool = False, labels: Sequence[str] | None = None
) -> tuple[Any, Any]:
    """A model and its tokenizer, on the CPU. An adapter is merged unless it is to be trained.

    An encoder needs `labels`, and gets a new head for them unless it is a critic already.
    """
    reuse_freed_memory()
    base, config = base_of(name), read_config(name)
    if kind_of(config) == "encoder":
        if labels is None:
            raise InputError(f"{name} is an encoder, which writes no text: it can only be trained as a critic_model")
        if not {RIGHT, WRONG} <= set(config.id2label.values()):
            config.id2label, config.label2id = dict(enumerate(labels)), {text: i for i, text in enumerate(labels)}
    with _loading(base):
        model = _CLASSES[kind_of(config)].from_pretrained(
            base,
            config=config,
            dtype=dtype or torch.float32,
            # A position bias keeps a model out of the fused attention kernels, and their fallback is the slower one.
            attn_implementation="eager" if has_fast_path(config) else None,
            ignore_mismatched_sizes=kind_of(config) == "encoder",
            use_safetensors=True,
            trust_remote_code=False,
        )
    if base != str(name):
        from peft import PeftModel

        model = PeftModel.from_pretrained(model, name, is_trainable=trainable)
        model = model if trainable else model.merge_and_unload()
    for module in model.modules():
        if isinstance(getattr(module, "act", None), NewGELUActivation):
            module.act = torch.nn.GELU(approximate="tanh")  # The same function, in one kernel instead of eight.
    return model.eval(), load_tokenizer(name)


def load_tokenizer(name: str | Path) -> Any:
    own = name if (Path(name) / "tokenizer_config.json").is_file() else base_of(name)
    with _loading(str(own)):
        return AutoTokenizer.from_pretrained(own, trust_remote_code=False)


def base_of(name: str | Path) -> str:
    """The model that an adapter was trained on; for any other model, itself."""
    if (base := adapted(Path(name))) is None:
        return str(name)
    if not (Path(name) / "adapter_model.safetensors").is_file():
        raise InputError(f"{name}: the adapter has no adapter_model.safetensors, and pickled weights are not loaded")
    return base


def read_config(name: str | Path) -> Any:
    base = base_of(name)
    with _loading(base):
        return AutoConfig.from_pretrained(base, trust_remote_code=False)


def kind_of(config: Any) -> Kind:
    family = config.model_type
    if config.is_encoder_decoder and family in modeling_auto.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING_NAMES:
        return "seq2seq"
    if family in modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES and not getattr(config, "is_decoder", False):
        return "encoder"
    if family in modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES and not config.is_encoder_decoder:
        return "causal"
    raise InputError(f"{config.name_or_path} is a {family} model, and not a seq2seq, causal or encoder model of text")


@contextmanager
def _loading(name: str) -> Iterator[None]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    except Exception as error:
        cause = (str(error).strip().splitlines() or [type(error).__name__])[0]
        raise InputError(
            f"can't load the model {name!r}: {cause} A model is a hub id, a folder with safetensors weights, or "
            "openai:NAME for an endpoint."
        ) from error
