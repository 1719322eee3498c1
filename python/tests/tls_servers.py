"""HTTPS servers on loopback, with a certificate that is made for the test, and a name server."""

import datetime
import socketserver
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlencode, urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

NAMES = ("localhost", "shop.test", "cdn.test")


def write_certificate(path):
    """Self-signed for `NAMES`, with its key. A client trusts it by naming this file."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=nbwarden tests")
    now, day = datetime.datetime.now(datetime.timezone.utc), datetime.timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName(map(x509.DNSName, NAMES)), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    path.write_bytes(certificate.public_bytes(pem) + secret)
    return path


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        url = urlsplit(self.path)
        query = parse_qs(url.query)
        self.server.requests.append(f"{self.command} {self.headers['Host']}{url.path}")
        self.send_response(int(query["status"][0]) if "to" in query else 200)
        if "to" in query:
            self.send_header("Location", query["to"][0])
        self.send_header("Content-Length", "4")
        self.end_headers()
        self.wfile.write(b"data")

    do_POST = do_GET

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    def __init__(self, certificate):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests, self.connections = [], 0
        self.port = self.server_address[1]
        self.scheme = "https" if certificate else "http"
        self.tls = certificate and ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        if certificate:
            self.tls.load_cert_chain(certificate)

    def url(self, name, path="/data"):
        return f"{self.scheme}://{name}:{self.port}{path}"

    def redirect(self, name, to, status=302):
        return self.url(name, f"/moved?{urlencode({'to': to, 'status': status})}")

    def finish_request(self, request, address):
        self.connections += 1
        with self.tls.wrap_socket(request, server_side=True) if self.tls else request as opened:
            super().finish_request(opened, address)

    def handle_error(self, *_):
        """A client that is blocked, or distrusts the certificate, just hangs up."""


class _Names(socketserver.BaseRequestHandler):
    def handle(self):
        query, sender = self.request
        self.server.queries += 1
        question = query[12 : query.index(0, 12) + 5]
        # Only a question of type A gets an answer: that name, for a minute, is 127.0.0.1.
        answer = bytes.fromhex("c00c 0001 0001 0000003c 0004 7f000001") * (question[-3] == 1)
        header = bytes.fromhex(f"8180 0001 {bool(answer):04x} 0000 0000")
        sender.sendto(query[:2] + header + question + answer, self.client_address)


@contextmanager
def _running(server):
    with server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def serving(certificate=None):
    """Without a certificate, it speaks plain HTTP."""
    return _running(_Server(certificate))


def serving_names():
    server = socketserver.UDPServer(("127.0.0.1", 0), _Names)
    server.queries = 0
    server.host = f"127.0.0.1:{server.server_address[1]}"
    return _running(server)
