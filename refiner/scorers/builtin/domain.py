"""Whether a question is of the kind that the built-in critic learnt: a logistic model of its words.

It is kept apart from the network, so that a fitted run abstains where the shipped critic does.
"""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from itertools import repeat
from pathlib import Path
from typing import Self

from refiner.files import write_atomic

RARE = "<rare>"
"""Stands for each word that has no weight. Many of them mean another subject, or another language."""
_WORD = re.compile(r"[a-z]+|\d+|\S")


@dataclass(frozen=True)
class Domain:
    bias: float
    weights: Mapping[str, float]

    def log_odds(self, question: str) -> float:
        """Above 0 inside the domain."""
        words, rare = words_of(question), self.weights[RARE]
        return self.bias + math.fsum(map(self.weights.get, words, repeat(rare))) / math.sqrt(len(words) or 1)

    def save(self, path: Path) -> None:
        write_atomic(path, json.dumps(asdict(self), separators=(",", ":")).encode())

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**json.loads(path.read_bytes()))


def words_of(question: str) -> set[str]:
    return {"0" if word.isdigit() else word for word in _WORD.findall(question.lower())}
