"""The one fine-tuning function, for every kind of model, full or LoRA."""

import json
import logging
import shutil
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from accelerate.utils.memory import clear_device_cache
from jinja2 import TemplateError
from peft import LoraConfig, PeftModel, get_peft_model
from torch.nn import Linear
from transformers import set_seed
from transformers.pytorch_utils import Conv1D

from refiner.config import Tuning
from refiner.models.backbones import backbone_of
from refiner.models.batches import Tokens
from refiner.models.checkpoints import keep_base, share_frozen
from refiner.models.classifier import labels_for
from refiner.models.examples import END, RIGHT, Prompt, TrainingExample
from refiner.models.loading import base_of, load_model
from refiner.models.trainable import SETTINGS, SETTINGS_FORMAT, read_settings
from refiner.runs import RECORD
from refiner.runtime.device import best_device, device_name, keep_few_kernels, out_of_memory
from refiner.runtime.progress import progress
from refiner.runtime.ranks import is_main, join_ranks, rank_count
from refiner.training.trainer import ExampleTrainer, Watcher, last_checkpoint, uses_bf16
from refiner.types import InputError

log = logging.getLogger("refiner")


def tune(
    start: str | Path,
    examples: Sequence[TrainingExample],
    out: Path,
    tuning: Tuning,
    *,
    trim_to: Sequence[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    metrics: Path | None = None,
    reflection_weight: float | None = None,
) -> None:
    """One pass over the examples, from the model `start`. `out` appears only when it is whole.

    Called again after an interruption, it resumes from the last checkpoint, to the same weights. With `trim_to`,
    the model can write only the tokens of those texts and of the examples, which spares most of the output layer.
    """
    if not examples:
        raise InputError(f"there is nothing to train {out.name} on: give train=FILE, or generated_share=1")
    keep_few_kernels()
    while True:
        try:
            return _tune(start, examples, out, tuning, trim_to, settings, metrics, reflection_weight)
        except RuntimeError as error:
            if not out_of_memory(error):
                raise
        tuning = _in_smaller_pieces(tuning, out.name)
        clear_device_cache(garbage_collection=True)


def require_usable(name: str | Path, tuning: Tuning, *, writes: bool) -> None:
    """Refuse a model now that could not be trained later. One that `writes` is the first, and is soon loaded anyway."""
    if not writes:
        _prepare(name, [], tuning)
    elif not backbone_of(name).solves:
        raise InputError(f"{name} is an encoder, which writes no text: it can only be trained as a critic_model")


def _in_smaller_pieces(tuning: Tuning, stage: str) -> Tuning:
    pieces = 2 * tuning.micro_batches
    if tuning.micro_batches >= tuning.batch_size:
        raise InputError(
            f"{stage}: out of memory even with one problem at a time. Try gradient_checkpointing=true; or, with "
            "another --out, lora_rank=16, a lower max_input or a smaller model"
        )
    if rank_count() > 1:  # The other ranks are waiting for this one's gradients, and can't be told to start again.
        raise InputError(f"{stage}: out of memory. Add micro_batches={pieces} to the same command to resume")
    log.warning("%s: out of memory; resuming from the last checkpoint with micro_batches=%d", stage, pieces)
    return tuning.model_copy(update={"micro_batches": pieces})


def _tune(
    start: str | Path,
    examples: Sequence[TrainingExample],
    out: Path,
    tuning: Tuning,
    trim_to: Sequence[str] | None,
    settings: Mapping[str, Any] | None,
    metrics: Path | None,
    reflection_weight: float | None,
) -> None:
    model, tokens = _prepare(start, examples, tuning)
    if (settings or {}).get("frozen_encoder"):
        model.get_encoder().requires_grad_(False)
    precision = "bf16" if uses_bf16(tuning) else "fp32"
    log.info("%s: training %s on %s in %s", out.name, start, device_name(best_device()), precision)
    _warn_of_losses(tokens, examples)
    rows = tokens.rows(examples)
    if (longest := max(map(tokens.positions, rows))) > tokens.context:
        raise InputError(
            f"{out.name}: an example takes {longest:,} tokens, and {start} reads {tokens.context:,}: lower max_input"
        )
    saved: dict[str, Any] = (
        read_settings(start) | dict(settings or {}) | {"format": SETTINGS_FORMAT, "vocabulary": None}
    )
    if trim_to is not None and tokens.fast:
        taught = {token for row in rows for sequence, given in row.sequences for token in sequence[given:]}
        known = read_settings(start).get("vocabulary") or ()
        named = (tokens.after(prefix, text) for text in trim_to for prefix in ("", RIGHT))
        saved["vocabulary"] = sorted(taught.union(known, *named))
    head = backbone_of(start).head_type(model, saved["vocabulary"])
    frozen = {name for name, weight in model.named_parameters(remove_duplicate=False) if not weight.requires_grad}
    work = out.with_name(f"{out.name}.partial")
    with progress(out.name) as bar:
        trainer = ExampleTrainer(model, tokens, head, rows, tuning, work, reflection_weight)
        trainer.add_callback(Watcher(bar, out.name, metrics))
        trainer.train(resume_from_checkpoint=last_checkpoint(work))
    trainer.save_model(str(work / "final"))
    if is_main():
        tokens.tokenizer.save_pretrained(work / "final")
        (work / "final" / "training_args.bin").unlink(missing_ok=True)
        (work / "final" / SETTINGS).write_text(json.dumps(saved))
        if out.with_name(RECORD).is_file():  # The other stages of its run have the same frozen weights.
            share_frozen(work / "final", frozen, Path(start))
        keep_base(work / "final", out.resolve(), only_a_runs=True)
        (work / "final").rename(out)
        shutil.rmtree(work)
    join_ranks().wait_for_everyone()


def _prepare(start: str | Path, examples: Sequence[TrainingExample], tuning: Tuning) -> tuple[Any, Tokens]:
    backbone = backbone_of(start)
    set_seed(tuning.seed)
    if not backbone.solves:  # An encoder is small, and its new head would not fit in an adapter.
        tuning = tuning.model_copy(update={"lora_rank": 0})
    halved = backbone.large and uses_bf16(tuning) and (tuning.lora_rank or base_of(start) != str(start))
    labels = None if backbone.solves else labels_for(examples)
    model, tokenizer = load_model(start, torch.bfloat16 if halved else None, trainable=True, labels=labels)
    is_pretrained = not (tuning.lora_rank or isinstance(model, PeftModel) or read_settings(start))
    backbone.lighten(model, uses_bf16(tuning), tuning.decoder_layers if is_pretrained else None)
    if backbone.solves and tokenizer.eos_token is None:
        raise InputError(f"{start}: its tokenizer has no end-of-text token, so the model could never end a draft")
    tokens = backbone.tokens_type(tokenizer, model.config, tuning.max_input)
    try:
        tokens.collate(tokens.rows([TrainingExample(Prompt("What is 1 + 1?"), RIGHT)]))
    except TemplateError as error:
        raise InputError(f"{start}: its chat template fails on one message from a user: {error}") from error
    return _make_trainable(model, tuning), tokens


def _make_trainable(model: Any, tuning: Tuning) -> Any:
    if tuning.gradient_checkpointing:
        getattr(model, "activation_checkpointing_enable", model.gradient_checkpointing_enable)()  # Renamed in 5.x.
    if not tuning.dropout:
        for name, module in model.named_modules():
            if isinstance(module, torch.nn.Dropout) and "lora_dropout" not in name:
                module.p = 0.0
            elif isinstance(getattr(module, "dropout", None), float):
                module.dropout = 0.0
    if isinstance(model, PeftModel):
        return model
    if tuning.lora_rank:
        return _with_adapter(model, tuning)
    if tuning.freeze_embeddings:
        words = model.config.get_text_config().vocab_size
        for module in model.modules():
            if module is model.get_output_embeddings() or getattr(module, "num_embeddings", 0) >= words:
                module.requires_grad_(False)
    return model


def _with_adapter(model: Any, tuning: Tuning) -> Any:
    layers = {name.rpartition(".")[2] for name, layer in model.named_modules() if isinstance(layer, Linear | Conv1D)}
    if unknown := sorted({target.rpartition(".")[2] for target in tuning.lora_targets} - layers):
        raise InputError(
            f"lora_targets: {model.name_or_path} has no layer {', '.join(unknown)}. It has {', '.join(sorted(layers))}"
        )
    if Path(model.name_or_path).exists():  # The adapter names its base, and must find it from any folder.
        model.name_or_path = str(Path(model.name_or_path).resolve())
    config = LoraConfig(
        task_type="SEQ_2_SEQ_LM" if model.config.is_encoder_decoder else "CAUSAL_LM",
        r=tuning.lora_rank,
        lora_alpha=tuning.lora_alpha or 2 * tuning.lora_rank,
        lora_dropout=tuning.lora_dropout,
        target_modules=list(tuning.lora_targets) or "all-linear",
    )
    return get_peft_model(model, config)


def _warn_of_losses(tokens: Tokens, examples: Sequence[TrainingExample]) -> None:
    """Name what the model will never see: characters outside its vocabulary, and the middle of long problems."""
    unknown = tokens.tokenizer.unk_token_id
    texts = (text for example in examples for text in (example.prompt.problem, example.prompt.prefix, example.target))
    characters = Counter(character for text in texts for character in set(text.replace(END, "")) if character != " ")
    lost = [
        f"{character!r} ({count} texts)"
        for character, count in characters.most_common()
        if (unknown not in (None, tokens.end) and unknown in tokens.of(character))
        or (character == "\n" and "\n" not in tokens.tokenizer.decode(tokens.of("a\nb")))
    ]
    if lost:
        log.warning("the model's tokenizer loses these characters: %s", ", ".join(lost[:20]))
    if cut := len({example.prompt.problem for example in examples if tokens.cut(example.prompt)}):
        log.warning(
            "%d problems are longer than max_input=%d tokens or the model allows, and are cut", cut, tokens.max_input
        )
