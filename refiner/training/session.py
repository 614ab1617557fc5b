"""Run the stages that a run still lacks, after making sure that it is the same run."""

import json
import logging
import shutil
import time
from contextlib import nullcontext
from importlib.metadata import version
from pathlib import Path
from typing import Any

from accelerate.utils import gather_object

from refiner.config import STAGES, Config, Stage
from refiner.files import lock, sha256, write_atomic
from refiner.models.checkpoints import keep_base, link_checkpoint
from refiner.models.loading import kind_of, read_config
from refiner.runs import FORMAT, MAKES, RECORD, Run, read_record
from refiner.runtime.device import keep_few_kernels
from refiner.runtime.ranks import join_ranks
from refiner.tasks import load_task
from refiner.tasks.base import Task
from refiner.tasks.reading import locate
from refiner.training import stages
from refiner.training.calibration import calibrate
from refiner.training.data import Data, rounds
from refiner.training.fitting import preset
from refiner.training.tuning import require_usable
from refiner.types import InputError

_WORK = {"warmup": stages.warmup, "critic": stages.critic, "interact": stages.interact, "calibrate": calibrate}
_FREE_TO_CHANGE = {"stages", "save_steps", "report_to", "gradient_checkpointing", "micro_batches"}
_INHERITED = ("task", "notation", "draft_in", "trim_head")
_LIBRARIES = ("refiner-lm", "torch", "transformers", "peft", "accelerate")

log = logging.getLogger("refiner")


def run_stages(run: Run, data: Data) -> None:
    keep_few_kernels()
    state = join_ranks()
    run.path.mkdir(parents=True, exist_ok=True)
    with lock(run.path) if state.is_main_process else nullcontext():
        with state.main_process_first():
            _begin(run, data.task)
        _require_inputs(run, data)
        _require_usable_models(run)
        for stage in (stage for stage in STAGES if stage in run.config.stages):
            if all(gather_object([run.has(MAKES[stage])])):
                log.info("%s: already done", stage)
                continue
            start = time.monotonic()
            fitted = stage == "critic" and run.config.critic_kind == "fitted"
            (preset.critic if fitted else _WORK[stage])(run, data)
            state.wait_for_everyone()
            log.info("%s: done in %.1f minutes", stage, (time.monotonic() - start) / 60)
        if state.is_main_process:
            _tidy(run)


def _tidy(run: Run) -> None:
    """A kill just after a model was finished leaves behind what it was made from."""
    parts = ["warmup", "critic", *rounds(run.config)]
    leftovers = [f"{part}.partial" for part in parts if run.has(part)]
    if run.has("generator"):
        leftovers += [name for part in parts[2:-1] for name in (part, f"{part}.partial")]
    for name in leftovers:
        shutil.rmtree(run.path / name, ignore_errors=True)
    for scratch in run.path.glob(".*.partial"):
        scratch.unlink()


def _require_usable_models(run: Run) -> None:
    config, left = run.config, set(run.config.stages) - set(run.finished())
    if "warmup" in left:
        require_usable(config.model, config, writes=True)
    if config.share_encoder and "interact" in left:
        start = run.part("warmup") if run.has("warmup") else config.model
        if kind_of(read_config(start)) != "seq2seq":
            raise InputError(f"share_encoder needs a seq2seq model, and {start} has no encoder")
    if config.critic_model and "critic" in left:
        require_usable(config.critic_model, config, writes=False)


def _require_inputs(run: Run, data: Data) -> None:
    config, done = run.config, run.finished()
    needs: dict[Stage, list[Stage]] = {"critic": ["warmup"], "interact": ["warmup"], "calibrate": ["critic"]}
    explores = (
        config.critic_mistakes and config.critic_problems and (data.train or data.worked or config.generated_share)
    )
    if config.critic_kind == "fitted" or (config.critic_model and not explores):
        needs["critic"] = []
    if config.feedback == "critic" or config.share_encoder:
        needs["interact"].append("critic")
    if not data.dev_rows and config.judge != "rules" and config.critic_kind == "solver" and "interact" not in done:
        needs["calibrate"].append("warmup")  # Without real drafts in `critic_data`, it calibrates on the generator's.
    for stage in (stage for stage in STAGES if stage in config.stages and stage not in done):
        for earlier in needs.get(stage, ()):
            if earlier not in (*done, *config.stages):
                raise InputError(f"the stage {stage} needs the stage {earlier} first: add it to `stages`")


def _begin(run: Run, task: Task) -> None:
    config = run.config
    files = {
        "train": config.train,
        "dev": config.dev,
        "worked": config.worked,
        "critic_data": config.critic_data,
        "reflections": config.reflections,
    }
    readers = {"worked": load_task("gsm8k")}
    paths = {key: Path(locate(readers.get(key, task), name)) for key, name in files.items() if name}
    hashes = {key: sha256(path) for key, path in paths.items() if path.is_file()}
    if run.has(RECORD) and (run.finished() or any(run.path.glob("*.partial/*"))):
        _require_same(run, hashes)
    elif not run.has(RECORD) and any(not path.name.startswith(".") for path in run.path.iterdir()):
        raise InputError(f"{run.path} is not empty and is not a run: choose another --out")
    else:  # A new run, or one that failed before it had made anything.
        _require_fit(config)
        versions = {library: version(library) for library in _LIBRARIES}
        record = {"format": FORMAT, "config": config.model_dump(mode="json"), "data": hashes, "versions": versions}
        if config.start_from:  # That run may be deleted, and its data and their licences still count.
            record["started_from"] = read_record(Run.open(config.start_from).path)
        write_atomic(run.path / RECORD, json.dumps(record, indent=2))
    if config.start_from:
        _inherit(run, config.start_from)


def _require_same(run: Run, hashes: dict[str, str]) -> None:
    """A data file may move, but not change."""
    earlier: dict[str, Any] = Run.open(run.path).config.model_dump()
    hashed = read_record(run.path)["data"]
    changes = [f"the content of its {key} file" for key in hashes if hashed.get(key, hashes[key]) != hashes[key]]
    changes += [
        f"{key} (was {earlier[key]}, now {value})"
        for key, value in run.config.model_dump().items()
        if key not in _FREE_TO_CHANGE and not (key in hashes and key in hashed) and earlier[key] != value
    ]
    if changes:
        left = ",".join(stage for stage in STAGES if stage not in run.finished()) or "calibrate"
        advice = f"; add start_from={run.path} stages={left} to keep its finished stages" * bool(run.finished())
        raise InputError(
            f"{run.path} was started with other settings: {', '.join(changes)}. Choose another --out{advice}"
        )


def _require_fit(config: Config) -> None:
    """A model only understands the notation and the prompts that it was taught."""
    theirs = Run.open(config.start_from).config if config.start_from else config
    for key in _INHERITED:
        if getattr(theirs, key) != getattr(config, key):
            raise InputError(f"{config.start_from} was trained with {key}={getattr(theirs, key)}: give the same")


def _inherit(run: Run, start_from: str) -> None:
    """Link the models that this run will not train itself. A calibration is never copied: it fits one critic."""
    try:
        source = Run.open(start_from)
    except InputError:
        if run.finished():  # It has taken what it needs, and outlives that run.
            return
        raise
    own = Run.open(run.path).config.stages
    for part in (MAKES[stage] for stage in STAGES[:-1] if stage not in own):
        if source.has(part) and not run.has(part):
            link_checkpoint(source.part(part), linked := run.path / f"{part}.partial")
            keep_base(linked, (run.path / part).resolve(), only_a_runs=True)
            linked.rename(run.path / part)
