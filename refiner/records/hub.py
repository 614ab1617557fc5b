"""Folders on the Hugging Face hub, fetched a part at a time into its own cache."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from refiner.types import InputError

HUB_ID = re.compile(r"(?P<repo>(?P<owner>\w[\w.-]*)/\w[\w.-]*)(?:@(?P<revision>[\w./-]+))?", re.ASCII)
_CODE = ["*.bin", "*.pt", "*.pth", "*.pkl", "*.py"]


@dataclass(frozen=True)
class HubFolder:
    """One commit of a repository. `path` has its JSON files from the start, and so each of its folders."""

    repo: str
    path: Path

    @classmethod
    def find(cls, name: str | Path, marker: str) -> Self | None:
        """`OWNER/NAME[@REVISION]`, which must hold the file `marker`.

        If OWNER is a folder here, the name is a path, and the hub is not told of a typo in it.
        """
        named = HUB_ID.fullmatch(Path(name).as_posix())
        if not named or Path(named["owner"]).exists():
            return None
        from huggingface_hub import snapshot_download
        from huggingface_hub.utils import disable_progress_bars

        with explained(f"{name} is not a run: it is no folder here, and"), disable_progress_bars():
            path = snapshot_download(named["repo"], revision=named["revision"], allow_patterns="*.json")
        if not Path(path, marker).is_file():
            raise InputError(f"{name} is on the hub, but is not a run: it has no {marker}")
        return cls(named["repo"], Path(path))

    def fetch(self, folder: str) -> None:
        """The rest of one of its folders, from the same commit."""
        from huggingface_hub import snapshot_download

        if (self.path / folder).is_dir():
            with explained(f"Cannot fetch the {folder} of {self.repo}:"):
                snapshot_download(
                    self.repo, revision=self.path.name, allow_patterns=f"{folder}/*", ignore_patterns=_CODE
                )


@contextmanager
def explained(opening: str) -> Iterator[None]:
    """The hub's failures as an `InputError`. They come in the classes of whichever HTTP library it has."""
    from huggingface_hub import errors

    try:
        yield
    except InputError:
        raise
    except Exception as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        if isinstance(error, errors.RevisionNotFoundError):
            cause = "the hub has no such revision"
        elif status in (401, 403, 404):
            cause = f"the hub has no such repository, or gives you no access (HTTP {status}). `hf auth login` signs in"
        elif isinstance(error, errors.LocalEntryNotFoundError):
            cause = "the hub can't be reached, and its cache has no whole copy"
        else:
            cause = f"the hub failed: {' '.join(str(error).split())[:300] or type(error).__name__}"
        raise InputError(f"{opening} {cause}") from error
