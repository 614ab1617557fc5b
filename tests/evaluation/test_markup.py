import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refiner.evaluation.markup import MOST_RENDERED, render

SAFE_TAGS = """span p br strong em code pre ul ol li table thead tbody tr th td math mrow mi mn mo mtext mspace mfrac
msqrt mroot msub msup msubsup munder mover munderover mtable mtr mtd mstyle"""
SAFE_ATTRIBUTES = """start data-marker class width displaystyle mathvariant stretchy form fence movablelimits
accent linethickness columnalign"""


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(html or "")

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, text):
        self.text += text

    @property
    def is_safe(self):
        return set(self.tags) <= set(SAFE_TAGS.split()) and self.attributes <= set(SAFE_ATTRIBUTES.split())


@pytest.mark.parametrize(
    "text",
    [
        r"$\frac{1}{2}$",
        r"$ \frac12 $",
        r"\(\frac12\)",
        "\\[\n- \\frac12\n\n\\]",
        r"$$\frac12$$",
        r"so \boxed{\frac{1}{2}}",
    ],
)
def test_every_usual_delimiter_gives_a_formula(text):
    parsed = Parsed(render(text))
    assert parsed.tags.count("mfrac") == 1 and not re.search(r"[\\$]", parsed.text)


def test_markdown_is_rendered_and_a_list_keeps_its_own_marks():
    html = render("### Plan\n**Step 1:** use `a*b`\n\n3. x\n7. y\n\n- 5\n\n| a | b |\n|--:|--|\n| $|x|$ | 2 |")
    assert {"strong", "code", "ol", "table", "math"} <= set(Parsed(html).tags)
    assert re.findall('data-marker="(.*?)"', html) == ["3.", "7.", "-"]


@pytest.mark.parametrize(
    "text",
    [
        "It costs $5 and then $10, or $5-$10, or $.50/$.75.",
        "$2*3=$<<2*3=6>>6 and $ 3 * 2 = $ 6 and 5$ + 3$",
        "$4: 3*4*5, a_b_c, __init__, 2**3 + 4**2",
        "$1 [a](http://example.org) ![b](c.png) <http://example.org> <b>d</b> &amp;",
        r"$\unknown{1}$ and $\frac{1$ and $\def\a{\a\a}\a$",
    ],
)
def test_prices_arithmetic_links_and_unreadable_latex_stay_as_written(text):
    assert render(text) is None


def test_a_line_can_break_at_the_top_level_of_a_formula_only():
    assert Parsed(render(r"$$a + \frac{b + c}{2} = \left(d + e\right)$$")).tags.count("math") == 3


def test_code_with_no_fence_keeps_its_indents_and_backslashes():
    code = "def f(s):\n    if s == '\\\\' or '\\'':\n        return 2*s*3"
    assert Parsed(render(f"What is `f`?\n{code}")).text.replace("\xa0", " ") == f"What is f?\n{code}"


def test_a_percent_sign_starts_no_comment():
    assert Parsed(render(r"$50% + x$ $\text{5\%}$")).text == "50%+x 5%"


@pytest.mark.parametrize(
    ("latex", "shown"),
    [
        (r"\text{<script>go()</script>}", "<script>go()</script>"),
        (r"\text{&lt;img src=x&gt;}", "<img"),
        (r"\href{http://example.org}{here}", "here"),
        (r"\style{color:white}{7}\color{white}\phantom{8}", "78"),
        (r"\text{&rlm;}", r"\u200f"),
    ],
)
def test_latex_gives_no_tag_link_or_style(latex, shown):
    parsed = Parsed(render(f"$${latex}$$"))
    assert parsed.is_safe and "math" in parsed.tags and shown in parsed.text


def test_a_very_long_text_is_shown_as_written():
    assert render("$x$ " * MOST_RENDERED) is None


PIECES = r"""$ $$ \( \) \[ \] { } ^ _ \frac \text{ \href{ \class{ \boxed{ \begin{array} \end{array} \hspace{ \\
& ` ``` ~~~ ** * # - 1. | <a> <!-- " ' = [x](y) &lt; 7 x"""


@pytest.mark.slow
@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from([*PIECES.split(), " ", "\n", "\x020\x03"]), max_size=25))
def test_any_text_gives_only_our_tags(pieces):
    html = render("".join(pieces))
    assert Parsed(html).is_safe and "\x02" not in (html or "")
