"""Training. torch loads only once the settings and the data have been found sound."""

from collections.abc import Iterable
from pathlib import Path
from random import Random
from typing import Any

from refiner.config import Tuning, load_config
from refiner.files import validate
from refiner.models.examples import END, Prompt, TrainingExample
from refiner.runs import RECORD, Run
from refiner.tasks import load_task
from refiner.training.data import Data
from refiner.types import InputError

_FORMER_PRESET_VALUES: dict[str, dict[str, Any]] = {
    "demo": {"unfamiliar_size": 0},
    "mwp_cpu": {"false_positive_rate": 0.3},
    "mwp_gpu": {"false_positive_rate": 0.3},
    "mwp_published": {"critic_problems": 2400, "interact_problems": 600},
    "moral_cpu": {
        "critic_model": (None, "cross-encoder/nli-MiniLM2-L6-H768"),
        "critic_learning_rate": (None, 8e-5, 6e-5),
        "judge": "answer",
        "false_positive_rate": 0.2,
        "beams": 2,
        "warmup_problems": 2000,
        "critic_problems": 700,
        "interact_problems": 100,
        "critic_mistakes": 1,
        "interact_mistakes": 1,
    },
    "moral_gpu": {
        "critic_model": (None, "cross-encoder/nli-deberta-v3-base"),
        "critic_learning_rate": None,
        "critic_mistakes": 2,
        "judge": "answer",
        "false_positive_rate": 0.2,
    },
    "snlr_cpu": {"judge": "answer"},
    "snlr_gpu": {"judge": "answer"},
    "steps_cpu": {"warmup_share": 1.0, "critic_beams": 0},
    "gsm8k_cpu": {"critic_kind": "solver", "critic_problems": 1500},
}
"""A tuple holds several former values."""
_FORMER_DEFAULTS: dict[str, Any] = {"reflection_weight": None}


def train(config: str | Path, out: str | Path, **overrides: Any) -> Path:
    """Train a generator and a critic into the folder `out`, from a preset's name or a YAML file.

    Calling it again goes on from where it stopped. `task` may also be a `Task` object.
    """
    given = overrides.get("task")
    task = None if given is None or isinstance(given, str) else load_task(given)
    settings = load_config(
        config, _former_values(config, Path(out)) | overrides | ({"task": task.name} if task else {})
    )
    data = Data.load(task or load_task(settings.task, settings.notation), settings)

    from refiner.training.session import run_stages

    run_stages(Run(Path(out), settings, settings.precision), data)
    return Path(out)


def _former_values(config: str | Path, out: Path) -> dict[str, Any]:
    """A run that began on an earlier release's preset goes on with it, under the same command."""
    stored = Run.open(out).config if (out / RECORD).is_file() else None
    former = _FORMER_DEFAULTS | _FORMER_PRESET_VALUES.get(str(config), {})
    return {
        key: getattr(stored, key)
        for key, was in former.items()
        if stored and getattr(stored, key) in (was if isinstance(was, tuple) else (was,))
    }


def finetune(model: str, pairs: Iterable[tuple[str, str]], out: str | Path, *, epochs: int = 1, **tuning: Any) -> Path:
    """Fine-tune any seq2seq or causal model on (prompt, target) pairs. Only the targets are learnt."""
    settings = validate(Tuning, tuning, "finetune")
    examples = [TrainingExample(Prompt(prompt), target + END) for prompt, target in pairs] * epochs
    if not examples:
        raise InputError("there are no pairs to train on")
    if Path(out).exists():
        raise InputError(f"{out} exists already: choose another folder")

    from refiner.training.tuning import require_usable, tune

    require_usable(model, settings, writes=True)
    Random(settings.seed).shuffle(examples)
    tune(model, examples, Path(out), settings)
    return Path(out)
