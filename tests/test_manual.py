"""The examples of the README and the guides run, page by page and in order, and print what the page shows.

Tiny models, a dozen problems and a loopback endpoint stand in for the real ones. `refiner serve` runs beside the rest
of its page, on any free port. `refiner review` is stopped before it serves, and `test_wheel.py` runs the demo.
"""

import csv
import io
import json
import re
import shutil
from contextlib import ExitStack
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

from refiner.config import load_config
from refiner.tasks.prompts import Prompts
from tests.manual import MEASUREMENTS, PAGES, ROOT, examples
from tests.serving import serving, user
from tests.solved import rows_of

pytestmark = pytest.mark.slow

GUIDES = [page for page in PAGES if page not in MEASUREMENTS and examples(page)]
SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
LOGS = {
    "drafts.jsonl": lambda n, q, a, d: {"id": n, "completion": d},
    "samples.jsonl": lambda n, q, a, d: {"question": q, "answer": a, "completion": [d, "7"], "reward": [0.9, 0.1]},
    "lm_eval.jsonl": lambda n, q, a, d: {"doc_id": n, "doc": {"question": q}, "target": a, "resps": [[d]]},
    "inspect.json": lambda n, q, a, d: {"id": n + 1, "input": q, "target": a, "output": response(d)},
    "promptfoo.json": lambda n, q, a, d: {"vars": {"question": q, "answer": a}, "response": {"output": d}},
    "verl.parquet": lambda n, q, a, d: {"prompt": [user(q)], "responses": [d], "reward_model": {"ground_truth": a}},
    "batch.jsonl": lambda n, q, a, d: {"id": f"r{n}", "custom_id": str(n), "response": {"body": response(d)}},
    "trl.jsonl": lambda n, q, a, d: {"prompt": q, "completions": d.splitlines()},
    "chat.jsonl": lambda n, q, a, d: {"messages": [user(q), assistant(d)]},
}
"""A row of each file of drafts, from its number, question, answer and draft."""


def assistant(text):
    return {"role": "assistant", "content": text}


def response(text):
    return {"choices": [{"message": assistant(text)}]}


def save(name, rows):
    path = Path(name)
    if path.suffix == ".parquet":
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)
    elif path.suffix == ".csv":
        with path.open("w", newline="") as file:
            table = csv.DictWriter(file, rows[0])
            table.writeheader()
            table.writerows(row | {k: " | ".join(v) for k, v in row.items() if isinstance(v, list)} for row in rows)
    elif path.suffix == ".json":
        path.write_text(json.dumps({"samples": rows} if path.stem == "inspect" else {"results": {"results": rows}}))
    else:
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def save_inputs():
    """Every other draft stops a step early."""
    solved = rows_of("gsm8k")
    for name in ("problems.jsonl", "solved.jsonl", "mine.csv"):
        save(name, solved)
    save("solved.csv", rows_of("mwp"))
    drafts = [
        (row["question"], str(row["answer"]), "\n".join(row["steps"][: 1 + n % 2])) for n, row in enumerate(solved)
    ]
    for name, row_of in LOGS.items():
        save(name, [row_of(n, *draft) for n, draft in enumerate(drafts)])


def reply(body):
    """Other working for the prompt's solution if another way is asked for, else a guess, or every other answer."""
    solution = re.search(r"solution:\n(.*?)\n\n.*different way", body["messages"][-1]["content"], re.DOTALL)
    answer = re.findall(r"= ([\d.]*\d)", solution[1])[-1] if solution else "7"
    known = {row["question"]: row["answer"] for row in rows_of("gsm8k")[::2]}
    answer = known.get(body["messages"][-1]["content"], answer)
    return f"{answer} + 0 = {answer}\nThe answer is {answer}.\nVerdict: accept"


@pytest.fixture
def stand_ins(page, request, mock, tmp_path, monkeypatch):
    """What replaces each name. A page gets models only if it uses them."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_BASE_URL", mock.url)
    monkeypatch.setattr("uvicorn.Server.run", lambda *args, **kwargs: None)
    monkeypatch.setattr("sys.stdin", io.StringIO("1 operator\n\n\n" * 12))
    monkeypatch.setattr("refiner.tasks.reading.fetch", lambda published: tmp_path / "solved.csv")
    mock.respond = reply
    shutil.copytree(ROOT / "examples", "examples")
    save_inputs()
    code = "".join(example.code for example in examples(page))
    if "refiner push" in code:
        request.getfixturevalue("hub")
    if "refiner train" in code:
        tiny = request.getfixturevalue("tiny")
        monkeypatch.setattr("refiner.training.load_config", lambda preset, given: load_config(preset, given | tiny))
    if "runs/demo" in code:
        shutil.copytree(request.getfixturevalue("tiny_run"), "runs/demo")
    if SMALL_MODEL not in code:
        return {}
    from tests.tiny_models import save_gpt2

    return {SMALL_MODEL: str(save_gpt2(tmp_path / "gpt2"))}


@pytest.mark.parametrize("page", GUIDES, ids=lambda page: page.stem)
def test_a_page_runs_and_prints_what_it_shows(page, stand_ins, cli, capsys):
    with ExitStack() as servers:
        for example in examples(page):
            code, printed = example.code, ""
            for name, stand_in in stand_ins.items():
                code = code.replace(name, stand_in)
            if example.language == "python":
                capsys.readouterr()
                exec(code, {})
                printed = capsys.readouterr().out
            elif example.language == "yaml":
                Path("shown.yaml").write_text(code)
                assert Prompts.from_yaml(Path("shown.yaml")).model_fields_set == set(Prompts.model_fields)
            for program, *words in example.commands():
                words = [stand_ins.get(word, word) for word in words] + ["--port", "0"] * (words[0] == "review")
                if words[0] == "serve":
                    stand_ins["http://127.0.0.1:8080/v1"] = servers.enter_context(serving(*words[1:])).url
                elif program != "make":
                    result = cli(*words)
                    assert not result.code and "left out" not in result.err, f"{words}\n{result.err}"
                    assert page.stem != "drafts" or words[0] != "eval" or "50.0%" in result.out
                    printed += result.out
            example.check(printed)


def test_the_readme_rejects_a_wrong_draft_and_accepts_its_correction(cli):
    """Refreshing the page can't change this."""
    wrong, right = (command for example in examples(PAGES[0]) for command in example.commands() if "--draft" in command)
    assert "Feedback: revise" in cli(*wrong[1:]).out
    assert "Feedback: accept (" in cli(*right[1:]).out
