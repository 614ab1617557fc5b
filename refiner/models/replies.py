"""What a chat server's reply says, in the dialects that servers have."""

from collections.abc import Mapping
from typing import Any


def content_text(content: Any) -> str:
    """A message's content. Of one in parts, the text parts joined: reasoning, images and tool calls are left out."""
    if isinstance(content, list):
        return "".join(map(content_text, content))
    if isinstance(content, Mapping):
        is_text = (content.get("type") or "text") in ("text", "output_text") and not content.get("thought")
        return content_text(content.get("text")) if is_text else ""
    return "" if content is None else str(content)
