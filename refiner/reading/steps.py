"""Split a solution into steps, and write any source's steps in one style."""

import json
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress

from data_gen.arithmetic.calculations import find_calculations
from data_gen.arithmetic.markup import ANNOTATION, without_emphasis, without_markup
from data_gen.arithmetic.numbers import NUMERAL
from data_gen.arithmetic.tokens import CLAUSE_WORD
from data_gen.flow.chains import ends_in_result
from data_gen.free_text import answer_line, stated_answer
from refiner.reading.answers import own_reply
from refiner.reading.marks import undressed

_BULLET = re.compile(r"(?:(?:[-*•]|#{1,3}|\(?\d{1,2}[.)]) (?![-+*/=x] )|#{0,4} ?step \d{1,2} ?[:.)] ?)+", re.IGNORECASE)
_NUMBERING = re.compile(r"(?:^|(?<=\s))(?:step (\d{1,2}) ?[:.)]|\(?(\d{1,2})[.)](?=\s))", re.IGNORECASE)
_BARE_NUMBER = re.compile(r"(?:A: ?)?\$?-?[\d.,/]+[%$]?\.?")
_SENTENCE = re.compile(r" (?<=[.!?] )(?=[A-Z\d$])(?<!\bM[rs]\. )(?<!\bDr\. )(?<!\bMrs\. )(?<!\b[A-Z]\. )")
_BOLD = re.compile(r"\*\*([^*\d][^*]{0,200}|[\d.,]{1,30})\*\*")
_WORDED = re.compile(r"\w")
_PLAINLY_SHOWN = re.compile(r"\d ?[-+*/x] ?\$?\.?\d[\d.,]* ?= ?\$?\Z")
"""Most annotations follow their own calculation, and need no calculator to tell."""
_UNIT = rf"(?:[ /](?!(?:{CLAUSE_WORD.pattern})\b)[a-z]{{2,20}}){{0,5}}"
_SHOWN_IN_UNITS = re.compile(rf"\d{_UNIT} ?[-+*/x] ?\$?[\d.,]+{_UNIT} ?= ?\$?\Z")
_RESULT = re.compile(r"[\d,.]*\d%?(?= [a-z]{2}|\.?\Z)")
_BLOCK = re.compile(
    r"```.{0,4000}?```|\$\$.{0,2000}?\$\$|\\\[.{0,2000}?\\\]|\\\(.{0,400}?\\\)|\\begin(\{\w+\*?\}).{0,4000}?\\end\1",
    re.DOTALL,
)
_PROGRAM = re.compile(r"\s*#0 ?: ?\w+ ?\(|[^a-z]{0,80}(?:[a-z_]+ ?\( ?)?number\d")
_TABLE = re.compile(r"^\|.*(?:\n\|.*){0,200}", re.MULTILINE)
_CELLS = re.compile(r"[^|=]{0,40}\d[^|=]{0,20}(?:[×*÷+]| [-−/x] |\\times)[^|=]{1,60}\|[ *$€£]*-?\d[^|=]{0,24}")
_WORKING = re.compile("work|calc|comput|formula|expression|equation|math|operation|how", re.IGNORECASE)
_TYPOGRAPHY = str.maketrans("×·÷−–—’‘“”≈€£⁄{}", "**/---''\"\"=$$/()", "\\`~")


def is_program(draft: str) -> bool:
    """Whether it is in a notation that names the problem's numbers, as the trained models' drafts are."""
    return bool(_PROGRAM.match(draft))


def split_cell(cell: str) -> list[str]:
    """A table cell's steps, which line breaks, `|` or numbering set apart."""
    if "\n" in cell.strip():
        return cell.splitlines()
    if "|" in cell:
        return cell.split("|")
    starts: list[int] = []
    for match in _NUMBERING.finditer(cell):
        if int(match[1] or match[2]) == len(starts) + 1 and (starts or not cell[: match.start()].strip()):
            starts.append(match.start())
    return [cell[start:end] for start, end in zip([0, *starts[1:]], [*starts[1:], None], strict=True)]


def split_lines(draft: str) -> list[str]:
    """A step a line, without bullets, numbering, bold type or annotations."""
    steps = []
    for line in filter(None, draft.splitlines()):
        line = _BOLD.sub(r"\1", line) if "**" in line else line
        line = " ".join((_spell_out(line) if "<<" in line else line).split())
        steps.append(line[bullet.end() :] if (bullet := _BULLET.match(line)) else line)
    return list(filter(None, steps))


def plain_working(draft: str, question: str = "") -> str:
    """The reply out of its JSON and Markdown's escapes, with a table's calculations joined to their results."""
    text = own_reply(draft, question)
    if "{" in text and re.match(r'(?:```\w*\s*)?\{\s*"', text):
        with suppress(ValueError, RecursionError):
            fields = json.loads(re.sub(r"\\(?=[bf][a-z]{3}|times|text|right)", r"\\\\", undressed(text)), strict=False)
            text = "\n".join(_lines(fields))
    text = text.replace("\\*", "*")
    return _TABLE.sub(_with_results, text) if "|" in text else text


