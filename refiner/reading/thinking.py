"""A reasoning model's thinking, set apart from its reply, in the marks of every family that we know."""

import re

from data_gen.arithmetic.numbers import has_any

_NAME = r"(?:(?:seed|mm):)?(?:think(?:ing)?|thoughts?|reason(?:ing)?|reflection|scratch_?pad|analysis|inner_monologue)"
_MARK = re.compile(
    r"(?=[<\[◁.AHT])(?<!`)(?:"
    rf"(?P<opens><\|?{_NAME}(?:\|| [^<>\n]{{1,80}})?>|\[think(?:ing)?\]"
    rf"|◁think▷|<\|(?:begin_of|start)_{_NAME}\|>"
    r"|<\|channel\|?>(?:analysis|commentary|thought)|\Aanalysis(?=(?-i:[A-Z]))"
    rf"|<unused94>|<\|inner_prefix\|>|<\|im_start\|>{_NAME}\b"
    rf"|<details(?: type=.{_NAME}[^<>]{{0,80}}>(?:\s*<summary>[^<]{{0,80}}</summary>)?"
    rf"|>\s*<summary>\W{{0,4}}{_NAME}[^<]{{0,40}}</summary>)"
    r"|\AHere(?: is|'s) my thought process:|\AThinking\.\.\.\n(?=(?s:.*)done thinking))"
    rf"|(?P<closes><\|?/{_NAME}\|?>|\[/{_NAME}\]|◁/think▷|<\|end(?:_of)?_{_NAME}\|>"
    r"|<\|channel\|>final(?: ?<\|constrain\|>\w{1,9})?(?:<\|message\|>)?|<channel\|>|assistantfinal"
    r"|<unused95>|<\|inner_suffix\|>|<\|im_start\|>answer\b:?|</details>|\[BEGIN FINAL RESPONSE\]"
    r"|(?<![^\n])Here(?: is|'s) my response:|\.\.\.done thinking\.))",
    re.IGNORECASE,
)
_WRAPPER = re.compile(
    r"<\|(?:(?:begin_of|end_of|start|end)_(?:solution|response)|return)\|>|\A\s*<\|start\|>assistant"
    r"|\[END FINAL RESPONSE\]",
    re.IGNORECASE,
)
_FENCED = re.compile(r"\s*```think(?:ing)?\n(.*?)```", re.IGNORECASE | re.DOTALL)
_TOKEN = re.compile(r"<\|start\|>assistant|<\|\w{1,20}\|>")
_CUES = ("◁", "assistantfinal", "Here is my", "Here's my", "done thinking", "```think")
_TAG = re.compile(r"<[|/A-Za-z]|\[[/TtBbEe]")


def split_thinking(text: str) -> tuple[str, str, bool]:
    """The reply, the thinking beside it, and whether that thinking never ends.

    Some chat templates open the thinking in the prompt, so all that stands before a lone closing mark is thinking.
    """
    if not (text.startswith("analysis") or has_any(text, _CUES) or (has_any(text, "<[") and _TAG.search(text))):
        return text.strip(), "", False
    kept: list[str] = []
    thoughts: list[str] = []
    start, opened = 0, ""
    for mark in _MARK.finditer(text):
        written, before = mark[0].lower(), text[start : mark.start()]
        if mark["opens"]:
            (thoughts if opened else kept).append(before)
        elif (written == "</details>" and "<details" not in opened) or (written.startswith("here") and not opened):
            continue
        elif opened:
            thoughts.append(before)
        else:
            kept, thoughts = [], [*thoughts, *kept, before]
        start, opened = mark.end(), (opened or written) if mark["opens"] else ""
    (thoughts if opened else kept).append(text[start:])
    reply = "".join(kept)
    if fenced := _FENCED.match(reply):
        reply, thoughts = reply[fenced.end() :], [*thoughts, fenced[1]]
    thinking = "\n\n".join(filter(None, (_TOKEN.sub("", thought).strip() for thought in thoughts)))
    return _WRAPPER.sub("", reply).strip(), thinking, bool(opened)
