"""Read the final answer of a reply, however it is written. Every pattern is bounded, so the time is linear."""

import re
from fractions import Fraction

from data_gen.arithmetic.numbers import find_numbers, parse_number

_REACH = 400
"""How many characters of a sentence are searched for its number."""

_NEW_QUESTION = re.compile(r"(?:^[ \t*#]{0,8}|(?<=[.!?] ))(?:Q|Question|Problem)(?: ?\d{1,3})?\*{0,2}:", re.MULTILINE)
_MARKER = re.compile(
    r"(?P<boxed>\\(?:boxed|fbox) ?\{)"
    r"|(?<!#)####(?=[ \t*$]{0,4}-?\$?\.?\d)(?! ?\d{1,2}[.)] \w)"
    r"|(?P<label>(?:^[ \t]{0,8}A|(?i:\banswer))\*{0,2} ?[:=])"
    r"|(?i:\banswer(?: (?:to|for) [^.\n]{1,60}?)? (?:is|was|would be|will be|should be|must be)\b)"
    r"(?! not| wrong| incorrect)"
    r"|(?i:\bfinal answer\b(?=[ *]{0,4}\n))",
    re.MULTILINE,
)
_SENTENCE_END = re.compile(r"\n|(?<!\bMr)(?<!\bMs)(?<!\bDr)(?<!\bMrs)[.!?](?=\s|$)")
_ASIDE = re.compile(r",\s|;|\s\((?=[^()]*\)(?!\s*[-+*/×÷x=]))|\s(?:because|since|as|which)\s")
_BOLD = re.compile(r"\*\*([^*\n]{1,80})\*\*(?!:)")
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"<<[^<>\n]{0,200}>>", ""),
        (r"\{,\}|,\\!", ","),
        (r"(?<=\d)\\,(?=\d{3})", ","),
        (r"\\(?:text|textbf|mathrm|mathbf|mbox) ?\{([^{}]{0,200})\}", r" \1 "),
        (r"(?<=\d)(?=\\[dt]?frac)", " "),
        (r"\\[dt]?frac ?\{ ?(-?[\d.,]{1,30}) ?\} ?\{ ?([\d.,]{1,30}) ?\}", r"\1/\2"),
        (r"\\[dt]?frac ?(\d)(\d)", r"\1/\2"),
        (r"\\[dt]?frac ?\{([^{}]{1,200})\} ?\{([^{}]{1,200})\}", r"(\1)/(\2)"),
        (r"\\(?:times|cdot)", "*"),
        (r"\\div", "/"),
        (r"\\approx", "≈"),
        (r"\\(?:left|right)\b|\\[()\[\],;! ]|\\(?=[$%])|\$\$", ""),
        (r"[−–]", "-"),
        (r"-[$€£](?=\d)", "-"),
    ]
]


def without_markup(text: str) -> str:
    """The text with its LaTeX in plain signs, and without calculator annotations."""
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return text


def own_reply(text: str) -> str:
    """The reply without its thinking, and without a new question that the model ran on into."""
    text = text.rpartition("</think>")[2].partition("<think>")[0]
    digit = re.search(r"\d", text)
    opening = _NEW_QUESTION.match(text.lstrip())
    run_on = _NEW_QUESTION.search(text, digit.end() if digit else len(text) if opening else 1)
    return text[: run_on.start()] if run_on else text


def final_number(text: str) -> Fraction | None:
    """The number after the last answer marker; with no marker, the one that the last sentence arrives at."""
    text = without_markup(own_reply(text))
    for marker in reversed(list(_MARKER.finditer(text))):
        if (value := _marked(text, marker)) is not None:
            return value
    return _unmarked(text)


def read_gold(value: object) -> Fraction | None:
    """The one number that a gold cell states; None if it is ambiguous, or is not one number."""
    if isinstance(value, list | tuple):
        return read_gold(value[0]) if len(value) == 1 else None
    if (number := parse_number(value)) is not None or not isinstance(value, str):
        return number
    if _MARKER.search(value) or "=" in value:
        return final_number(value)
    values = _values(without_markup(value))
    return values[0] if len(values) == 1 else None


def _marked(text: str, marker: re.Match[str]) -> Fraction | None:
    rest = text[marker.end() : marker.end() + _REACH].lstrip(" \t\r\n:*")
    sentence = rest.partition("}")[0] if marker["boxed"] else _SENTENCE_END.split(rest, maxsplit=1)[0]
    if marker["label"] and len(sentence.split()) > 3 and "=" in rest[len(sentence) :]:
        return None  # The label opens the working, as in "A: Tom has 3 bags. 3 * 4 = 12".
    if marker["label"] and marker.start() < 3 and len(sentence.split()) > 3 and _values(rest[len(sentence) :]):
        return None
    for clause in _ASIDE.split(sentence):
        if values := _values(_emphasised(clause) or re.split("[=≈]", clause)[-1]):
            return values[0]
    return None


def _unmarked(text: str) -> Fraction | None:
    """Of the last sentence with a number: the bold one, the calculated one, else the last. Digits go before words."""
    sentences = [sentence[-_REACH:] for sentence in _SENTENCE_END.split(text) if sentence]
    sentences = [sentence for sentence in sentences if re.search(r"\d", sentence)] or sentences[-1:]
    if not sentences:
        return None
    last = sentences[-1]
    if bold := _emphasised(last):
        return next(iter(_values(bold)), None)
    values = _values(last)
    _, sign, after = text.replace("≈", "=").rpartition("=")
    calculated = _values(after[:_REACH])[:1] if sign else []
    if calculated and calculated[0] in values and not re.search(r"\bround", last, re.IGNORECASE):
        return calculated[0]
    return values[-1] if values else None


def _emphasised(text: str) -> str:
    bold = [part for part in _BOLD.findall(text) if re.search(r"\d", part)]
    return bold[-1].rpartition("=")[2] if bold else ""


def _values(text: str) -> list[Fraction]:
    """The numbers in digits, or if there are none, those in words."""
    numbers = find_numbers(text)
    in_digits = [number for number in numbers if re.search(r"\d", text[number.start : number.end])]
    return [number.value for number in in_digits or numbers]
