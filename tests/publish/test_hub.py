"""The hub's own client, against a stand-in on loopback."""

import json
import shutil

import pytest
from huggingface_hub import ModelCard, constants

from refiner import InputError, Refiner, train
from refiner.critics.calibration import Calibration
from refiner.tasks import load_task
from refiner.training.calibration import figures
from tests.serving import PENS, WRONG
from tests.solved import rows_of

REPO = "ana/pens"


@pytest.fixture(autouse=True)
def elsewhere(hub, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(tiny_run, tmp_path):
    return shutil.copytree(tiny_run, tmp_path / "run")


def edit(run, data=None, **config):
    record = json.loads((run / "run.json").read_text())
    (run / "run.json").write_text(json.dumps(record | {"config": record["config"] | config, "data": data or {}}))


def weights(hub):
    return {name.partition("/")[0] for name in hub.fetched if name.endswith(".safetensors")}


def test_a_pushed_run_works_by_its_id_and_only_what_is_used_is_fetched(run, hub, cli, monkeypatch):
    (run / "report.html").write_text("the user's problems")
    assert cli("push", REPO, "--run", run).out == f"{hub.url}/{REPO}\n"
    assert REPO in hub.private
    assert not {"report.html", "metrics.jsonl"} & set(hub.files(REPO))
    assert not any(str(run.parents[1]).encode() in data for data in hub.files(REPO).values())
    expected = Refiner(run).score(PENS, "48 + 15")
    assert (Refiner(REPO, generator="none").score(PENS, "48 + 15"), weights(hub)) == (expected, {"critic"})
    assert not cli("infer", "--run", REPO, PENS, "--out", "traces.jsonl").code
    assert weights(hub) == {"critic", "generator"}
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    hub.requests.clear()
    assert (Refiner(REPO).score(PENS, "48 + 15"), hub.requests) == (expected, [])


def test_a_second_push_replaces_the_first_which_its_revision_still_gives(run, hub, cli):
    cli("push", REPO, "--run", run)
    first = hub.sha(REPO)
    cli("export", "--run", REPO, "--out", "critic")
    assert not cli("push", REPO, "--run", "critic").code
    assert (Refiner(REPO).generator is None, Refiner(f"{REPO}@{first}").generator is None) == (True, False)


def test_a_run_can_start_from_the_hub_and_outlives_the_cache(run, cli, tiny):
    cli("push", REPO, "--run", run)
    mine = train("demo", "mine", **tiny, start_from=REPO, stages="calibrate")
    shutil.rmtree(constants.HF_HUB_CACHE)
    assert Refiner(mine).solve(PENS).p_wrong is not None


def test_the_card_gives_data_licences_figures_and_threshold(run, hub, cli, tiny, tmp_path):
    hub.commits["big/model"], hub.licences["big/model"] = [{}], "apache-2.0"
    data = {"train": load_task("mwp").published["svamp:train"].sha256, "critic_data": "ab" * 32}
    edit(run, data, model="big/model", train="svamp:train", critic_data="/home/ana/a|b.jsonl")
    later = train("demo", "later", **tiny, start_from=run, stages="calibrate")
    shutil.rmtree(run)
    drafts = [({"verdict": odds}, wrong) for odds, wrong in ((-2, False), (-1, True), (0, False), (1, True), (2, True))]
    calibration = Calibration(threshold=0.4)
    calibration.save(later / "calibration.json", drafts, **figures(calibration, drafts))
    (tmp_path / "gold.jsonl").write_text("\n".join(map(json.dumps, rows_of("mwp"))))
    cli("infer", "--run", later, "--input", "gold.jsonl", "--out", "traces.jsonl")
    flags = "--run", later, "--licence", "mit", "--traces", tmp_path / "traces.jsonl", "--gold", "gold.jsonl"
    shown = cli("push", REPO, *flags, "--dry-run").out
    assert REPO not in hub.commits
    cli("push", REPO, *flags, "--public")
    assert (hub.files(REPO)["README.md"].decode(), hub.private) == (shown, set())
    card = ModelCard(shown)
    assert (card.data.license, card.data.base_model) == ("mit", ["big/model"])
    for fact in (
        "| `big/model` | base model | apache-2.0 |",
        "CC BY-NC 4.0 (non-commercial)",
        r"`a\|b.jsonl`, SHA-256 `abababababab`",
        "The threshold is **0.400**",
        "| AUROC | 0.833 |\n| wrong drafts that are rejected | 0.667 |\n| right drafts that are rejected | 0.500 |",
        cli("eval", "traces.jsonl", "--gold", "gold.jsonl").out.splitlines()[0],
    ):
        assert fact in card.text
    assert "/home/ana" not in shown + hub.files(REPO)["run.json"].decode()
    assert str(tmp_path) not in shown


def test_a_card_of_ones_own_is_pushed_as_it_is(run, hub, cli):
    (run / "README.md").write_text("# Mine\n")
    cli("push", REPO, "--run", run)
    assert hub.files(REPO)["README.md"] == b"# Mine\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["pens"], "OWNER/NAME"),
        (["ana/model", "--public"], "something other than a run"),
        (["ana/public"], "give --public"),
        ([REPO, "--gold", "gold.csv"], "go together"),
    ],
)
def test_a_push_that_is_refused_changes_nothing(tiny_run, hub, cli, arguments, cause):
    hub.commits |= {"ana/model": [{"config.json": b"{}"}], "ana/public": [{}]}
    result = cli("push", *arguments, "--run", tiny_run)
    assert (result.code, cause in result.err, sum(map(len, hub.commits.values()))) == (2, True, 2)


