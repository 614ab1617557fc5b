"""Loading Hugging Face models: from safetensors only, and with remote code off."""

import json
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer
from transformers.activations import NewGELUActivation

from refiner.models.seq2seq import has_fast_path
from refiner.runtime.device import reuse_freed_memory
from refiner.types import InputError


def load_model(name: str | Path, dtype: Any = None, *, trainable: bool = False) -> tuple[Any, Any]:
    """A seq2seq or causal model and its tokenizer, on the CPU. An adapter is merged unless it is to be trained."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    reuse_freed_memory()
    adapter = Path(name) / "adapter_config.json"
    base = json.loads(adapter.read_text())["base_model_name_or_path"] if adapter.is_file() else str(name)
    try:
        config = AutoConfig.from_pretrained(base, trust_remote_code=False)
        auto = AutoModelForSeq2SeqLM if config.is_encoder_decoder else AutoModelForCausalLM
        # A position bias keeps a model out of the fused attention kernels, and their fallback is the slower one.
        attention = "eager" if has_fast_path(config) else None
        model = auto.from_pretrained(
            base,
            dtype=dtype or torch.float32,
            attn_implementation=attention,
            use_safetensors=True,
            trust_remote_code=False,
        )
        has_tokenizer = (Path(name) / "tokenizer_config.json").is_file()
        tokenizer = AutoTokenizer.from_pretrained(name if has_tokenizer else base, trust_remote_code=False)
    except Exception as error:
        cause = (str(error).strip().splitlines() or [type(error).__name__])[0]
        raise InputError(
            f"can't load the model {base!r}: {cause} A model is a hub id, a folder with safetensors weights, or "
            "openai:NAME for an endpoint."
        ) from error
    if adapter.is_file():
        from peft import PeftModel

        if not (Path(name) / "adapter_model.safetensors").is_file():
            raise InputError(
                f"{name}: the adapter has no adapter_model.safetensors, and pickled weights are not loaded"
            )
        model = PeftModel.from_pretrained(model, name, is_trainable=trainable)
        model = model if trainable else model.merge_and_unload()
    for module in model.modules():
        if isinstance(getattr(module, "act", None), NewGELUActivation):
            module.act = torch.nn.GELU(approximate="tanh")  # The same function, in one kernel instead of eight.
    return model.eval(), tokenizer
