"""What tokens cost, in dollars."""

import math
import re
import time
from contextlib import suppress
from functools import lru_cache
from typing import Any

Price = tuple[float, float]
"""Dollars for a million input tokens, and for a million output tokens."""

_SHORT_PROMPT = 10_000
"""Up to so many tokens, no seller's rate depends on the length."""
_SOLD_ONLY = re.compile(r"gpt-[3-9]|chatgpt|o[1-9](-|$)|claude|gemini|grok")
"""Models whose weights nobody else has. An open model's name says nothing of its price: it may run here, for free."""


def read_price(given: Any) -> Price:
    """A pair, or `IN,OUT`."""
    with suppress(ValueError, TypeError):
        prompt, reply = map(float, given.replace("$", "").split(",") if isinstance(given, str) else given)
        if 0 <= prompt < math.inf and 0 <= reply < math.inf:
            return prompt, reply
    raise ValueError("give the dollars for a million input and a million output tokens, as in 0.15,0.6")


def dollars(
    name: str, input_tokens: int, output_tokens: int, url: str = "", price: Price | None = None
) -> float | None:
    """At one's own price, or the list price of the provider at `url` or else of the model's maker. None if unknown."""
    tier, minute = max(input_tokens, _SHORT_PROMPT), time.time() // 60
    if not (rates := (*price, 0.0) if price else _list_price(name, url, tier, minute)):
        return None
    return (input_tokens * rates[0] + output_tokens * rates[1]) / 1e6 + rates[2]


@lru_cache(256)
def _list_price(name: str, url: str, prompt: int, minute: float) -> tuple[float, float, float] | None:
    """A `Price`, and the fee for a request. Looking it up is slow, and it can change with the time of day."""
    for seller in [url] * url.startswith("https:") + [None] * bool(_SOLD_ONLY.match(name)):
        from genai_prices import Usage, calc_price

        with suppress(LookupError, ValueError):
            cost = calc_price(Usage(input_tokens=prompt, output_tokens=10**6), name, provider_api_url=seller)
            fee = cost.total_price - cost.input_price - cost.output_price
            return float(cost.input_price * 10**6 / prompt), float(cost.output_price), float(fee)
    return None
