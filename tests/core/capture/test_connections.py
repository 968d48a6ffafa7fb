"""Proxies and certificates, against mocks on loopback."""

import datetime
import ipaddress
import socket
import ssl

import httpx2
import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from glviewer.core.capture import connections
from tests.servers import RECORDED, TRACE, Reply, serving
from tests.support import glviewer


@pytest.fixture
def record(tmp_path):
    def run(server, *options):
        outcome = glviewer("record", server.url, "-o", tmp_path / "out", "-H", "Authorization: Bearer t0ken", *options)
        assert outcome.status or (tmp_path / "out").read_bytes() == RECORDED
        return outcome

    return run


@pytest.mark.parametrize("exempt", ["127.0.0.1", "127.0.0.0/8", "[::1], fd00::/8 ,127.0.0.1:{port}", "*"])
@pytest.mark.parametrize(("name", "scheme"), [("http_proxy", "http"), ("ALL_PROXY", "socks5"), ("all_proxy", "socks")])
def test_an_exempt_host_is_reached_directly(record, monkeypatch, exempt, name, scheme):
    with serving() as proxy, serving() as server:
        monkeypatch.setenv(name, proxy.url.replace("http", scheme))
        monkeypatch.setenv("no_proxy", exempt.format(port=server.server_port))
        assert record(server).status == 0 and server.requests and not proxy.requests


@pytest.mark.parametrize(
    ("exempt", "host", "is_direct"),
    [
        ("[::1]", "[::1]", True),
        ("::1", "[::1]", True),
        ("fd00::/8", "[fd12::3]", True),
        ("fd00::/8", "[fe12::3]", False),
        ("10.0.0.0/8", "11.0.0.1", False),
        (".a.test", "a.test", True),
        ("a.test", "b.a.test", True),
        (".a.test", "ba.test", False),
    ],
)
def test_which_hosts_are_exempt(monkeypatch, exempt, host, is_direct):
    """No request is sent."""
    monkeypatch.setenv("http_proxy", "127.0.0.1:9")
    monkeypatch.setenv("no_proxy", exempt)
    client = connections.new_client(None)
    assert (client._transport_for_url(httpx2.URL(f"http://{host}:6060")) is client._transport) == is_direct


class Socks(Reply):
    """It accepts any connection, and then answers as the server would."""

    def handle(self):
        self.rfile.read(3)
        self.wfile.write(b"\5\0")
        self.rfile.read(10)
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        super().handle()


def test_any_other_host_takes_the_proxy(record, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "10.0.0.0/8")
    with serving() as proxy, serving(handler=Socks) as socks, serving() as server:
        monkeypatch.setenv("ALL_PROXY", socks.url.replace("http", "socks5"))
        assert record(server).status == 0 and socks.requests
        monkeypatch.setenv("ALL_PROXY", socks.url.replace("http://", "socks4://me:hunter2@"))
        assert "is not an address that begins with" in record(server).err and "hunter2" not in record(server).err
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        assert record(server).status == 0
    assert f"{server.url}{TRACE}?seconds=5" in [each.path for each in proxy.requests] and not server.requests


def test_a_proxy_that_does_not_speak_socks(record, monkeypatch):
    class Other(Reply):
        def handle(self):
            self.rfile.read(3)
            self.wfile.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    with serving(handler=Other) as proxy, serving() as server:
        monkeypatch.setenv("ALL_PROXY", proxy.url.replace("http", "socks5"))
        assert "proxy" in record(server).err


def test_https_with_a_ca_file(record, tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with serving(tls=tls) as server:
        assert "certificate is not trusted" in record(server).err
        assert "no certificate in PEM form" in record(server, "--ca-file", __file__).err
        assert record(server, "--ca-file", tmp_path / "ca.pem").status == 0


def test_a_ca_without_the_extensions_that_python_3_13_demands(record, tmp_path, monkeypatch):
    def certificate(subject, extension):
        names = [x509.Name.from_rfc4514_string(f"CN={name}") for name in ("ca", subject)]
        now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(1)
        builder = x509.CertificateBuilder(*names, key.public_key(), x509.random_serial_number(), now - day, now + day)
        return builder.add_extension(extension, False).sign(key, hashes.SHA256()).public_bytes(pem)

    def strict():
        context = create()
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    key, pem, create = ec.generate_private_key(ec.SECP256R1()), serialization.Encoding.PEM, httpx2.create_ssl_context
    monkeypatch.setattr(httpx2, "create_ssl_context", strict)
    host = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(socket.INADDR_LOOPBACK))])
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (tmp_path / "ca.pem").write_bytes(certificate("ca", x509.BasicConstraints(True, None)))
    (tmp_path / "server.pem").write_bytes(certificate("server", host) + private)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(tmp_path / "server.pem")
    with serving(tls=tls) as server:
        assert record(server, "--ca-file", tmp_path / "ca.pem") == (0, "", "")
