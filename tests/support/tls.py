"""A self-signed certificate for 127.0.0.1, and an HTTPS server that publishes a client's metadata document."""

import ipaddress
import json
import ssl
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


def write_key(name, password=None):
    key = ec.generate_private_key(ec.SECP256R1())
    lock = serialization.BestAvailableEncryption(password) if password else serialization.NoEncryption()
    Path(name).write_bytes(
        key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, lock)
    )
    return key


def write_certificate(folder):
    key, name, now = (
        write_key(folder / "key.pem"),
        x509.Name.from_rfc4514_string("CN=tests"),
        datetime.now(UTC),
    )
    made = (
        x509.CertificateBuilder(
            name, name, key.public_key(), 1, now - timedelta(days=1), now + timedelta(days=1)
        )
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False
        )
        .sign(key, hashes.SHA256())
    )
    (path := folder / "cert.pem").write_bytes(made.public_bytes(serialization.Encoding.PEM))
    return path


@contextmanager
def publishing(folder, monkeypatch):
    """Yield a site that this process trusts. A test may change how it answers, and read what it was asked for."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.requests.append(self.path)
            with suppress(OSError):
                self.send_response(site.status)
                self.send_header("Location", f"{site.url}?moved")
                self.end_headers()
                self.wfile.write(site.body or json.dumps(site.document).encode())
                while site.trickles and not ended.wait(0.01):
                    self.wfile.write(b" ")

        def log_message(self, *_):
            pass

    context, ended = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), threading.Event()
    context.load_cert_chain(certificate := write_certificate(folder), folder / "key.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    monkeypatch.setenv("no_proxy", "*")
    # On a loaded machine, the real time limit could pass.
    monkeypatch.setattr("reticent.oauth.documents._SECONDS", 60)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        host = f"127.0.0.1:{server.server_port}"
        site = SimpleNamespace(host=host, url=f"https://{host}/client.json", requests=[])
        site.status, site.body, site.trickles = 200, None, False
        site.document = {"client_id": site.url, "client_name": "Notes"}
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield site
        finally:
            ended.set()
            server.shutdown()
