"""Markdown and LaTeX as HTML. Every tag and attribute is ours: the text gives no HTML, link, image or style."""

import html
import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any
from xml.etree.ElementTree import Element

from refiner.runtime.terminal import plain

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

MOST_RENDERED = 50_000
"""Characters. A longer text is shown as written."""

_MARKED = re.compile(r"[$\\`|]|\*\*|^ *(?:#+|[-*]) ", re.MULTILINE)
_BODY = r"(?:[^\\]|\\[^()\[\]]){1,3000}?"
_GROUP = r"(?:[^{}]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}){1,500}+"
# What Markdown must not see, or must see whole. A `$` opens a formula only where it can't be a price.
_SPANS = re.compile(
    rf"""(?P<code> ^\ *```.*?(?:^\ *```|\Z) | `[^`\n]+` | \\[$*_%] )
    | \$\$(?P<block1>{_BODY})\$\$ | \\\[(?P<block2>{_BODY})\\\]
    | (?P<block3>\\begin\{{(?P<environment>[a-z]+\*?)\}}.{{1,3000}}?\\end\{{(?P=environment)\}})
    | \\\((?P<inline1>{_BODY})\\\) | (?P<inline2>\\boxed\{{{_GROUP}\}})
    | (?<!\d)\$(?P<inline3>(?!\s|<<)(?:[^$\\\n]|\\.){{1,1000}}+(?<![\s=]))\$(?!\.?\d|<<)
    | (?<!\d\ )\$\ (?P<inline4>(?:[^$\\\n]|\\.){{1,1000}}+(?<=[^=]\ ))\$(?!\ ?\d)
    | (?P<indent> ^\ {{2,}}+(?![-*+]\ |\d+[.)]\ |\\\[|\$\$|$) )
    | (?P<sign> _+ | \\\\? | (?<=[\w)])\*\*(?=[\w(]) | (?<!\*)\*(?![*\ ]) )""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_HELD = re.compile("\x02(\\d+)\x03")
"""Stands for a span while Markdown is read. `plain` leaves no such character in the text."""

_ONE_SENTENCE = re.compile(r"[A-Za-z\x02][^\n`|\\*]*")
"""Most steps are, once their formulas are held, and Markdown would take long to find nothing in them."""

_MACRO = re.compile(r"\\(?:def|newcommand|newenvironment)")
"""A few of them expand to gigabytes."""
_ALIGNED = re.compile(r"(\\(?:begin|end))\{(?:align|aligned|eqnarray|gather|gathered|equation)\*?\}")
_TAGS = {"math", "mi", "mn", "mo", "mtext", "mspace", "mstyle", "mfrac", "msqrt", "mroot", "mtable", "mtr", "mtd"}
_TAGS |= {"msub", "msup", "msubsup", "munder", "mover", "munderover"}
_ATTRIBUTES = {"displaystyle", "mathvariant", "stretchy", "form", "movablelimits", "accent", "linethickness"}
_ATTRIBUTES |= {"columnalign"}


def render(text: str) -> str | None:
    """None for a text that is best shown as it is. `*` and `_` never mean emphasis, as they may be arithmetic."""
    if len(text) > MOST_RENDERED or not _MARKED.search(text):
        return None
    held: list[str] = []

    def hold(span: re.Match[str]) -> str:
        kind = str(span.lastgroup)
        if kind == "code":
            return span[0]
        if kind == "indent":  # It may be code that has no fence.
            held.append("&nbsp;" * len(span[0]))
        else:
            held.append((kind != "sign" and _formula(span[kind], kind.rstrip("1234"))) or html.escape(span[0]))
        return f"\x02{len(held) - 1}\x03"

    rest = _SPANS.sub(hold, plain(text))
    marked_up = f"<p>{html.escape(rest.strip())}</p>" if _ONE_SENTENCE.fullmatch(rest) else _markdown().render(rest)
    rendered = _HELD.sub(lambda place: held[int(place[1])], marked_up).strip()
    return None if html.unescape(rendered) == f"<p>{plain(text).strip()}</p>" else rendered


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    rules = ["fence", "heading", "list", "table", "backticks", "emphasis", "escape", "newline"]
    markdown = MarkdownIt("zero", {"breaks": True}).enable(rules)

    def write(_: object, tokens: Any, index: int, *unused: object) -> str:
        token = tokens[index]
        if token.type == "fence":
            return f"<pre>{html.escape(token.content)}</pre>"
        if token.type == "list_item_open":  # Its own number, or its dash, which may be a minus sign.
            return f'<li data-marker="{html.escape(token.info + token.markup.replace("*", "•"))}">'
        if token.type.startswith("heading"):  # A draft's headings are no part of the page's outline.
            return "<p><strong>" if token.nesting > 0 else "</strong></p>"
        return f"<{token.tag}>"

    for name in ("fence", "list_item_open", "heading_open", "heading_close", "th_open", "td_open"):
        markdown.add_render_rule(name, write)
    return markdown


@lru_cache(20_000)
def _formula(latex: str, display: str) -> str | None:
    """MathML, or None if it would not say what the LaTeX says."""
    from latex2mathml.converter import convert_to_element

    if _MACRO.search(latex) or len(re.findall(r"(?<!\\){", latex)) != len(re.findall(r"(?<!\\)}", latex)):
        return None
    try:
        source = _ALIGNED.sub(r"\1{align*}", re.sub(r"(?<!\\)%", r"\\%", latex)).replace(r"\not=", r"\neq ")
        math = convert_to_element(source, display=display)
        shown = html.unescape(" ".join(math.itertext()))
        faithful = not re.search(r"\\[a-zA-Z]|⧸", shown) and _digits(shown) >= _digits(latex)
        return f'<span class="{display}">{"".join(map(_mathml, _parts(math)))}</span>' if faithful else None
    except Exception:  # The converter has no one exception for LaTeX that it can't read.
        return None


def _parts(math: Element) -> list[Element]:
    """Browsers break no line inside a formula, so each `=` or `+` at its top level begins another."""
    parts: list[Element] = []
    for item in math[0]:
        breaks = bool(parts) and html.unescape(item.text or "") in ("=", "+") and item.tag == "mo"
        if breaks:
            item.set("form", "infix")
        if breaks or not parts:
            parts.append(Element("math", displaystyle=str(math.get("display") == "block").lower()))
        parts[-1].append(item)
    return parts


def _digits(text: str) -> int:
    return sum(map(str.isdigit, text))


def _mathml(element: Element) -> str:
    """The converter's own writer would turn `\\text{<script>}` into a tag."""
    tag = element.tag if element.tag in _TAGS else "mrow"
    kept = {name: value for name, value in element.attrib.items() if name in _ATTRIBUTES}
    if element.tag == "mspace":
        kept["width"] = "0.3em"
    elif element.tag == "menclose":
        kept["class"] = "boxed" if element.get("notation") == "box" else "struck"
    attributes = "".join(f' {name}="{html.escape(value)}"' for name, value in kept.items())
    return f"<{tag}{attributes}>{_token(element.text or '')}{''.join(map(_mathml, element))}</{tag}>"


@lru_cache(2_000)
def _token(text: str) -> str:
    return html.escape(plain(re.sub(r"\\(?=[%$&#_])", "", html.unescape(text))))
