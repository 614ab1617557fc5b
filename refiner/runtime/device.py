"""Where a local model runs, in what precision, and within what memory."""

import ctypes
import os
import platform
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import torch
from accelerate.utils.memory import clear_device_cache, should_reduce_batch_size

Item = TypeVar("Item")
Result = TypeVar("Result")

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def best_device() -> str:
    """Under `accelerate launch`, "cuda" is this rank's own GPU."""
    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", torch.cuda.current_device())))
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def device_name(device: str) -> str:
    return f"cuda ({torch.cuda.get_device_name()})" if device == "cuda" else device


def upload(tensor: Any, device: Any) -> Any:
    """A tensor of the host's on the device, without waiting for the work that a GPU has queued."""
    return tensor.to(device, non_blocking=device.type == "cuda")


def supports_bf16(device: str) -> bool:
    """Whether bf16 is faster than fp32 here. It is not where it is emulated, nor on Intel's processors without AMX."""
    if device.startswith("cuda"):
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    cpu = torch.cpu.get_capabilities()
    fast = cpu.get("amx_bf16") or (cpu.get("avx512_bf16") and "Intel" not in cpu.get("cpu_name", ""))
    return device == "cpu" and bool(fast)


def inference_dtype(device: str) -> Any:
    """For frozen models. Never fp16, in which some of them overflow."""
    return torch.bfloat16 if supports_bf16(device) else torch.float32


def out_of_memory(error: Exception) -> bool:
    return isinstance(error, torch.OutOfMemoryError) or should_reduce_batch_size(error)


def within_memory(work: Callable[[Sequence[Item]], list[Result]], batch: Sequence[Item]) -> list[Result]:
    """Do the work on the whole batch or, if memory runs out, on each half in turn."""
    try:
        return work(batch)
    except RuntimeError as error:
        if len(batch) < 2 or not out_of_memory(error):
            raise
    clear_device_cache(garbage_collection=True)  # Only here: the exception held on to the tensors.
    return within_memory(work, batch[: len(batch) // 2]) + within_memory(work, batch[len(batch) // 2 :])


def reuse_freed_memory() -> None:
    """Left alone, glibc hands each large tensor back to the system, and the next one pays for its pages again."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 1 << 30)


def keep_few_kernels() -> None:
    """oneDNN and torch each keep the kernels of 1,024 shapes, which in bf16 training on a CPU costs over a gigabyte.

    They read these variables once, at their first product.
    """
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "64")
