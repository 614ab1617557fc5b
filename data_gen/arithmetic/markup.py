"""LaTeX and typography as plain signs. Every pattern is bounded, so the time is linear."""

import re
from fractions import Fraction
from functools import lru_cache
from typing import Any

from data_gen.arithmetic.numbers import has_any
from data_gen.arithmetic.operators import SIGNS

ANNOTATION = re.compile(r"<<([^<>\n]{0,200})>>")
"""GSM8K's note of a calculation, as in `<<48/2=24>>`."""

_COMMANDS = {spelling[1:]: sign for spelling, sign in SIGNS.items() if spelling.startswith("\\")}
_COMMANDS |= {"approx": "≈", "pi": "π", "pm": "±", "sqrt": "√", "le": "≤", "leq": "≤", "ge": "≥", "geq": "≥"}
_COMMANDS |= {"neq": "≠", "infty": "∞", "dots": "...", "ldots": "...", "cdots": "...", "checkmark": "✓", "euro": "€"}
_COMMANDS |= {"lceil": "⌈", "rceil": "⌉", "lfloor": "⌊", "rfloor": "⌋", "quad": " ", "qquad": " ", "pounds": "£"}
_COMMANDS |= dict.fromkeys(["Rightarrow", "rightarrow", "implies", "to"], "→")
_COMMANDS |= dict.fromkeys(["big", "Big", "bigl", "bigr", "Bigl", "Bigr", "displaystyle"], "")
_COMMANDS |= dict.fromkeys(["large", "Large", "LARGE", "huge", "Huge", "small", "bf", "rm", "textstyle"], "")
_GROUP = r" ?\{((?:[^{}]|\{[^{}]{0,200}\}){0,200})\}"
_FONT = r"\\(?:text(?:bf|it|rm)?|math(?:rm|bf|it|sf|tt)|mbox|bm|boldsymbol|underline) ?\{([^{}]{0,200})\}"
_LATEX: list[tuple[list[str], re.Pattern[str], Any]] = [
    (cues.split("|"), re.compile(pattern), replacement)
    for cues, pattern, replacement in [
        (
            r"{,}|\,|,\!|\;|\ |~",
            r"\{,\}|,\\! ?|,\\,(?=\d{3}(?!\d))|\\[,; ](?<=\d..)(?=\d{3})|~(?<=\d~)(?=\d{3}\b)",
            ",",
        ),
        ("{-}|{.}", r"(?<![a-z])\{([-.])\}", r"\1"),
        (
            "color|phantom|hspace",
            r"\\(?:(?:text)?color(?:box)?|phantom|hspace)(?:\[\w+\])? ?\{[#\w!.,-]{1,20}\} ?(?:\{([^{}]{0,200})\})?",
            r"\1",
        ),
        ("^", r"\^(?:\{\\circ\}|\\circ)", "°"),
        ("", r"\\(?:begin|end)\{(?!\w?matrix)[a-z*]{1,20}\}|&(?= ?=)|\$\$|\\[()\[\]!]|\\(?=[$%])", ""),
        ("", r"\\\\(?![a-z])(?:[ \t]*\n)?", "\n"),
        ("", r"\\[,;: ]", " "),
        ("{", _FONT, lambda font: f" {font[1]} "),
        ("{", _FONT, lambda font: f" {font[1]} "),  # One within another.
        ("", r"  +", " "),
        (" ^", r" (?<=[a-z] )(?=\^)", ""),
        ("", r"\\(?:left|right)(?:\.|\b)", ""),
        ("", r"\\\{", "("),
        ("", r"\\\}", ")"),
        ("^", r"\^\{ ?(-?\w{1,9}) ?\}", r"^\1"),
        ("^", r"\^" + _GROUP, r"^(\1)"),
        ("sqrt", r"\\sqrt ?\{ ?([\d.]{1,30}) ?\}", r"√\1"),
        ("sqrt", r"\\sqrt" + _GROUP, r"√(\1)"),
        ("frac", r"\\(?<=\d\\)(?=[dt]?frac)", r" \\"),
        ("frac", r"\\[dt]?frac ?(\d)(\d)", r"\1/\2"),
    ]
]
_FRACTION = re.compile(r"\\[cdt]?frac" + _GROUP * 2)
_COMMAND = re.compile(r"\\([A-Za-z]{2,20})")
_BRACED = re.compile(r"\{(?<![\w}\]]\{)(?<![a-z] \{)([\d.,]{1,30})\}")
_PADDING = re.compile(r" (?:(?<=[(\[] )|(?=[)\]]|[,.](?!\d)))")
_DOLLARS = re.compile(r"\$(?<![\\\w$]\$)(?=[^\s$])((?:\\\$|[^$\n]){1,200})(?<![\s\\(=*/+-])\$(?![\d$.]?\d)")
_BOX = re.compile(r"\\(?:boxed|fbox)" + _GROUP)
_BOLD = re.compile(r"\*\*(?<![\d)]\*\*)(?=\S)((?:[^*\n]|\*(?!\*)){1,200})(?<=\S)\*\*")
_POWER = re.compile(r"(?<=[\d)])⁻?[⁰¹²³⁴-⁹]+")
_TYPOGRAPHY = re.compile("[⁰¹²³⁴-⁹−–‐‑‒﹣－➖⁄０-９：＝．]")
_PLAIN = str.maketrans("−–‐‑‒﹣－➖⁄０１２３４５６７８９：＝．", "--------/0123456789:=.")
_RECURRING = re.compile(
    r"(?<![\d.])(\d{0,9})\.(\d{0,9}?)"
    r"((?:\\(?:overline|bar) ?\{\d{1,9}\}|\\dot ?\{?\d\}?(?:\d{0,9}\\dot ?\{?\d\}?)?|\\overline ?\d"
    r"|(?:\d[\u0305\u0307]){1,9}|\(\d{1,9}\)))"
)
_MAY_RECUR = re.compile(r"\.\d*[\\(\u0305\u0307]")
_RAISED = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")


