"""Any Hugging Face causal or sequence-to-sequence model, prompted in this process."""

import hashlib
import inspect
import logging
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import torch
from jinja2 import TemplateError
from transformers import DynamicCache, GenerationConfig, LogitsProcessorList, StoppingCriteriaList
from transformers.cache_utils import DynamicLayer

from refiner.models.chat import NEXT_QUESTION, transcript, until
from refiner.models.cut_offs import CutOffs
from refiner.models.kept_caches import Cached, KeptCaches, common_start, stacked
from refiner.models.loading import load_model, read_config
from refiner.runtime.device import best_device, cache_tokens, device_name, inference_dtype, within_memory
from refiner.runtime.progress import heartbeat
from refiner.types import BATCH, MAX_TOKENS, Completion, Message, Request

_BATCH_TOKENS = 16_384
"""The most tokens in a batch, prompts and replies together, unless a GPU has room for the keys and values of more."""
_STRIDE = 8
"""Finished rows leave a batch after this many steps, so that one long reply does not cost a whole batch."""

log = logging.getLogger("refiner")


@dataclass
class _Row:
    """One request on its way through the model."""

    request: Request
    prompt: list[int]
    stops: tuple[str, ...]
    noise: Any
    max_tokens: int
    reply: list[int] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)
    top_logprobs: list[dict[str, float]] = field(default_factory=list)
    chances: Any = None
    """The log-probability of each token that may come next, before any temperature."""
    ended: bool = False

    @property
    def left(self) -> int:
        return 0 if self.ended else self.max_tokens - len(self.reply)


