"""A causal language model as a `TrainableModel`. The problem is the user's turn of a chat, and the rest its reply."""

import inspect
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, ClassVar

from transformers import DynamicCache

from refiner.models.batches import IGNORED, Row, Tokens, attention_bias
from refiner.models.decoding import Decoding
from refiner.models.examples import Prompt
from refiner.models.language import Ids, LanguageModel
from refiner.models.search import Found, Search

_FAST = ("llama", "mistral", "qwen2", "qwen3")
"""They take any attention mask and positions, and their logits are the output layer's as they are."""
_PROMPT = -2


class CausalTokens(Tokens):
    def __init__(self, tokenizer: Any, config: Any, max_input: int) -> None:
        super().__init__(tokenizer, config, max_input)
        self.fast = config.model_type in _FAST
        self.opening = tuple(token for token in tokenizer("")["input_ids"][:1] if token == tokenizer.bos_token_id)
        self._chat = lru_cache(maxsize=8192)(self._templated)

    def after(self, prefix: str, text: str) -> Ids:
        return self.of(f"a {text}")[len(self.of("a")) :] if prefix and text else self.of(text)

    def positions(self, row: Row) -> int:
        return len(row.source) - 1 + max(len(tokens) for tokens, _ in row.sequences)

    def source(self, prompt: Prompt) -> Ids:
        if not self.tokenizer.chat_template:
            return self.opening + self._problem(prompt) + self.after(prompt.problem, prompt.attached) + self.of("\n")
        problem = self.tokenizer.decode(self._problem(prompt)) if self.cut(prompt) else prompt.problem
        return self._chat(f"{problem} {prompt.attached}".strip())

    def _templated(self, text: str) -> Ids:
        turn = [{"role": "user", "content": text}]
        return self.of(self.tokenizer.apply_chat_template(turn, add_generation_prompt=True, tokenize=False))

    def collate(self, rows: Sequence[Row]) -> dict[str, Any]:
        """Each of a row's sequences starts from its own copy of the prompt's last token, and sees the rest of it."""
        batch = self.inputs([[*row.source[:-1], *row.shifted(row.source[-1])] for row in rows])
        if any(len(row.sequences) > 1 for row in rows):
            owner = self.padded([[_PROMPT] * (len(row.source) - 1) + row.owners for row in rows], -1)
            sees = ((owner[:, :, None] == owner[:, None, :]) | (owner[:, None, :] == _PROMPT)).tril()
            batch |= {"attention_mask": attention_bias(sees), "position_ids": sees.sum(2) - 1}
        return batch | {"labels": self.padded([[IGNORED] * (len(r.source) - 1) + r.labels for r in rows], IGNORED)}


class CausalDecoding(Decoding):
    def __init__(self, model: Any) -> None:
        super().__init__(model.device)
        self.decoder, self.cache = model.base_model, DynamicCache()
        self.keyword = "cache" if "cache" in inspect.signature(self.decoder.forward).parameters else "past_key_values"

    def keep(self, rows: Any) -> None:
        super().keep(rows)
        self.cache.batch_select_indices(*self._places(rows))

    def _forward(self, tokens: Any, live: Any, positions: Any, sees: Any) -> Any:
        outputs = self.decoder(
            input_ids=self._sent(tokens),
            position_ids=self._sent(positions.clamp(min=0)),
            attention_mask=attention_bias(self._sent(sees)),
            use_cache=True,
            **{self.keyword: self.cache},
        )
        return outputs.last_hidden_state[self._places(live)]


class Causal(LanguageModel):
    tokens_type = CausalTokens
    large = True
    batch_tokens: ClassVar[dict[str, int]] = {"cpu": 2000, "mps": 3000, "cuda": 15000}

    def _search(self, search: Search, sources: list[Ids], prefixes: list[Ids]) -> list[list[Found]]:
        inputs = self.tokens.inputs([(*a, *b) for a, b in zip(sources, prefixes, strict=True)], left=True)
        if self.tokens.fast:
            return search.run(CausalDecoding(self.model), *inputs.values())
        placed = {name: tensor.to(self.model.device) for name, tensor in inputs.items()}
        return search.by_generate(self.model, placed | {"pad_token_id": self.tokens.pad}, inputs["input_ids"].shape[1])
