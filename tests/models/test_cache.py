import json
import subprocess
import sys

import pytest

from refiner.generators.prompted import PromptedGenerator
from refiner.loop import refine
from refiner.models import Endpoint, identity
from refiner.tasks.base import Task
from refiner.types import InputError, Problem
from tests.chat_server import running
from tests.models.test_endpoint import choice, infer, request


def test_each_sample_is_its_own_request_and_cache_entry(mock):
    mock.respond = lambda body: str(len(mock.bodies))
    samples = [request(temperature=0.7, sample=index) for index in (0, 1, 2, 0)]
    for _ in range(2):
        assert [reply.text for reply in Endpoint("m", mock.url, concurrency=1).complete(samples)] == list("1231")
    assert not any("n" in body for body in mock.bodies)


def test_the_cache_tells_models_and_urls_apart_and_can_be_off(mock):
    for model in (Endpoint("a", mock.url), Endpoint("b", mock.url), Endpoint("a", mock.url + "/other")):
        model.complete([request()])
    Endpoint("a", mock.url, cache=False).complete([request()])
    Endpoint("a", mock.url + "/").complete([request()])
    assert len(mock.bodies) == 4


def test_a_damaged_entry_is_fetched_again_and_a_newer_one_refused(mock, cache_folder):
    model = Endpoint("m", mock.url)
    model.complete([request()])
    (entry,) = cache_folder.rglob("*.json")
    entry.write_text('{"text": "hal')
    assert model.complete([request()])[0].text == "re: q"
    entry.write_text(json.dumps({"format": 3}))
    with pytest.raises(InputError, match="newer release"):
        model.complete([request()])


def test_a_cache_that_cannot_be_written_loses_no_reply(mock, cache_folder, caplog):
    cache_folder.write_text("a file")
    assert Endpoint("m", mock.url).complete([request()])[0].text == "re: q"
    assert "can't be cached" in caplog.text


@pytest.mark.slow
def test_two_processes_share_the_cache_and_never_import_torch(mock):
    script = f"""
import sys
import refiner.critics.controls, refiner.search, refiner.training.model_written
from refiner.critics.prompted import PromptedCritic
from refiner.generators.prompted import PromptedGenerator
from refiner.loop import refine
from refiner.models import open_model
from refiner.tasks.base import Task
from refiner.types import Problem

task, model = Task(), open_model("openai:m", {mock.url!r})
problems = [Problem(index, str(index)) for index in range(10)]
traces = list(refine(task, problems, PromptedGenerator(task, model), PromptedCritic(task, model), turns=0))
assert [trace.answer for trace in traces] == [f"re: {{index}}" for index in range(10)]
assert not {{"torch", "transformers"}} & sys.modules.keys()
"""
    processes = [subprocess.Popen([sys.executable, "-c", script]) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    sent = len(mock.bodies)
    generator = PromptedGenerator(Task(), Endpoint("m", mock.url))
    assert len(list(refine(Task(), [Problem(index, str(index)) for index in range(10)], generator))) == 10
    assert len(mock.bodies) == sent


def said(mock, name="m"):
    return Endpoint(name, mock.url).complete([request()])[0].text


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"id": "m", "root": "/models/a"}, {"id": "m", "root": "/models/b"}),
        ({"id": "a.gguf"}, {"id": "b.gguf"}),
        ({"id": "m", "meta": {"size": 1}}, {"id": "m", "meta": {"size": 2}}),
        (
            {"id": "m:latest", "owned_by": "library", "created": 1},
            {"id": "m:latest", "owned_by": "library", "created": 2},
        ),
    ],
)
def test_another_model_under_the_same_name_is_told_by_the_servers_list(mock, first, second):
    mock.respond, found = lambda body: str(len(mock.bodies)), []
    for time, entry in enumerate((first, second, first)):
        mock.listed = [{"created": time} | entry]
        found.append((said(mock), identity(Endpoint("m", mock.url))))
    assert [text for text, _ in found] == ["1", "2", "1"]
    assert found[0][1] == found[2][1] != found[1][1] and "/models" not in found[0][1]


def test_another_model_under_the_same_name_is_told_by_its_replies(mock):
    def hold(model):
        mock.respond = lambda body: (200, choice(f"I am {model}", "stop")[1] | {"model": model})

    hold("a")
    assert (said(mock), said(mock)) == ("I am a", "I am a")
    hold("b")
    assert said(mock) == "I am b"
    assert [body.get("max_tokens") for body in mock.bodies] == [None, 1, 1, None]


def test_a_server_that_is_down_keeps_its_identity_and_its_replies():
    with running() as mock:
        mock.listed, mock.respond = [{"id": "a.gguf"}], lambda body: (200, choice("4", "stop")[1] | {"model": "a"})
        before = said(mock), identity(Endpoint("m", mock.url))
    assert (said(mock), identity(Endpoint("m", mock.url))) == before


def test_the_identity_follows_the_environment(mock, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{mock.url}/other")
    assert (identity(Endpoint("m")), identity(print)) == (f"m at {mock.url}/other", None)


@pytest.mark.parametrize("empty", [None, " \n", "<think>Hm.</think>"])
def test_an_empty_reply_is_not_cached(mock, empty):
    mock.respond = lambda body: choice(empty if len(mock.bodies) == 1 else "4", "stop")
    assert [said(mock) for _ in range(3)][1:] == ["4", "4"] and len(mock.bodies) == 2


@pytest.mark.parametrize(("limit", "calls"), [(None, 2), (9, 1)])
def test_a_reply_that_the_servers_own_limit_ended_is_not_cached(mock, limit, calls):
    mock.respond = lambda body: (200, {"choices": [{"message": {"content": "2 + 2"}, "finish_reason": "length"}]})
    for _ in range(2):
        Endpoint("m", mock.url).complete([request(max_tokens=limit)])
    assert len(mock.bodies) == calls


def test_cached_replies_are_counted_on_stderr(cli, mock, tmp_path):
    assert "cache" not in cli(*infer(mock, tmp_path, 3)).err
    assert "3 replies of m came from the cache" in cli(*infer(mock, tmp_path, 5), "--overwrite").err


def test_a_run_is_not_resumed_with_another_model(cli, mock, tmp_path, monkeypatch):
    command = [word for word in infer(mock, tmp_path, 3) if word not in ("--base-url", mock.url)]
    for url, listed, code in [("", "a", 0), ("/other", "a", 2), ("", "b", 2), ("", "a", 0)]:
        monkeypatch.setenv("OPENAI_BASE_URL", mock.url + url)
        mock.listed = [{"id": listed}]
        assert (cli(*command).code, len(mock.bodies)) == (code, 3)
