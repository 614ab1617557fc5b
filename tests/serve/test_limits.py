"""Bad requests, a failing upstream, keys and limits."""

import json
import logging
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from itertools import takewhile

import openai
import pytest

from refiner.serve.app import Limits
from refiner.serve.service import Service
from tests.chat_server import Mock, running
from tests.serving import KEY, PENS, RIGHT, WRONG, ask, user

UPLOAD = b'\xff\ndata: {"models": 1}\n'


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
        ({"max_tokens": "9"}, "max_tokens"),
    ],
)
def test_a_bad_request_names_its_field(serve, mock, settings, param):
    with pytest.raises(openai.BadRequestError) as raised:
        ask(serve(), **settings)
    assert (raised.value.param, mock.bodies) == (param, [])


def test_a_body_that_is_no_json_object(serve):
    client = serve()
    assert [post(client, body)[0] for body in (b"", b"{", b"[]", b"\xff", b"[" * 100_000)] == [400] * 5


def test_a_request_that_offers_http_2_as_javas_client_does_is_answered(serve):
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AAMAAABk"}
    with closing(HTTPConnection("127.0.0.1", serve().base_url.port, timeout=30)) as connection:
        for _ in range(2):
            connection.request("POST", "/v1/chat/completions", json.dumps({"messages": [user("Hello")]}), offer)
            assert b"re: Hello" in connection.getresponse().read()


def test_headers_that_never_end_are_refused(serve):
    with socket.create_connection(("127.0.0.1", serve().base_url.port), timeout=30) as client:
        client.sendall(b"GET /v1/models HTTP/1.1\r\nX-Long: ".ljust(65_537, b"a"))
        assert client.recv(1000).endswith(b"headers of up to 65,536 bytes.")


def test_half_of_an_emoji_passes_through_and_is_not_scored(serve, mock):
    client, text = serve(), f"{PENS} \ud83d"
    status, reply = post(client, json.dumps({"messages": [user(text)]}))
    assert (status, "refiner" in json.loads(reply), mock.bodies[0]["messages"]) == (200, False, [user(text)])
    status, reply = post(client, json.dumps({"question": text, "draft": RIGHT}), "score")
    assert (status, "not valid Unicode" in reply) == (400, True)


@pytest.mark.slow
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
        ((402, error), openai.APIStatusError, 402),
        (None, openai.InternalServerError, 502),
        *[((500, error), openai.InternalServerError, 500)] * 12,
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
    assert ("upstream" in caplog.text, "6789" in caplog.text) == (True, False)


@pytest.mark.parametrize("question", [PENS, "Hello"])
def test_a_reply_that_holds_the_keys_word_is_not_edited(serve, mock, monkeypatch, question):
    monkeypatch.setenv("OPENAI_API_KEY", "anything")
    mock.respond = lambda body: f"If anything, {RIGHT}"
    assert ask(serve(), question).choices[0].message.content == f"If anything, {RIGHT}"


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


def test_a_failed_escalation_is_logged_and_its_host_gets_no_key(serve, mock, caplog):
    with running() as other:
        mock.respond, other.respond = lambda body: WRONG, lambda body: (503, {"error": "busy"})
        reply = ask(serve(escalate="openai:large", escalate_base_url=other.url))
    assert (reply.choices[0].message.content, other.keys) == (WRONG, ["Bearer none"])
    assert "large" in caplog.text and "busy" in caplog.text


def test_a_critic_that_fails_costs_the_app_nothing(serve, mock, caplog):
    mock.respond = lambda body: RIGHT
    assert ask(serve(critic=lambda question, draft: 1 / 0)).choices[0].message.content == RIGHT
    assert (len(mock.bodies), "ZeroDivisionError" in caplog.text) == (1, True)


def test_a_slow_review_holds_up_no_other_client(serve, mock):
    begun, release = threading.Event(), threading.Event()
    mock.respond = lambda body: RIGHT
    client = serve(critic=lambda question, draft: begun.set() or release.wait(30))
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(ask, client)
        assert begun.wait(30) and ask(client, "Hello").choices and not slow.done()
        release.set()


