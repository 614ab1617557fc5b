"""What a chat server's reply says, in the dialects that servers have."""

import json
import re
from collections.abc import Mapping
from typing import Any

_FAILED_ENDINGS = ("error", "abort", "aborted", "insufficient_system_resource")
_STATUS_OF_WORDS = {
    "rate.?limit": 429,
    "invalid_api_key|authentication": 401,
    "model_not_found": 404,
    "invalid_request|context_length": 400,
}


def content_text(content: Any) -> str:
    """A message's content. Of one in parts, the text parts joined: reasoning, images and tool calls are left out."""
    if isinstance(content, list):
        return "".join(map(content_text, content))
    if isinstance(content, Mapping):
        is_text = (content.get("type") or "text") in ("text", "output_text") and not content.get("thought")
        return content_text(content.get("text")) if is_text else ""
    return "" if content is None else str(content)


def parse_body(body: bytes) -> dict[str, Any]:
    """Empty if it is no JSON object. Gemini wraps its errors in a list."""
    try:
        record = json.loads(body)
    except (ValueError, RecursionError):
        return {}
    record = record[0] if isinstance(record, list) and record else record
    return record if isinstance(record, dict) else {}


def error_in(record: Mapping[str, Any]) -> tuple[int, Any] | None:
    """The error that a reply of status 200 holds, and the status that it should have had."""
    if error := record.get("error") or (record.get("object") == "error" and record):
        code = str(error.get("code")) if isinstance(error, Mapping) else ""
        named = (status for words, status in _STATUS_OF_WORDS.items() if re.search(words, str(error).lower()))
        return int(code) if re.fullmatch("[45][0-9][0-9]", code) else next(named, 502), error
    match record.get("choices"):
        case [dict() as choice, *_] if choice.get("error") or choice.get("finish_reason") in _FAILED_ENDINGS:
            return 502, choice.get("error") or f"the reply ended on `{choice['finish_reason']}`"
    return None


def token_counts(record: Mapping[str, Any]) -> tuple[int, int]:
    """Input and output tokens; 0 where none are given. What only `total_tokens` has is thinking, which is output."""
    try:
        prompt, reply, total = (
            int(record["usage"].get(f"{key}_tokens") or 0) for key in ("prompt", "completion", "total")
        )
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
        return 0, 0
    return prompt, max(reply, total - prompt)
