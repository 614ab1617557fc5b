"""What every kind of trainable model has: its tokens, its output layer, its precision and its batches."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, ClassVar, TypeVar

import torch

from refiner.models.batches import Row, Tokens, by_length
from refiner.models.examples import Prompt
from refiner.runtime.device import supports_bf16, within_memory
from refiner.types import Completion, InputError, Precision, Trace

Result = TypeVar("Result")


class Backbone:
    """Training uses a subclass's `tokens_type` and `head_type`; an instance serves inference.

    `turn` is entered around each use of the model, which it may share with other adapters.
    """

    solves: ClassVar[bool]
    tokens_type: ClassVar[type[Tokens]]
    head_type: ClassVar[Any]
    large: ClassVar[bool] = False
    """Its frozen weights are held in bf16 where it computes in bf16."""
    batch_tokens: ClassVar[dict[str, int]] = {"cpu": 6000, "mps": 12000, "cuda": 60000}

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        settings: dict[str, Any],
        max_input: int,
        max_output: int,
        precision: Precision,
        turn: Callable[[], AbstractContextManager[Any]] = nullcontext,
    ) -> None:
        self.model, self.settings, self.max_output, self.precision = model.eval(), settings, max_output, precision
        self.tokens = self.tokens_type(tokenizer, model.config, max_input)
        self.head = self.head_type(model, settings.get("vocabulary"))
        self._turn, self._budget = turn, self.batch_tokens[model.device.type]

    @classmethod
    def precision_for(cls, config: Any, device: str, asked: Precision) -> Precision:
        if asked == "int8":
            raise InputError("int8 is for T5 models on an x86 CPU: leave --precision at auto")
        return asked if asked != "auto" else "bf16" if supports_bf16(device) else "fp32"

    @staticmethod
    def lighten(model: Any, bf16: bool, decoder_layers: int | None) -> None:
        """Make a model cheaper to train, where its architecture allows."""

    def record_usage(self, trace: Trace, prompt: Prompt, outputs: Sequence[Completion] = ()) -> None:
        trace.cost.input_tokens += len(self.tokens.source(prompt)) + len(self.tokens.of(prompt.prefix))
        trace.cost.output_tokens += sum(output.output_tokens for output in outputs)
        if (note := self.tokens.cut(prompt)) and note not in trace.notes:
            trace.notes.append(note)

    def _in_batches(self, run: Callable[[Sequence[Row]], list[Result]], rows: Sequence[Row]) -> list[Result]:
        done: dict[int, Result] = {}
        for batch in by_length([len(row.source) + row.length for row in rows], self._budget // 2):
            done |= zip(batch, within_memory(run, [rows[index] for index in batch]), strict=True)
        return [done[index] for index in range(len(rows))]

    def _inputs(self, rows: Sequence[Row]) -> dict[str, Any]:
        return {name: tensor.to(self.model.device) for name, tensor in self.tokens.collate(rows).items()}

    @contextmanager
    def _running(self) -> Iterator[None]:
        autocast = torch.autocast(self.model.device.type, torch.bfloat16, enabled=self.precision == "bf16")
        with self._turn(), torch.no_grad(), autocast:
            yield
