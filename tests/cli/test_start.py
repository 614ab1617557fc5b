"""What a command imports, which is most of the time that a short one takes."""

import subprocess
import sys

import pytest

from refiner.cli import COMMANDS

HEAVY = {"torch", "transformers", "datasets", "sklearn", "scipy", "sympy", "pandas", "pyarrow", "huggingface_hub"}
HEAVY |= {"urllib3", "uvicorn", "fastapi", "asyncio", "jinja2", "genai_prices", "ruamel.yaml", "rich"}
HEAVY |= {"data_gen.equations.stories"}
HEAVY |= {f"refiner.{use}" for use in ("training", "evaluation", "review", "serve", "publish", "paper")}


def imports(*arguments):
    script = "import atexit, sys, refiner.cli; atexit.register(lambda: print(*sys.modules)); refiner.cli.main()"
    said = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True).stdout
    return said, set(said.splitlines()[-1].split())


@pytest.mark.slow
def test_a_review_of_one_draft_imports_nothing_heavy():
    said, modules = imports("infer", "A shop has 48 pens and sells 15. How many are left?", "--draft", "48 - 15 = 35")
    assert ("is 33, not 35" in said, "numpy" in modules, modules & HEAVY) == (True, True, set())


@pytest.mark.slow
@pytest.mark.parametrize(("flag", "words"), [("--version", ["refiner"]), ("--help", COMMANDS)])
def test_the_help_and_the_version_import_no_command(flag, words):
    said, modules = imports(flag)
    assert set(words) <= set(said.rstrip().rpartition("\n")[0].split())
    assert not modules & {*HEAVY - {"rich"}, "numpy", "pydantic", "refiner.models", "refiner.tasks"}
