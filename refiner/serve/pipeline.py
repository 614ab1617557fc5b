"""`Refiner`, with its models arranged for many requests at once."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from refiner.models import ModelSpec, open_model
from refiner.models.endpoint import TIMEOUT
from refiner.pipeline import CriticSpec, Refiner
from refiner.serve.batching import Batcher
from refiner.serve.exchange import Exchange, Relay
from refiner.serve.protocol import Json
from refiner.serve.upstream import Local, Remote
from refiner.tasks.prompts import Prompts
from refiner.types import Critic, Generator, Model, Problem, Trace


class ServedRefiner(Refiner):
    """Its frozen models answer within the exchange of the request that asks, and its own batch over the requests."""

    def __init__(
        self,
        run: str | Path | None,
        *,
        base_url: str | None = None,
        concurrency: int,
        timeout: float = TIMEOUT,
        max_tokens: int | None = None,
        **settings: Any,
    ) -> None:
        self.relays: list[Relay] = []
        self._remote, self._default_limit = (concurrency, timeout), max_tokens
        super().__init__(run, base_url=base_url, **settings)
        self.upstream = self._model.upstream if isinstance(self._model, Relay) else None
        """The generator's model, if it is a frozen one."""

    def exchange(self, problem: Problem, body: Json, is_gone: Callable[[], bool]) -> Exchange:
        """Word problems are read in any style, so there the app's prompt is left as it is unless asked otherwise."""
        prompts = self._prompts or Prompts()
        guided = not self.task.arithmetic or bool(prompts.instruction or prompts.shots)
        return Exchange(body, is_gone, prompts.for_generator(self.task, Trace(problem))[:-1], guided)

    def _open(self, spec: ModelSpec, base_url: str | None = None) -> Model:
        name = str(spec).removeprefix("openai:")
        upstream = (
            Local(name, open_model(spec))
            if name == str(spec)
            else Remote(name, base_url or self._base_url, *self._remote)
        )
        self.relays.append(Relay(upstream, self._default_limit))
        return self.relays[-1]

    def _make_generator(self, spec: ModelSpec | Generator) -> Generator | None:
        generator = super()._make_generator(spec)
        return _batched(generator, "propose") if spec == "trained" else generator

    def _make_critic(self, spec: CriticSpec) -> Critic | None:
        critic = super()._make_critic(spec)
        return _batched(critic, "review") if spec in ("trained", "builtin") else critic


def _batched(part: Any, method: str) -> Any:
    setattr(part, method, Batcher(getattr(part, method)))
    return part
