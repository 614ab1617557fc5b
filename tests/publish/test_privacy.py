"""Nothing of this machine leaves with a run: no file but its models', no path and no address."""

import json
import shutil

import pytest

from refiner import Refiner, train
from refiner.config import Config
from refiner.publish.privacy import without_its_paths, without_paths
from tests.serving import PENS

TEXTS = [name for name, field in Config.model_fields.items() if field.annotation in (str, str | None)]


@pytest.mark.parametrize(
    "path", ["/home/Ana Lee/own.csv", r"C:\Users\Ana Lee\own.csv", "../Ana/own.csv", "~/Ana/own.csv"]
)
def test_no_setting_publishes_a_path(path):
    config = dict.fromkeys([*TEXTS, "a_later_setting"], path) | {"seed": 3}
    bare = dict.fromkeys(config, "own.csv") | {"seed": 3}
    record = {"config": config, "started_from": {"config": config}}
    assert without_paths(record) == {"config": bare, "started_from": {"config": bare}}


def test_the_parameters_of_a_fits_requests_stay_private():
    assert without_paths({"fit": {"samples": 4, "params": {"key": "secret"}}}) == {"fit": {"samples": 4}}


def test_only_a_model_keeps_a_name_that_could_be_an_id_on_the_hub():
    record = {"config": {"model": "big/model", "worked": "clients/acme.jsonl", "train": "svamp:train"}}
    assert without_paths(record)["config"] == {"model": "big/model", "worked": "acme.jsonl", "train": "svamp:train"}


def test_a_fitted_runs_plan_and_calibration_lose_the_paths_and_addresses_of_its_inputs():
    critics = ["builtin", "prm:big/model", "judge:openai:/srv/Ana/judge", "/home/Ana/mine.py:score"]
    inputs = {"critic": critics, "base_url": "https://ana:key@gpu.test/v1", "columns": {"question": "Q/A"}}
    plan = {"weights": {f"{critics[2]}.yes": 1}, "base_url": inputs["base_url"], "packed": "xQ/Ax+Q/A="}
    public = ["builtin", "prm:big/model", "judge:openai:judge", "mine.py:score"]
    assert without_paths({"fit": inputs})["fit"] == inputs | {"critic": public, "base_url": ""}
    expected = plan | {"weights": {"judge:openai:judge.yes": 1}, "base_url": ""}
    assert json.loads(without_its_paths(json.dumps(plan), {"fit": inputs})) == expected


@pytest.mark.slow
def test_an_adapters_base_is_sent_without_what_lies_beside_it(tiny, hub, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    base = shutil.copytree(tiny["model"], tmp_path / "clients" / "base")
    for name in ("config.json", "tokenizer_config.json"):
        noted = json.loads((base / name).read_text()) | {"_name_or_path": str(base), "name_or_path": str(base)}
        (base / name).write_text(json.dumps(noted))
    run = train("demo", "run", **tiny | {"model": "clients/base", "lora_rank": 2, "stages": "warmup,critic,calibrate"})
    (base / "data").mkdir()
    for folder in (base, base / "data", run / "critic"):
        for name in ("notes.txt", "secrets.json", "other.safetensors"):
            (folder / name).write_text("private")
    monkeypatch.chdir(base / "data")
    run = tmp_path / run
    listed = cli("push", "ana/pens", "--run", run, "--dry-run").err
    assert not hub.commits
    cli("push", "ana/pens", "--run", run)
    sent = {name: data for name, data in hub.files("ana/pens").items() if name != ".gitattributes"}
    lines = [line.split()[2:] for line in listed.splitlines() if line.startswith("Would send")]
    assert {name: int(size.replace(",", "")) for size, _, name in lines} == {n: len(d) for n, d in sent.items()}
    cli("export", "--run", run, "--out", tmp_path / "critic")
    exported = [path.read_bytes() for path in (tmp_path / "critic").rglob("*") if path.is_file()]
    assert not [data[:80] for data in (*sent.values(), *exported) if b"private" in data or b"clients" in data]
    assert Refiner("ana/pens").score(PENS, "48 + 15") == Refiner(run).score(PENS, "48 + 15")


@pytest.mark.slow
@pytest.mark.parametrize("critic", ["none", "{folder}/mine.py:score"])
def test_a_fitted_run_is_sent_with_its_plan_and_without_its_folders(hub, cli, tmp_path, critic):
    (folder := tmp_path / "clients").mkdir()
    (folder / "mine.py").write_text("def score(question, draft):\n    return 0.9 if 'Surely' in draft else 0.1\n")
    drafts = ["Surely. Answer: 1{}", "Mayhap. Answer: 2{}", "Mayhap. Answer: 2{}"]
    rows = [
        {"question": f"What is {n} + 100?", "answer": n + 100, "completion": [draft.format(n) for draft in drafts]}
        for n in range(10, 70)
    ]
    (file := folder / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    flags = "--input", file, "--drafts", file, "--critic", critic.format(folder=folder), "--out", tmp_path / "run"
    assert not cli("fit", *flags).code
    assert not cli("export", "--run", tmp_path / "run", "--out", tmp_path / "copy").code
    for run in ("run", "copy"):
        assert not cli("push", "ana/sums", "--run", tmp_path / run).code
        sent = hub.files("ana/sums")
        assert json.loads(sent["plan.json"])["settings"]["critic"] == critic.removeprefix("{folder}/")
        assert not [name for name, data in sent.items() if b"clients" in data or b"What is" in data]
