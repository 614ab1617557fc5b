"""An encoder-decoder as a `TrainableModel`."""

from collections.abc import Sequence
from typing import Any

import torch

from refiner.models.batches import IGNORED, Row, Tokens, attention_bias
from refiner.models.examples import Prompt
from refiner.models.language import Ids, LanguageModel
from refiner.models.search import Found, Search
from refiner.models.seq2seq import has_fast_path, int8
from refiner.models.seq2seq.bf16 import spare_conversions
from refiner.models.seq2seq.encoding import Encoder
from refiner.models.seq2seq.t5 import T5Decoding
from refiner.types import Precision


class Seq2SeqTokens(Tokens):
    def __init__(self, tokenizer: Any, config: Any, max_input: int) -> None:
        super().__init__(tokenizer, config, max_input)
        self.fast = has_fast_path(config)
        start = getattr(config, "decoder_start_token_id", None)
        self.start: int = self.pad if start is None else start

    def source(self, prompt: Prompt) -> Ids:
        return (*self._problem(prompt), *self.of(prompt.attached), self.end)

    def collate(self, rows: Sequence[Row]) -> dict[str, Any]:
        batch = self.inputs([row.source for row in rows])
        batch["decoder_input_ids"] = self.padded([row.shifted(self.start) for row in rows], self.pad)
        if any(len(row.sequences) > 1 for row in rows):
            owner = self.padded([row.owners for row in rows], -1)
            batch["decoder_attention_mask"] = attention_bias((owner[:, :, None] == owner[:, None, :]).tril())
        return batch | {"labels": self.padded([row.labels for row in rows], IGNORED)}


class Seq2Seq(LanguageModel):
    tokens_type = Seq2SeqTokens
    tokens: Seq2SeqTokens

    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        self.encoder = Encoder(self.model, self.tokens)
        if self.precision == "int8":
            int8.quantize(self.model)

    @classmethod
    def precision_for(cls, config: Any, device: str, asked: Precision) -> Precision:
        if asked in ("auto", "int8") and device == "cpu" and has_fast_path(config) and int8.available():
            return "int8"
        return super().precision_for(config, device, asked)

    @staticmethod
    def lighten(model: Any, bf16: bool, decoder_layers: int | None) -> None:
        """Evenly spaced layers stay. The first must: it holds the position bias."""
        if not has_fast_path(model.config):
            return
        if decoder_layers and decoder_layers < (depth := len(model.decoder.block)):
            kept = torch.linspace(0, depth - 1, decoder_layers).round().int().tolist()
            model.decoder.block = torch.nn.ModuleList(model.decoder.block[place] for place in kept)
            model.config.num_decoder_layers = decoder_layers
        if bf16:
            spare_conversions(model)

    def _log_probabilities(self, rows: Sequence[Row], among: Sequence[int]) -> Any:
        """On the fast path, no padding goes through the decoder's weights."""
        tokens, sources = self.tokens, [row.source for row in rows]
        if not tokens.fast:
            inputs = self._inputs(rows) | self.encoder(sources) | {"input_ids": None}
            return self.head.log_probabilities(self.model, inputs, among)
        shifted = tokens.padded([row.shifted(tokens.start) for row in rows], tokens.pad)
        hidden = self._decoding(sources).read(shifted, tokens.padded([row.owners for row in rows], -1))
        labels = torch.tensor([label for row in rows for label in row.labels], device=hidden.device)
        return self.head.read(self.head.logits(hidden[labels != IGNORED]), labels[labels != IGNORED], among)

    def _search(self, search: Search, sources: list[Ids], prefixes: list[Ids]) -> list[list[Found]]:
        start, mask = self.tokens.inputs([(self.tokens.start, *prefix) for prefix in prefixes], left=True).values()
        if not self.tokens.fast:
            inputs = self.encoder(sources) | {"decoder_input_ids": start.to(self.model.device)}
            return search.by_generate(self.model, inputs, start.shape[1])
        return search.run(self._decoding(sources), start, mask)

    def _decoding(self, sources: list[Ids]) -> T5Decoding:
        return T5Decoding(self.model, self.encoder(sources)["encoder_outputs"][0], list(map(len, sources)))
