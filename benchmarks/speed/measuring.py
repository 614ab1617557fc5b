"""Time, memory and arithmetic. Each measurement has a process to itself, and this one never loads torch."""

import json
import multiprocessing
import resource
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar
from unittest.mock import patch

from refiner.tasks import load_task

Result = TypeVar("Result")


@dataclass
class Meter:
    items: int
    began: float = 0.0
    seconds: float = 0.0
    flops: float = 0.0
    """Of the linear layers, padding included."""
    memory: float = 0.0
    """The process's peak in bytes or, if it used one, the GPU's."""
    start_up: float = 0.0

    def start(self) -> None:
        self.began, self.flops = _now(), 0.0

    def stop(self) -> None:
        self.seconds = _now() - self.began
        resident = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        self.memory = gpu.max_memory_allocated() if (gpu := _gpu()) else resident

    @property
    def rate(self) -> float:
        return self.items / self.seconds

    def load(self, peak: float) -> str:
        return f"{self.memory / 1e9:.1f} GB | {self.flops / self.seconds / peak:.0%}"


def apart(work: Callable[..., Result], *arguments: Any, **named: Any) -> Result:
    launched = time.time()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        result = pool.submit(work, *arguments, **named).result()
    if isinstance(meter := result[0] if isinstance(result, tuple) else result, Meter):
        meter.start_up = meter.began - launched
    return result


@contextmanager
def counting(meter: Meter) -> Iterator[None]:
    """Add the arithmetic of every linear layer to the meter, with that of the gradients it will need."""
    import torch

    from refiner.models.seq2seq.int8 import Int8Linear

    linear, rounded = torch.nn.functional.linear, Int8Linear.forward

    def counted_linear(hidden: Any, weight: Any, bias: Any = None) -> Any:
        passes = 1 + torch.is_grad_enabled() * (hidden.requires_grad + weight.requires_grad)
        meter.flops += 2 * passes * hidden.numel() * len(weight)
        return linear(hidden, weight, bias)

    def counted_rounded(layer: Any, hidden: Any) -> Any:
        meter.flops += 2 * hidden.numel() * len(layer.scales)
        return rounded(layer, hidden)

    with (
        patch.object(torch.nn.functional, "linear", counted_linear),
        patch.object(Int8Linear, "forward", counted_rounded),
    ):
        yield


def matmul_rate() -> tuple[str, float]:
    """The device, and the best of ten products of large matrices."""
    import torch

    from refiner.runtime.device import best_device

    device = best_device()
    size = 2048 if device == "cpu" else 8192
    matrix, times = torch.randn(size, size, device=device), []
    for _ in range(10):
        start = _now()
        (matrix @ matrix)[0, 0].item()
        times.append(_now() - start)
    name = torch.cuda.get_device_name() if device == "cuda" else f"{device}, {torch.get_num_threads()} threads"
    return name, 2 * size**3 / min(times)


def write_problems(folder: Path, count: int) -> str:
    path = folder / f"problems-{count}.jsonl"
    with path.open("w") as file:
        for example in islice(load_task("mwp").generate("speed"), count):
            print(json.dumps({"question": example.problem.question, "steps": example.steps}), file=file)
    return str(path)


def _gpu() -> Any:
    torch = sys.modules.get("torch")
    return torch.cuda if torch and torch.cuda.is_initialized() else None


def _now() -> float:
    if gpu := _gpu():
        gpu.synchronize()
    return time.time()
