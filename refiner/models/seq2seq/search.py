"""Greedy, sampled and beam search over a `Decoding`. A row leaves the batch as soon as it is settled."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from transformers import TopPLogitsWarper

from refiner.models.batches import Head
from refiner.models.seq2seq.t5 import Decoding

Allowed = Callable[[tuple[int, ...]], Sequence[int] | None]
"""The tokens that may follow those written so far; None for any."""
Found = tuple[list[int], float]
"""Tokens, with the one that stopped them if one did, and their log-probability."""

_NO_HABITS = {
    "do_sample": False,
    "num_beams": 1,
    "min_length": 0,
    "no_repeat_ngram_size": 0,
    "forced_bos_token_id": None,
    "forced_eos_token_id": None,
}
"""A checkpoint's own settings, such as a summariser's, must not apply."""


@dataclass
class Search:
    """`n` sequences for each row: the likeliest ones or, with `top_p`, nucleus samples."""

    head: Head
    stops: Sequence[int]
    most_tokens: int
    n: int
    top_p: float | None = None
    allowed: Sequence[Allowed] | None = None
    least: float = 0.0
    """Beams that are less likely are dropped."""

    def run(self, decoding: Decoding, prefixes: Any, mask: Any) -> list[list[Found]]:
        beams, device = self.top_p is None and self.n > 1, prefixes.device
        columns = self.head.tokens.to(device)
        stopping = torch.isin(columns, torch.tensor(self.stops, device=device))
        found: list[list[Found]] = [[] for _ in prefixes]
        rows = torch.arange(len(prefixes), device=device)
        written = prefixes.new_zeros(len(rows), 1, 0)
        scores = torch.zeros(len(rows), 1, device=device)
        hidden = decoding.begin(prefixes, mask)
        for length in range(1, self.most_tokens + 1):
            live = scores.isfinite()
            following = scores.new_full((*live.shape, len(columns)), -torch.inf)
            following[live] = self.head.logits(hidden).float().log_softmax(-1)
            if self.allowed:
                self._forbid(following, self.allowed, rows, written, columns)
            totals = scores[..., None] + following
            if beams:
                totals = totals.masked_fill(totals.exp() < self.least, -torch.inf)
                ends = totals[..., stopping].logsumexp(-1)
                self._record(found, rows, torch.nn.functional.pad(written, (0, 1), value=self.stops[0]), ends)
                scores, best = totals.masked_fill(stopping, -torch.inf).flatten(1).topk(min(self.n, len(columns)))
                parents, chosen = best // len(columns), best % len(columns)
                # A sequence only gets less likely, so one that is behind the last place can't catch up.
                bars = [found[row][-1][1] if len(found[row]) == self.n else -torch.inf for row in rows.tolist()]
                scores = scores.masked_fill(scores <= scores.new_tensor(bars)[:, None], -torch.inf)
            else:
                parents = torch.arange(self.n, device=device).clamp(max=live.shape[1] - 1).expand(len(rows), -1)
                chosen = self._pick(following.expand(-1, self.n, -1), live.expand(-1, self.n))
                scores = totals.expand(-1, self.n, -1).gather(2, chosen[..., None])[..., 0]
            inherited = written.gather(1, parents[..., None].expand(-1, -1, length - 1))
            written = torch.cat([inherited, columns[chosen][..., None]], 2)
            over = stopping[chosen] | (length == self.most_tokens)
            self._record(found, rows, written, scores.masked_fill(~over, -torch.inf))
            scores = scores.masked_fill(over, -torch.inf)
            going = scores.isfinite().any(1)
            if not going.any():
                break
            if not going.all():
                rows, written, scores, parents = rows[going], written[going], scores[going], parents[going]
                decoding.keep(going)
            hidden = decoding.step(written[..., -1], parents, scores.isfinite())
        return found

    def by_generate(self, model: Any, encoded: dict[str, Any], prefixes: Any) -> list[list[Found]]:
        """The same for a model of any family, by transformers' own search. The prefixes must be of one length."""
        width, beams, allowed = prefixes.shape[1], self.top_p is None and self.n > 1, self.allowed
        options: dict[str, Any] = {"do_sample": True, "top_p": self.top_p, "top_k": 0} if self.top_p else {}
        if beams:
            options |= {"num_beams": self.n, "length_penalty": 0.0, "output_scores": True}
        if allowed is not None:
            anything = self.head.tokens.tolist()
            options["prefix_allowed_tokens_fn"] = lambda i, ids: allowed[i](tuple(ids[width:].tolist())) or anything
        result = model.generate(
            **encoded,
            decoder_input_ids=prefixes,
            max_new_tokens=self.most_tokens,
            num_return_sequences=self.n,
            eos_token_id=self.stops,
            return_dict_in_generate=True,
            **_NO_HABITS | options,
        )
        written = result.sequences[:, width:].tolist()
        found = list(zip(written, result.sequences_scores.tolist() if beams else [0.0] * len(written), strict=True))
        return [found[at : at + self.n] for at in range(0, len(found), self.n)]

    def _pick(self, following: Any, live: Any) -> Any:
        if self.top_p is None:
            return following.argmax(-1)
        chosen = torch.zeros_like(live, dtype=torch.long)
        chosen[live] = TopPLogitsWarper(self.top_p)(None, following[live]).softmax(-1).multinomial(1)[:, 0]
        return chosen

    def _forbid(self, following: Any, allowed: Sequence[Allowed], rows: Any, written: Any, columns: Any) -> None:
        for choices, row, sequences in zip(following, rows.tolist(), written.tolist(), strict=True):
            for mine, sequence in zip(choices, sequences, strict=True):
                if tokens := allowed[row](tuple(sequence)):
                    mine[~torch.isin(columns, columns.new_tensor(tokens))] -= 1e9

    def _record(self, found: list[list[Found]], rows: Any, written: Any, scores: Any) -> None:
        """Keep the sequences whose score is finite, the likeliest first."""
        ended = scores.isfinite()
        owners = rows[:, None].expand_as(ended)[ended].tolist()
        for row, tokens, score in zip(owners, written[ended].tolist(), scores[ended].tolist(), strict=True):
            found[row].append((tokens, score))
        for row in set(owners):
            found[row] = sorted(found[row], key=lambda pair: -pair[1])[: self.n]
