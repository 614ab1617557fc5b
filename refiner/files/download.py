"""Publishers' files, downloaded once and checked against a pinned hash."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from refiner.files.disk import explained

TIMEOUT_SECONDS = 30.0


@dataclass(frozen=True)
class Published:
    url: str
    sha256: str
    licence: str


def github(repo: str, commit: str, path: str) -> str:
    return f"https://raw.githubusercontent.com/{repo}/{commit}/{quote(path)}"


def cache_dir() -> Path:
    shared = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("REFINER_CACHE") or shared / "refiner").expanduser()


def fetch(published: Published) -> Path:
    """The cached copy of a published file, under its own name. A missing or changed copy is downloaded."""
    import pooch

    url, path = published.url, cache_dir() / "data" / published.sha256[:16] / Path(published.url).name
    downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
    with explained(f"download {url} (pass your own copy's path in place of its name, or as train=PATH)", Exception):
        pooch.retrieve(url, published.sha256, path.name, path.parent, downloader=downloader)
    logging.getLogger("refiner").info("Using %s. Licence: %s", url, published.licence)
    return path
