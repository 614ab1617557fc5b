"""The manual is current and short, and names only commands, flags, settings and pages that exist."""

import re
import shlex
import subprocess
import sys

import pytest
import typer

from refiner.cli import make_app
from refiner.config import load_config, parse_overrides, presets
from tests.manual import DOCS, PAGES, README, ROOT, examples, require_current
from tests.reference import reference

COMMANDS = typer.main.get_command(make_app()).commands
AT_THE_ROOT = [README, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"]


def flags_of(*commands):
    return {"--version"} | {flag for command in commands for parameter in command.params for flag in parameter.opts}


def check_command(program, *words):
    if program == "refiner" and words[0] != "--version":
        assert {word for word in words if word.startswith("--")} <= flags_of(COMMANDS[words[0]])
        if words[0] == "train" and len(words) > 1 and words[1] != "--out":
            source = words[1] if words[1] in presets() else ROOT / words[1]
            load_config(source, parse_overrides(word for word in words if "=" in word))
    elif program == "make":
        assert f"\n{words[0]}:" in (ROOT / "Makefile").read_text()
    elif program == "python":
        module = ROOT / words[1].replace(".", "/")
        assert module.with_suffix(".py").is_file() or (module / "__main__.py").is_file()
    elif program != "refiner":
        assert (ROOT / program).is_file()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_commands_have_known_flags_and_settings(page):
    quoted = re.findall(r"(?<!`)`([^`\n]+)`", page.read_text())
    inline = [shlex.split(code) for code in quoted if code.startswith(("refiner ", "make ", "python -m "))]
    for command in inline + [command for example in examples(page) for command in example.commands()]:
        check_command(*command)
    named = {code.split()[0] for code in quoted if re.match(r"--[a-z-]+( |$)", code)}
    assert named <= flags_of(*COMMANDS.values())


def test_the_reference_is_that_of_the_code():
    page = DOCS / "reference.md"
    require_current(page, page.read_text(), reference())


def test_the_architecture_quotes_whole_short_files():
    page = DOCS / "architecture.md"
    quoted = re.findall(r"(<!-- (\S+) -->\n```py\n)(.*?```\n)", page.read_text(), re.DOTALL)
    assert [name.split("/")[1] for _, name, _ in quoted] == ["scorers", "search"]
    for opening, name, rest in quoted:
        source = (ROOT / name).read_text()
        assert len(source.splitlines()) < 60
        require_current(page, opening + rest, f"{opening}{source}```\n")


def test_the_manual_stays_short():
    assert len(README.read_text().split()) < 900
    assert sum(len(page.read_text().split()) for page in PAGES) <= 16_000


@pytest.mark.parametrize("page", AT_THE_ROOT, ids=lambda page: page.stem)
def test_links_into_the_manual_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = ROOT / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.slow
def test_the_site_builds_with_no_broken_link(tmp_path):
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
