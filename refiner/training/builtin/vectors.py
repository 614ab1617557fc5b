"""The vocabulary, and a vector for each word from a small sentence encoder (all-MiniLM-L6-v2, Apache-2.0)."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
import torch

from data_gen.flow.values import read_sentence
from refiner.scorers.builtin.arrays import Array
from refiner.scorers.builtin.tokens import EDGE

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
WIDTH = 96


def common_words(texts: Iterable[str], size: int) -> dict[str, str]:
    """The tokens of the most texts, each with its commonest spelling."""
    spellings = Counter(word for text in texts for word in set(re.findall(r"[a-z]+|[^\s\w]", text.lower())))
    counts: Counter[str] = Counter()
    spelt: dict[str, str] = {}
    for word, count in sorted(spellings.items(), key=lambda item: (-item[1], item[0])):
        for token in read_sentence(word).tokens:
            if isinstance(token, str):
                counts[token] += count
                spelt.setdefault(token, word)
    return {token: spelt[token] for token, _ in counts.most_common(size)}


def word_vectors(words: list[str], encoder: str) -> Array:
    """A row for each word's id: the main directions of the encoder's vector for the word alone."""
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(encoder), AutoModel.from_pretrained(encoder)
    rows = []
    with torch.inference_mode():
        for start in range(0, len(words), 256):
            batch = tokenizer(words[start : start + 256], padding=True, return_tensors="pt")
            states = model(input_ids=batch["input_ids"], attention_mask=batch["attention_mask"]).last_hidden_state
            rows.append(torch.nn.functional.normalize((states * batch["attention_mask"][..., None]).sum(1)).numpy())
    vectors = np.concatenate(rows)
    left, sizes, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    main = (left * sizes**0.5)[:, :WIDTH]
    return np.pad(main / main.std(), ((EDGE + 1, 0), (0, 0))).astype(np.float32)
