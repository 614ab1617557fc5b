"""How unlike the training problems a problem is. A model is as sure of a kind that it never learnt as of any other."""

import base64
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

_BITS = 2**22
_WORD = re.compile(r"[^\W\d_]+|\d+|[%$:?.]")


@dataclass(frozen=True)
class Familiar:
    """The word pairs of the training problems, as one bit for each hash, so that none of their text is stored."""

    bits: bytes

    @classmethod
    def of(cls, texts: Iterable[str], earlier: "Familiar | None" = None) -> Self:
        bits = bytearray(earlier.bits if earlier else _BITS // 8)
        for text in texts:
            for pair in _pairs(text):
                bits[pair // 8] |= 1 << pair % 8
        return cls(bytes(bits))

    @classmethod
    def unpacked(cls, text: str) -> Self:
        bits = zlib.decompressobj().decompress(base64.b64decode(text), _BITS // 8)
        if len(bits) < _BITS // 8:
            raise ValueError("familiar")
        return cls(bits)

    def packed(self) -> str:
        return base64.b64encode(zlib.compress(self.bits)).decode()

    def features(self, text: str) -> dict[str, float]:
        """The share of new word pairs in the problem, and in its last sentence, which says what kind it is."""
        *_, question = re.split(r"(?<=[.?!]) ", text)
        return {"novelty": self._new(text), "novel_question": self._new(question)}

    def _new(self, text: str) -> float:
        pairs = list(_pairs(text))
        return sum(not self.bits[pair // 8] >> pair % 8 & 1 for pair in pairs) / max(len(pairs), 1)


def _pairs(text: str) -> Iterator[int]:
    """All names count as one word, and so do all numbers and the letters that mask them."""
    words = ["0" if word.isdigit() or (len(word) == 1 and word.isupper()) else word for word in _WORD.findall(text)]
    words = [
        "Name" if word.istitle() and before not in ".?" else word.lower() for before, word in pairwise([".", *words])
    ]
    return (zlib.crc32(f"{first} {second}".encode()) % _BITS for first, second in pairwise(words))
