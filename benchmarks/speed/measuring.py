"""Timing. Each part that loads a model has a process to itself, so the one that prints never loads torch."""

import multiprocessing
import os
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

Result = TypeVar("Result")


def now() -> float:
    """With OMP_NUM_THREADS=1 and no GPU this is CPU time, which other work on the machine changes less."""
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        torch.cuda.synchronize()
    elif torch and os.environ.get("OMP_NUM_THREADS") == "1":
        return time.process_time()
    return time.perf_counter()


@dataclass
class Meter:
    items: int
    began: float = 0.0
    seconds: float = 0.0

    def start(self) -> None:
        self.began = now()

    def stop(self) -> None:
        self.seconds = now() - self.began

    @property
    def rate(self) -> float:
        return self.items / self.seconds


def apart(work: Callable[..., Result], *arguments: Any) -> Result:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def lines(table: Callable[..., Iterator[str]], *arguments: Any) -> list[str]:
    """For `apart`, which can't hand back a generator."""
    return list(table(*arguments))


def stock_model(name: str) -> tuple[Any, Any]:
    """As transformers loads it, in fp32."""
    import transformers

    from refiner.runtime.device import best_device

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name, dtype="float32")
    return model.to(best_device()), transformers.AutoTokenizer.from_pretrained(name)
