"""The questions and replies in a cell that holds chat messages, an API's response or a list of samples."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from refiner.files.nested import parsed, paths
from refiner.types import InputError

TEXT_KEYS = ("content", "parts", "text", "value", "generated_text", "completion", "output", "response")
THINKING_KEYS = ("reasoning_content", "reasoning", "thinking")

_WRAPPERS = ("choices", "candidates", "outputs", "message", "messages", "body", "result", "output", *TEXT_KEYS)
_ROLES = {"human": "user", "model": "assistant", "gpt": "assistant", "ai": "assistant"}
_TEXT_TYPES = ("text", "input_text", "output_text")
_THINKING_TYPES = ("reasoning", "thinking")
_OTHER_PARTS = ("functionCall", "functionResponse", "inlineData", "fileData", "toolUse", "toolResult", "image")
"""In APIs whose parts have no `type`."""
_MESSAGES_AS_TEXT = re.compile(
    r"""\s*[\[{][\s\[{]*["'].*?\b(role|from)["']: ?["'](user|human|assistant|model|gpt)\b""", re.DOTALL
)


class Reply(NamedTuple):
    pieces: list[str]
    """Its text, in the parts in which the file has it."""
    reasoning: str = ""


def unquoted(cell: Any) -> Any:
    """Messages that a table holds as text, as messages."""
    if isinstance(cell, str) and _MESSAGES_AS_TEXT.match(cell):
        return parsed(cell)
    return cell


def question_in(cell: Any, name: str = "question") -> Any:
    """Of messages, the last that the user wrote. A plain value is returned as it is."""
    cell = unquoted(cell)
    if not isinstance(cell, list | Mapping):
        return cell
    items = cell if isinstance(cell, list) else [cell]
    if len(items) == 1 and isinstance(items[0], str | list):
        return question_in(items[0], name)
    if isinstance(cell, Mapping) and "messages" in cell:
        return question_in(cell["messages"], name)
    for turn in reversed([items] if _are_parts(items) else [item for item in items if role_of(item) == "user"]):
        if said := _reply(turn).pieces:
            return "\n".join(said)
    raise InputError(
        f"its `question` is neither text nor chat messages with one from the user.{_advice(cell, 'question', name)}"
    )


def replies_in(cell: Any, name: str = "completion") -> list[Reply]:
    """One for each sample. Of a conversation, it is what the assistant said in its last turn."""
    items = cell if isinstance(cell, list) else [cell]
    roles = list(map(role_of, items))
    if _are_parts(items) and not any(roles):
        return [_reply(items)]
    if any(roles) and (len(items) == 1 or set(roles) != {"assistant"}):
        if "assistant" in roles:
            return [last_turn(items)]
    elif isinstance(cell, list):
        samples = [replies_in(item, name) for item in cell]
        if len(samples) > 1 and any(len(inner) > 1 for inner in samples):
            raise InputError(
                f"its `completion` holds several lists. If each is the steps of a sample, give --column steps={name}; "
                f"if one holds the samples, name it, as in --column samples={name}.0"
            )
        return [reply for inner in samples for reply in inner]
    elif not isinstance(cell, Mapping):
        return [_reply(cell)]
    elif keys := [key for key in _WRAPPERS if key in cell and isinstance(cell[key], str | list | Mapping | None)]:
        key = next((key for key in keys if cell[key]), keys[0])
        return [_reply(cell)] if key == "parts" else replies_in(cell[key], f"{name}.{key}")
    elif cell.get("error"):
        return []
    advice = _advice(cell, "completion", name)
    raise InputError(f"its `completion` is neither text nor chat messages with one from the assistant.{advice}")


def role_of(item: Any) -> str:
    role = str(item.get("role") or item.get("from") or "").lower() if isinstance(item, Mapping) else ""
    return _ROLES.get(role, role)


def _are_parts(items: list[Any]) -> bool:
    return any(isinstance(item, Mapping) and item.get("type") in _TEXT_TYPES + _THINKING_TYPES for item in items)


def last_turn(messages: Sequence[Any]) -> Reply:
    """The assistant's. It may take several messages, with tools' results between them."""
    turn: list[Reply] = []
    for message in reversed(messages):
        if role_of(message) in ("assistant", ""):
            turn.insert(0, _reply(message))
        elif turn and role_of(message) == "user" and _reply(message).pieces:
            break
    pieces = [piece for reply in turn if reply.pieces for piece in ("\n", *reply.pieces)]
    return Reply(pieces[1:], "\n".join(reply.reasoning for reply in turn if reply.reasoning))


def _reply(content: Any) -> Reply:
    found = list(_texts(content))
    return Reply(
        [text for text, thought in found if not thought], "\n".join(text for text, thought in found if thought)
    )


def _texts(content: Any, thought: bool = False) -> Iterator[tuple[str, bool]]:
    """Each text in a message or its content, and whether it is thinking. Images and tool calls are left out."""
    if isinstance(content, list):
        for part in content:
            yield from _texts(part, thought)
    elif isinstance(content, Mapping):
        thought = thought or content.get("type") in _THINKING_TYPES or bool(content.get("thought"))
        if not content.keys() & {"role", "type", *TEXT_KEYS, *_OTHER_PARTS}:
            raise InputError(f"a message holds an object, not text. It has {', '.join(paths(content))}")
        if (thought or role_of(content) or (content.get("type") or "text") in _TEXT_TYPES) and not content.get(
            "redacted"
        ):
            yield from _texts(next(filter(None, map(content.get, (*THINKING_KEYS, "summary"))), None), True)
            yield from _texts(next((content[key] for key in TEXT_KEYS if content.get(key) is not None), None), thought)
    elif content not in (None, ""):
        yield str(content), thought


def _advice(cell: Any, field: str, name: str) -> str:
    offered = [f"{name}.0"] if cell and isinstance(cell, list) and isinstance(cell[0], str) else paths(cell, name)
    return f" Name the text with --column {field}=NAME: {', '.join(offered)}" if offered != [name] else ""
