"""Proxies, certificates and kept connections."""

import base64
import os
import select
import shutil
import socket
import ssl
import subprocess
import time

import pytest

from refiner.models import Endpoint, retries, transport
from refiner.types import InputError, Stopped
from tests.chat_server import Handler, running
from tests.models.test_endpoint import request

LOGIN = "Basic " + base64.b64encode(b"me:p@ss").decode()


@pytest.fixture(autouse=True)
def _no_proxy_and_no_retries(monkeypatch):
    monkeypatch.setattr(retries, "RETRIES", 0)
    for name in [name for name in os.environ if name.lower().endswith("_proxy") or name.startswith("SSL_CERT")]:
        monkeypatch.delenv(name)


class Tunnel(Handler):
    def do_CONNECT(self):
        self.server.headers.append(self.headers)
        with socket.create_connection(("127.0.0.1", int(self.path.rpartition(":")[2]))) as far:
            self.send_response(200)
            self.end_headers()
            ends = {self.connection: far, far: self.connection}
            while data := (source := select.select(ends, [], [])[0][0]).recv(65_536):
                ends[source].sendall(data)


@pytest.fixture
def proxy():
    with running() as server:
        server.RequestHandlerClass = Tunnel
        server.address = f"me:p%40ss@127.0.0.1:{server.server_port}"
        yield server


@pytest.fixture
def certificate(mock, tmp_path):
    """`mock` speaks TLS with it."""
    if not shutil.which("openssl"):
        pytest.skip("openssl makes the certificate")
    path, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=mock -addext"
    names = "subjectAltName=IP:127.0.0.1"
    subprocess.run([*command.split(), names, "-out", path, "-keyout", key], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path, key)
    mock.get_request = lambda: (context.wrap_socket(mock.socket.accept()[0], server_side=True), "client")
    mock.url = mock.url.replace("http", "https")
    return str(path)


def reply(url, text="q"):
    return Endpoint("m", url, cache=False).complete([request(text)])[0]


@pytest.mark.parametrize(("variable", "scheme"), [("HTTP_PROXY", "http://"), ("http_proxy", ""), ("ALL_PROXY", "")])
def test_the_environments_proxy_is_used_unless_it_is_excluded(mock, proxy, monkeypatch, variable, scheme):
    monkeypatch.setenv(variable, scheme + proxy.address)
    assert reply(mock.url).text == "re: q"
    assert (proxy.paths, mock.paths) == ([f"POST {mock.url}/chat/completions"], [])
    assert proxy.headers[0]["Proxy-Authorization"] == LOGIN
    monkeypatch.setenv("NO_PROXY", "localhost, 127.0.0.1")
    assert reply(mock.url).text == "re: q"
    assert (len(proxy.paths), mock.paths) == (1, ["POST /v1/chat/completions"])


def test_a_proxy_that_cannot_be_used_is_named_without_its_password(mock, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"me:secret@127.0.0.1:{closed.getsockname()[1]}"
        monkeypatch.setenv("HTTP_PROXY", address)
        stop = reply(mock.url)
    monkeypatch.setenv("HTTP_PROXY", f"socks5://{address}")
    with pytest.raises(InputError) as refusal:
        reply(mock.url)
    assert [("proxy" in said, "secret" in said) for said in map(str, (stop, refusal.value))] == [(True, False)] * 2


@pytest.mark.slow
def test_a_certificate_must_be_trusted_and_of_that_host(mock, certificate, monkeypatch):
    untrusted = reply(mock.url)
    monkeypatch.setenv("SSL_CERT_FILE", certificate)
    for stop in (untrusted, reply(mock.url.replace("127.0.0.1", "localhost"))):
        assert (type(stop), "certificate" in str(stop), mock.keys) == (Stopped, True, [])
    assert reply(mock.url).text == "re: q"


def test_a_proxy_of_https_sees_no_key(mock, certificate, proxy, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", certificate)
    monkeypatch.setenv("HTTPS_PROXY", proxy.address)
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    assert (reply(mock.url).text, mock.keys, mock.headers[0]["Proxy-Authorization"]) == (
        "re: q",
        ["Bearer secret"],
        None,
    )
    assert (proxy.headers[0]["Proxy-Authorization"], "secret" in str(proxy.headers[0])) == (LOGIN, False)


def test_the_environment_names_the_server(mock, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{mock.url}/")
    assert (reply(None).text, mock.paths) == ("re: q", ["POST /v1/chat/completions"])


@pytest.mark.parametrize(("idle", "connections"), [(60, 1), (0, 3)])
def test_a_connection_is_used_again_unless_it_was_long_idle(mock, monkeypatch, idle, connections):
    opened = []
    monkeypatch.setattr(transport, "_SECONDS_IDLE", idle)
    monkeypatch.setattr(Handler, "protocol_version", "HTTP/1.1")
    mock.verify_request = lambda *given: opened.append(given) or True
    replies = Endpoint("m", mock.url, cache=False, concurrency=1).complete(list(map(request, "abc")))
    assert ([one.text for one in replies], len(opened)) == (["re: a", "re: b", "re: c"], connections)


def test_the_limit_on_connecting_does_not_hold_for_the_upload(mock, monkeypatch):
    monkeypatch.setattr(transport, "_SECONDS_TO_CONNECT", 0.05)
    mock.verify_request, mock.respond = lambda *given: time.sleep(0.1) or True, lambda body: "ok"
    assert reply(mock.url, "a" * 12_000_000).text == "ok"


def test_a_timeout_may_be_as_good_as_none(mock):
    assert Endpoint("m", mock.url, timeout=1e12).complete([request()])[0].text == "re: q"


@pytest.mark.parametrize("headers", ["X-Key secret", "X Key: secret", "X-Key: secreté"])
def test_a_custom_header_that_is_none_is_refused_without_being_echoed(mock, monkeypatch, headers):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", headers)
    with pytest.raises(InputError, match="OPENAI_CUSTOM_HEADERS") as refusal:
        reply(mock.url)
    assert "secret" not in str(refusal.value)
