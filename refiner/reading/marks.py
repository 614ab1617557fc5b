"""Where a reply marks its answer: a tag, a JSON field, a box, `####`, or words such as "the answer is".

Patterns are for lower-case text, and bounded, so the time is linear.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from unicodedata import normalize

from data_gen.arithmetic.numbers import has_any, lower

MOST_TRIED = 20
"""How many markers, and how many sentences, are tried from the end."""
REACH = 400
"""How many characters of a sentence are searched for its answer."""
CUES = ("answer", "box", "####", "result", "a:", "a**:", "答案", '":', "':", "<sol", "<out")
"""Every marker holds one of these, so the sentences before the first need no search."""
_PLAIN_CUES = ("answer", "a:", "a :", "a*", "答案")
IS = r"(?:is|was|(?:would|will|should|must) be|becomes|remains|stays|comes (?:out )?to)\b"
SENTENCE_END = re.compile(r"[\n.!?。](?:(?<=[\n。])|(?<!\bm[rs].)(?<!\bdr.)(?<!\bmrs.)\*{0,2}(?=\s|$))")
RETRACTION = re.compile(
    r"(?<![a-z])(?=[tiocawnruslh][h oceapn])(?:(?:that|this)(?: is|'s| was) (?:wrong|incorrect|not (?:right|correct))"
    r"|oops|i made an? (?:mistake|error)|i (?:forgot|misread|miscalculated|miscounted)|correction\W{0,2}:|actually,"
    r"|sorry,|so (?:\w+ ){1,3}actually"
    r"|wait\W{1,3}no|no\W{1,3}wait|(?:wait|hold on)[,.!:—-](?! ?let)|on (?:second thought|reflection)|scratch that"
    r"|let(?: me| us|'s) (?:re-?(?:compute|calculate|count|do|consider|think)|(?:correct|fix) (?:that|this|it))"
    r"|(?:revised|corrected|updated|new) (?:final )?(?:answer|solution))"
)
RETRACTION_CUES = (
    *("wrong", "correct", "not right", "oops", "i made", "i forgot", "i mis", "actually", "sorry", "wait", "hold on"),
    *("on second th", "reflection", "scratch", "me re", "us re", "'s re", "fix th", "revised", "updated"),
    *("new final", "new answer", "new solution"),
)


def _braced(depth: int) -> str:
    """What stands between a pair of braces, with more pairs inside it."""
    inner = rf"|\{{{_braced(depth - 1)}\}}" if depth else ""
    return rf"(?:[^{{}}\\]|\\[\s\S]{inner}){{0,{REACH}}}+"


_BOX = rf"\\(?:boxed|fbox) ?\{{({_braced(6)})\}}"
_ANSWER = rf"answer(?<!`answer)(?:(?: (?:to|for) [^.\n]{{1,60}}?)?,?(?: then,?| therefore,?)? {IS}|[*_]{{0,2}} ?[:=→])"
_VALUE = r"""\s*("(?:[^"\\]|\\.){0,400}"|\[[^]]{0,400}|\{[^}]{0,400}|[^,}\n]{1,400})"""
*_FIELDS, _FINAL, _PLAIN, _LAST_RESORT = (
    re.compile(pattern, re.MULTILINE)
    for pattern in (  # Best first. A group is the whole of what the marker encloses.
        r"<(?:final[_ ]?)?answer(?: [^<>]{1,80})?>(?!\s*(?:and|tag)\b)((?:[^<]|<(?![/a-z]{2})){1,2000})"
        r"|<\|begin_of_box\|>([^<]{1,200})|\[answer\]((?s:.{1,2000}?))\[/",
        rf"""["']final[_ ]?answer["'] ?:{_VALUE}""",
        rf"""["']answer["'] ?:{_VALUE}""",
        r"""["'](?:final_)?result["'] ?:\s*("[^"]{0,400}"|[^,}\n]{1,400})"""
        r"|<(?:result|solution|output)>([^<]{1,60})</",
        rf"{_BOX}|final[ _](?:{_ANSWER}|answer\b(?=[ *]{{0,4}}\n))|^####(?= [^\n#]{{1,80}}\s{{0,9}}\Z)"
        r"|####(?<!#####)(?=[ \t*$]{0,4}-?\$?\.?\d)(?! ?\d{1,2}[.)] [\w*])"
        r"(?![^\n]{1,20}[a-z]{2}[^\n]{0,80}\n\D{0,400}\d)",  # A heading, with working under it.
        rf"{_ANSWER}|^[ \t#*]{{0,8}}(?:a\*{{0,2}} ?:|answer\b(?=[ *]{{0,4}}\n))|答案[是为:]",
        r"""["'](?:value|total|solution|output|response)["'] ?:\s*"?(-?[\d.]{1,40})"?\s*[,}]""",
    )
)
_BOXES = re.compile(rf"{_BOX}(?:\$|\\\))?(,? (?:and|or) |, ?)(?:\$|\\\( ?)?(?:[a-z] ?= ?)?\\boxed ?\{{")
SUPPOSITION = re.compile(r"\b(?:if|otherwise|had|without|alternatively)\b(?:[^.\n]|\.\d)*$")
_COUNTERFACTUAL = re.compile(r"\b(?:had|were|instead|meant?|intended|otherwise|alternatively)\b")
FORMULA = re.compile(
    r"\$\$(.{1,2000}?)\$\$|(?<!\\)\$((?:\\.|[^$\\]){1,400})\$(?!\d)|\\\((.{1,400}?)\\\)|\\\[(.{1,2000}?)\\\]"
    r"|\\begin\{(?:align|equation|eqnarray|gather)\w{0,2}\*?\}(.{1,4000}?)\\end\{[aeg][lqa]\w+\*?\}",
    re.DOTALL,
)
_FENCE = re.compile(r"```(?:\w*\n)?(.{1,2000}?)\n?```", re.DOTALL)
_QUOTES = str.maketrans("‘’“”", "''\"\"")
_BRACKETED = re.compile(r"[\[({]\n(?:[ \t].*\n){1,200}[\])}]")
_CORRECTED = re.compile(
    r"\b(?:it(?:['’]s| is)|should be|I mean)(?: actually)? ((?![a-z])[^\s$]{1,80}|\$[^$]{1,200}\$|[\[(].{1,200})\W*\Z"
)


