import os
from types import SimpleNamespace

import pytest
import torch
from transformers import GemmaConfig, LlamaConfig, T5Config

from refiner.runtime import device
from refiner.runtime.device import cache_tokens, inference_dtype, keep_few_kernels, supports_bf16


@pytest.mark.parametrize(
    ("cpu", "expected"),
    [
        ({"cpu_name": "Intel Xeon", "avx512_bf16": True, "amx_bf16": True}, True),
        ({"cpu_name": "Intel Xeon", "avx512_bf16": True, "amx_bf16": False}, False),
        ({"cpu_name": "AMD EPYC", "avx512_bf16": True, "amx_bf16": False}, True),
        ({"cpu_name": "AMD EPYC", "avx512_bf16": False, "amx_bf16": False}, False),
        ({"architecture": "arm64", "bf16": True}, False),
    ],
)
def test_a_cpu_uses_bf16_only_where_it_is_faster(monkeypatch, cpu, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: cpu)
    assert supports_bf16("cpu") is expected
    assert not supports_bf16("mps")


def test_few_kernels_are_kept_unless_the_user_chose_a_number(monkeypatch):
    monkeypatch.setattr(os, "environ", {"LRU_CACHE_CAPACITY": "500"})
    keep_few_kernels()
    assert os.environ == {"LRU_CACHE_CAPACITY": "500", "ONEDNN_PRIMITIVE_CACHE_CAPACITY": "64"}


@pytest.mark.parametrize(
    ("visible", "cuda", "said"), [("0", "13.0", "for CUDA 13.0"), ("0", None, "without CUDA"), ("-1", None, None)]
)
def test_a_gpu_that_torch_cannot_use_is_named_once(monkeypatch, caplog, visible, cuda, said):
    monkeypatch.setattr(device.shutil, "which", lambda name: name)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.version, "cuda", cuda)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    device._warn_of_an_idle_gpu.cache_clear()
    assert device.best_device() == device.best_device() != "cuda"
    assert [said in message for message in caplog.messages] == [True] * bool(said)


def test_a_gpu_without_bf16_takes_fp16_unless_the_model_overflows(monkeypatch):
    monkeypatch.setattr(device, "supports_bf16", lambda _: False)
    assert {inference_dtype(name, LlamaConfig()) for name in ("cuda", "mps")} == {torch.float16}
    exact = [("cuda", T5Config()), ("mps", GemmaConfig()), ("cpu", LlamaConfig())]
    assert {inference_dtype(*pair) for pair in exact} == {torch.float32}


@pytest.mark.parametrize(
    ("where", "gigabytes", "tokens"), [("cuda", 64, 65536), ("cuda", 1, 16384), ("cpu", 64, 16384)]
)
def test_a_batch_grows_with_the_free_memory_of_a_gpu(monkeypatch, where, gigabytes, tokens):
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (gigabytes << 30, 80 << 30))
    model = SimpleNamespace(config=LlamaConfig(), device=torch.device(where), dtype=torch.bfloat16)
    assert cache_tokens(model, 16384) == tokens
