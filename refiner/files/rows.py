"""The one way in for users' tables, whatever their format."""

import hashlib
import json
import logging
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from refiner.files.binary import HUB_PREFIX, hub_items, parquet_items, workbook_items
from refiner.files.delimited import delimited_items
from refiner.files.disk import StrPath
from refiner.files.json_rows import ROWS, as_objects, json_items
from refiner.files.names import Names, did_you_mean, key_of
from refiner.files.nested import has, paths, pick
from refiner.files.source import STANDARD_INPUT, ZIP, decode, read_bytes, unpacked
from refiner.files.table import Items, Notices
from refiner.types import InputError

MAX_CELL_CHARS = 1_000_000

Source = StrPath | Iterable[Mapping[str, Any]]
Absent = dict[str, InputError]
"""By our name for it, the error for each mapped column that a file lacks."""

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


def read_rows(
    source: Source, columns: Mapping[str, str] | None = None, names: Names | None = None, absent: Absent | None = None
) -> Iterator[Row]:
    """The rows of a file, of `hf:NAME[:CONFIG]:SPLIT`, or of a program's own list.

    `columns` maps our names to its: `{"question": "doc.text"}`. A mapped column that it lacks is an error. With
    `absent`, that error is put there, and the rest are read.
    """
    name, mapping = name_of(source), {key_of(ours): theirs.strip() for ours, theirs in (columns or {}).items()}
    notices, names, count = Notices(), (names or Names()).mapped(mapping), 0
    items, lacking = _look_ahead(_items(source, names, notices, mapping), mapping, name)
    if absent is not None:
        absent |= lacking
    elif lacking:
        raise next(iter(lacking.values()))
    mapping = {ours: theirs for ours, theirs in mapping.items() if ours not in lacking}
    # A mapped column replaces the file's own column of that name, even in a row where it is empty.
    # The one that gives the ids stays, as it may be the question.
    replaced = {*mapping, *(key_of(theirs) for ours, theirs in mapping.items() if ours != "id")}
    for number, item in items:
        if values := _values(item, where := f"{name}, row {number}", names):
            mapped = _values({ours: pick(item, theirs) for ours, theirs in mapping.items()}, where, names)
            count += 1
            yield Row(number, where, {key: value for key, value in values.items() if key not in replaced} | mapped)
        else:
            notices.setdefault("skipped {} with nothing in it", []).append(number)
    for what, numbers in notices.items():
        noun, shown = "row" + "s" * (len(numbers) > 1), ", ".join(map(str, numbers[:5])) + ", ..." * (len(numbers) > 5)
        logging.getLogger("refiner").warning(f"{name}: {what.format(f'{len(numbers):,} {noun}')} ({noun} {shown}).")
    if not count:
        raise InputError(f"{name} has no rows.")


def name_of(source: Source) -> str:
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "the list"
    return "standard input" if name == STANDARD_INPUT else name


def _look_ahead(items: Items, mapping: dict[str, str], name: str) -> tuple[Items, Absent]:
    """The same items, and the columns that none has. It reads only as far as it must."""
    items, seen = iter(items), list[tuple[int, Any]]()
    lacking = dict(mapping)
    for number, item in items:
        seen.append((number, item))
        lacking = {o: theirs for o, theirs in lacking.items() if o in mapping and (o == ROWS or not has(item, theirs))}
        if not lacking:
            break
    present = paths({key: cell for _, item in seen[:100] for key, cell in item.items() if cell is not None})
    errors = {
        ours: InputError(
            f"{name} has no list of rows at '{theirs}'. Its rows are found without --column rows."
            if ours == ROWS
            else f"{name} has no column '{theirs}'.{did_you_mean(theirs, present)} It has {', '.join(present)}."
        )
        for ours, theirs in lacking.items()
    }
    return chain(seen, items), errors if seen else {}


def sha256(path: StrPath) -> str:
    """Of anything that `read_rows` takes: a file's bytes, a pipe's (which can still be read), a data set's rows."""
    if not (name := os.fspath(path)).startswith(HUB_PREFIX):
        return hashlib.sha256(read_bytes(name)).hexdigest()
    return hashlib.sha256(b"".join(json.dumps(r, default=str).encode() for _, r in hub_items(name))).hexdigest()


def _items(source: Source, names: Names, notices: Notices, columns: dict[str, str]) -> Items:
    name = name_of(source)
    if not isinstance(source, str | os.PathLike):
        return as_objects(enumerate(source, 1), name)
    if name.startswith(HUB_PREFIX):
        return hub_items(name)
    data, inner_name = unpacked(os.fspath(source))
    suffix = Path(inner_name).suffix.lower()
    if data.startswith(ZIP):
        return workbook_items(data, name, names, notices)
    if data.startswith(b"PAR1") or suffix == ".parquet":
        return parquet_items(data, name)
    if not (text := decode(data, name)).strip():
        return []
    if start := _NOT_DATA.match(text):
        raise InputError(f"{name} starts with {start[1]!r}: a document, a code fence or a pointer. Give the bare data.")
    if suffix in (".json", ".jsonl", ".ndjson") or _JSON_START.match(text):
        return json_items(text, name, names, columns)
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
        if value in (float("inf"), float("-inf")) and names.among([key]):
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
