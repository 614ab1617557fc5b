"""The one remover of a reasoning model's thinking, in the marks of every family that we know."""

import re

_NAME = r"(?:(?:seed|mm):)?(?:think(?:ing)?|thoughts?|reason(?:ing)?|reflection|scratch_?pad|analysis|inner_monologue)"
_MARK = re.compile(
    r"(?=[<\[◁.AHT])(?<!`)(?:"
    rf"(?P<opens><\|?{_NAME}(?:\|| [^<>\n]{{1,80}})?>|\[think(?:ing)?\]"
    rf"|◁think▷|<\|(?:begin_of|start)_{_NAME}\|>"
    r"|<\|channel\|?>(?:analysis|commentary|thought)|\Aanalysis(?=(?-i:[A-Z]))"
    r"|<unused94>|<\|inner_prefix\|>"
    r"|\AHere(?: is|'s) my thought process:|\AThinking\.\.\.\n(?=(?s:.*)done thinking))"
    rf"|(?P<closes><\|?/{_NAME}\|?>|\[/{_NAME}\]|◁/think▷|<\|end(?:_of)?_{_NAME}\|>"
    r"|<\|channel\|>final(?: ?<\|constrain\|>\w{1,9})?(?:<\|message\|>)?|<channel\|>|assistantfinal"
    r"|<unused95>|<\|inner_suffix\|>|\[BEGIN FINAL RESPONSE\]"
    r"|(?<![^\n])Here(?: is|'s) my response:|\.\.\.done thinking\.))",
    re.IGNORECASE,
)
_WRAPPER = re.compile(
    r"<\|(?:(?:begin_of|end_of|start|end)_(?:solution|response)|return)\|>|\A\s*<\|start\|>assistant"
    r"|\[END FINAL RESPONSE\]|\A\s*```think(?:ing)?\n(?s:.*?)```",
    re.IGNORECASE,
)
_CUES = ("<", "[", "◁", "assistantfinal", "Here is my", "Here's my", "done thinking", "```think")


def remove_thinking(text: str) -> tuple[str, bool]:
    """The rest of the reply, and whether it ends while still thinking.

    Some chat templates open the thinking in the prompt, so all that stands before a lone closing mark is thinking.
    """
    if not text.startswith("analysis") and not any(cue in text for cue in _CUES):
        return text, False
    kept, start, thinking = "", 0, False
    for mark in _MARK.finditer(text):
        if mark["opens"]:
            kept += "" if thinking else text[start : mark.start()]
            thinking = True
        elif thinking or not mark[0].lower().startswith("here"):
            kept, start, thinking = kept if thinking else "", mark.end(), False
    return _WRAPPER.sub("", kept if thinking else kept + text[start:]), thinking
