import json
import logging
import socket
import subprocess
import sys
import threading

import pytest

from refiner.generators.prompted import PromptedGenerator
from refiner.loop import refine
from refiner.models import Budget, Endpoint, endpoint, open_model
from refiner.tasks.base import Task
from refiner.types import Completion, InputError, Message, Problem, Request, Stopped

KEY = "sk-test-0123456789abcdef"


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(endpoint, "FIRST_WAIT", 0.001)


def request(text="q", **settings):
    return Request((Message("user", text),), **settings)


def requests(count):
    return [request(f"q{index}") for index in range(count)]


def error(status, message, code=None, **headers):
    return status, {"error": {"message": message, "code": code}}, headers


def choice(content, finish_reason):
    return 200, {"choices": [{"message": {"content": content}, "finish_reason": finish_reason}]}


def test_replies_keep_their_order_and_count_tokens(mock):
    replies = open_model("openai:m", mock.url).complete(requests(20))
    assert replies == [Completion(f"re: q{index}", False, 7, 3) for index in range(20)]


def test_concurrency_is_reached_and_not_passed(mock):
    together, slots = threading.Barrier(32, timeout=30), threading.Semaphore(32)

    def respond(body):
        if not slots.acquire(blocking=False):
            return "too many"
        together.wait()
        slots.release()
        return "ok"

    mock.respond = respond
    assert {reply.text for reply in Endpoint("m", mock.url, concurrency=32).complete(requests(64))} == {"ok"}


def test_refused_settings_are_adapted_once_and_recorded(mock):
    def respond(body):
        for key in ("max_tokens", "temperature", "stop"):
            if key in body:
                return error(400, f"Unsupported parameter: '{key}' is not supported with this model.")
        return "kept END dropped"

    mock.respond = respond
    replies = Endpoint("m", mock.url, concurrency=1).complete([request(text, stop=(" END",)) for text in "abc"])
    assert [(reply.text, len(reply.notes)) for reply in replies] == [("kept", 3)] * 3
    assert len(mock.bodies) == 3 + 3
    assert mock.bodies[-1]["max_completion_tokens"] == 512


def test_a_prompt_that_is_too_long_costs_only_itself(mock):
    mock.respond = lambda body: "ok" if "q0" in str(body) else error(400, "'max_tokens' is too large for this prompt")
    first, *rest = Endpoint("m", mock.url, concurrency=1).complete(requests(15))
    assert first.text == "ok"
    assert all(isinstance(reply, endpoint.EndpointError) and "too large" in str(reply) for reply in rest)
    assert len(mock.bodies) == 15


@pytest.mark.parametrize(
    ("reply", "text", "cut_off"),
    [
        (choice(None, "length"), "", True),
        (choice("<think>it is 9", "length"), "", True),
        (choice("<think>it is 9</think>\n4", "stop"), "4", False),
        (choice("it is 9</think>4", "stop"), "4", False),
        (choice([{"type": "text", "text": "4"}], "stop"), "4", False),
    ],
)
def test_cut_offs_are_marked_and_thinking_is_never_scored(mock, reply, text, cut_off):
    mock.respond = lambda body: reply
    (trace,) = refine(Task(), [Problem(0, "q")], PromptedGenerator(Task(), Endpoint("m", mock.url)))
    assert (trace.turns[0].text, trace.turns[0].cut_off, trace.answer) == (text, cut_off, text or None)
    assert trace.cost.input_tokens > 0 and "estimated" in trace.notes[0]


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


def test_a_damaged_entry_is_fetched_again_and_a_newer_one_refused(mock, tmp_path):
    model = Endpoint("m", mock.url)
    model.complete([request()])
    (entry,) = tmp_path.rglob("*.json")
    entry.write_text('{"text": "hal')
    assert model.complete([request()])[0].text == "re: q"
    entry.write_text(json.dumps({"format": 2}))
    with pytest.raises(InputError, match="newer release"):
        model.complete([request()])


def test_a_cache_that_cannot_be_written_loses_no_reply(mock, tmp_path, caplog):
    (tmp_path / "cache").write_text("a file")
    assert Endpoint("m", mock.url).complete([request()])[0].text == "re: q"
    assert "can't be cached" in caplog.text


@pytest.mark.parametrize("fault", [error(429, "slow down", **{"retry-after": "0.01"}), error(503, "busy")])
def test_passing_faults_are_retried(mock, fault):
    mock.respond = lambda body: fault if len(mock.bodies) < 3 else "ok"
    assert Endpoint("m", mock.url).complete([request()])[0].text == "ok"


