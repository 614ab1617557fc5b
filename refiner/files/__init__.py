"""Every way in from a file and out to one. Bad input is an `InputError` that names the file, the row and the cause."""

from refiner.files.digest import sha256
from refiner.files.disk import lock, write_atomic
from refiner.files.download import Published, cache_dir, fetch, github
from refiner.files.records import JsonlWriter, read_records
from refiner.files.rows import Row, read_rows
from refiner.files.settings import parse_yaml_value, read_yaml, validate
from refiner.files.versions import read_versioned, require_format

__all__ = [
    "JsonlWriter",
    "Published",
    "Row",
    "cache_dir",
    "fetch",
    "github",
    "lock",
    "parse_yaml_value",
    "read_records",
    "read_rows",
    "read_versioned",
    "read_yaml",
    "require_format",
    "sha256",
    "validate",
    "write_atomic",
]