@pytest.mark.parametrize("question", [PENS, "Hello"])
def test_an_apps_restrictions_reach_every_call(serve, mock, question):
    provider = {"data_collection": "deny", "only": ["azure"]}
    mock.respond = lambda body: "Verdict: revise" if body["model"] == "judge" else RIGHT
    ask(serve(critic="openai:judge", escalate="openai:large"), question, extra_body={"provider": provider})
    assert {body["model"] for body in mock.bodies} == ({"small", "judge", "large"} if question == PENS else {"small"})
    assert all(body["provider"] == provider for body in mock.bodies)


def test_other_routes_pass_through(serve, mock):
    mock.respond, client = lambda body: (200, b'{"id":  "theirs"}', {"X-Request-Id": "7", "Set-Cookie": "a=b"}), serve()
    raw = client.with_raw_response
    replies = [
        raw.embeddings.create(model="vectors", input="a", encoding_format="float"),
        raw.responses.create(model="large", input="a", extra_body={"api_base": mock.url}),
        raw.responses.retrieve("resp_1", starting_after=2),
        raw.files.delete("file-1"),
        raw.files.create(file=("a.txt", UPLOAD), purpose="batch"),
    ]
    assert {(one.content, one.headers["x-request-id"], one.headers.get("set-cookie")) for one in replies} == {
        (b'{"id":  "theirs"}', "7", None)
    }
    assert mock.paths[2:4] == ["GET /v1/responses/resp_1?starting_after=2", "DELETE /v1/files/file-1"]
    assert (mock.bodies[0]["model"], mock.bodies[1]) == ("vectors", {"model": "small", "input": "a"})
    assert UPLOAD in mock.bodies[4] and "multipart/form-data; boundary" in mock.headers[4]["Content-Type"]
    assert set(mock.keys) == {f"Bearer {KEY}"}


@pytest.mark.parametrize(
    ("route", "body"), [("batches", {}), ("fine_tuning/jobs", {}), ("responses", {"background": True})]
)
def test_a_job_that_a_budget_cannot_count_is_refused(serve, mock, route, body):
    mock.respond = lambda body: (200, b'{"id": "job"}', {})
    assert (post(serve(budget=100_000), json.dumps(body), route)[0], mock.bodies) == (403, [])
    assert post(serve(), json.dumps(body), route)[0] == 200


def test_a_route_cannot_leave_the_base_url(serve, mock):
    client = serve()
    for route in ("../admin", "%2e%2e/admin", "a/../../admin", "/admin", mock.url, "a%3Fb", "%252e%252e/admin"):
        assert post(client, b"{}", route)[0] == 404
    assert not mock.headers


@pytest.mark.parametrize("question", [PENS, "Hello"])
def test_a_request_cannot_choose_the_upstream(serve, mock, question):
    mock.respond = lambda body: RIGHT
    routing = {"base_url": mock.url, "api_base": mock.url, "models": ["large"], "api_key": "mine", "provider": "x"}
    ask(serve(), question, model="openai:large", extra_body=routing)
    assert (mock.bodies, mock.keys) == ([{"model": "small", "messages": [user(question)]}], [f"Bearer {KEY}"])


def test_a_key_is_asked_for_once_it_is_set(serve):
    client = serve(limits=Limits(key="ours"))
    with pytest.raises(openai.AuthenticationError):
        client.models.list()
    assert client.with_options(api_key="ours").models.list(extra_headers={"Host": "refiner.test"}).data


@pytest.mark.parametrize(
    "header",
    [{"Host": "page.test"}, {"Origin": "https://page.test"}, {"Origin": "null"}, {"Sec-Fetch-Site": "cross-site"}],
)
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


def hang_up(client, arrived, **body):
    """Ask, and leave once the upstream has the request."""
    connection = HTTPConnection(client.base_url.host, client.base_url.port)
    with closing(connection):
        connection.request("POST", "/v1/chat/completions", json.dumps({"messages": [user(PENS)]} | body))
        assert arrived.wait(30)


