"""Runs that share their weights, and a critic alone."""

import json
import os
import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModelForSeq2SeqLM

from refiner import Refiner, train
from refiner.models.checkpoints import halve, link_checkpoint
from tests.serving import PENS

DRAFTS = ["48 - 15", "48 + 15", "15 - 48"]


def scores(run):
    return [review.p_wrong for review in Refiner(run, generator="none", precision="fp32").score(PENS, DRAFTS)]


def space(*folders):
    """That which their weights take on disk."""
    files = [path.stat() for folder in folders for path in folder.rglob("*.safetensors")]
    return sum({file.st_ino: file.st_size for file in files}.values())


def test_calibrating_takes_no_space_and_outlives_its_source(tiny, tiny_run, tmp_path):
    source = shutil.copytree(tiny_run, tmp_path / "source")
    settings = tiny | {"start_from": source, "stages": "calibrate"}
    run = train("demo", tmp_path / "run", **settings)
    assert space(source, run) == space(source) == space(run)
    expected = scores(run)
    (source / "critic" / "refiner.json").write_text("{}")
    shutil.rmtree(source)
    assert scores(train("demo", run, **settings)) == expected
    assert Refiner(run).solve(PENS).turns


def test_an_adapter_outlives_the_run_that_it_adapts_and_can_be_moved(tiny, tiny_run, cli, tmp_path):
    source = shutil.copytree(tiny_run, tmp_path / "source")
    run = train("demo", tmp_path / "run", **tiny, start_from=source, stages="critic,calibrate", lora_rank=2)
    expected = scores(run)
    assert space(source, run) == space(source) + (run / "critic" / "adapter_model.safetensors").stat().st_size
    shutil.rmtree(source)
    assert not cli("export", "--run", run.rename(tmp_path / "moved"), "--out", tmp_path / "critic").code
    assert scores(tmp_path / "moved") == expected
    shutil.rmtree(tmp_path / "moved")
    assert scores(tmp_path / "critic") == pytest.approx(expected, abs=0.01)


def test_frozen_weights_are_stored_once_and_plain_transformers_loads_them(tiny, tmp_path):
    run = train("demo", tmp_path / "run", **tiny | {"freeze_embeddings": True})
    parts = [run / part for part in ("warmup", "critic", "generator")]
    embeddings = AutoModelForSeq2SeqLM.from_pretrained(tiny["model"]).shared.weight
    assert sum(map(space, parts)) - space(run) >= 2 * embeddings.nbytes
    shutil.rmtree(parts[0])
    for part in parts[1:]:
        model, loading = AutoModelForSeq2SeqLM.from_pretrained(part, output_loading_info=True)
        assert (model.shared.weight.equal(embeddings), list(loading["missing_keys"])) == (True, [])


def test_without_hard_links_the_weights_are_copied(tiny_run, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError("Invalid cross-device link")

    monkeypatch.setattr(os, "link", refuse)
    link_checkpoint(tiny_run / "critic", tmp_path)
    assert space(tiny_run / "critic", tmp_path) == 2 * space(tmp_path)


def test_an_exported_critic_is_half_the_size_and_scores_the_same(tiny_run, cli, tmp_path):
    out, expected = tmp_path / "critic", scores(tiny_run)
    assert not cli("export", "--run", tiny_run, "--out", out).code
    assert [path.name for path in tmp_path.iterdir()] == ["critic"]
    assert sorted(path.name for path in out.iterdir()) == ["calibration.json", "critic", "run.json"]
    assert space(out) < 0.55 * space(tiny_run / "critic")
    assert (scores(out), scores(tiny_run)) == (pytest.approx(expected, abs=0.01), expected)
    assert AutoModelForSeq2SeqLM.from_pretrained(out / "critic").dtype == torch.float32
    assert "/" not in json.loads((out / "run.json").read_text())["config"]["model"]
    assert "has no generator" in cli("infer", "--run", out, PENS).err


def test_an_export_replaces_nothing_and_leaves_nothing_when_it_fails(tiny_run, cli, tmp_path):
    run = shutil.copytree(tiny_run, tmp_path / "run", ignore=shutil.ignore_patterns("calibration.json"))
    for out, cause in ((run, "exists already"), (tmp_path / "critic", "no calibration.json yet")):
        result = cli("export", "--run", run, "--out", out)
        assert (result.code, cause in result.err) == (2, True)
    assert list(tmp_path.iterdir()) == [run]


def test_a_weight_beyond_fp16_is_kept_as_it_is(tmp_path):
    save_file({"large": torch.tensor([1e5]), "small": torch.tensor([0.5])}, tmp_path / "model.safetensors")
    halve(tmp_path)
    found = {name: (one.dtype, one.item()) for name, one in load_file(tmp_path / "model.safetensors").items()}
    assert found == {"large": (torch.float32, 1e5), "small": (torch.float16, 0.5)}
