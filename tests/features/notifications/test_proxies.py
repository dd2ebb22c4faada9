"""Requests by way of a proxy. It runs on loopback, and relays only to the test's own servers."""

import base64
import select
import socket
import ssl
import threading
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from socketserver import StreamRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

import pytest

from django_xmlsitemap.features.audit.client import Client
from django_xmlsitemap.features.audit.options import Options
from django_xmlsitemap.sites import Site
from tests.features.hub.test_hub import BACKEND, Subscriber
from tests.features.notifications import engines
from tests.features.notifications.standin import Reply, StandIn
from tests.features.notifications.test_backends import use  # noqa: F401
from tests.helpers import blog, command, post, unhealthy_status

pytestmark = pytest.mark.django_db


class Relay(StreamRequestHandler):
    rbufsize = 0

    def handle(self):
        method, target, version = self.rfile.readline().decode().split()
        headers = list(iter(self.rfile.readline, b"\r\n"))
        self.server.seen.append((method, target))
        self.server.headers += headers
        parts = urlsplit(f"//{target}" if method == "CONNECT" else target)
        if self.server.refuses:
            self.wfile.write(b"HTTP/1.0 407 Sign in\r\n\r\n")
            return
        with socket.create_connection(("127.0.0.1", parts.port)) as server:
            if method == "CONNECT":
                self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
            else:
                line = f"{method} {target.partition(parts.netloc)[2]} {version}\r\n"
                server.sendall(b"".join([line.encode(), *headers, b"\r\n"]))
            other = {server: self.connection, self.connection: server}
            while ready := select.select(list(other), [], [], 5)[0]:
                if not (data := ready[0].recv(65_536)):
                    break
                other[ready[0]].sendall(data)


@pytest.fixture
def proxy(monkeypatch):
    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.seen, server.headers, server.refuses = [], [], False
        server.host = f"127.0.0.1:{server.server_address[1]}"
        monkeypatch.setenv("HTTP_PROXY", server.host)
        monkeypatch.setenv("HTTPS_PROXY", f"http://user:p%40ssword@{server.host}/")
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def secure(tmp_path, monkeypatch):
    """A stand-in that speaks TLS, with a certificate that this test trusts."""
    x509 = pytest.importorskip("cryptography.x509")
    from cryptography.hazmat.primitives import hashes
    from cryptography.hazmat.primitives import serialization as s
    from cryptography.hazmat.primitives.asymmetric import ec

    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    start = datetime(2020, 1, 1, tzinfo=UTC)
    builder = x509.CertificateBuilder(
        name, name, key.public_key(), 1, start, start + timedelta(days=36_500)
    )
    names = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    certificate = builder.add_extension(names, critical=False).sign(key, hashes.SHA256())
    file = tmp_path / "server.pem"
    file.write_bytes(
        certificate.public_bytes(s.Encoding.PEM)
        + key.private_bytes(s.Encoding.PEM, s.PrivateFormat.PKCS8, s.NoEncryption())
    )
    monkeypatch.setenv("SSL_CERT_FILE", str(file))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    server = StandIn()
    server.server.socket = context.wrap_socket(server.server.socket, server_side=True)
    server.url = server.url.replace("http:", "https:")
    yield server
    server.close()


def send():
    post("a")
    command("notify", "--now")


def test_https_goes_through_a_tunnel(engine, secure, proxy, configure):
    secure.handler = engines.indexnow
    configure(NOTIFIERS={"engine": engines.options(secure)})
    send()
    assert engines.rounds(secure) == [blog("a")]
    assert proxy.seen == [("CONNECT", urlsplit(secure.url).netloc)]
    assert base64.b64encode(b"user:p@ssword") in b"".join(proxy.headers)
    assert "Proxy-Authorization" not in secure.requests[0].headers


@pytest.mark.parametrize(
    ("no_proxy", "relayed"),
    [
        ("", 1),
        ("other.example,127.0.0.1:1,127.1.0.0/16", 1),
        ("other.example, 127.0.0.1", 0),
        ("127.0.0.1:{port}", 0),
        ("127.0.0.0/8", 0),
        ("*", 0),
    ],
)
def test_no_proxy(engine, proxy, monkeypatch, no_proxy, relayed):
    monkeypatch.setenv("NO_PROXY", no_proxy.format(port=engine.server.server_port))
    send()
    assert engines.rounds(engine) == [blog("a")]
    assert proxy.seen == [("POST", f"{engine.url}/indexnow")] * relayed


def test_googles_sign_in_uses_it_too(use, proxy):  # noqa: F811
    use("SearchConsole")
    send()
    assert [method for method, _ in proxy.seen] == ["POST", "PUT"]
    assert proxy.seen[0][1].endswith("/token")


@pytest.mark.parametrize("scheme", ["http", "https", "socks5"])
def test_a_fault_of_the_proxy_is_retried(engine, proxy, later, configure, monkeypatch, scheme):
    proxy.refuses = True
    if scheme == "https":
        endpoint = engine.url.replace("http:", "https:")
        configure(NOTIFIERS={"engine": engines.options(engine, ENDPOINT=endpoint)})
    elif scheme == "socks5":
        monkeypatch.setenv("HTTP_PROXY", f"socks5://user:p%40ssword@{proxy.host}")
    post("a")
    later(hours=1)
    shown = unhealthy_status()
    assert "will try again" in shown
    assert ("HTTP_PROXY is not" if scheme == "socks5" else "407") in shown
    assert "ssword" not in shown


def test_the_hub_never_reaches_the_proxys_own_loopback(engine, proxy, standin, configure):
    allowed, stranger = Subscriber(standin), Subscriber(standin)
    configure(NOTIFIERS={"hub": {"BACKEND": BACKEND, "ALLOWED_HOSTS": [allowed.host]}})
    assert (allowed.ask().status_code, stranger.ask().status_code) == (202, 403)
    send()
    assert allowed.take() == [blog("a")]
    assert not proxy.seen
    assert not stranger.server.requests


def test_debug_sends_nothing_to_a_proxy(engine, proxy, settings):
    settings.DEBUG = True
    send()
    assert engines.rounds(engine) == [blog("a")]
    assert not proxy.seen


def test_the_audit_uses_it_unless_given_an_origin(proxy, standin, secure):
    plain = standin()
    for server, origin in [(plain, None), (secure, None), (plain, plain.url)]:
        server.script = [Reply(200, "Hello")]
        url = f"{server.url}/"
        site = Site(name="default", url=url, sitemap_url=url, is_first=True)
        client = Client(site, Options(origin=origin))
        assert client.get("/a/?b=c").body == b"Hello"
        client.close()
        request = server.requests[-1]
        assert (request.target, request.headers["Host"]) == ("/a/?b=c", urlsplit(server.url).netloc)
    assert proxy.seen == [("GET", f"{plain.url}/a/?b=c"), ("CONNECT", urlsplit(secure.url).netloc)]


def test_the_hub_calls_only_allowed_hosts_by_it(engine, proxy, standin, configure):
    # The proxy looks up no name. It relays to the subscriber's port on loopback.
    one = Subscriber(standin)
    port = one.server.server.server_port
    configure(NOTIFIERS={"hub": {"BACKEND": BACKEND, "ALLOWED_HOSTS": [f"indexer.test:{port}"]}})
    assert one.ask(callback=f"http://indexer.test:{port}/in").status_code == 202
    assert one.ask().status_code == 403
    send()
    assert one.take() == [blog("a")]
    assert [urlsplit(target).hostname for _, target in proxy.seen] == ["indexer.test"] * 2
