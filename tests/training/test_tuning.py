import json
import logging
import re
import subprocess
import sys
from functools import partial
from types import SimpleNamespace

import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModelForSeq2SeqLM

from refiner import InputError, finetune
from refiner.config import Tuning
from refiner.models.backbones import load_trainable
from refiner.models.batches import IGNORED, Head
from refiner.models.causal import CausalTokens
from refiner.models.examples import END, Prompt, TrainingExample
from refiner.models.loading import load_model
from refiner.models.seq2seq.model import Seq2SeqTokens
from refiner.training import tuning
from refiner.training.trainer import ExampleTrainer, _arguments
from tests.one_step import gradients
from tests.tiny_models import save_bart, save_gpt2, save_t5

pytestmark = pytest.mark.slow
PAIRS = [
    (f"How many {word} has {who}?", f"{word} less B") for word in ["pens", "books", "cups", "eggs"] for who in "KLMNP"
]
FAST = {"batch_size": 2, "learning_rate": 1e-2, "precision": "fp32", "freeze_embeddings": False}
LOGITS = """
import json, sys, torch
from peft import AutoPeftModelForSeq2SeqLM
from transformers import AutoModelForSeq2SeqLM
ids = torch.tensor([[5, 9, 1]])
models = AutoModelForSeq2SeqLM.from_pretrained(sys.argv[1]), AutoPeftModelForSeq2SeqLM.from_pretrained(sys.argv[2])
print(json.dumps([model(input_ids=ids, decoder_input_ids=ids).logits.tolist() for model in models]))
"""


def weights(folder):
    return load_file(next(folder.glob("*.safetensors")))


def test_checkpoints_give_the_same_logits_in_plain_transformers_and_peft(tiny, tmp_path, monkeypatch):
    trained, make, ids = [], tuning._make_trainable, torch.tensor([[5, 9, 1]])
    monkeypatch.setattr(tuning, "_make_trainable", lambda *given: trained.append(make(*given)) or trained[-1])
    folders = [finetune(tiny["model"], PAIRS, tmp_path / str(rank), lora_rank=rank, **FAST) for rank in (0, 4)]
    loaded = json.loads(
        subprocess.run([sys.executable, "-c", LOGITS, *folders], capture_output=True, check=True).stdout
    )
    untrained = load_model(tiny["model"])[0](input_ids=ids, decoder_input_ids=ids).logits
    for model, logits in zip(trained, loaded, strict=True):
        assert torch.allclose(
            model.cpu().eval()(input_ids=ids, decoder_input_ids=ids).logits, torch.tensor(logits), atol=1e-4
        )
        assert not torch.allclose(untrained, torch.tensor(logits), atol=1e-2)


@pytest.mark.parametrize("rank", [0, 4])
def test_five_steps_and_five_more_give_the_weights_of_ten(tiny, tmp_path, monkeypatch, rank):
    settings = FAST | {"save_steps": 5, "dropout": True, "lora_rank": rank}
    whole = finetune(tiny["model"], PAIRS, tmp_path / "whole", **settings)
    steps, loss = [], ExampleTrainer.compute_loss

    def dying(trainer, *given, **named):
        steps.append(trainer.state.global_step)
        if len(steps) == 8:
            raise KeyboardInterrupt
        return loss(trainer, *given, **named)

    monkeypatch.setattr(ExampleTrainer, "compute_loss", dying)
    with pytest.raises(KeyboardInterrupt):
        finetune(tiny["model"], PAIRS, tmp_path / "resumed", **settings)
    (tmp_path / "resumed.partial" / "checkpoint-9").mkdir()  # As if it had died while saving.
    resumed = finetune(tiny["model"], PAIRS, tmp_path / "resumed", **settings)
    assert steps[8:] == [5, 6, 7, 8, 9]
    torch.testing.assert_close(weights(resumed), weights(whole), rtol=0, atol=1e-6)


def test_only_a_pretrained_decoder_is_cut_and_plain_transformers_loads_it(tmp_path):
    base, still = save_t5(tmp_path / "base", num_decoder_layers=5), FAST | {"learning_rate": 1e-12}
    cut = finetune(str(base), PAIRS[:2], tmp_path / "cut", decoder_layers=3, **still)
    again = finetune(str(cut), PAIRS[:2], tmp_path / "again", decoder_layers=1, **still)
    adapter = finetune(str(base), PAIRS[:2], tmp_path / "adapter", decoder_layers=3, lora_rank=2, **still)
    whole = AutoModelForSeq2SeqLM.from_pretrained(base).decoder.block
    for folder in (cut, again):
        blocks = AutoModelForSeq2SeqLM.from_pretrained(folder).decoder.block
        torch.testing.assert_close(blocks.state_dict(), whole[::2].state_dict())
    assert any("decoder.block.4." in name for name in weights(adapter))


@pytest.mark.parametrize("settings", [{}, {"lora_rank": 2, "gradient_checkpointing": True}])
def test_a_t5s_gradients_in_bf16_are_near_those_in_fp32(tiny, settings):
    def gradient(precision):
        examples = [TrainingExample(Prompt(prompt), target + END) for prompt, target in PAIRS]
        model, tokens = tuning._prepare(tiny["model"], examples, Tuning(precision=precision, **settings))
        with torch.autocast("cpu", torch.bfloat16, enabled=precision == "bf16"):
            loss = Head(model, None).log_probabilities(model.train(), tokens.collate(tokens.rows(examples))).mean()
        loss.backward()
        return torch.cat([weight.grad.flatten() for weight in model.parameters() if weight.requires_grad])

    exact = gradient("fp32")
    assert 0 < (gradient("bf16") - exact).norm() < 0.05 * exact.norm()


