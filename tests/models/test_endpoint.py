import gzip
import json
import logging
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from refiner import read_traces
from refiner.generators.prompted import PromptedGenerator
from refiner.loop import refine
from refiner.models import Budget, Endpoint, connection, open_model, retries
from refiner.models.budget import BudgetSpent
from refiner.models.faults import EndpointError
from refiner.tasks.base import Task
from refiner.types import Completion, InputError, Message, Problem, Request, Stopped

KEY = "sk-test-0123456789abcdef"
THOUGHTS = [
    {"type": "thinking", "thinking": [{"type": "text", "text": "9"}]},
    {"type": "reasoning", "text": "9"},
    {"text": "9", "thought": True},
]
FLAGGED = {"code": 403, "message": "Your input was flagged", "metadata": {"reasons": ["violence"]}}


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.001)


def request(text="q", **settings):
    return Request((Message("user", text),), **settings)


def requests(count):
    return [request(f"q{index}") for index in range(count)]


def error(status, message, code=None, **headers):
    return status, {"error": {"message": message, "code": code}}, headers


def choice(content, finish_reason, **usage):
    return 200, {"choices": [{"message": {"content": content}, "finish_reason": finish_reason}], "usage": usage}


def infer(mock, tmp_path, count):
    """The arguments of a run over problems that are numbered from 0."""
    problems = tmp_path / "problems.txt"
    problems.write_text("".join(f"Problem {index}: what is 2 and 2?\n" for index in range(count)))
    model = ["--generator", "openai:m", "--base-url", mock.url, "--critic", "none"]
    return ["infer", "--task", "gsm8k", "--input", problems, "--out", tmp_path / "traces.jsonl", *model]


def endings(tmp_path):
    return {trace.id: trace.stop_reason for trace in read_traces(tmp_path / "traces.jsonl")}


def test_replies_keep_their_order_and_count_tokens(mock):
    replies = open_model("openai:m", mock.url).complete(requests(20))
    assert replies == [Completion(f"re: q{index}", False, 7, 3) for index in range(20)]


@pytest.mark.slow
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
    asked = [request(text, stop=(" END",), max_tokens=512) for text in "abc"]
    replies = Endpoint("m", mock.url, concurrency=1).complete(asked)
    assert [(reply.text, len(reply.notes)) for reply in replies] == [("kept", 3)] * 3
    assert len(mock.bodies) == 3 + 3
    assert mock.bodies[-1]["max_completion_tokens"] == 512
    assert Endpoint("m", mock.url).complete(asked) == replies and len(mock.bodies) == 3 + 3


def test_a_prompt_that_is_too_long_costs_only_itself(mock):
    mock.respond = lambda body: "ok" if "q0" in str(body) else error(400, "'max_tokens' is too large for this prompt")
    first, *rest = Endpoint("m", mock.url, concurrency=1).complete(requests(15))
    assert first.text == "ok"
    assert all(isinstance(reply, EndpointError) and "too large" in str(reply) for reply in rest)
    assert len(mock.bodies) == 15


@pytest.mark.parametrize(
    ("reply", "text", "cut_off"),
    [
        (choice(None, "length"), "", True),
        (choice("<think>it is 9", "length"), "", True),
        (choice("<think>it is 9</think>\n4", "stop"), "4", False),
        (choice("it is 9</think>4", "stop"), "4", False),
        (choice([{"type": "text", "text": "4"}], "stop"), "4", False),
        (choice([*THOUGHTS, {"type": "text", "text": "4"}, {"type": "text", "text": "2"}], "stop"), "42", False),
        (choice(THOUGHTS, "model_length"), "", True),
    ],
)
def test_cut_offs_are_marked_and_thinking_is_never_scored(mock, reply, text, cut_off):
    mock.respond = lambda body: reply
    (trace,) = refine(Task(), [Problem(0, "q")], PromptedGenerator(Task(), Endpoint("m", mock.url)))
    assert (trace.turns[0].text, trace.turns[0].cut_off, trace.answer) == (text, cut_off, text or None)
    assert trace.cost.input_tokens > 0 and "estimated" in trace.notes[0]


@pytest.mark.parametrize(
    "fault",
    [
        None,
        error(503, "busy"),
        error(200, "the provider is down", 502),
        (200, {"error": "overloaded"}),
        (200, {"object": "error", "message": "the engine died", "code": 500}),
        (200, b"{", {"Content-Length": 99}),
        *(choice("It is 1", ending) for ending in ("error", "abort", "insufficient_system_resource")),
    ],
)
def test_a_failure_is_retried_and_never_cached(mock, fault):
    mock.respond = lambda body: fault if len(mock.bodies) < retries.RETRIES + 4 else "ok"
    model = Endpoint("m", mock.url)
    assert isinstance(model.complete([request()])[0], EndpointError)
    assert len(mock.bodies) == 1 + retries.RETRIES
    assert model.complete([request()])[0].text == "ok"


