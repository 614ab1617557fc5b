"""`refiner serve` as a process, and what becomes of its traces."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

from refiner import read_traces
from tests.serving import KEY, PENS, RIGHT, ask, serving, wrong_at_first


def flags(mock):
    return "--task", "gsm8k", "--critic", "checks", "--generator", "openai:small", "--base-url", mock.url


@pytest.mark.slow
def test_traces_are_appended_over_restarts_and_hold_no_key(mock, tmp_path):
    mock.respond, out, ids = wrong_at_first, tmp_path / "served.jsonl", []
    keys = {"OPENAI_API_KEY": KEY, "REFINER_API_KEY": "the-servers-own"}
    for _ in range(2):
        with (
            serving(*flags(mock), "--out", out, env=os.environ | keys) as server,
            openai.OpenAI(base_url=server.url, api_key="the-servers-own") as client,
        ):
            ids.append(ask(client).id)
            ask(client, "Hello")
        assert (server.returncode, server.said.count("\n")) == (0, 1)
        assert server.url.startswith("http://127.0.0.1:")
    assert [(trace.id, trace.problem.question, trace.turns[-1].text) for trace in read_traces(out)] == [
        (id, PENS, RIGHT) for id in ids
    ]
    assert not any(key in json.dumps([path.read_text() for path in tmp_path.iterdir()]) for key in keys.values())


@pytest.mark.slow
def test_the_defaults_import_no_torch(mock):
    mock.respond = wrong_at_first
    program = (sys.executable, "-X", "importtime", "-m", "refiner")
    with (
        serving("--generator", "openai:small", "--base-url", mock.url, program=program) as server,
        openai.OpenAI(base_url=server.url, api_key="none") as client,
    ):
        assert ask(client).refiner["answer"] == 33
    imported = {line.rpartition("|")[2].strip() for line in server.said.splitlines()}
    assert imported & {"uvicorn", "torch", "transformers"} == {"uvicorn"}


@pytest.mark.slow
@pytest.mark.parametrize("twice", [False, True])
def test_ctrl_c_finishes_the_requests_in_hand_and_a_second_does_not(mock, twice):
    arrived, release = threading.Event(), threading.Event()
    mock.respond = lambda body: (arrived.set(), release.wait(60), RIGHT)[-1]
    with (
        ThreadPoolExecutor(1) as pool,
        serving(*flags(mock)) as server,
        openai.OpenAI(base_url=server.url, api_key="none", max_retries=0) as client,
    ):
        asked = pool.submit(ask, client)
        assert arrived.wait(60)
        server.send_signal(signal.SIGINT)
        assert server.stdout.readline().startswith("Finishing")
        server.send_signal(signal.SIGINT) if twice else release.set()
        assert (server.wait(30), asked.exception() is None) == ((130, False) if twice else (0, True))
        release.set()
    assert "Traceback" not in server.said


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_it_answers_and_stops_when_nobody_reads_its_log(mock, stop):
    """`with Popen(...)` closes the pipe as it ends. A stop with a request in hand is logged."""
    arrived, release = threading.Event(), threading.Event()
    with (
        ThreadPoolExecutor(1) as pool,
        serving(*flags(mock)) as server,
        openai.OpenAI(base_url=server.url, api_key="none", max_retries=0, timeout=30) as client,
    ):
        server.stdout.close()
        mock.respond = lambda body: (arrived.set(), release.wait(60), RIGHT)[-1]
        asked = pool.submit(ask, client)
        assert arrived.wait(60)
        server.send_signal(stop)
        with pytest.raises(subprocess.TimeoutExpired):
            server.wait(0.5)
        release.set()
        assert asked.result().choices[0].message.content == RIGHT
        assert server.wait(30) in (0, -signal.SIGTERM)


def test_a_search_step_by_step_is_refused(cli, mock):
    result = cli("serve", *flags(mock), "--beam", 2)
    assert (result.code, "--beam" in result.err) == (2, True)


def test_another_address_needs_a_key(cli, mock, monkeypatch):
    monkeypatch.delenv("REFINER_API_KEY", raising=False)
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it listened"))
    result = cli("serve", *flags(mock), "--host", "0.0.0.0")
    assert (result.code, "set REFINER_API_KEY" in result.err) == (2, True)


def test_a_port_that_is_in_use_is_named(cli, mock):
    result = cli("serve", *flags(mock), "--port", mock.server_port)
    assert (result.code, f"port {mock.server_port}: it is in use" in result.err) == (2, True)
