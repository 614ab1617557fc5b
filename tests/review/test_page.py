import http.client
import json
import re
import signal
import subprocess
import sys
from contextlib import closing

import pytest
from playwright.sync_api import expect

from refiner.records.traces import read_traces
from refiner.review import review_rows
from tests.review import scripted


class Server:
    def __init__(self, command):
        self.process = subprocess.Popen([sys.executable, *map(str, command)], stderr=subprocess.PIPE, text=True)
        said = ""
        while not (found := re.search(r"http://127\.0\.0\.1:(\d+)/", said)):
            line = self.process.stderr.readline()
            assert line, said
            said += line
        self.url, self.port = found[0], int(found[1])

    def ask(self, path, body=None, **headers):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            headers["Content-Type"] = "application/json"
            connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
            reply = connection.getresponse()
            return reply.status, json.load(reply)

    def stop(self, how=signal.SIGKILL):
        self.process.send_signal(how)
        return self.process.communicate()[1]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "traces.jsonl"


@pytest.fixture
def serve(out):
    servers = []

    def start(*flags, port=0, command=None):
        servers.append(Server(command or [scripted.__file__, "page", out, port, *flags]))
        return servers[-1]

    yield start
    for server in servers:
        if server.process.returncode is None:
            server.stop()


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert errors == []


def test_feedback_revision_reload_restart_and_undo(page, serve, out):
    server = serve()
    page.goto(server.url)
    page.locator(".step").first.click()
    page.get_by_role("button", name="wrong operator").click()
    page.locator("#revise").click()
    expect(page.locator("#answer")).to_have_text("11")
    expect(page.locator("mark").first).to_have_text("-")

    page.reload()
    expect(page.locator("#history")).to_contain_text("#0 wrong operator")
    server.stop()
    page.keyboard.press("a")
    expect(page.locator("#error")).to_contain_text("can't be reached")
    serve(port=server.port)
    page.reload()
    expect(page.locator("#draft-title")).to_have_text("Revision 1")

    page.keyboard.press("Enter")
    expect(page.locator("#count")).to_have_text("1 of 3 done")
    assert [(trace.id, trace.answer) for trace in read_traces(out)] == [("pens", 11)]
    page.keyboard.press("u")
    expect(page.locator("#title")).to_have_text("Problem pens")
    assert list(read_traces(out)) == []


def test_the_suggestion_the_keys_and_a_stale_tab(page, serve, out):
    server = serve("critic")
    stale = page.context.new_page()
    for tab in (stale, page):
        tab.goto(server.url)
        expect(tab.locator(".step .tag").first).to_have_text("wrong operator")
    page.keyboard.type("1e")
    expect(page.locator(".step .tag").first).to_be_hidden()
    expect(page.locator(".step .tag").last).to_be_visible()
    page.reload()
    expect(page.locator("#score")).to_have_text("87% likely wrong")
    page.keyboard.press("Enter")
    expect(page.locator("#answer")).to_have_text("11")

    stale.locator("#accept").click()
    expect(stale.locator("#error")).to_contain_text("no longer on show")
    expect(stale.locator("#answer")).to_have_text("11")

    page.locator("#accept").dblclick(delay=100)
    expect(page.locator("#title")).to_have_text("Problem eggs")
    page.keyboard.type("/hmm\n")
    expect(page.locator("#error")).to_contain_text("No kind of flaw")
    page.keyboard.press("Escape")
    for key, shown in [("s", "Problem odd"), ("a", "Problem eggs"), ("a", "All done")]:
        page.keyboard.press(key)
        expect(page.get_by_role("heading", name=shown)).to_be_visible()
    assert [row.wrong for row in review_rows(out)] == [True, False, False, False]


def test_markup_stays_text(page, serve):
    page.goto(serve("prompted").url)
    page.locator("#words").fill(f"{scripted.HOSTILE} {scripted.SELLS}")
    page.keyboard.press("Enter")
    shown = scripted.HOSTILE.replace("\x1b", r"\x1b")
    expect(page.locator("#history")).to_contain_text(shown)
    for title in ("Problem eggs", "Problem odd"):
        assert page.locator("main script, main img").count() == 0
        page.keyboard.press("a")
        expect(page.locator("#title")).to_have_text(title)
    expect(page.locator("#question")).to_contain_text(shown)
    assert (page.title(), page.locator("main script, main img").count()) == ("Refiner review", 0)


def test_the_command_serves_only_its_own_page(serve, out, tmp_path):
    problems, drafts = tmp_path / "problems.jsonl", tmp_path / "drafts.jsonl"
    problems.write_text(json.dumps({"id": 1, "question": scripted.PROBLEMS[1].question}))
    drafts.write_text(json.dumps({"id": 1, "completion": "4 * 30"}))
    command = ["-c", "from refiner.cli import main; main()", "review", "--task", "mwp", "--port", 0]
    server = serve(command=[*command, "--input", problems, "--drafts", drafts, "--out", out])
    accept = {"token": server.ask("/api/state")[1]["token"], "verdict": "accept"}

    assert server.ask("/api/state", Host=f"other.example:{server.port}")[0] == 403
    assert server.ask("/api/state", **{"Sec-Fetch-Site": "cross-site"})[0] == 403
    for origin in ("http://other.example", "http://127.0.0.1:1", "null"):
        assert server.ask("/api/verdict", accept, Origin=origin)[0] == 403
    for flaw in ({"kind": "no_such", "step": 0}, {"kind": "wrong_operator", "step": 5}):
        assert server.ask("/api/verdict", accept | {"verdict": "revise", "flaws": [flaw]})[0] == 422
    assert [server.ask("/api/verdict", accept)[0] for _ in range(2)] == [200, 409]

    assert "1 of 1 reviewed" in server.stop(signal.SIGINT)
    assert [(trace.id, trace.answer) for trace in read_traces(out)] == [(1, 120)]