def without_markup(text: str) -> str:
    """The text in plain signs, and without calculator annotations."""
    return plain_signs(ANNOTATION.sub("", text) if "<" in text else text)


def without_emphasis(text: str) -> str:
    """Without boxes and bold type, which only the reader of answers needs."""
    text = _BOX.sub(_inner, text) if "\\" in text else text
    return _BOLD.sub(_inner, text) if "**" in text else text


@lru_cache(maxsize=2)  # A draft's answer and its steps both need it.
def plain_signs(text: str) -> str:
    text = _DOLLARS.sub(_inner, text) if "$" in text else text
    text = _RECURRING.sub(_as_fraction, text) if _MAY_RECUR.search(text) else text
    if "\\" in text or "{" in text or "$$" in text:
        for cues, pattern, replacement in _LATEX:
            text = pattern.sub(replacement, text) if has_any(text, cues) else text
        for _ in range(3 * ("frac" in text)):  # Fractions of fractions.
            text = _FRACTION.sub(lambda parts: f"{_term(parts[1])}/{_term(parts[2])}", text)
        text = _COMMAND.sub(lambda command: _COMMANDS.get(command[1], command[0]), text)
        text = _PADDING.sub("", _BRACED.sub(_inner, text))
    if not text.isascii() and _TYPOGRAPHY.search(text):
        text = _POWER.sub(lambda power: "^" + power[0].translate(_RAISED), text.translate(_PLAIN))
    return text


def _inner(match: re.Match[str]) -> str:
    return match[1]


def _as_fraction(recurring: re.Match[str]) -> str:
    """`0.1\\overline{6}` is 1/6."""
    whole, fixed, cycle = recurring[1], recurring[2], re.sub(r"\D", "", recurring[3])
    if recurring[3][0] == "(" and (fixed or not whole):  # `1.5(4)` is a product.
        return recurring[0]
    rest = Fraction(int(cycle), 10 ** len(cycle) - 1)
    closing = "}" * (recurring[3].count("}") - recurring[3].count("{"))
    return f"{(int(whole + fixed or 0) + rest) / 10 ** len(fixed)}{closing}"


def _term(text: str) -> str:
    text = " ".join(text.split())
    return text if re.fullmatch(r"-?[\d.,]+", text) else f"({text})"