@pytest.mark.slow
def test_nothing_more_is_spent_on_a_client_that_hung_up(serve, mock, monkeypatch):
    calls, arrived, answer = [], threading.Event(), Service.answer
    monkeypatch.setattr(Service, "answer", lambda self, call: (calls.append(call), answer(self, call))[-1])

    def respond(body):
        arrived.set()
        for _ in takewhile(lambda _: not calls[0].is_gone(), range(3000)):
            time.sleep(0.01)
        return WRONG

    mock.respond, client = respond, serve(limits=Limits(max_requests=1))
    hang_up(client, arrived)
    assert client.with_options(max_retries=20).models.list().data
    assert len(mock.bodies) == 1


def test_a_stream_that_its_client_leaves_is_closed_and_gives_back_its_share_of_the_budget(serve, mock):
    endless = iter(lambda: time.sleep(0.01) or b'data: {"choices": [{"delta": {"content": "a"}}]}\n\n', None)
    mock.respond = lambda body: (200, endless, {"Content-Type": "text/event-stream"}) if body.get("stream") else RIGHT
    client = serve(budget=5000)
    with ask(client, "Hello", stream=True) as stream:
        next(stream)
    assert ask(client, timeout=10).refiner["answer"] == 33


@pytest.mark.slow
def test_a_stream_that_is_held_for_review_is_closed_when_its_client_leaves(serve, mock):
    arrived, closed = threading.Event(), threading.Event()

    def endless():
        try:
            arrived.set()
            yield from iter(lambda: time.sleep(0.01) or b'data: {"choices": [{"delta": {"content": "a"}}]}\n\n', None)
        finally:
            closed.set()

    mock.respond = lambda body: (200, endless(), {"Content-Type": "text/event-stream"})
    hang_up(serve(critic="builtin"), arrived, stream=True)
    assert closed.wait(30)


def test_an_image_is_not_charged_by_the_length_of_its_file(serve, mock):
    mock.respond = lambda body: (200, {"choices": [{"message": {"content": "A cat."}}]})
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A" * 300_000}}
    client, body = serve(budget=3000), json.dumps({"messages": [user([image])]})
    assert [post(client, body)[0] for _ in range(3)] == [200, 200, 429]


def test_a_spent_budget_refuses_new_requests(serve, mock):
    mock.respond = lambda body: RIGHT
    client = serve(budget=15)
    ask(client), ask(client, "Hello")
    with pytest.raises(openai.RateLimitError, match="budget of 15") as raised:
        ask(client)
    assert raised.value.code == "insufficient_quota"


@pytest.mark.parametrize("question", [PENS, "Hello"])
def test_many_clients_at_once_pass_the_budget_by_one_call_at_most(serve, mock, question):
    usage = {"prompt_tokens": 10, "completion_tokens": 190}
    mock.respond = lambda body: (200, {"choices": [{"message": {"content": RIGHT}}], "usage": usage})
    client, body = serve(budget=500), json.dumps({"messages": [user(question)]})
    with ThreadPoolExecutor(30) as pool:
        statuses = sorted(status for status, _ in pool.map(post, [client] * 30, [body] * 30))
    assert (statuses, len(mock.bodies)) == ([200] * 3 + [429] * 27, 3)


@pytest.mark.parametrize(
    ("route", "event"),
    [
        ("chat/completions", {"choices": [{"delta": {"content": "word " * 200}}]}),
        ("chat/completions", {"choices": [], "usage": {"prompt_tokens": 1, "completion_tokens": 200}}),
        ("responses", {"response": {"usage": {"input_tokens": 1, "output_tokens": 200}}}),
        ("chat/completions", None),
    ],
)
def test_streams_and_calls_that_time_out_are_counted(serve, mock, route, event):
    streamed = 200, f"data: {json.dumps(event)}\n\n".encode(), {"Content-Type": "text/event-stream"}
    mock.respond = lambda body: streamed if event else time.sleep(1)
    client, body = serve(budget=150, timeout=30 if event else 0.1), {"messages": [user("Hello")], "stream": True}
    assert [post(client, json.dumps(body), route)[0] for _ in range(2)] == [200 if event else 504, 429]
