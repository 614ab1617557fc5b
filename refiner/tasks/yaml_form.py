"""What prompt files and open-ended task files share."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict

from refiner.files import read_yaml, validate


class Form(BaseModel):
    """Fields that a user fills in. An unknown key is refused."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True)

    @classmethod
    def from_yaml(cls, path: str | Path) -> Self:
        return validate(cls, read_yaml(path), str(path))


class Shot(Form):
    question: str
    reply: str
