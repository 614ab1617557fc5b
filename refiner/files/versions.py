"""The format number that every stored file carries."""

import json
from pathlib import Path
from typing import Any

from refiner.types import InputError


def require_format(found: int, newest: int, what: object = "it") -> None:
    if found > newest:
        raise InputError(f"{what} has format {found}, and this release reads up to {newest}: upgrade")


def read_versioned(path: Path, newest: int) -> dict[str, Any]:
    """A JSON object of our own."""
    try:
        record = dict(json.loads(path.read_text(encoding="utf-8")))
        found = int(record["format"])
    except (ValueError, TypeError, KeyError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
    require_format(found, newest, path)
    return record
