"""REFINER's recipe: run the stages that a run still lacks."""

import logging
import shutil
import time
from contextlib import nullcontext
from pathlib import Path

from accelerate.utils import gather_object

from refiner.config import STAGES, Config, Stage
from refiner.files import sha256
from refiner.models.checkpoints import keep_base, link_checkpoint
from refiner.models.loading import kind_of, read_config
from refiner.runs import MAKES, Run
from refiner.runtime.device import keep_few_kernels
from refiner.runtime.ranks import join_ranks
from refiner.tasks import load_task
from refiner.tasks.base import Task
from refiner.tasks.reading import locate
from refiner.training import stages
from refiner.training.calibration import calibrate
from refiner.training.data import Data, rounds
from refiner.training.fitting import preset
from refiner.training.revising import settle_loop
from refiner.training.session import has_begun, session
from refiner.training.tuning import require_usable
from refiner.types import InputError

_WORK = {"warmup": stages.warmup, "critic": stages.critic, "interact": stages.interact, "calibrate": calibrate}
_FITTED = {"critic": preset.critic, "calibrate": preset.calibrate}
_INHERITED = ("task", "notation", "draft_in", "trim_head")

log = logging.getLogger("refiner")


def run_stages(run: Run, data: Data, preset_name: str | None) -> None:
    keep_few_kernels()
    state, config = join_ranks(), run.config
    if config.start_from and not has_begun(run.path):
        _require_inheritable(config, config.start_from)
    with session(run, _digests(config, data.task), preset=preset_name) if state.is_main_process else nullcontext():
        if config.start_from and state.is_main_process:
            _inherit(run, config.start_from)
        state.wait_for_everyone()
        _require_inputs(run, data)
        _require_usable_models(run)
        for stage in (stage for stage in STAGES if stage in run.config.stages):
            if all(gather_object([run.has(MAKES[stage])])):
                log.info("%s: already done", stage)
                continue
            start = time.monotonic()
            fitted = config.critic_kind == "fitted" if stage == "critic" else run.is_fitted
            (_WORK | _FITTED if fitted else _WORK)[stage](run, data)
            state.wait_for_everyone()
            log.info("%s: done in %.1f minutes", stage, (time.monotonic() - start) / 60)
        if state.is_main_process:
            _tidy(run)
        settle_loop(run, data)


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


def _digests(config: Config, task: Task) -> dict[str, str]:
    names = {key: getattr(config, key) for key in ("train", "dev", "worked", "critic_data", "reflections")}
    readers = {"worked": load_task("gsm8k")}
    paths = {key: Path(locate(readers.get(key, task), name)) for key, name in names.items() if name}
    return {key: sha256(path) for key, path in paths.items() if path.is_file() or str(path) == "-"}


def _require_inheritable(config: Config, start_from: str) -> None:
    """A model only understands the notation and the prompts that it was taught."""
    theirs = Run.open(start_from).config
    for key in _INHERITED:
        if getattr(theirs, key) != getattr(config, key):
            raise InputError(f"{start_from} was trained with {key}={getattr(theirs, key)}: give the same")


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