def find_markers(text: str) -> Iterator[re.Match[str]]:
    """Best first. A box that more working and another answer follow is part of the working."""
    has_fields = has_any(text, ('"', "':", "' :", "<", "[answer"))
    for pattern in _FIELDS if has_fields else ():
        yield from reversed(list(pattern.finditer(text)))
    final, plain = (
        [marker for marker in list(pattern.finditer(text, start))[-MOST_TRIED:] if not _is_what_if(marker)]
        if (start := _before_first(text, cues)) < len(text)
        else []
        for pattern, cues in ((_FINAL, ("\\box", "\\fbox", "final", "####")), (_PLAIN, _PLAIN_CUES))
    )
    if final and plain and "final" not in final[-1][0]:
        between = text[final[-1].end() : plain[-1].start()]
        if (re.search(r"\d", between) and not re.search("check|verif|confirm", between)) or RETRACTION.search(between):
            final.append(plain.pop())
    yield from reversed(plain + final)
    yield from reversed(list(_LAST_RESORT.finditer(text)) if has_fields else [])


def _before_first(text: str, cues: Sequence[str]) -> int:
    """Where a search can start, so as to miss no marker with one of these."""
    places = [place for cue in cues if (place := text.find(cue)) >= 0]
    return max(min(places) - 9, 0) if places else len(text)


def one_box(text: str) -> str:
    r"""`\boxed{1} and \boxed{2}` are one answer."""
    for _ in range(4 * (text.count("\\boxed") > 1)):
        text = _BOXES.sub(r"\\boxed{\1\2", text)
    return text


def marked_texts(reply: str) -> Iterator[str]:
    """What each marker encloses or leads to, as it is written; the best first. Only a JSON string may be empty."""
    reply = one_box(reply)
    for marker in islice(find_markers(lower(reply)), MOST_TRIED):
        if marker.start() and reply[marker.start() - 1] == "'" and re.match(r"answer ?:", marker[0]):  # In a string.
            continue
        if (later := _CORRECTED.search(rest := reply[marker.end() :][-REACH:])) and RETRACTION.search(lower(rest)):
            yield later[1]
        if not marker.lastindex:
            text = _after(reply[marker.end() : marker.end() + 5 * REACH])
        elif marker[0][0] in "\"'":
            text = _field(reply, *marker.span(marker.lastindex))
        else:
            text = reply[slice(*marker.span(marker.lastindex))].strip()
        if re.search(r"\\boxed|(?i:answer)", text) and (inner := next(marked_texts(text), None)):
            text = inner
        if text or marker[0][0] == '"':
            yield text


def formulas(text: str) -> list[str]:
    """The LaTeX between each pair of delimiters."""
    return [span[span.lastindex or 0].strip() for span in FORMULA.finditer(text)]


def undressed(text: str) -> str:
    """Without the fence, bold type, code marks or full stop around it."""
    text = fenced[1] if (fenced := _FENCE.fullmatch(text.strip())) else text
    text = re.sub(r"(?<=[^.])\.(?=\**\Z)", "", text.strip())
    text = re.sub(r"\A\*\*(?=[^*])|(?<=[^*])\*\*\Z", "", text).strip()
    return code[1] if (code := re.fullmatch(r"`([^`]+)`", text)) else text


def plain_text(text: str) -> str:
    """What is left to compare of a text: no case, spacing, opening article, or marks around it."""
    text = " ".join(normalize("NFKC", text).casefold().translate(_QUOTES).split())
    return re.sub(r"^(?:the|an?) (?=\w)", "", text.strip(".!\"'"))


def _after(rest: str) -> str:
    """The block, the formula or the line that follows a marker."""
    rest = re.sub(r"\A[\s:：]*(?:(?:\*\*|__):?\s+)?(?:(?<=\n)> )?", "", rest)
    block = (
        _FENCE.match(rest)
        or _BRACKETED.match(rest)
        or (FORMULA.match(rest) if rest.startswith(("$$", "\\[")) else None)
    )
    return block[0] if block else rest.partition("\n")[0].strip()


def _field(reply: str, start: int, end: int) -> str:
    with suppress(ValueError, RecursionError):
        value = json.JSONDecoder(strict=False).raw_decode(reply, start)[0]
        # `"\frac"` and `"\boxed"` with one backslash are LaTeX, though JSON reads a form feed and a backspace.
        if not re.search("[\b\f]", value if isinstance(value, str) else ""):
            return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return reply[start:end].strip("\"' ")


def _is_what_if(marker: re.Match[str]) -> bool:
    """Whether it gives the answer to another question, after this one was answered."""
    text, start = marker.string, marker.start()
    if not (supposed := SUPPOSITION.search(text, max(start - 120, 0), start)):
        return False
    earlier = text[max(supposed.start() - REACH, 0) : supposed.start()]
    if marker.lastindex:
        return bool(_COUNTERFACTUAL.search(supposed[0]) and "would" in supposed[0] and "\\boxed" in earlier)
    is_unreal = "would" in marker[0] or _COUNTERFACTUAL.search(supposed[0])
    return bool(is_unreal and (re.search(r"\d", earlier) or _FINAL.search(earlier) or _PLAIN.search(earlier)))
