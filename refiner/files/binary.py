"""The formats that a library reads: Parquet, hub data sets and Excel workbooks."""

import io
import logging
import re
import warnings
import zipfile
from typing import Any

from refiner.files.disk import explained
from refiner.files.names import Names
from refiner.files.source import MAX_UNPACKED
from refiner.files.table import Items, Notices, find_header, table_items, top_of

HUB_PREFIX = "hf:"
_HUB_NAME = re.compile(r"hf:(?P<path>(?:[A-Za-z]:[\\/])?[^:]+)(?::(?P<name>[^:\[]+))?:(?P<split>[^:\[]+(?:\[.*\])?)")


def parquet_items(data: bytes, name: str) -> Items:
    from pyarrow.parquet import ParquetFile

    with explained(f"read {name} as Parquet", Exception):
        return list(enumerate(ParquetFile(io.BytesIO(data)).read().to_pylist(), 1))


def hub_items(name: str) -> Items:
    from datasets import load_dataset

    with explained(f"read {name} as a hub data set", Exception):
        if not (parts := _HUB_NAME.fullmatch(name)):
            raise ValueError("write hf:NAME:SPLIT or hf:NAME:CONFIG:SPLIT")
        return list(enumerate(load_dataset(**parts.groupdict()).to_list(), 1))


def workbook_items(data: bytes, name: str, names: Names, notices: Notices) -> Items:
    """What a person sees in the first visible sheet with the best header."""
    from openpyxl import load_workbook

    with explained(f"read {name} as an .xlsx workbook", Exception), warnings.catch_warnings(action="ignore"):
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_UNPACKED:
            raise ValueError(f"it unpacks to over the limit of {MAX_UNPACKED:,} bytes. Save it as CSV")
        book, formulas = (load_workbook(io.BytesIO(data), read_only=True, data_only=only) for only in (True, False))
        for sheet in book.worksheets + formulas.worksheets:
            sheet.reset_dimensions()  # Some programs record a wrong size, which would cut the sheet short.
        grids = {sheet: list(enumerate((list(map(_shown, row)) for row in sheet), 1)) for sheet in book.worksheets}
        fits = {s: len(names.among(find_header(top, names)[1])) for s in grids if (top := top_of(grids[s]))}
        sheet = max(fits, key=lambda sheet: (sheet.sheet_state == "visible", fits[sheet]), default=book.worksheets[0])
        for row, written in zip(sheet, formulas[sheet.title], strict=True):
            for cell, formula in zip(row, written, strict=True):
                if formula.data_type == "f" and cell.value is None and cell.data_type == "n":
                    raise ValueError(f"cell {formula.coordinate}: a formula with no saved result. Open and save it")
    if others := ", ".join(repr(other.title) for other in fits if other is not sheet):
        logging.getLogger("refiner").warning("%s: read the sheet %r, and not %s.", name, sheet.title, others)
    return table_items(grids[sheet], name, names, notices)


def _shown(cell: Any) -> Any:
    value = "" if cell.value is None else cell.value
    if type(value) not in (int, float):
        return value.replace("_x000D_", "").replace("\r\n", "\n").strip() if isinstance(value, str) else value
    if cell.number_format.endswith("%"):
        return f"{value * 100:.15g}%"
    if isinstance(value, int):
        return str(value).zfill(len(cell.number_format)) if re.fullmatch("00+", cell.number_format) else value
    rounded = float(f"{value:.15g}")  # A spreadsheet's own precision: 0.1 + 0.2 is 0.3.
    return int(rounded) if rounded.is_integer() else rounded
