"""From a path to bytes, and from bytes to text."""

import bz2
import gzip
import io
import logging
import lzma
import re
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, TextIO
from zipfile import ZipFile

from refiner.files.disk import explained
from refiner.files.names import did_you_mean

STANDARD_INPUT = "-"
MAX_UNPACKED = 500_000_000
ZIP = b"PK\x03\x04"

_OPENERS: dict[bytes, Callable[[io.BytesIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda file: import_module("pyarrow").CompressedInputStream(file, "zstd"),
}
"""By the bytes with which each kind of compressed file starts."""
_ENCODINGS = """ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 mac-roman
cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp874 cp932 cp949 gb18030 big5"""


@cache
def _drained(pipe: Path | TextIO, _inode: int = 0) -> bytes:
    """A pipe gives its bytes once, but an input is hashed, checked and then read."""
    return pipe.read_bytes() if isinstance(pipe, Path) else pipe.buffer.read()


def _stored(name: str) -> bytes:
    if name == STANDARD_INPUT:
        if sys.stdin is None or sys.stdin.isatty():
            raise ValueError("it stands for standard input, but nothing is piped into it")
        return _drained(sys.stdin)
    if not (path := Path(name)).exists():
        raise ValueError(f"no such file.{did_you_mean(path.name, [other.name for other in path.parent.glob('*')])}")
    if path.is_char_device():
        raise ValueError("it is a terminal or a device, not a file or a pipe")
    return _drained(path, path.stat().st_ino) if path.is_fifo() else path.read_bytes()


def read_bytes(name: str) -> bytes:
    return unpacked(name)[0]


def unpacked(name: str) -> tuple[bytes, str]:
    """The bytes of a file or a pipe and its name or, if it is compressed, those of the file inside."""
    with explained(f"read {name}", Exception):
        data = _stored(name)
        if opener := next((_OPENERS[magic] for magic in _OPENERS if data.startswith(magic)), None):
            file, name = opener(io.BytesIO(data)), re.sub(r"(?i)\.(gz|gzip|bz2|xz|zst|zstd)$", "", name)
        elif data.startswith(ZIP) and not name.lower().endswith(".xlsx") and (inner := _only_member(data)):
            archive = ZipFile(io.BytesIO(data))
            file, name = archive.open(inner), inner
        else:
            return data, name
        if len(data := file.read(MAX_UNPACKED + 1)) > MAX_UNPACKED:
            raise ValueError(f"it unpacks to over the limit of {MAX_UNPACKED:,} bytes")
    return data, name


def _only_member(archive: bytes) -> str | None:
    """None for a workbook, which is an archive too."""
    held = [
        name for name in ZipFile(io.BytesIO(archive)).namelist() if not re.search(r"/$|^__MACOSX/|\.DS_Store$", name)
    ]
    if "[Content_Types].xml" in held:
        return None
    if len(held) != 1:
        raise ValueError(f"it is an archive of {len(held)} files. Save its rows as one JSON, CSV or .xlsx file")
    return held[0]


def decode(data: bytes, name: str) -> str:
    """The text, with line feeds for line ends, and without the byte-order marks that `cat` leaves between files."""
    from chardet import detect

    encoding = detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS.split())["encoding"] or "utf-8"
    with explained(f"read {name}, which is damaged, or is not text. Save it as UTF-8 text, .xlsx or CSV", ValueError):
        if "\0" in (text := data.decode(encoding)):
            raise ValueError("it holds zero bytes")
    if not (text.isascii() or encoding.lower().startswith("utf")):
        words = " ".join([word for word in text.split() if not word.isascii()][:3])[:60]
        logging.getLogger("refiner").warning(f"{name} is not UTF-8, and was read as {encoding}: check {words!r}.")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "").removesuffix("\x1a")