def test_there_is_one_retry_layer(mock):
    mock.respond = lambda body: error(429, "slow down")
    (reply,) = Endpoint("m", mock.url).complete([request()])
    assert isinstance(reply, Stopped) and len(mock.bodies) == 1 + endpoint.RETRIES


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (error(429, "pay", "insufficient_quota"), "no quota"),
        (error(401, "who?"), "set OPENAI_API_KEY"),
        (error(404, "no"), "does not serve m"),
        (error(400, "The model `m` does not exist"), "does not serve m"),
    ],
)
def test_a_fault_of_the_run_stops_at_once_and_keeps_finished_work(mock, fault, message):
    mock.respond = lambda body: "ok" if len(mock.bodies) == 1 else fault
    first, *rest = Endpoint("m", mock.url, concurrency=1).complete(requests(50))
    assert first.text == "ok" and len(mock.bodies) == 2
    assert all(isinstance(reply, Stopped) and message in str(reply) for reply in rest)


def test_an_unreachable_server_stops_the_run_with_no_error_trace():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        generator = PromptedGenerator(Task(), Endpoint("m", f"http://127.0.0.1:{closed.getsockname()[1]}/v1"))
        with pytest.raises(Stopped, match="can't be reached"):
            next(refine(Task(), [Problem(index, f"q{index}") for index in range(1000)], generator))


@pytest.mark.parametrize("fault", [(200, b"<html>"), (200, {"choices": []}), error(400, "no"), error(500, "oops")])
def test_a_server_that_only_fails_stops_the_run(mock, fault):
    mock.respond = lambda body: fault
    replies = Endpoint("m", mock.url, concurrency=1).complete(requests(100))
    assert sum(not isinstance(reply, Stopped) for reply in replies) == endpoint.MAX_FAILURES - 1


def test_slow_huge_and_broken_replies_fail_alone(mock):
    release = threading.Event()
    mock.respond = lambda body: release.wait(30) and "late"
    (slow,) = Endpoint("m", mock.url, timeout=0.05).complete([request()])
    release.set()
    mock.respond = lambda body: "x" * endpoint.MAX_REPLY_BYTES
    (huge,) = Endpoint("m", mock.url).complete([request()])
    mock.respond = lambda body: (200, b"{", {"Content-Length": 99})
    (broken,) = Endpoint("m", mock.url).complete([request()])
    assert "no reply within" in str(slow) and "larger than" in str(huge) and "broke off" in str(broken)


def test_a_shared_budget_stops_cleanly_and_a_second_run_pays_only_for_the_rest(mock):
    budget = Budget(45)
    replies = Endpoint("m", mock.url, budget=budget).complete(requests(20))
    assert sum(isinstance(reply, Stopped) for reply in replies) == 15 and budget.spent == 50
    assert "budget of 45 tokens" in str(Endpoint("other", mock.url, budget=budget).complete([request()])[0])
    again = Endpoint("m", mock.url, budget=Budget(150)).complete(requests(20))
    assert all(isinstance(reply, Completion) for reply in again) and len(mock.bodies) == 20


@pytest.mark.parametrize("status", [200, 400, 401, 403, 500])
def test_an_echoed_key_goes_nowhere(mock, monkeypatch, tmp_path, caplog, status):
    monkeypatch.setenv("OPENAI_API_KEY", KEY + "\n")
    caplog.set_level(logging.DEBUG)
    mock.respond = lambda body: f"got {KEY}" if status == 200 else error(status, f"bad {KEY}, or sk-test****cdef")
    (reply,) = Endpoint("m", mock.url).complete([request()])
    assert mock.keys[0] == f"Bearer {KEY}"
    assert getattr(reply, "__context__", None) is None
    assert "sk-test" not in repr(reply) + caplog.text + "".join(path.read_text() for path in tmp_path.rglob("*.json"))


def test_bad_settings_are_refused_without_being_echoed(mock, monkeypatch):
    for url in (mock.url.removeprefix("http://"), mock.url.replace("//", "//me:secret@"), mock.url + "?key=secret"):
        with pytest.raises(InputError, match="base URL") as refusal:
            Endpoint("m", url)
        assert "secret" not in str(refusal.value)
    with pytest.raises(InputError, match="above 0"):
        Endpoint("m", mock.url, concurrency=0)
    monkeypatch.setenv("OPENAI_API_KEY", "two\nlines")
    with pytest.raises(InputError, match="line break"):
        Endpoint("m", mock.url)


def test_two_processes_share_the_cache_and_never_import_torch(mock):
    script = f"""
import sys
import refiner.critics.controls, refiner.generators.controls, refiner.training.model_written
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
