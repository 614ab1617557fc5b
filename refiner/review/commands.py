"""The commands that follow a review, ready to paste."""

import json
import shlex
from collections.abc import Sequence
from pathlib import Path

from refiner.config import Config, load_config, presets
from refiner.runs import Run
from refiner.tasks.base import Task

_SET_ANEW = {"stages", "start_from", "critic_data"}


def next_commands(
    task: Task, named: str, run: Path | None, input: str, out: Path, columns: Sequence[str]
) -> dict[str, str]:
    """By what they are for. `named` is the task as `--task` takes it."""
    stem, mapped = str(out).removesuffix(".jsonl"), [word for pair in columns for word in ("--column", pair)]
    report = _command("eval", out, "--task", named, "--gold", input, *mapped, "--html", f"{stem}.html")
    rows = _command("data", "--task", named, "--reviews", out, "--out", f"{stem}.rows.jsonl")
    commands = {"Report on the reviews (the --gold file needs answers)": report}
    if run and (trained := Run.open(run)).has("warmup"):
        anew = ["stages=critic,calibrate", f"start_from={run}", f"critic_data={stem}.rows.jsonl"]
        train = _command("train", *_as_trained(trained.config), *anew, "--out", f"{stem}-run")
        commands["Train this run's critic on your verdicts"] = f"{rows}\n{train}"
    else:
        fit = _command("fit", "--task", named, "--drafts", out, "--out", f"{stem}-run")
        commands["Fit a critic to your verdicts"] = fit
    return commands


def _as_trained(config: Config) -> list[str]:
    """The preset that is closest to these settings, and the overrides that make up the rest."""

    def arguments(preset: str) -> list[str]:
        own, theirs = (one.model_dump(mode="json", exclude=_SET_ANEW) for one in (config, load_config(preset, {})))
        changed = {key: value for key, value in own.items() if value != theirs[key]}
        return [preset, *(f"{k}={v if isinstance(v, str) else json.dumps(v)}" for k, v in changed.items())]

    return min(map(arguments, presets()), key=len)


def _command(*words: object) -> str:
    return shlex.join(["refiner", *map(str, words)])