def test_without_a_token_the_message_says_how_to_sign_in(tiny_run, cli, monkeypatch):
    cli("push", REPO, "--run", tiny_run)
    monkeypatch.delenv("HF_TOKEN")
    for result in (cli("push", REPO, "--run", tiny_run), cli("infer", "--run", REPO, PENS)):
        assert (result.code, "hf auth login" in result.err) == (2, True)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("ana/none", "no such repository"), ("ana/model", "has no run.json"), ("ana/model@v9", "no such revision")],
)
def test_an_id_that_is_no_run(hub, name, cause):
    hub.commits["ana/model"] = [{"config.json": b"{}", "model.safetensors": b"large"}]
    with pytest.raises(InputError, match=cause):
        Refiner(name)
    assert not weights(hub)


def test_a_typo_in_a_path_does_not_reach_the_hub(hub, tmp_path):
    (tmp_path / "runs").mkdir()
    for name in ("runs/dmeo", "demo", "../runs/demo", "a/b/c", tmp_path / "demo"):
        with pytest.raises(InputError, match="is not a run"):
            Refiner(name)
    assert not hub.requests


def test_a_run_on_the_hub_brings_no_code_and_runs_none(run, hub, cli):
    edit(run, task="mine.py:Mine")
    cli("push", REPO, "--run", run)
    hub.files(REPO).update({"mine.py": b"", "critic/modeling.py": b"", "critic/pytorch_model.bin": b""})
    with pytest.raises(InputError, match="To run that code"):
        Refiner(REPO)
    Refiner(REPO, task=load_task("mwp"))
    assert not [name for name in hub.fetched if name.endswith((".py", ".bin"))]


@pytest.mark.slow
def test_a_fitted_critic_is_exported_and_pushed_with_its_figures_and_without_its_drafts(hub, cli, mock, tmp_path):
    rows = [
        {"question": f"A shop has {n} pens and sells 15. How many are left?", "answer": n - 15} for n in range(40, 70)
    ]
    (tmp_path / "solved.jsonl").write_text("\n".join(map(json.dumps, rows)))

    def respond(body):
        count = int(body["messages"][-1]["content"].split()[3])
        return f"{count} - 15 = {count - 15 + count % 2} pens are left.\nAnswer: {count - 15 + count % 2}"

    mock.respond, model = respond, ("--generator", "openai:small", "--base-url", mock.url, "--no-cache")
    assert not cli("fit", "--task", "gsm8k", "--input", "solved.jsonl", *model, "--samples", 1, "--out", "fit").code
    assert not cli("export", "--run", "fit", "--out", "critic").code
    for folder in ("fit", "critic"):
        cli("push", REPO, "--run", folder)
        assert not any(b"A shop" in data for data in hub.files(REPO).values())
        card = hub.files(REPO)["README.md"].decode()
        assert all(fact in card for fact in ("AUROC of the fitted critic", "`openai:small`", "names only GSM8K"))
        assert Refiner(REPO).score(PENS, WRONG) == Refiner("fit").score(PENS, WRONG)
