"""Models: chat endpoints, Hugging Face models and plain functions. Importing this loads neither torch nor openai."""

from collections.abc import Callable
from pathlib import Path

from refiner.models.budget import Budget
from refiner.models.endpoint import CONCURRENCY, TIMEOUT, Endpoint
from refiner.models.function import FunctionModel
from refiner.runtime.threads import one_call_at_a_time
from refiner.types import InputError, Model

__all__ = ["Budget", "Endpoint", "ModelSpec", "open_model"]

ModelSpec = str | Path | Model | Callable[[str], str]


def open_model(
    spec: ModelSpec,
    base_url: str | None = None,
    *,
    concurrency: int = CONCURRENCY,
    timeout: float = TIMEOUT,
    budget: Budget | None = None,
    cache: bool = True,
) -> Model:
    """`openai:NAME`, a hub id, a folder, a `Model`, or a function of the prompt. The options concern endpoints only."""
    if isinstance(spec, str) and spec.startswith("openai:"):
        name = spec.removeprefix("openai:")
        return Endpoint(name, base_url, concurrency=concurrency, timeout=timeout, budget=budget, cache=cache)
    if isinstance(spec, str | Path):
        from refiner.models.local import LocalModel

        return one_call_at_a_time(LocalModel(spec), "complete")
    if isinstance(spec, Model):
        return spec
    if callable(spec):
        return FunctionModel(spec)
    raise InputError(f"{spec!r} is not a model: give openai:NAME, a hub id, a folder, a Model or a function")
