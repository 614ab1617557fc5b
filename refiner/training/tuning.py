"""The one fine-tuning function, for seq2seq and causal models, full or LoRA."""

import json
import logging
import shutil
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from accelerate.utils.memory import clear_device_cache
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import set_seed

from refiner.config import Tuning
from refiner.models.batches import Tokens
from refiner.models.examples import END, TrainingExample
from refiner.models.loading import load_model
from refiner.models.trainable import SETTINGS, SETTINGS_FORMAT, read_settings
from refiner.runtime.device import keep_few_kernels, out_of_memory
from refiner.runtime.progress import progress
from refiner.runtime.ranks import is_main, join_ranks, rank_count
from refiner.training.trainer import ExampleTrainer, Watcher, last_checkpoint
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
) -> None:
    """One pass over the examples, from the model `start`. `out` appears only when it is whole.

    Called again after an interruption, it goes on from the last checkpoint, to the same weights. With `trim_to`,
    the model can write only the tokens of those texts and of the examples, which spares most of the output layer.
    """
    if not examples:
        raise InputError(f"there is nothing to train {out.name} on: give train=FILE, or generated_share=1")
    keep_few_kernels()
    while True:
        try:
            return _tune(start, examples, out, tuning, trim_to, settings, metrics)
        except RuntimeError as error:
            if not out_of_memory(error):
                raise
        tuning = _in_smaller_pieces(tuning, out.name)
        clear_device_cache(garbage_collection=True)


def _in_smaller_pieces(tuning: Tuning, stage: str) -> Tuning:
    pieces = 2 * tuning.micro_batches
    if tuning.micro_batches >= tuning.batch_size:
        raise InputError(
            f"{stage}: out of memory even with one problem at a time. Try gradient_checkpointing=true; or, with "
            "another --out, lora_rank=16, a lower max_input or a smaller model"
        )
    if rank_count() > 1:  # The other ranks are waiting for this one's gradients, and can't be told to start again.
        raise InputError(f"{stage}: out of memory. Add micro_batches={pieces} to the same command, and it will go on")
    log.warning("%s: out of memory; going on from the last checkpoint with micro_batches=%d", stage, pieces)
    return tuning.model_copy(update={"micro_batches": pieces})


def _tune(
    start: str | Path,
    examples: Sequence[TrainingExample],
    out: Path,
    tuning: Tuning,
    trim_to: Sequence[str] | None,
    settings: Mapping[str, Any] | None,
    metrics: Path | None,
) -> None:
    set_seed(tuning.seed)
    model, tokenizer = load_model(start, trainable=True)
    tokens = Tokens(tokenizer, model.config, tuning.max_input)
    _warn_of_losses(tokens, examples)
    rows = tokens.rows(examples)
    saved: dict[str, Any] = (
        read_settings(start) | dict(settings or {}) | {"format": SETTINGS_FORMAT, "vocabulary": None}
    )
    if trim_to is not None and tokens.relative:
        taught = {token for row in rows for sequence, given in row.sequences for token in sequence[given:]}
        known = read_settings(start).get("vocabulary") or ()
        saved["vocabulary"] = sorted(taught.union(known, *map(tokens.of, trim_to)))
    model = _make_trainable(model, tuning)
    work = out.with_name(f"{out.name}.partial")
    with progress(out.name) as bar:
        trainer = ExampleTrainer(model, tokens, saved["vocabulary"], rows, tuning, work)
        trainer.add_callback(Watcher(bar, out.name, metrics))
        trainer.train(resume_from_checkpoint=last_checkpoint(work))
    trainer.save_model(str(work / "final"))
    if is_main():
        tokenizer.save_pretrained(work / "final")
        (work / "final" / "training_args.bin").unlink(missing_ok=True)
        (work / "final" / SETTINGS).write_text(json.dumps(saved))
        (work / "final").rename(out)
        shutil.rmtree(work)
    join_ranks().wait_for_everyone()


def _make_trainable(model: Any, tuning: Tuning) -> Any:
    if tuning.gradient_checkpointing:
        getattr(model, "activation_checkpointing_enable", model.gradient_checkpointing_enable)()  # Renamed in 5.x.
    if not tuning.dropout:
        for module in model.modules():
            if isinstance(module, torch.nn.Dropout):
                module.p = 0.0
            elif isinstance(getattr(module, "dropout", None), float):
                module.dropout = 0.0
    if isinstance(model, PeftModel):
        return model
    if tuning.lora_rank:
        kind = "SEQ_2_SEQ_LM" if model.config.is_encoder_decoder else "CAUSAL_LM"
        rank = tuning.lora_rank
        if Path(model.name_or_path).exists():  # The adapter names its base, and must find it from any folder.
            model.name_or_path = str(Path(model.name_or_path).resolve())
        return get_peft_model(
            model, LoraConfig(task_type=kind, r=rank, lora_alpha=2 * rank, target_modules="all-linear")
        )
    if tuning.freeze_embeddings:
        for module in model.modules():
            if (
                module is model.get_output_embeddings()
                or getattr(module, "num_embeddings", 0) >= model.config.vocab_size
            ):
                module.requires_grad_(False)
    return model


def _warn_of_losses(tokens: Tokens, examples: Sequence[TrainingExample]) -> None:
    """Name what the model will never see: characters outside its vocabulary, and the middle of long problems."""
    unknown = tokens.tokenizer.unk_token_id
    texts = (text for example in examples for text in (example.prompt.problem, example.prompt.prefix, example.target))
    characters = Counter(character for text in texts for character in set(text.replace(END, "")) if character != " ")
    lost = [
        f"{character!r} ({count} texts)"
        for character, count in characters.most_common()
        if (unknown != tokens.end and unknown in tokens.of(character))
        or (character == "\n" and "\n" not in tokens.tokenizer.decode(tokens.of("a\nb")))
    ]
    if lost:
        log.warning("the model's tokenizer loses these characters: %s", ", ".join(lost[:20]))
    if cut := len({example.prompt.problem for example in examples if tokens.cuts(example.prompt)}):
        log.warning("%d problems are longer than max_input=%d tokens, so their middle is cut", cut, tokens.max_input)
