"""The project as pip installs it, used from a folder that has nothing else of the project."""

import json
import os
import shutil
import subprocess
import sys

import openai
import pytest

from tests.manual import README, ROOT, examples
from tests.serving import RIGHT, ask, serving, wrong_at_first

pytestmark = pytest.mark.slow

SCRIPT = """
import json, sys
import refiner, refiner.configs, data_gen
from refiner.cli import make_app
assert all(module.__file__.startswith(sys.argv[1]) for module in (refiner, refiner.configs, data_gen))
for command in json.loads(sys.argv[2]):
    make_app(command[:1])(command, standalone_mode=False)
"""


def run(*command):
    subprocess.run(command, check=True, capture_output=True)


def copy_of_the_source(folder):
    left_out = shutil.ignore_patterns(".*", "runs", "build", "*.egg-info", "__pycache__", "tests")
    return shutil.copytree(ROOT, folder / "source", ignore=left_out)


def install(what, site):
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--no-build-isolation", "-t", site, what)
    return site


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", folder, copy_of_the_source(folder))
    [wheel] = folder.glob("*.whl")
    return install(wheel, folder / "site")


@pytest.fixture(scope="module")
def installed_from_git(tmp_path_factory):
    """What git ignores is not in a clone, and so must not be needed."""
    tmp_path = tmp_path_factory.mktemp("git")
    source = copy_of_the_source(tmp_path)
    shutil.copy(ROOT / ".gitignore", source)
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], ["commit", "-m", "All"]):
        run(*git, *command)
    return install(f"git+{source.as_uri()}", tmp_path / "site")


def test_an_installed_copy_serves_a_request(installed, mock, tmp_path):
    site, mock.respond = installed, wrong_at_first
    flags = ["--generator", "openai:small", "--base-url", mock.url]
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    with (
        serving(*flags, program=[site / "bin" / "refiner"], **outside) as server,
        openai.OpenAI(base_url=server.url, api_key="none") as client,
    ):
        reply = ask(client)
    assert (reply.choices[0].message.content, len(reply.refiner["turns"])) == (RIGHT, 2)


@pytest.mark.parametrize("way", ["installed", "installed_from_git"])
def test_the_readmes_examples_print_what_it_shows_with_no_network_and_no_torch(way, request, tmp_path):
    site, shown = request.getfixturevalue(way), [example for example in examples(README) if example.shown]
    guard = "import socket, sys; sys.modules['torch'] = socket.socket.connect = None"
    assert shown
    for example in shown:
        result = subprocess.run(
            [sys.executable, "-c", guard + SCRIPT, site, json.dumps([words[1:] for words in example.commands()])],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(site)},
            capture_output=True,
            text=True,
        )
        assert example.as_shown(result.stdout) == example.shown, result.stderr


def test_every_source_file_is_in_the_wheel(installed):
    for package in ("refiner", "data_gen"):
        files = [path for path in (ROOT / package).rglob("*.*") if "__pycache__" not in path.parts]
        assert [path for path in files if not (installed / path.relative_to(ROOT)).exists()] == []


def test_the_demo_and_a_task_of_ones_own_run_from_the_wheel(installed, tiny, tmp_path):
    shutil.copy(ROOT / "examples" / "my_task.py", tmp_path)
    settings, own = [f"{key}={value}" for key, value in tiny.items()], "my_task.py:MyTask"
    commands = [
        ["demo", *settings],
        ["data", "--task", own, "--generate", "20", "--format", "problems", "--out", "solved.jsonl"],
        ["data", "--task", own, "--input", "solved.jsonl", "--out", "rows.jsonl"],
        [
            "train",
            "steps_cpu",
            f"task={own}",
            "train=solved.jsonl",
            "critic_data=rows.jsonl",
            *settings,
            "--out",
            "own",
        ],
        ["infer", "--run", "own", "--task", own, "--input", "solved.jsonl", "--out", "traces.jsonl"],
    ]
    result = subprocess.run(
        [sys.executable, "-c", SCRIPT, installed, json.dumps(commands)],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(installed)},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert "On 600 generated problems" in result.stdout
    assert (tmp_path / "runs" / "demo" / "report.html").is_file()
    assert len((tmp_path / "traces.jsonl").read_text().splitlines()) == 20
