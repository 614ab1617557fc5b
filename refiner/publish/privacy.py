"""What a run's records say in public. Any free text may be a path or an address, whichever setting holds it."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

from refiner.config import MODEL_SETTINGS
from refiner.records.hub import HUB_ID

_KIND = re.compile(r"^(?:[a-z]{2,}:(?!//))+")
"""What comes before a model's name, as in `judge:openai:NAME`."""
_ORIGIN = re.compile(r"_?name_or_path|\w+_file")


def without_paths(record: Mapping[str, Any]) -> dict[str, Any]:
    """A run's record in which each file and folder keeps its name alone, and no address is left.

    The parameters of `fit`'s requests are left out, as some providers take a key among them.
    """
    public: dict[str, Any] = json.loads(without_its_paths(json.dumps(record), record), object_hook=_without_params)
    return public


def without_its_paths(text: str, record: Mapping[str, Any]) -> str:
    """JSON that may repeat the record's settings, as a plan and a calibration do when they name their scorers."""
    for private, public in sorted(_public_names(record), key=lambda pair: -len(pair[0])):
        whole = rf"(?<![\w/+.-]){re.escape(json.dumps(private)[1:-1])}(?![\w/+=-])"
        text = json.dumps(public)[1:-1].join(re.split(whole, text))
    return text


def without_origin(config: dict[str, Any]) -> dict[str, Any]:
    """A model's or a tokenizer's config, without the notes on where transformers read it from."""
    return {key: value for key, value in config.items() if not (_ORIGIN.fullmatch(key) and isinstance(value, str))}


def public_model(name: str) -> str:
    """An id on the hub stays whole."""
    model = _KIND.sub("", name)
    named = HUB_ID.fullmatch(model)
    return name if named and not Path(named["owner"]).exists() else name.removesuffix(model) + _public_file(model)


def _without_params(part: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in part.items() if key != "params"}


def _public_file(name: str) -> str:
    if "://" in name:
        return ""
    return PureWindowsPath(name).name if re.search(r"[/\\]", name) else name


def _public_names(record: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Each text of the settings that must change, with what it becomes. `fit` knows its files by their digests."""
    for part in ("config", "fit"):
        for key, value in record.get(part, {}).items():
            public = public_model if part == "fit" or key in MODEL_SETTINGS else _public_file
            yield from ((text, public(text)) for text in _texts(value) if public(text) != text)
    if "started_from" in record:
        yield from _public_names(record["started_from"])


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts(item)
