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

_ENCODINGS = """ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 mac-roman
cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp874 cp932 cp949 gb18030 big5"""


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
        packed = data.startswith(b"\x1f\x8b")
        if packed and len(data := gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_UNPACKED + 1)) > MAX_UNPACKED:
            raise ValueError(f"it unpacks to over the limit of {MAX_UNPACKED:,} bytes")
    return data


def decode(data: bytes, name: str) -> str:
    """The text, with line feeds for line ends, and without the byte-order marks that `cat` leaves between files."""
    from chardet import detect

    encoding = detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS.split())["encoding"] or "utf-8"
    with explained(f"read {name}, which is damaged, or is not text. Save it as UTF-8 text, .xlsx or CSV", ValueError):
        if "\0" in (text := data.decode(encoding)):
            raise ValueError("it holds zero bytes")
    if not (text.isascii() or encoding.lower().startswith("utf")):
        lines = {n: line for n, line in enumerate(data.splitlines(), 1) if not line.isascii()}
        if 0 < len(odd := [n for n in lines if lines[n].decode(errors="ignore").encode() != lines[n]]) < len(lines):
            raise InputError(f"{name}, line {odd[0]}: not valid UTF-8, as the other lines are. Retype it.")
        words = " ".join([word for word in text.split() if not word.isascii()][:3])[:60]
        logging.getLogger("refiner").warning(f"{name} is not UTF-8, and was read as {encoding}: check {words!r}.")
    return io.StringIO(text, newline=None).read().replace("\ufeff", "").removesuffix("\x1a")
