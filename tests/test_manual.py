"""The manual's `refiner` commands and Python snippets run, page by page and in order.

Tiny models, a few problems and a loopback endpoint stand in for the real ones. `refiner review` serves until it is
stopped, so `review/test_page.py` runs it instead, as `cli/test_reproduce.py` does `refiner reproduce`.
`refiner serve` runs beside the rest of its page, on any free port.
"""

import csv
import io
import json
import re
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest

from refiner.config import load_config
from tests.manual import PAGES, ROOT, snippets, split
from tests.serving import serving
from tests.solved import rows_of
from tests.tiny_models import save_bert, save_gpt2

TASKS = {"snlr": "snlr", "moral": "moral", "gsm8k": "gsm8k", "own-task": "steps"}
FILES = ["solved.csv", "problems.csv", "mine.csv", "new.csv", "DATA/svamp/SVAMP.json"]
FILES += ["solved.jsonl", "problems.jsonl", "train.jsonl", "stories.jsonl", "DATA/recorded_drafts/SVAMP_test.jsonl"]
DRAFTS = ["drafts.jsonl", "DATA/recorded_drafts/SVAMP_text002_COT.jsonl"]


def save(name, rows):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        if path.suffix == ".csv":
            table = csv.DictWriter(file, rows[0])
            table.writeheader()
            table.writerows(row | {k: " | ".join(v) for k, v in row.items() if isinstance(v, list)} for row in rows)
        elif path.suffix == ".json":
            json.dump(rows, file)
        else:
            file.writelines(json.dumps(row) + "\n" for row in rows)
    return path.resolve()


def reply(body):
    """Other working for the prompt's solution if another way is asked for, else a guess."""
    solution = re.search(r"solution:\n(.*?)\n\n.*different way", body["messages"][-1]["content"], re.DOTALL)
    answer = re.findall(r"= ([\d.]*\d)", solution[1])[-1] if solution else "7"
    return f"{answer} + 0 = {answer}\nThe answer is {answer}.\nVerdict: accept"


@pytest.fixture
def stand_ins(tiny, tiny_run, mock, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("REFINER_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("OPENAI_BASE_URL", mock.url)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    mock.respond = reply
    encoder = {"FacebookAI/roberta-base": save_bert(tmp_path / "bert")}

    def small(preset, given):
        named = {"critic_model": encoder["FacebookAI/roberta-base"]} if load_config(preset, {}).critic_model else {}
        return load_config(preset, given | tiny | named | {"worked_drafts": 0})

    monkeypatch.setattr("refiner.training.load_config", small)
    shutil.copytree(ROOT / "examples", "examples")
    for run in ("runs/demo", "runs/mwp"):
        shutil.copytree(tiny_run, run)
    return encoder | {
        "RUN": "runs/demo",
        "CONFIG": "demo",
        "HuggingFaceTB/SmolLM2-135M-Instruct": save_gpt2(tmp_path / "gpt2"),
    }


@pytest.fixture
def servers():
    with ExitStack() as stack:
        yield stack


@pytest.mark.parametrize("page", [page for page in PAGES if any(snippets(page))], ids=lambda page: page.stem)
def test_a_page_runs(page, stand_ins, servers, cli, monkeypatch, request):
    if "refiner push" in "".join(text for _, text in snippets(page)):
        request.getfixturevalue("hub")
    for language, text in snippets(page):
        if text.startswith(("refiner review", "refiner reproduce")):
            continue
        for name, stand_in in stand_ins.items():
            text = re.sub(rf"\b{name}\b", str(stand_in), text)
        task = next((task for word, task in TASKS.items() if word in text), TASKS.get(page.stem, "mwp"))
        rows = rows_of(task)
        for name in FILES:
            save(name, rows)
        published = save("published.jsonl", rows)
        files = published, save("worked.jsonl", rows_of("gsm8k"))
        monkeypatch.setattr("refiner.tasks.reading.fetch", lambda one, files=files: files["school-math" in one.url])
        for name in DRAFTS:
            save(name, [{"id": n, "completion": row.get("steps") if n % 2 else "7"} for n, row in enumerate(rows)])
        monkeypatch.setattr("sys.stdin", io.StringIO("0 operator\n\n\n" * len(rows)))
        if language == "python":
            exec(text, {})
            continue
        program, *words = split(text)
        if program == "echo":
            Path(words[2]).write_text(words[0])
            continue
        if words[0] == "serve":
            servers.close()
            stand_ins["http://127.0.0.1:8080/v1"] = servers.enter_context(serving(*words[1:])).url
            continue
        if words[0] == "eval":
            for name in (word for word in words if word.endswith(".jsonl") and not Path(word).exists()):
                assert not cli("infer", "--run", "runs/demo", "--input", published, "--out", name).code
        elif "--out" in words:  # Each example stands alone, though several name the same output.
            out = Path(words[words.index("--out") + 1])
            shutil.rmtree(out, ignore_errors=True)
            for earlier in Path().glob(f"{out}*"):
                if earlier.is_file():
                    earlier.unlink()
        if str(stand_ins["HuggingFaceTB/SmolLM2-135M-Instruct"]) in words and words[0] == "infer":
            words += ["--max-tokens", "8"]  # The stand-in never stops, and has little room for a history.
        result = cli(*words)
        assert not result.code, f"{text}\n{result.err}"