def test_fp16_is_refused(tiny, tmp_path):
    with pytest.raises(InputError, match="use bf16"):
        finetune(tiny["model"], PAIRS, tmp_path / "out", precision="fp16")


def test_the_precision_is_shown_and_is_not_the_launchers(tiny, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", "fp16")
    used, loss = set(), ExampleTrainer.compute_loss

    def noting(trainer, *given, **named):
        used.add(trainer.accelerator.mixed_precision)
        return loss(trainer, *given, **named)

    monkeypatch.setattr(ExampleTrainer, "compute_loss", noting)
    with caplog.at_level(logging.INFO, "refiner"):
        finetune(tiny["model"], PAIRS[:2], tmp_path / "out", **FAST)
    assert used == {"no"}
    assert re.search(r"out: training .* on (cpu|mps|cuda).* in fp32", caplog.text)


def test_tf32_is_not_asked_of_a_rocm_gpu(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.version, "cuda", None)
    monkeypatch.setattr("refiner.training.trainer.best_device", lambda: "cuda")
    monkeypatch.setattr("refiner.training.trainer.supports_bf16", lambda _: True)
    monkeypatch.setattr("refiner.training.trainer.TrainingArguments", partial(SimpleNamespace, n_gpu=1))
    arguments = _arguments(Tuning(), tmp_path)
    assert (arguments.bf16, arguments.tf32) == (True, None)


def test_a_loss_that_is_not_finite_stops_and_keeps_the_last_checkpoint(tiny, tmp_path, monkeypatch):
    calls, real = iter(range(100)), Head.log_probabilities
    monkeypatch.setattr(Head, "log_probabilities", lambda *given: real(*given) * (1 if next(calls) < 5 else torch.nan))
    with pytest.raises(InputError, match="not finite at step 6"):
        finetune(tiny["model"], PAIRS, tmp_path / "out", save_steps=2, **FAST)
    [kept] = (tmp_path / "out.partial").glob("checkpoint-*")
    assert kept.name == "checkpoint-4"
    assert all(tensor.isfinite().all() for tensor in weights(kept).values())


def test_what_the_tokenizer_loses_is_named(caplog):
    model, tokenizer = load_model("google/flan-t5-small")
    with caplog.at_level(logging.WARNING):
        tuning._warn_of_losses(
            Seq2SeqTokens(tokenizer, model.config, 8), [TrainingExample(Prompt("a " * 9), f"x < {{y\nz{END}")]
        )
    assert all(repr(character) in caplog.text for character in "<{\n")
    assert "1 problems are longer than max_input=8" in caplog.text


@pytest.mark.parametrize("rank", [0, 8])
def test_a_causal_model_learns_its_targets_and_not_its_prompts(tmp_path, rank):
    base = save_gpt2(tmp_path / "gpt2")
    tuned = finetune(str(base), PAIRS, tmp_path / "out", epochs=3, lora_rank=rank, **FAST)
    likelihoods = []
    for model, tokenizer in map(load_model, (base, tuned)):
        tokens = CausalTokens(tokenizer, model.config, 64)
        batch = tokens.collate(tokens.rows([TrainingExample(Prompt(PAIRS[0][0]), PAIRS[0][1] + END)]))
        likelihoods.append(Head(model, None).log_probabilities(model, batch).mean())
    assert tokenizer.decode(batch["labels"][batch["labels"] != IGNORED]) == "pens less B</s>"
    assert likelihoods[1] > likelihoods[0] + 0.3


def test_a_seq2seq_model_with_absolute_positions_learns_too(tmp_path):
    tuned = finetune(str(save_bart(tmp_path / "bart")), PAIRS[:1] * 60, tmp_path / "out", **FAST)
    prompts = [Prompt(PAIRS[0][0]), Prompt(PAIRS[0][0], prefix="pens")]
    assert [outputs[0].text for outputs in load_trainable(tuned, 64, 8).generate(prompts)] == ["pens less B", "less B"]


def test_a_step_is_the_same_however_its_batch_is_shared_out(tiny, tmp_path):
    whole = gradients(tiny["model"], tmp_path / "whole", batch_size=8)
    for name, settings in {"pieces": {"micro_batches": 3}, "too many": {"micro_batches": 11}}.items():
        torch.testing.assert_close(gradients(tiny["model"], tmp_path / name, batch_size=8, **settings), whole)
    torch.testing.assert_close(gradients(tiny["model"], tmp_path / "summed", batch_size=4, accumulation=2), whole)


def test_training_goes_on_in_smaller_pieces_when_memory_runs_out(tiny, tmp_path, monkeypatch, caplog):
    settings = FAST | {"batch_size": 4, "save_steps": 2}
    whole = finetune(tiny["model"], PAIRS, tmp_path / "whole", **settings)
    sizes, real = [], Head.log_probabilities

    def cramped(head, model, batch):
        sizes.append(len(batch["labels"]))
        if len(sizes) > 3 and sizes[-1] > 2:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return real(head, model, batch)

    monkeypatch.setattr(Head, "log_probabilities", cramped)
    squeezed = finetune(tiny["model"], PAIRS, tmp_path / "squeezed", **settings)
    assert sizes == [4] * 4 + [2] * 6
    assert "micro_batches=2" in caplog.text
    torch.testing.assert_close(weights(squeezed), weights(whole), rtol=0, atol=2e-3)


def test_a_model_that_never_fits_is_refused_with_advice(tiny, tmp_path, monkeypatch):
    def full(*_):
        raise torch.OutOfMemoryError("CUDA out of memory.")

    monkeypatch.setattr(Head, "log_probabilities", full)
    with pytest.raises(InputError, match=r"even with one problem.*gradient_checkpointing"):
        finetune(tiny["model"], PAIRS, tmp_path / "out", **FAST)