class LocalModel:
    """A `Model`. A sample depends on its prompt and its `Request.sample`, not on the rest of its batch."""

    def __init__(self, name_or_folder: str | Path) -> None:
        self.name = str(name_or_folder)
        device = best_device()
        dtype = inference_dtype(device, read_config(self.name))
        log.info("Loading %s on %s in %s", self.name, device_name(device), str(dtype).removeprefix("torch."))
        self.model, self.tokenizer = load_model(self.name, dtype)
        self.model.to(device).eval()
        self._seq2seq = bool(self.model.config.is_encoder_decoder)
        self._context = getattr(self.model.config.get_text_config(), "max_position_embeddings", None)
        self._rows = 32 if device == "cpu" else BATCH
        self._batch_tokens = cache_tokens(self.model, _BATCH_TOKENS)
        self.batch_size = self._rows if device == "cpu" else BATCH
        self._cut_offs = CutOffs(self.name)
        self._cache_keyword = _plain_cache_keyword(self.model)
        self._kept = KeptCaches()

        # Of the model's own settings only the special tokens stay: beams and penalties would change what is asked.
        own = self.model.generation_config
        ends = own.eos_token_id if isinstance(own.eos_token_id, list) else [own.eos_token_id]
        self._ends = [token for token in dict.fromkeys([*ends, self.tokenizer.eos_token_id]) if token is not None]
        self._pad = next(token for token in (self.tokenizer.pad_token_id, *self._ends, 0) if token is not None)
        starts = {key: getattr(own, key) for key in ("bos_token_id", "decoder_start_token_id", "forced_bos_token_id")}
        self.model.generation_config = GenerationConfig(
            do_sample=False, use_cache=True, eos_token_id=self._ends or None, pad_token_id=self._pad, **starts
        )

    def complete(self, requests: Sequence[Request]) -> list[Completion | Exception]:
        rows = {request: self._row(request) for request in dict.fromkeys(requests)}
        fitting = [row for row in rows.values() if self._fits(row)]
        with torch.inference_mode(), heartbeat(lambda: self._progress(list(rows.values()))):
            shared = self._shared_prefix(fitting)
            for batch in self._batches(fitting):
                within_memory(partial(self._answer, rows, shared), [row.request for row in batch])
        replies = {request: self._completion(row) for request, row in rows.items()}
        self._cut_offs.count(replies)
        return [replies[request] for request in requests]

    def prefills(self) -> bool:
        return not self._seq2seq

    def _progress(self, rows: Sequence[_Row]) -> str:
        tokens, ended = sum(len(row.reply) for row in rows), sum(not row.left for row in rows)
        doing = f"{tokens:,} tokens generated" if tokens else "reading the prompts"
        return f"{self.name}: {ended} of the {len(rows)} replies in hand are finished; {doing}"

    def _row(self, request: Request) -> _Row:
        if self.tokenizer.chat_template:
            text = self._templated(request.messages[: -1 if request.prefill else None]) + request.prefill
            prompt, stops = self.tokenizer(text, add_special_tokens=False, verbose=False), request.stop
        else:
            prompt, stops = self.tokenizer(transcript(request.messages), verbose=False), (*request.stop, NEXT_QUESTION)
        seed = hashlib.sha256(repr((request.sample, prompt["input_ids"])).encode()).digest()
        noise = torch.Generator(self.model.device).manual_seed(int.from_bytes(seed[:7]))
        ids = prompt["input_ids"]
        room = self._context - (0 if self._seq2seq else len(ids)) if self._context else MAX_TOKENS
        return _Row(request, ids, stops, noise, request.max_tokens or max(min(MAX_TOKENS, room), 1))

    def _templated(self, messages: Sequence[Message]) -> str:
        try:
            chat = [asdict(message) for message in messages]
            return self.tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False)
        except TemplateError:
            if len(messages) < 2 or messages[0].role != "system":
                raise
            # Some templates have no system role.
            return self._templated([Message("user", f"{messages[0].content}\n\n{messages[1].content}"), *messages[2:]])

    def _fits(self, row: _Row) -> bool:
        combine = max if self._seq2seq else sum
        return not self._context or combine((len(row.prompt), row.max_tokens)) <= self._context

    def _shared_prefix(self, rows: Sequence[_Row]) -> Cached:
        """What all the prompts begin with: the instruction and the shots."""
        prefix = common_start(row.prompt[:-1] for row in rows) if len(rows) > 1 and self._cache_keyword else ()
        if (known := self._kept.longest(prefix, Cached())).tokens == prefix:
            return known
        cache, rest = stacked([known], self.model), self._tensor([prefix[len(known.tokens) :]])
        self.model.base_model(rest, use_cache=True, **{self._cache_keyword: cache})
        return Cached.of(prefix, cache, 0, self._tensor([1] * len(prefix)))

    def _batches(self, rows: Sequence[_Row]) -> Iterator[list[_Row]]:
        ordered = sorted(rows, key=lambda row: (row.max_tokens, -len(row.prompt)))
        for max_tokens, group in groupby(ordered, key=lambda row: row.max_tokens):
            waiting = list(group)
            while waiting:
                size = max(1, min(self._rows, self._batch_tokens // (len(waiting[0].prompt) + max_tokens)))
                yield waiting[:size]
                waiting = waiting[size:]

    def _answer(self, kept: dict[Request, _Row], shared: Cached, requests: Sequence[Request]) -> list[_Row]:
        """From fresh rows, so that a try that fails leaves nothing behind."""
        rows = list(map(self._row, requests))
        kept.update(zip(requests, rows, strict=True))
        self._generate(rows, shared)
        return rows

    def _generate(self, rows: list[_Row], shared: Cached) -> None:
        """Fill in each row's reply."""
        known = [self._kept.longest(row.prompt[:-1], shared) for row in rows]
        ids, mask = self._padded(rows, [len(each.tokens) for each in known])
        cache = stacked(known, self.model) if self._cache_keyword else None
        while True:
            ids = self.model.generate(
                input_ids=ids,
                attention_mask=mask,
                max_new_tokens=rows[0].left if cache is None else min(rows[0].left, _STRIDE),
                logits_processor=LogitsProcessorList([partial(_add_noise, rows)]),
                stopping_criteria=StoppingCriteriaList([partial(self._record, rows)]),
                **({} if cache is None else {self._cache_keyword: cache}),
            )
            unfinished = [index for index, row in enumerate(rows) if row.left]
            if cache is None:
                return
            mask = torch.nn.functional.pad(mask, (0, ids.shape[1] - mask.shape[1]), value=1)
            for index, row in enumerate(rows):
                if row.request.keep_cache and not row.left:
                    self._kept.add(Cached.of((*row.prompt, *row.reply[:-1]), cache, index, mask[index]))
            if not unfinished:
                return
            if len(unfinished) < len(rows):
                rows, ids, mask = [rows[index] for index in unfinished], ids[unfinished], mask[unfinished]
                cache.batch_select_indices(self._tensor(unfinished))

    def _padded(self, rows: Sequence[_Row], known: Sequence[int]) -> tuple[Any, Any]:
        """A causal model's padding goes before the cached tokens and before the rest, so that both parts line up."""
        most, width = max(known), max(len(row.prompt) - at for row, at in zip(rows, known, strict=True))

        def pad(values: list[int], at: int, filler: int) -> list[int]:
            gap = [filler] * (width - len(values) + at)
            return values + gap if self._seq2seq else [filler] * (most - at) + values[:at] + gap + values[at:]

        ids = [pad(row.prompt, at, self._pad) for row, at in zip(rows, known, strict=True)]
        mask = [pad([1] * len(row.prompt), at, 0) for row, at in zip(rows, known, strict=True)]
        return self._tensor(ids), self._tensor(mask)

    def _record(self, rows: Sequence[_Row], ids: Any, scores: Any, **_: Any) -> Any:
        """Keep each row's newest token, and say which rows are finished."""
        for row, token in zip(rows, ids[:, -1].tolist(), strict=True):
            if row.left:
                row.reply.append(token)
                if row.chances is not None:
                    row.logprobs.append(float(row.chances[token]))
                    row.top_logprobs += [self._likeliest(row)] if row.request.top_logprobs else []
                text = self._text(row) if row.stops else ""
                row.ended = token in self._ends or any(stop in text for stop in row.stops)
        return self._tensor([not row.left for row in rows])

    def _likeliest(self, row: _Row) -> dict[str, float]:
        """Of tokens that read the same, the likeliest stands."""
        values, tokens = (part.tolist()[::-1] for part in row.chances.topk(row.request.top_logprobs))
        return {self.tokenizer.decode([token]): value for token, value in zip(tokens, values, strict=True)}

    def _completion(self, row: _Row) -> Completion | Exception:
        if not self._fits(row):
            return ValueError(
                f"a prompt of {len(row.prompt):,} tokens and a reply of {row.max_tokens:,} don't fit the "
                f"{self._context:,} that {self.name} can read: use fewer shots or turns, or lower --max-tokens"
            )
        text = row.request.prefill + until(self._text(row), row.stops)
        reply = Completion(text, not row.ended, len(row.prompt), len(row.reply), logprobs=tuple(row.logprobs))
        reply.top_logprobs = tuple(row.top_logprobs)
        return reply

    def _text(self, row: _Row) -> str:
        """After a prefill it is read in context, since some tokenizers drop the space that opens a text."""
        decode = partial(self.tokenizer.decode, skip_special_tokens=True)
        context = row.prompt[-4:] if row.request.prefill else []
        return decode(context + [token for token in row.reply if token not in self._ends])[len(decode(context)) :]

    def _tensor(self, values: Sequence[Any]) -> Any:
        return torch.tensor(values, device=self.model.device)


def _add_noise(rows: Sequence[_Row], ids: Any, scores: Any) -> Any:
    """Sampling by the Gumbel-max trick, which lets each row have its own temperature and random stream."""
    for index, row in enumerate(rows):
        if (row.request.logprobs or row.request.top_logprobs) and row.left:
            row.chances = scores[index].float().log_softmax(0)
        if row.request.temperature > 0 and row.left:
            uniform = torch.rand(scores.shape[1], generator=row.noise, device=scores.device)
            scores[index] = scores[index] / row.request.temperature - (-uniform.log()).log()
    return scores


def _plain_cache_keyword(model: Any) -> str:
    """The name under which the model takes a key-value cache, which differs between releases of transformers.

    Empty if padding can't stand inside a prompt: with sliding windows or recurrent layers it would change the reply.
    """
    config, parameters = model.config, inspect.signature(model.forward).parameters
    if config.is_encoder_decoder or getattr(config, "window_size", None) or "position_ids" not in parameters:
        return ""
    if any(type(layer) is not DynamicLayer for layer in DynamicCache(config=config).layers):
        return ""
    return next((name for name in ("cache", "past_key_values") if name in parameters), "")
