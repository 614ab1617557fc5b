"""Greedy, sampled and beam search over a `Decoding`. A row leaves the batch as soon as it is settled.

The host keeps the books, and waits for the device once a token: for the few continuations that can matter.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.nn.functional import pad
from transformers import TopPLogitsWarper

from refiner.models.batches import Head
from refiner.models.decoding import HIDDEN, Decoding
from refiner.runtime.device import upload

Allowed = Callable[[tuple[int, ...]], Sequence[int] | None]
"""The tokens that may follow those written so far; None for any."""
Found = tuple[list[int], float]
"""Tokens, with the one that stopped them if one did, and their log-probability."""

_NO_HABITS = {
    "do_sample": False,
    "num_beams": 1,
    "min_length": 0,
    "no_repeat_ngram_size": 0,
    "repetition_penalty": 1.0,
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
        beams, columns = self.top_p is None and self.n > 1, self.head.tokens
        stopping = torch.isin(columns, torch.tensor(self.stops))
        stops = upload(stopping.nonzero()[:, 0], decoding.device)
        found: list[list[Found]] = [[] for _ in prefixes]
        rows = torch.arange(len(prefixes))
        written, scores = prefixes.new_zeros(len(rows), 1, 0), torch.zeros(len(rows), 1)
        hidden = decoding.begin(prefixes, mask)
        for length in range(1, self.most_tokens + 1):
            live = scores.isfinite()
            following = self.head.logits(hidden).float().log_softmax(-1)
            if self.allowed:
                owners = rows[:, None].expand_as(live)[live].tolist()
                choices = [self.allowed[i](tuple(ids)) for i, ids in zip(owners, written[live].tolist(), strict=True)]
                following += self._penalty(following, choices)
            if beams:
                width = min(self.n, len(columns))
                best = following.index_fill(1, stops, -torch.inf).topk(width).indices
                values, places = _fetch(following, torch.cat([stops.expand(len(best), -1), best], 1), live)
                totals = scores[..., None] + values
                ends, totals = totals.masked_fill(totals.exp() < self.least, -torch.inf).split([len(stops), width], 2)
                self._record(found, rows, pad(written, (0, 1), value=self.stops[0]), ends.logsumexp(-1))
                places = places[..., len(stops) :]
                scores, best = totals.masked_fill(stopping[places], -torch.inf).flatten(1).topk(width)
                parents, chosen = best // width, places.flatten(1).gather(1, best)
                # A sequence only gets less likely, so one that is behind the last place can't catch up.
                bars = [found[row][-1][1] if len(found[row]) == self.n else -torch.inf for row in rows.tolist()]
                scores = scores.masked_fill(scores <= scores.new_tensor(bars)[:, None], -torch.inf)
            else:
                parents = torch.arange(self.n).clamp(max=live.shape[1] - 1).expand(len(rows), -1)
                following = following.repeat_interleave(self.n // live.shape[1], 0)
                values, places = _fetch(following, self._pick(following), live.expand(-1, self.n))
                scores, chosen = scores + values[..., 0], places[..., 0]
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

    def by_generate(self, model: Any, inputs: dict[str, Any], width: int) -> list[list[Found]]:
        """The same for a model of any family, by transformers' own search, after `width` given tokens."""
        beams, allowed = self.top_p is None and self.n > 1, self.allowed
        options: dict[str, Any] = (
            {"do_sample": True, "top_p": self.top_p, "top_k": 0, "temperature": 1.0} if self.top_p else {}
        )
        if beams:
            options |= {"num_beams": self.n, "length_penalty": 0.0, "output_scores": True}
        if allowed is not None:
            anything = self.head.tokens.tolist()
            options["prefix_allowed_tokens_fn"] = lambda i, ids: allowed[i](tuple(ids[width:].tolist())) or anything
        result = model.generate(
            **inputs,
            max_new_tokens=self.most_tokens,
            num_return_sequences=self.n,
            eos_token_id=self.stops,
            return_dict_in_generate=True,
            **_NO_HABITS | options,
        )
        written = result.sequences[:, width:].tolist()
        found = list(zip(written, result.sequences_scores.tolist() if beams else [0.0] * len(written), strict=True))
        return [found[at : at + self.n] for at in range(0, len(found), self.n)]

    def _pick(self, following: Any) -> Any:
        if self.top_p is None:
            return following.argmax(-1, keepdim=True)
        return TopPLogitsWarper(self.top_p)(None, following).softmax(-1).multinomial(1)

    def _penalty(self, following: Any, choices: Sequence[Sequence[int] | None]) -> Any:
        """Nothing for the tokens that each sequence may go on with, and all for the rest."""
        columns, device = self.head.tokens, following.device
        pairs = [(index, token) for index, tokens in enumerate(choices) for token in tokens or ()]
        sequences, tokens = torch.tensor(pairs, dtype=torch.long).reshape(-1, 2).T.contiguous()
        places = torch.searchsorted(columns, tokens).clamp(max=len(columns) - 1)
        free = (sequences * len(columns) + places)[columns[places] == tokens]
        penalty = upload(torch.tensor([HIDDEN * bool(mine) for mine in choices]), device).repeat_interleave(
            len(columns)
        )
        return penalty.index_fill_(0, upload(free, device), 0).view_as(following)

    def _record(self, found: list[list[Found]], rows: Any, written: Any, scores: Any) -> None:
        """Keep the sequences whose score is finite, the likeliest first."""
        ended = scores.isfinite()
        owners = rows[:, None].expand_as(ended)[ended].tolist()
        for row, tokens, score in zip(owners, written[ended].tolist(), scores[ended].tolist(), strict=True):
            found[row].append((tokens, score))
        for row in set(owners):
            found[row] = sorted(found[row], key=lambda pair: -pair[1])[: self.n]


def _fetch(following: Any, places: Any, live: Any) -> tuple[Any, Any]:
    """The log-probabilities at `places`, and the places, on the host and by row and sequence."""
    fetched = torch.full((*live.shape, 2, places.shape[1]), -torch.inf)
    fetched[live] = torch.stack([following.gather(1, places), places.float()], 1).cpu()
    return fetched[:, :, 0], fetched[:, :, 1].clamp(min=0).long()
