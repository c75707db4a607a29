"""Authentication, redirects and faults, against a stand-in for PMM's front on loopback."""

import gzip
import ipaddress
import json
import socket
import ssl
import threading
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from benchbook.collect import prometheus
from benchbook.collect.prometheus import Server, TooMuchError
from benchbook.errors import BenchbookError

TOKEN = "t0ken-of-the-test"
RESULT = [{"metric": {"__name__": "up"}, "values": [[5, "1"]]}]
GOOD = {"status": "success", "data": {"resultType": "matrix", "result": RESULT}}
FINE = (200, GOOD, {})


@pytest.fixture(autouse=True)
def _token_and_no_pauses(monkeypatch):
    monkeypatch.setenv(prometheus.TOKEN_VARIABLE, TOKEN)
    monkeypatch.setattr(prometheus, "PAUSES_S", (0, 0))


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    """One PEM file with a key and its self-signed certificate."""
    key = ec.generate_private_key(ec.SECP256R1())
    name, now = x509.Name.from_rfc4514_string("CN=pmm"), datetime.now(UTC)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    day = timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    signed = builder.add_extension(address, critical=False).sign(key, hashes.SHA256())
    pem, path = serialization.Encoding.PEM, tmp_path_factory.mktemp("tls") / "pmm.pem"
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(secret + signed.public_bytes(pem))
    return path


@pytest.fixture
def serve():
    """Starts a server that gives these answers in turn, and the last one from then on."""

    def start(*answers, certificate=None):
        asked = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                asked.append((self.path.partition("?")[0], self.headers["Authorization"]))
                status, body, headers = answers[min(len(asked), len(answers)) - 1]
                body = body if isinstance(body, bytes) else json.dumps(body).encode()
                self.send_response(status)
                for name, value in {"Content-Length": len(body), **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                with suppress(OSError):
                    self.wfile.write(body)

            def log_message(self, *_):
                pass

        server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        stack.callback(server.shutdown)
        return f"http{'s' if certificate else ''}://127.0.0.1:{server.server_port}", asked

    with ExitStack() as stack:
        yield start


def ask(url, ca_file=None, insecure=False, timeout_s=60):
    with closing(Server(url, ca_file, insecure, timeout_s)) as server:
        return server.samples("up", 0, 10)["data"]["result"]


def redirect(url):
    return 302, b"", {"Location": url}


@pytest.mark.parametrize("path", ["", "/", "/prometheus/api/v1/query", "/graph/d/node?orgId=1"])
def test_pmms_api_is_asked_with_the_token(serve, path):
    url, asked = serve(FINE)
    assert ask(url + path) == RESULT
    assert set(asked) == {("/prometheus/api/v1/query", f"Bearer {TOKEN}")}


def test_a_plain_prometheus_is_found_and_takes_a_password(serve, monkeypatch):
    monkeypatch.delenv(prometheus.TOKEN_VARIABLE)
    monkeypatch.setenv(prometheus.USER_VARIABLE, "a")
    monkeypatch.setenv(prometheus.PASSWORD_VARIABLE, "b")
    url, asked = serve((404, b"not found", {}), FINE)
    assert ask(url) == RESULT
    assert asked[-1] == ("/api/v1/query", "Basic YTpi")


@pytest.mark.parametrize(
    ("answer", "message", "requests"),
    [
        ((401, {"message": f"bad {TOKEN}"}, {}), r"401 Unauthorized: bad \*\*\*.*PMM_TOKEN", 1),
        ((403, {"message": "Access denied"}, {}), "403.*Admin role", 1),
        ((401, {"code": 7, "message": "Access denied"}, {}), "401.*Admin role", 1),
        ((401, {"code": 13, "message": "Internal server error."}, {}), "401.*later", 3),
        ((404, b"", {}), "no query API answers.*404", 2),
        ((200, b"<html>Log in</html>", {}), "no query API answers", 2),
        ((200, {"status": "success", "data": {"result": [1]}}, {}), "no time series", 2),
        ((503, b"", {}), "503.*later", 3),
        ((200, GOOD | {"isPartial": True}, {}), "partial", 3),
        ((200, GOOD, {"Content-Length": 9999}), "connection failed", 3),
        (redirect("/again"), "again and again", 8),
    ],
)
def test_a_fault_is_explained_after_a_bounded_number_of_requests(serve, answer, message, requests):
    url, asked = serve(answer)
    with pytest.raises(BenchbookError, match=message):
        ask(url)
    assert len(asked) == requests


def test_a_passing_fault_is_overcome(serve):
    assert ask(serve(FINE, (502, b"", {}), (429, b"", {}), FINE)[0]) == RESULT


@pytest.mark.parametrize(
    "answer",
    [
        (422, {"error": "query processing would load too many samples into memory"}, {}),
        (200, gzip.compress(b" " * 5000), {"Content-Encoding": "gzip"}),
    ],
)
def test_too_much_is_told_apart(serve, monkeypatch, answer):
    monkeypatch.setattr(prometheus, "MAX_REPLY_BYTES", 1000)
    with pytest.raises(TooMuchError):
        ask(serve(FINE, answer)[0])


def test_a_silent_server_times_out():
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        pytest.raises(BenchbookError, match="did not answer within"),
    ):
        ask(f"http://127.0.0.1:{silent.getsockname()[1]}", timeout_s=0.05)


def test_a_certificate_is_verified_unless_that_is_turned_off(serve, certificate):
    url, asked = serve(FINE, certificate=certificate)
    with pytest.raises(BenchbookError, match=r"not trusted.*--ca-file"):
        ask(url)
    assert asked == []
    assert ask(url, ca_file=certificate) == ask(url, insecure=True) == RESULT


def test_a_redirect_up_to_https_is_followed(serve, certificate):
    secure, asked = serve(FINE, certificate=certificate)
    assert ask(serve(redirect(f"{secure}/x"))[0], ca_file=certificate) == RESULT
    assert asked[-1] == ("/x", f"Bearer {TOKEN}")


@pytest.mark.parametrize("change", ["port", "host", "down to http"])
def test_no_other_redirect_is_followed(serve, certificate, change):
    other, asked = serve(FINE, certificate=certificate if change == "host" else None)
    other = other.replace("127.0.0.1", "localhost") if change == "host" else other
    url, _ = serve(redirect(other), certificate=certificate if change == "down to http" else None)
    with pytest.raises(BenchbookError, match=f"redirects to {other}"):
        ask(url, insecure=True)
    assert asked == []


def test_credentials_in_the_wrong_place_are_refused_and_not_repeated(serve, monkeypatch):
    url, asked = serve(FINE)
    with pytest.raises(BenchbookError, match="holds credentials") as in_url:
        ask(url.replace("//", f"//me:{TOKEN}@"))
    monkeypatch.setenv(prometheus.TOKEN_VARIABLE, f"{TOKEN}\nmore")
    with pytest.raises(BenchbookError, match="more than a token") as in_variable:
        ask(url)
    assert TOKEN not in f"{in_url.value}{in_variable.value}"
    assert asked == []


def test_there_is_no_default_address(cli):
    done = cli("pull", "--start", "1700000000", "--out", "series")
    assert done.returncode == 2
    assert "--url" in done.stderr
