"""From a path to bytes, and from bytes to text."""

import gzip
import io
import logging
from functools import cache
from pathlib import Path

from refiner.files.disk import explained
from refiner.files.names import did_you_mean
from refiner.types import InputError

MAX_UNPACKED = 500_000_000

_ENCODINGS = "utf_8 utf_16 utf_16_le utf_16_be utf_32 cp1252 cp1250 cp1251 cp932 cp949 gb18030 big5 mac_roman"
_USUAL = {"utf_8": float("inf"), "cp1252": 0.2}
"""Taken first if read with less noise than this. The library ranks formulas as noise, and a lone `’s` as Japanese."""


@cache
def _drained(pipe: Path, _inode: int) -> bytes:
    """A pipe gives its bytes once, but an input is hashed, checked and then read."""
    return pipe.read_bytes()


def read_bytes(name: str) -> bytes:
    """Of a file or a pipe, unpacked if they are gzipped."""
    path = Path(name)
    with explained(f"read {name}", Exception):
        if not path.exists():
            raise ValueError(f"no such file.{did_you_mean(path.name, [other.name for other in path.parent.glob('*')])}")
        if path.is_char_device():
            raise ValueError("it is a terminal or a device, not a file or a pipe")
        data = _drained(path, path.stat().st_ino) if path.is_fifo() else path.read_bytes()
        if not data.startswith(b"\x1f\x8b"):
            return data
        if len(data := gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_UNPACKED + 1)) > MAX_UNPACKED:
            raise ValueError(f"it unpacks to over the limit of {MAX_UNPACKED:,} bytes")
    return data


def decode(data: bytes, name: str) -> str:
    """The text, with line feeds for line ends, and without the byte-order marks that `cat` leaves between files."""
    from charset_normalizer import from_bytes

    readings = from_bytes(data, threshold=100, cp_isolation=_ENCODINGS.split())
    usual = (r for page in _USUAL for r in readings if page in r.could_be_from_charset and r.chaos < _USUAL[page])
    best = next((reading for reading in usual if "\0" not in str(reading)), readings.best())
    if best is None or "\0" in (text := str(best)):
        raise InputError(f"{name} is damaged, or is not text. Save it as UTF-8 text, .xlsx or Parquet.")
    if not best.encoding.startswith("utf"):
        words = " ".join([word for word in text.split() if not word.isascii()][:3])[:60]
        logging.getLogger("refiner").warning(f"{name} is not UTF-8, and was read as {best.encoding}: check {words!r}.")
    return io.StringIO(text, newline=None).read().replace("\ufeff", "").removesuffix("\x1a")
