"""The one way in for users' tables, whatever their format."""

import hashlib
import json
import logging
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from refiner.files.binary import HUB_PREFIX, hub_items, parquet_items, workbook_items
from refiner.files.delimited import delimited_items
from refiner.files.disk import StrPath
from refiner.files.json_rows import json_items
from refiner.files.names import Names, did_you_mean, key_of
from refiner.files.source import decode, read_bytes
from refiner.files.table import Items, Notices
from refiner.types import InputError

MAX_CELL_CHARS = 1_000_000

_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*["{\]])')
_NOT_DATA = re.compile(r"\s*(<(!doctype|html|\?xml|table)|```|%PDF|\{\\rtf|version https://git-lfs)", re.IGNORECASE)
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
"""From text copied out of a terminal. Its digits would pass for a problem's numbers."""


@dataclass(frozen=True)
class Row:
    number: int
    """Where a person finds it, from 1: the spreadsheet's row, the file's line, or the place in a list."""
    where: str
    """For messages: "problems.csv, row 3"."""
    values: dict[str, Any]
    """By lower-case name, without the empty ones."""


def read_rows(path: StrPath, columns: Mapping[str, str] | None = None, names: Names | None = None) -> Iterator[Row]:
    """The rows of a file or of `hf:NAME[:CONFIG]:SPLIT`. `columns` maps our names to its: `{"question": "Text"}`."""
    name, mapping = os.fspath(path), {key_of(ours): key_of(theirs) for ours, theirs in (columns or {}).items()}
    mapped, notices, names = set(mapping.values()), Notices(), names or Names()
    verbatim = names.verbatim | {mapping[key] for key in names.verbatim & mapping.keys()}
    names = Names(names.subjects | mapped, names.others, verbatim)
    items = _items(name, names, notices)
    present = dict.fromkeys(key_of(key) for _, item in items for key in item)
    if present and (missing := min(mapped - present.keys(), default=None)):
        raise InputError(f"{name} has no column '{missing}'.{did_you_mean(missing, present)} It has {list(present)}.")
    rows = []
    for number, item in items:
        if values := _values(item, where := f"{name}, row {number}", names):
            # A mapped column replaces the file's own column of that name, even in a row where it is empty.
            sources = {key: key for key in values if key not in mapped} | mapping
            rows.append(Row(number, where, {ours: values[key] for ours, key in sources.items() if key in values}))
        else:
            notices.setdefault("skipped {} with nothing in it", []).append(number)
    for what, numbers in notices.items():
        noun, shown = "row" + "s" * (len(numbers) > 1), ", ".join(map(str, numbers[:5])) + ", ..." * (len(numbers) > 5)
        logging.getLogger("refiner").warning(f"{name}: {what.format(f'{len(numbers):,} {noun}')} ({noun} {shown}).")
    if not rows:
        raise InputError(f"{name} has no rows.")
    yield from rows


def sha256(path: StrPath) -> str:
    """Of anything that `read_rows` takes: a file's bytes, a pipe's (which can still be read), a data set's rows."""
    if not (name := os.fspath(path)).startswith(HUB_PREFIX):
        return hashlib.sha256(read_bytes(name)).hexdigest()
    return hashlib.sha256(b"".join(json.dumps(r, default=str).encode() for _, r in hub_items(name))).hexdigest()


def _items(name: str, names: Names, notices: Notices) -> Items:
    if name.startswith(HUB_PREFIX):
        return hub_items(name)
    data, suffix = read_bytes(name), Path(name.lower().removesuffix(".gz")).suffix
    if data.startswith(b"PK\x03\x04"):
        return workbook_items(data, name, names, notices)
    if data.startswith(b"PAR1") or suffix == ".parquet":
        return parquet_items(data, name)
    if not (text := decode(data, name)).strip():
        return []
    if start := _NOT_DATA.match(text):
        raise InputError(f"{name} starts with {start[1]!r}: a document, a code fence or a pointer. Give the bare data.")
    if suffix in (".json", ".jsonl", ".ndjson") or _JSON_START.match(text):
        return json_items(text, name, names)
    if (table := delimited_items(text, name, names, notices, surely=suffix in (".csv", ".tsv", ".tab"))) is not None:
        return table
    if suffix not in ("", ".txt", ".text"):
        raise InputError(f"{name} is not CSV, TSV, JSON, JSON Lines, Parquet, .xlsx, or .txt with a problem a line.")
    return [(row, {"question": line.strip()}) for row, line in enumerate(text.split("\n"), 1) if line.strip()]


def _values(item: dict[str, Any], where: str, names: Names) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for position, (name, value) in enumerate(item.items(), 1):
        key, value = key_of(name), value.decode(errors="backslashreplace") if isinstance(value, bytes) else value
        if value in (None, [], {}) or value != value or (isinstance(value, str) and not value.strip()):
            continue
        if value in (float("inf"), float("-inf")):
            raise InputError(f"{where}: '{key}' is not a finite number.")
        if not isinstance(value, int | float | list | dict):
            value = _COLOUR_CODE.sub("", str(value))
            if len(value) > MAX_CELL_CHARS or "\0" in value:
                fault = "holds a zero byte" if "\0" in value else f"is over the limit of {MAX_CELL_CHARS:,} characters"
                raise InputError(f"{where}: '{key}' {fault}.")
        if values.setdefault(key, value) != value:
            if names.among([key]):
                raise InputError(f"{where}: two keys are spellings of '{key}', and their values differ. Rename one.")
            values[f"{key}_{position}"] = value
    return values
