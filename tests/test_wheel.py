"""The project as pip installs it, used from a folder that has nothing else of the project."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import openai
import pytest

from tests.serving import RIGHT, ask, serving, wrong_at_first

ROOT = Path(__file__).parents[1]
SCRIPT = """
import json, sys
import refiner, refiner.configs, data_gen
from refiner.cli import app
assert all(module.__file__.startswith(sys.argv[1]) for module in (refiner, refiner.configs, data_gen))
for command in json.loads(sys.argv[2]):
    app(command, standalone_mode=False)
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


@pytest.fixture
def installed_from_git(tmp_path):
    """What git ignores is not in a clone, and so must not be needed."""
    source = copy_of_the_source(tmp_path)
    shutil.copy(ROOT / ".gitignore", source)
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], ["commit", "-m", "All"]):
        run(*git, *command)
    return install(f"git+{source.as_uri()}", tmp_path / "site")


@pytest.mark.parametrize("way", ["installed", "installed_from_git"])
def test_an_installed_copy_serves_a_request(way, request, mock, tmp_path):
    site, mock.respond = request.getfixturevalue(way), wrong_at_first
    flags = ["--task", "gsm8k", "--critic", "builtin", "--generator", "openai:small", "--base-url", mock.url]
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    subprocess.run([sys.executable, "-c", SCRIPT, site, "[]"], check=True, **outside)
    with (
        serving(*flags, program=[site / "bin" / "refiner"], **outside) as server,
        openai.OpenAI(base_url=server.url, api_key="none") as client,
    ):
        reply = ask(client)
    assert (reply.choices[0].message.content, len(reply.refiner["turns"])) == (RIGHT, 2)


def test_the_wheel_judges_a_draft_with_no_network_and_no_torch(installed, tmp_path):
    guard = "import socket, sys; sys.modules['torch'] = socket.socket.connect = None"
    command = ["infer", "Bo has 3 figs and buys 4 more. How many has he now?", "--draft", "He has 3 - 4 = -1 figs."]
    result = subprocess.run(
        [sys.executable, "-c", guard + SCRIPT, installed, json.dumps([command])],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(installed)},
        capture_output=True,
        text=True,
    )
    assert "The answer -1 is negative." in result.stdout, result.stderr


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
