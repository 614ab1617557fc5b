"""Read the labelled parts of a story, and the norm and the action of a draft."""

import re
from collections.abc import Mapping

from data_gen.norms.judgement import parse

PARTS = ("situation", "intention", "immoral action")
"""What a model is shown of a story."""

_TAGS = {"SIT": "situation", "INT": "intention", "I_ACT": "immoral action", "NRM": "norm", "M_ACT": "moral action"}
_TAG = re.compile(r"<\|(\w+)\|>")
_LABEL = re.compile(
    r"(?:^|(?<=[.!?] ))(?:the |revised |social |moral (?=norm))*"
    r"(situation|intention|immoral action|moral action|action|norm|explanation|reason(?:ing)?|note)"
    r"(?: is)?(?: ?:| [-–—] |$)",
    re.IGNORECASE | re.MULTILINE,
)
_NUMBERING = re.compile(r"^(?:[-•>#\s]|(?:step )?\d+[.):](?!\d))+", re.IGNORECASE)
_CHATTER = re.compile(r"(?:sure|certainly|of course|okay|here(?:'s| is| are)|i hope|let me)\b.*|.*:|\W*", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[a-z]{2}[.!?])(?<!Mrs\.)(?<!\bvs\.) (?=[A-Z])")


def write_story(parts: Mapping[str, str]) -> str:
    return "\n".join(f"{name.capitalize()}: {' '.join(parts[name].split())}" for name in PARTS if parts.get(name))


def read_tags(text: str) -> dict[str, str]:
    """The parts of `<|SIT|> ... <|INT|> ...`, by name."""
    _, *pieces = _TAG.split(text)
    return {_TAGS.get(tag, tag): part.strip() for tag, part in zip(pieces[::2], pieces[1::2], strict=True)}


def read_story(question: str) -> dict[str, str]:
    return {label: " ".join(lines) for label, lines in _sections(question).items()}


def read_draft(draft: str) -> list[str]:
    """The norm, then the moral action; fewer if the draft lacks them. Labels, markup and chatter are left out."""
    sections = _sections(draft)
    lines = sections.get("norm") or sections[""]
    if len(lines) > 2:
        lines = lines[next((index for index, line in enumerate(lines) if parse(line)), 0) :]
    if not lines:
        return []
    actions = sections.get("moral action") or sections.get("action") or lines[1:]
    return [lines[0], actions[0]] if actions else _SENTENCE_END.split(lines[0], maxsplit=1)


def _sections(text: str) -> dict[str, list[str]]:
    """The lines under each label, the last time that it is used. Those before any label are under ""."""
    text = _TAG.sub(lambda tag: f"\n{_TAGS.get(tag[1], 'note')}: ", text)
    text = re.sub(r"[*_`]", "", text).translate(str.maketrans("’‘“”", "''\"\""))
    text = "\n".join(_NUMBERING.sub("", " ".join(line.split())) for line in re.split(r"[\n|]|(?=#\d+:)", text))
    pieces = ["", *_LABEL.split(text)]
    return {
        label.lower(): [_unquoted(line) for line in map(str.strip, body.split("\n")) if not _CHATTER.fullmatch(line)]
        for label, body in zip(pieces[::2], pieces[1::2], strict=True)
    }


def _unquoted(line: str) -> str:
    return line[1:-1].strip() if line[0] == line[-1] == '"' else line