def split_working(draft: str, question: str = "") -> list[str]:
    """A step a sentence, in plain signs, without the lines that only state the answer."""
    lines = plain_working(draft, question).splitlines()
    text = "\n".join(map(_spell_out, lines) if "<<" in draft else lines)
    text = "\n".join(split_lines(without_emphasis(without_markup(text)))).replace(":\n", ": ").replace("\n=", " =")
    steps = []
    for sentence in _SENTENCE.sub("\n", text).split("\n"):
        if not _only_answers(sentence) and _WORDED.search(step := sentence.removeprefix("A: ")):
            steps.append(step if step[-1] in ".?!" else step + ".")
    return steps


def split_paragraphs(draft: str) -> list[str]:
    """A step a paragraph or, if there is only one, a line. Each is as it is written, with its formulas whole."""
    masked = mask_blocks(draft := draft.strip())
    breaks = list(re.finditer(r"\n\s*\n", masked)) or list(re.finditer(r"\n(?!\s*x{5})", masked))
    starts, ends = [0, *(one.end() for one in breaks)], [*(one.start() for one in breaks), None]
    return [step for start, end in zip(starts, ends, strict=True) if (step := draft[start:end].strip())]


def mask_blocks(draft: str) -> str:
    """With an `x` for each character of its formulas and its code."""
    return _BLOCK.sub(lambda block: "x" * len(block[0]), draft)


def one_style(step: str) -> str:
    """ASCII, one spelling and spacing for each operator, and no thousands separators."""
    step = unicodedata.normalize("NFKD", step).translate(_TYPOGRAPHY).encode("ascii", "ignore").decode()
    operators = {term for found in find_calculations(step) for term in found.terms if term.kind == "operator"}
    for term in sorted(operators, key=lambda term: -term.start):
        unary = term.text == "-" and re.search(r"(?:^|[-+*/(=]) ?$", step[max(term.start - 2, 0) : term.start])
        if not unary and step[term.start : term.end] not in ("of", ""):
            step = f"{step[: term.start]} {term.text} {step[term.end :]}"
    step = re.sub(NUMERAL, lambda number: number[0].replace(",", ""), step)
    return " ".join(step.replace("=", " = ").split())


def _lines(value: object, name: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        yield from (line for key, item in value.items() for line in _lines(item, key))
    elif isinstance(value, list):
        yield from (line for item in value for line in _lines(item))
    elif "answer" in name.lower():
        yield answer_line(value)
    else:
        yield value if isinstance(value, str) else f"{name}: {value}".removeprefix(": ")


def _with_results(table: re.Match[str]) -> str:
    """The next cell is a calculation's result if the heading says so, or if it is near that in most rows."""
    rows = [line.split("|") for line in table[0].splitlines()]
    for column, heading in enumerate(rows[0][1:-1], 1):
        able = [row for row in rows if len(row) > column + 1 and _CELLS.fullmatch("|".join(row[column : column + 2]))]
        joined = [f"{row[column]}={row[column + 1]}" for row in able]
        is_running = re.search("running|cumul|remain|left|balance|so far", "".join(rows[0][column + 1 :][:1]).lower())
        found = [one for text in joined for one in find_calculations(text) if one.value and one.stated]
        right = sum(0.8 < float(one.stated or 0) / float(one.value or 1) < 1.2 for one in found)
        if not is_running and (_WORKING.search(heading) or 2 * right >= len(able)):
            for row, text in zip(able, joined, strict=True):
                row[column : column + 2] = [text, "\0"]
    return "\n".join("|".join(row) for row in rows).replace("|\0", "")


def _only_answers(sentence: str) -> bool:
    stated = stated_answer(sentence)
    short = stated is not None and "=" not in stated and len(stated.split()) <= 4
    return short or bool(_BARE_NUMBER.fullmatch(sentence))


def _spell_out(line: str) -> str:
    """Drop each annotation, or write it into the sentence where the sentence does not show that calculation."""
    for note in reversed(list(ANNOTATION.finditer(line))[:20]):
        before, after = ANNOTATION.sub("", line[: note.start()])[-400:], line[note.end() :]
        if _PLAINLY_SHOWN.search(before[-60:]) or not re.match(r"\$?-?[\d.]", after):
            continue
        result = _RESULT.match(after)
        if result and _SHOWN_IN_UNITS.search(before[-90:]) and ends_in_result(before + result[0]):
            continue
        shown = (c for c in find_calculations(before + after[:40]) if c.start < len(before) < c.end)
        if not any(shown) and find_calculations(note[0]):
            head = line[: note.start()]
            currency = "$" * head.endswith("$")
            line = f"{head.removesuffix('$')} {note[1].rpartition('=')[0]} = {currency}{after}"
    return ANNOTATION.sub("", line)
