"""Models: chat endpoints, Hugging Face models and plain functions. Importing this loads neither torch nor urllib3."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from refiner.models.budget import Budget
from refiner.models.endpoint import Endpoint
from refiner.models.function import FunctionModel
from refiner.runtime.threads import one_call_at_a_time
from refiner.types import InputError, Model

__all__ = ["Budget", "Endpoint", "ModelSpec", "identity", "open_model"]

ModelSpec = str | Path | Model | Callable[[str], str]


def open_model(spec: ModelSpec, base_url: str | None = None, **options: Any) -> Model:
    """`openai:NAME`, a hub id, a folder, a `Model`, or a function of the prompt. The options are `Endpoint`'s."""
    if isinstance(spec, str) and spec.startswith("openai:"):
        return Endpoint(spec.removeprefix("openai:"), base_url, **options)
    if options.get("params"):
        raise InputError("--param sets the requests to an endpoint, and this model is none: give openai:NAME")
    if isinstance(spec, str | Path):
        from refiner.models.local import LocalModel

        return one_call_at_a_time(LocalModel(spec), "complete")
    if isinstance(spec, Model):
        return spec
    if callable(spec):
        return FunctionModel(spec)
    raise InputError(f"{spec!r} is not a model: give openai:NAME, a hub id, a folder, a Model or a function")


def identity(model: object) -> str | None:
    """Where an endpoint really is and what it serves there, so that a resumed run does not mix two models."""
    return str(model.served) if isinstance(model, Endpoint) else None
