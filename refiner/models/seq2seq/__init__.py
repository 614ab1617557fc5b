"""Trainable encoder-decoder models, with the fast path for T5."""

from typing import Any


def has_fast_path(config: Any) -> bool:
    """Whether a model is a T5, whose positions are a relative bias on its attention."""
    return config.model_type in ("t5", "mt5")