@pytest.fixture
def waits(monkeypatch):
    """The real schedule of waits for a rate limit, noted and not slept."""
    noted = []
    monkeypatch.setattr(retries, "FIRST_WAIT", 1.0)
    monkeypatch.setattr(retries.Halt, "wait", lambda self, seconds: noted.append(seconds))
    return noted


@pytest.mark.parametrize(
    "limit",
    [
        error(429, "slow down"),
        error(429, "slow down", **{"retry-after": "90"}),
        error(200, "slow down", 429),
        error(200, "slow down", "rate_limit_exceeded"),
        (429, [{"error": {"code": 429, "message": "slow down", "status": "RESOURCE_EXHAUSTED"}}]),
    ],
)
def test_a_rate_limit_is_waited_out_for_minutes_with_a_note(mock, waits, caplog, limit):
    mock.respond = lambda body: limit if sum(waits) < 300 else "ok"
    assert Endpoint("m", mock.url).complete([request()])[0].text == "ok"
    assert len(mock.bodies) == len(waits) + 1
    assert "Rate limit" in caplog.text and "slow down" in caplog.text


@pytest.mark.parametrize(("wait", "least"), [("", 500), ("100", 600), ("3600", 0)])
def test_a_rate_limit_that_lasts_stops_the_run(mock, waits, wait, least):
    mock.respond = lambda body: error(429, "slow down", **{"retry-after": wait})
    (reply,) = Endpoint("m", mock.url).complete([request()])
    assert isinstance(reply, Stopped) and least <= sum(waits) <= retries.PATIENCE


@pytest.mark.parametrize(
    "fault", [None, (403, {"error": FLAGGED}), (200, {"error": FLAGGED}), error(429, "Request too large for m")]
)
def test_a_request_that_always_fails_costs_its_problem_alone(cli, mock, tmp_path, fault):
    mock.respond = lambda body: fault if "Problem 3:" in str(body) else "4"
    assert cli(*infer(mock, tmp_path, 30)).code == 0
    assert endings(tmp_path) == dict.fromkeys(range(30), "no_critic") | {3: "error"}


def test_failures_do_not_stop_a_server_that_answers_meanwhile(mock, monkeypatch):
    dropped, answered = threading.Semaphore(0), threading.Event()
    model = Endpoint("m", mock.url, concurrency=13)
    settle = model._retrier._settle

    def noted(result):
        answered.set()
        return result

    monkeypatch.setattr(model._retrier, "_settle", lambda *given: noted(settle(*given)))

    def respond(body):
        if "q12" in str(body):
            return all(dropped.acquire(timeout=30) for _ in range(12)) and "ok"
        dropped.release()
        answered.wait(30)
        return None

    mock.respond = respond
    assert [type(reply) for reply in model.complete(requests(13))] == [EndpointError] * 12 + [Completion]


def test_a_run_in_which_every_problem_failed_says_so(cli, mock, tmp_path):
    mock.respond = lambda body: (403, {"error": FLAGGED})
    result = cli(*infer(mock, tmp_path, 12))
    assert (result.code, list(endings(tmp_path).values())) == (1, ["error"] * 12)
    assert "Error: every problem failed" in result.err


def test_the_budget_counts_hidden_thinking_and_failed_tries(mock):
    usage, budget = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 100}, Budget(250)
    mock.respond = lambda body: choice("4", "error" if len(mock.bodies) == 1 else "stop", **usage)
    first, _, last = Endpoint("m", mock.url, concurrency=1, budget=budget).complete(requests(3))
    assert (first.input_tokens, first.output_tokens, budget.spent, type(last)) == (10, 90, 300, BudgetSpent)


