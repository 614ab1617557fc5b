"""Settings from YAML 1.2 or the command line, and their check against a pydantic model."""

import io
import json
import logging
import os
import re
from collections.abc import Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

from refiner.files.disk import StrPath, explained
from refiner.files.names import did_you_mean, key_of
from refiner.files.source import decode, read_bytes
from refiner.types import InputError

if TYPE_CHECKING:
    from pydantic import BaseModel

Settings = TypeVar("Settings", bound="BaseModel")

MAX_YAML_CHARS = 1_000_000
_YAML_VALUE = re.compile(r"""[\[{"'].*|[-+]?\.?\w[\w.+-]*|~?""", re.DOTALL)


def read_yaml(path: StrPath) -> dict[str, Any]:
    name = os.fspath(path)
    data = _load(decode(read_bytes(name), name).replace("\u00a0", " "), name)  # As copied from a web page.
    if data is None:
        logging.getLogger("refiner").warning("%s is empty, so it sets nothing.", name)
    elif not isinstance(data, dict):
        raise InputError(f"{name} should hold settings as `key: value` lines, with a space after each colon.")
    return {str(key): value for key, value in (data or {}).items()}


def parse_yaml_value(text: str) -> Any:
    """The VALUE of KEY=VALUE. Unless it is quoted or in brackets it is one value, so `#` and `: ` are only text."""
    text = text.strip()
    return _load(text, f"the value {text!r:.60}") if _YAML_VALUE.fullmatch(text) else text


def _load(text: str, name: str) -> Any:
    from ruamel.yaml import YAML, SafeConstructor

    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = type("DatesAsText", (SafeConstructor,), {})
    yaml.Constructor.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_scalar)
    source = io.StringIO(text)
    source.name = name  # For the library's messages.
    with explained(f"read {name} as YAML", Exception):
        data = yaml.load(source) if len(text) <= MAX_YAML_CHARS else text
        if sum(map(len, islice(json.JSONEncoder().iterencode(data), MAX_YAML_CHARS))) >= MAX_YAML_CHARS:
            raise ValueError(f"it is over the limit of {MAX_YAML_CHARS:,} characters, with its aliases written out")
    return data


def validate(model_class: type[Settings], data: Any, where: str) -> Settings:
    """The model, or one message with everything that is wrong."""
    from pydantic import ValidationError

    try:
        return model_class.model_validate(data)
    except ValidationError as error:
        known = [field.alias or key for key, field in model_class.model_fields.items()]
        faults = list(dict.fromkeys(_describe(fault, known) for fault in error.errors()))
        raise InputError((" " if len(faults) == 1 else "\n  ").join([f"{where}:", *faults])) from None


def _describe(fault: Mapping[str, Any], known: list[str]) -> str:
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        advice = did_you_mean(key_of(key), known) or f" The keys are: {', '.join(known)}."
        return f"unknown key '{key}'.{advice if len(fault['loc']) == 1 else ''}"
    if fault["type"] == "missing":
        return f"'{key}' is missing."
    cause = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should").rstrip(".")
    return f"'{key}' is {fault['input']!r:.60}: {cause}." if key else f"{cause}."
