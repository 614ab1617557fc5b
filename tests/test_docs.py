"""The manual names only commands, flags, settings and pages that exist."""

import re

import pytest
import typer

from refiner.cli import app
from refiner.config import Config, load_config, parse_overrides, presets
from tests.manual import PAGES, ROOT, snippets, split


def commands():
    for page in PAGES:
        for language, text in snippets(page):
            if language == "sh" and text.startswith("refiner "):
                yield pytest.param(split(text)[1:], id=page.stem)


@pytest.mark.parametrize("words", list(commands()))
def test_a_command_has_known_flags_and_settings(words):
    command = typer.main.get_command(app).commands[words[0]]
    assert {word for word in words if word.startswith("--")} <= {flag for p in command.params for flag in p.opts}
    if words[0] == "train":
        assert words[1] in [*presets(), "CONFIG"] or (ROOT / words[1]).is_file()
        load_config("demo", parse_overrides(word for word in words if "=" in word))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_reference_has_every_setting():
    text = (ROOT / "docs" / "reference.md").read_text()
    assert [key for key in Config.model_fields if f"`{key}`" not in text] == []
