"""Atomic writes and locks, and the refusals of the operating system and of libraries in plain words."""

import errno
import os
import shutil
import sys
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from refiner.types import InputError

StrPath = str | os.PathLike[str]

_CAUSES = dict.fromkeys((errno.ENOSPC, errno.EDQUOT, errno.EFBIG), "the disk is full. Free some space and try again")
_CAUSES |= {errno.EISDIR: "it is a folder, not a file", errno.EEXIST: "a part of its path is a file, not a folder"}
_CAUSES |= {errno.EWOULDBLOCK: "it is in use by another process. Wait for it to end, or choose another path"}


@contextmanager
def explained(action: str, failure: type[Exception] = OSError) -> Iterator[None]:
    """Turn a failure into an `InputError`. A closed pipe, as after `| head`, is not the user's mistake."""
    try:
        yield
    except BrokenPipeError:
        raise
    except failure as error:
        cause = _CAUSES.get(getattr(error, "errno", 0)) or getattr(error, "strerror", None) or str(error) or repr(error)
        raise InputError(f"Cannot {action}: {' '.join(cause.split()):.400}") from error


def is_stream(path: Path) -> bool:
    """Whether this is a pipe, a device or an inherited descriptor: something to write to, but not to reopen."""
    inherited = os.path.abspath(path).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/"))
    return inherited or (path.exists() and not path.is_file() and not path.is_dir())


def open_to_append(path: Path) -> BinaryIO:
    """Unbuffered. Standard output is shared rather than opened again, which would lose its place in a file."""
    if descriptor := {"/dev/stdout": 1, "/dev/stderr": 2}.get(path.as_posix()):
        return open(os.dup(descriptor), "wb", buffering=0)
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.open("ab", buffering=0)


def write_all(file: BinaryIO, data: bytes) -> None:
    """An unbuffered file may take only a part at a time."""
    while data:
        data = data[file.write(data) :]


def write_atomic(path: StrPath, content: str | bytes) -> None:
    """Write a whole file, and its folders. After a crash it holds the old content or the new, never a part."""
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    target = Path(path).resolve()
    scratch = target.parent / f".{uuid.uuid4().hex}.partial"
    with explained(f"write {path}"), ExitStack() as cleanup:
        if is_stream(Path(path)):
            write_all(cleanup.enter_context(open_to_append(Path(path))), data)
            return
        with open_to_append(scratch) as file:
            cleanup.callback(scratch.unlink, missing_ok=True)
            write_all(file, data)
            os.fsync(file.fileno())
        if target.is_file():
            shutil.copymode(target, scratch)
        os.replace(scratch, target)


@contextmanager
def lock(path: StrPath) -> Iterator[None]:
    """Keep other processes from a file or a folder, which is made if missing. The lock ends with its process."""
    with ExitStack() as held:
        with explained(f"write {path}"):
            if not os.path.exists(path):
                os.makedirs(path, exist_ok=True)
            if sys.platform == "win32":
                from filelock import FileLock

                held.enter_context(FileLock(f"{Path(path).resolve()}.lock", timeout=0))
            else:  # Lock the thing itself, so that there is no lock file to leave behind.
                import fcntl

                descriptor = os.open(path, os.O_RDONLY if os.path.isdir(path) else os.O_WRONLY)
                held.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
