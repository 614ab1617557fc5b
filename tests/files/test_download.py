import hashlib
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from refiner.files import Published, cache_dir, download, fetch, github
from refiner.types import InputError

CONTENT = b"question,answer\nWhy?,1\n"


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if self.path == "/silent":
            self.server.done.wait()
        elif self.path == "/missing":
            self.send_error(404)
        else:
            self.send_response(200)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            self.wfile.write(CONTENT[:5] if self.path == "/cut" else CONTENT)


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("REFINER_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.requests, server.done = [], threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.done.set()
        server.shutdown()


def published(server, name="train.csv"):
    return Published(f"http://127.0.0.1:{server.server_port}/{name}", hashlib.sha256(CONTENT).hexdigest(), "MIT")


def test_a_file_is_downloaded_once_and_its_licence_is_told(server, tmp_path, logged):
    path = fetch(published(server))
    assert (path.name, path.read_bytes()) == ("train.csv", CONTENT)
    assert path.is_relative_to(tmp_path)
    assert fetch(published(server)) == path
    assert server.requests == ["/train.csv"]
    assert sum("Licence: MIT" in message for message in logged) == 2


def test_a_copy_that_an_earlier_release_kept_is_found(server, tmp_path):
    kept = tmp_path / "data" / published(server).sha256[:16] / "train.csv"
    kept.parent.mkdir(parents=True)
    kept.write_bytes(CONTENT)
    assert (fetch(published(server)), server.requests) == (kept, [])


def test_a_changed_copy_is_downloaded_again(server):
    fetch(published(server)).write_text("edited")
    assert fetch(published(server)).read_bytes() == CONTENT


@pytest.mark.parametrize(("name", "cause"), [("missing", "404"), ("cut", "IncompleteRead"), ("silent", "timed out")])
def test_a_failure_keeps_nothing_and_says_how_to_pass_a_path(server, tmp_path, monkeypatch, name, cause):
    if name == "silent":
        monkeypatch.setattr(download, "TIMEOUT_SECONDS", 0.1)
    with pytest.raises(InputError, match=f"train=PATH.*{cause}"):
        fetch(published(server, name))
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_other_content_is_refused(server):
    with pytest.raises(InputError, match="SHA256"):
        fetch(replace(published(server), sha256="0" * 64))


def test_where_the_cache_is(monkeypatch, tmp_path):
    monkeypatch.delenv("REFINER_CACHE", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert cache_dir() == tmp_path / "refiner"


def test_a_github_address():
    assert (
        github("owner/repo", "abc", "data/a b.csv") == "https://raw.githubusercontent.com/owner/repo/abc/data/a%20b.csv"
    )