def test_ranks_spend_one_budget(cli, mock, tmp_path, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    for rank, code, sent in [("1", 0, 0), ("0", 3, 5)]:
        monkeypatch.setenv("RANK", rank)
        assert (cli(*infer(mock, tmp_path, 20), "--budget", 50).code, len(mock.bodies)) == (code, sent)
    assert len(endings(tmp_path)) == 5


@pytest.mark.parametrize(
    ("cut", "every", "warnings"),
    [
        (choice("2 + 2 =", "length"), 2, ["4 of the first 8"]),
        (choice(None, "length"), 40, ["1 of the first 8"]),
        (choice("2 + 2 =", "length"), 40, []),
        (choice("", "content_filter"), 2, []),
    ],
)
def test_many_cut_off_replies_get_one_early_warning(cli, mock, tmp_path, cut, every, warnings):
    mock.respond = lambda body: "4" if int(body["messages"][-1]["content"].split(":")[0][8:]) % every else cut
    lines = cli(*infer(mock, tmp_path, 40)).err.splitlines()
    assert [line[9:25] for line in lines if "--max-tokens" in line] == warnings


@pytest.mark.slow
def test_ctrl_c_does_not_wait_for_a_request_that_hangs(mock, tmp_path):
    arrived, release = threading.Event(), threading.Event()
    mock.respond = lambda body: "4" if len(mock.bodies) <= 8 else arrived.set() or (release.wait(60) and None)
    # A shell starts its background jobs with Ctrl-C ignored, and children inherit that.
    script = "import signal, refiner.cli; signal.signal(signal.SIGINT, signal.default_int_handler); refiner.cli.main()"
    with subprocess.Popen([sys.executable, "-c", script, *infer(mock, tmp_path, 20)]) as process:
        try:
            assert arrived.wait(120)
            process.send_signal(signal.SIGINT)
            assert process.wait(15) == 130
        finally:
            release.set()
            process.kill()
    assert len(endings(tmp_path)) == 8


def test_threads_share_the_concurrency_and_not_their_stops(mock):
    together, slots = threading.Barrier(4, timeout=30), threading.Semaphore(4)

    def respond(body):
        if not slots.acquire(blocking=False):
            return "too many"
        together.wait()
        slots.release()
        return error(401, "who?") if "q0" in str(body) else body["messages"][-1]["content"]

    mock.respond, model = respond, Endpoint("m", mock.url, concurrency=4)
    with ThreadPoolExecutor(16) as pool:
        first, *rest = pool.map(lambda request: model.complete([request])[0], requests(16))
    assert isinstance(first, Stopped) and [reply.text for reply in rest] == [f"q{index}" for index in range(1, 16)]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (error(429, "pay", "insufficient_quota"), "no quota"),
        (error(400, "Your credit balance is too low to access the Anthropic API."), "no quota"),
        (error(400, "You have reached your specified workspace API usage limits."), "no quota"),
        (error(200, "pay", 402), "no quota"),
        (error(200, "pay", "insufficient_quota"), "no quota"),
        (error(401, "who?"), "set OPENAI_API_KEY"),
        (error(403, "This key has no permission"), "refused access"),
        (error(403, "Your API key was flagged as leaked"), "refused access"),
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
    assert sum(not isinstance(reply, Stopped) for reply in replies) == retries.MAX_FAILURES - 1


def test_slow_huge_and_broken_replies_fail_alone(mock, monkeypatch):
    monkeypatch.setattr(connection, "MAX_REPLY_BYTES", 10_000)
    release = threading.Event()
    mock.respond = lambda body: release.wait(30) and "late"
    (slow,) = Endpoint("m", mock.url, timeout=0.05).complete([request()])
    release.set()
    mock.respond = lambda body: "x" * connection.MAX_REPLY_BYTES
    (huge,) = Endpoint("m", mock.url).complete([request()])
    mock.respond = lambda body: (200, b"{", {"Content-Length": 99})
    (broken,) = Endpoint("m", mock.url).complete([request()])
    assert "no reply within" in str(slow) and "larger than" in str(huge) and "broke off" in str(broken)


def test_a_reply_that_trickles_for_ever_times_out(mock):
    mock.respond = lambda body: (200, iter(lambda: time.sleep(0.01) or b" ", None))
    (reply,) = Endpoint("m", mock.url, timeout=0.1).complete([request()])
    assert "no reply within" in str(reply)


def test_a_compressed_reply_is_read(mock):
    packed = gzip.compress(json.dumps(choice("4", "stop")[1]).encode())
    mock.respond = lambda body: (200, packed, {"Content-Encoding": "gzip"})
    assert Endpoint("m", mock.url).complete([request()])[0].text == "4"


def test_a_shared_budget_stops_cleanly_and_a_second_run_pays_only_for_the_rest(mock):
    budget = Budget(45)
    replies = Endpoint("m", mock.url, budget=budget).complete(requests(20))
    assert sum(isinstance(reply, Stopped) for reply in replies) == 15 and budget.spent == 50
    assert "budget of 45 tokens" in str(Endpoint("other", mock.url, budget=budget).complete([request()])[0])
    again = Endpoint("m", mock.url, budget=Budget(150)).complete(requests(20))
    assert all(isinstance(reply, Completion) for reply in again) and len(mock.bodies) == 20


@pytest.mark.parametrize("status", [200, 400, 401, 403, 500])
def test_a_key_that_an_error_echoes_goes_nowhere(mock, monkeypatch, cache_folder, caplog, status):
    monkeypatch.setenv("OPENAI_API_KEY", KEY + "\n")
    caplog.set_level(logging.DEBUG)
    mock.respond = lambda body: error(status, f"bad {KEY}, or sk-test****cdef")
    (reply,) = Endpoint("m", mock.url).complete([request()])
    assert mock.keys[0] == f"Bearer {KEY}"
    assert getattr(reply, "__context__", None) is None
    assert "sk-test" not in repr(reply) + caplog.text + "".join(
        path.read_text() for path in cache_folder.rglob("*.json")
    )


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
