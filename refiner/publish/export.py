"""A copy of a run that needs nothing else of this machine, and holds none of its data or paths."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Any

from refiner.models.checkpoints import halve, keep_base, link_checkpoint
from refiner.runs import CALIBRATION, RECORD, Run, read_record
from refiner.types import InputError

FIT_REPORT = "report.json"
"""The figures of `refiner fit`, which hold nothing of its data."""

_FILES = ("task", "train", "dev", "critic_data", "real_drafts", "reflections", "start_from")
_MODELS = ("model", "critic_model", "generator")


def export_critic(run: Run, out: Path) -> None:
    """`out` becomes a run that has only the critic, at half the size. It appears whole or not at all."""
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise InputError(f"{out} exists already: choose another --out")
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(".partial", ".", out.parent) as scratch:
        copy = Path(scratch, "run")
        assemble(run, ["critic", CALIBRATION, *filter(run.has, [FIT_REPORT])], copy)
        if (copy / "critic" / "tokenizer_config.json").exists():  # A Hugging Face model; the others are small.
            halve(copy / "critic")
        shutil.rmtree(out, ignore_errors=True)
        copy.rename(out)


def assemble(run: Run, parts: Iterable[str], folder: Path) -> None:
    sources = {part: run.part(part) for part in parts}
    folder.mkdir(exist_ok=True)
    (folder / RECORD).write_text(json.dumps(without_paths(read_record(run.path)), indent=2))
    for part, source in sources.items():
        if source.is_dir():
            link_checkpoint(source, folder / part)
            keep_base(folder / part, Path(part))
            (folder / part / "README.md").unlink(missing_ok=True)  # peft's blank form, with the base's path in it.
        else:
            shutil.copyfile(source, folder / part)


def without_paths(record: dict[str, Any]) -> dict[str, Any]:
    """Each file keeps its name alone."""
    named = {
        key: {name: _bare(name, value) for name, value in record[key].items()}
        for key in ("config", "fit")
        if key in record
    }
    earlier = {"started_from": without_paths(record["started_from"])} if "started_from" in record else {}
    return record | named | earlier


def _bare(key: str, value: Any) -> Any:
    is_folder = key in _MODELS and value and (Path(value).exists() or value.count("/") > 1)
    return PureWindowsPath(value).name if value and (key in _FILES or is_folder) else value  # At either separator.
