"""Bad requests, a failing upstream, keys and limits."""

import json
import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import openai
import pytest

from refiner.serve.app import Limits
from tests.chat_server import Mock
from tests.serving import KEY, PENS, RIGHT, WRONG, ask, user


def post(client, body, route="chat/completions", **headers):
    connection = HTTPConnection("127.0.0.1", client.base_url.port, timeout=30)
    connection.request("POST", f"/v1/{route}", body, headers)
    with connection.getresponse() as response:
        result = response.status, response.read().decode()
    connection.close()
    return result


@pytest.mark.parametrize(
    ("settings", "param"),
    [
        ({"messages": []}, "messages"),
        ({"messages": [{"content": PENS}]}, "messages.0.role"),
        ({"messages": [user(7)]}, "messages.0.content"),
        ({"temperature": "hot"}, "temperature"),
        ({"max_tokens": 0}, "max_tokens"),
    ],
)
def test_a_bad_request_names_its_field(serve, mock, settings, param):
    with pytest.raises(openai.BadRequestError) as raised:
        ask(serve(), **settings)
    assert (raised.value.param, mock.bodies) == (param, [])


def test_a_body_that_is_no_json_object_and_an_unknown_route(serve):
    client = serve()
    assert [post(client, body)[0] for body in (b"", b"{", b"[]", b"\xff", b"[" * 100_000)] == [400] * 5
    with pytest.raises(openai.NotFoundError, match="/v1/chat/completions"):
        client.embeddings.create(model="small", input="a")


def test_half_of_an_emoji_passes_through_and_is_not_scored(serve, mock):
    client, text = serve(), f"{PENS} \ud83d"
    status, reply = post(client, json.dumps({"messages": [user(text)]}))
    assert (status, json.loads(reply)["refiner"]["reviewed"], mock.bodies[0]["messages"]) == (200, False, [user(text)])
    status, reply = post(client, json.dumps({"question": text, "draft": RIGHT}), "score")
    assert (status, "not valid Unicode" in reply) == (400, True)


@pytest.mark.parametrize("question", [PENS, "Hello"])
def test_a_failing_upstream_costs_only_its_own_request_and_never_shows_the_key(serve, mock, question, caplog):
    caplog.set_level(logging.INFO, "refiner")
    error = {"error": {"message": f"bad key {KEY}, or sk-up***6789", "code": "theirs"}}
    failures = [
        ((400, error), openai.BadRequestError, 400),
        ((401, error), openai.InternalServerError, 502),
        ((404, error), openai.NotFoundError, 404),
        ((429, error, {"Retry-After": 7}), openai.RateLimitError, 429),
        ((307, b"", {"Location": mock.url}), openai.InternalServerError, 502),
        ((200, error), openai.InternalServerError, 502),
        ((200, f"<html>{KEY}".encode()), openai.InternalServerError, 502),
        ((200, {"choices": [None]}), openai.InternalServerError, 502),
        (None, openai.InternalServerError, 502),
        *[((500, error), openai.InternalServerError, 502)] * 12,
    ]
    client = serve()
    for index, (failure, kind, status) in enumerate(failures):
        mock.respond = lambda body, failure=failure: failure
        with pytest.raises(kind) as raised:
            ask(client, question, stream=index % 2 == 1)
        response = raised.value.response
        assert (response.status_code, response.headers.get("retry-after")) == (status, "7" if status == 429 else None)
        assert "6789" not in response.text
    assert len(mock.bodies) == len(failures)
    mock.respond = lambda body: f"{KEY}\n{RIGHT}"
    reply = ask(client, question)
    assert reply.choices[0].message.content == f"[key]\n{RIGHT}"
    assert "upstream" in caplog.text
    assert "6789" not in reply.to_json() + caplog.text


def test_an_upstream_that_is_slow_or_down(serve, mock):
    mock.respond = lambda body: time.sleep(1)
    with pytest.raises(openai.InternalServerError, match=r"504.*no reply within"):
        ask(serve(timeout=0.1))
    with Mock() as closed:
        client = serve(base_url=closed.url)
    with pytest.raises(openai.InternalServerError, match="502"):
        ask(client)


def test_a_revision_that_fails_leaves_the_draft_marked_as_unsure(serve, mock):
    mock.respond = lambda body: WRONG if len(body["messages"]) == 1 else (500, {"error": "down"})
    reply = ask(serve())
    assert (reply.choices[0].message.content, reply.refiner["unsure"]) == (WRONG, True)
    assert "down" in reply.refiner["error"]


@pytest.mark.parametrize("question", [PENS, "Hello"])
def test_a_request_cannot_choose_the_upstream(serve, mock, question):
    mock.respond = lambda body: RIGHT
    routing = {"base_url": mock.url, "api_base": mock.url, "models": ["large"], "api_key": "mine"}
    ask(serve(), question, model="openai:large", extra_body=routing)
    assert (mock.bodies, mock.keys) == ([{"model": "small", "messages": [user(question)]}], [f"Bearer {KEY}"])


def test_a_key_is_asked_for_once_it_is_set(serve):
    client = serve(limits=Limits(key="ours"))
    with pytest.raises(openai.AuthenticationError):
        client.models.list()
    assert client.with_options(api_key="ours").models.list(extra_headers={"Host": "refiner.test"}).data


@pytest.mark.parametrize("header", [{"Host": "page.test"}, {"Origin": "https://page.test"}, {"Origin": "null"}])
def test_with_no_key_a_web_page_is_refused(serve, mock, header):
    with pytest.raises(openai.PermissionDeniedError):
        ask(serve(), extra_headers=header)
    assert not mock.bodies


def test_a_large_request_is_refused(serve, mock):
    client = serve()
    with pytest.raises(openai.APIStatusError, match=r"413.*4,000,000 bytes"):
        ask(client, "a" * 10_000_000)
    assert post(client, None, **{"Content-Length": "9" * 12})[0] == 413  # With none of its body sent.
    assert post(client, iter([b" " * 1_000_000] * 5))[0] == 413
    assert not mock.bodies


def test_a_request_too_many_is_refused_while_the_others_wait(serve, mock):
    arrived, release = threading.Semaphore(0), threading.Event()
    mock.respond = lambda body: (arrived.release(), release.wait(30), RIGHT)[-1]
    client = serve(limits=Limits(max_requests=2))
    with ThreadPoolExecutor(2) as pool:
        waiting = [pool.submit(ask, client, question) for question in (PENS, "Hello")]
        assert arrived.acquire(timeout=30) and arrived.acquire(timeout=30)
        with pytest.raises(openai.RateLimitError, match="2 requests at a time"):
            ask(client)
        release.set()
    assert [one.result().choices[0].message.content for one in waiting] == [RIGHT, RIGHT]
    assert ask(client).refiner["answer"] == 33


def test_nothing_more_is_spent_on_a_client_that_hung_up(serve, mock):
    gone = threading.Event()
    mock.respond = lambda body: (gone.wait(30), WRONG)[-1]
    client = serve(limits=Limits(max_requests=1))
    with pytest.raises(openai.APITimeoutError):
        ask(client, timeout=1)
    gone.set()
    assert client.with_options(max_retries=20).models.list().data
    assert len(mock.bodies) == 1


def test_a_spent_budget_refuses_new_requests(serve, mock):
    mock.respond = lambda body: RIGHT
    client = serve(budget=15)
    ask(client), ask(client, "Hello")
    with pytest.raises(openai.RateLimitError, match="budget of 15") as raised:
        ask(client)
    assert raised.value.code == "insufficient_quota"
