"""Where a local model runs, in what precision, and within what memory."""

import ctypes
import logging
import os
import platform
import shutil
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

import torch
from accelerate.utils.memory import clear_device_cache, should_reduce_batch_size

Item = TypeVar("Item")
Result = TypeVar("Result")

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3

log = logging.getLogger("refiner")


def best_device() -> str:
    """Under `accelerate launch`, "cuda" is this rank's own GPU."""
    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", torch.cuda.current_device())))
        return "cuda"
    _warn_of_an_idle_gpu()
    return "mps" if torch.backends.mps.is_available() else "cpu"


@cache
def _warn_of_an_idle_gpu() -> None:
    if shutil.which("nvidia-smi") and os.environ.get("CUDA_VISIBLE_DEVICES") not in ("", "-1"):
        built = (
            f"for CUDA {torch.version.cuda}, which the driver may be too old for"
            if torch.version.cuda
            else "without CUDA"
        )
        log.warning(
            "this machine has an NVIDIA driver, but torch can't use a GPU and will run on the CPU: it was built %s. "
            "Install a build for the CUDA version that `nvidia-smi` shows, as pytorch.org/get-started explains, or "
            "update the driver. CUDA_VISIBLE_DEVICES=-1 chooses the CPU without this warning",
            built,
        )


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


def inference_dtype(device: str, config: Any) -> Any:
    """For frozen models. A GPU without bf16 takes fp16, but for the families that overflow in it."""
    if supports_bf16(device):
        return torch.bfloat16
    overflows = config.is_encoder_decoder or "gemma" in config.model_type
    return torch.float32 if device == "cpu" or overflows else torch.float16


def cache_tokens(model: Any, least: int) -> int:
    """How many tokens' keys and values fit in half of the memory that a GPU has left beside the model."""
    config, device = model.config.get_text_config(), model.device.type
    each = 2 * getattr(config, "num_hidden_layers", 0) * getattr(config, "hidden_size", 0) * model.dtype.itemsize
    if device == "cpu" or not each:
        return least
    if device == "cuda":
        free = torch.cuda.mem_get_info()[0]
    else:
        free = torch.mps.recommended_max_memory() - torch.mps.driver_allocated_memory()
    return int(max(least, free // 2 // each))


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
