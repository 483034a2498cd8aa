"""HTTPS from the server itself, and from a proxy before it."""

import os
import re
import ssl
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace

import httpx2
import pytest
from starlette.testclient import TestClient

import reticent
from reticent import InvalidInput, Unavailable
from reticent.server.app import create_app
from tests.support import interfaces
from tests.support.tls import write_certificate, write_key

FORWARDED = {"X-Forwarded-Proto": "https", "X-Forwarded-Host": "memory.example.com"}


@pytest.fixture
def certificate(tmp_path):
    return write_certificate(tmp_path)


@contextmanager
def tls_server(command, **env):
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env={**os.environ, **env}) as process:
        try:
            found = (re.search(r"listening on (https://[\d.:]+)", line) for line in process.stderr)
            yield SimpleNamespace(address=next(filter(None, found))[1])
        finally:
            process.terminate()


def link_from(api, key, **headers):
    headers["Authorization"] = f"Bearer {key}"
    return api.post("/v1/exports", json={"user": "ana"}, headers=headers).json()["url"]


def sign_in(api, key, **headers):
    return api.post("/ui/sign-in", data={"key": key}, headers=headers, follow_redirects=False)


@pytest.mark.slow
def test_server_speaks_tls(url, store, certificate, monkeypatch):
    key = store.keys.create("tests").secret
    command = [*interfaces.RETICENT, "serve", "--port", "0", "--tls-cert", certificate]
    command += ["--tls-key", certificate.with_name("key.pem")]
    monkeypatch.setenv("no_proxy", "*")
    with tls_server(command, RETICENT_DATABASE_URL=url, RETICENT_SERVE_JOBS="false") as server:
        with reticent.connect(server.address, key) as remote, pytest.raises(Unavailable):
            remote.scope(user="ana").recall("tea")
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        with reticent.connect(server.address, key) as remote:
            remote.scope(user="ana").remember("Tea")
        trust = ssl.create_default_context(cafile=certificate)
        with httpx2.Client(base_url=server.address, verify=trust, trust_env=False) as api:
            assert (link := link_from(api, key)).startswith(server.address)
            assert "Tea" in api.get(link).text
            assert "Secure" in sign_in(api, key).headers["Set-Cookie"]


@pytest.mark.parametrize(
    ("flags", "told"),
    [
        ("--tls-key key.pem", "Give --tls-cert too"),
        ("--tls-cert cert.pem", "no --tls-key"),
        ("--tls-cert gone.pem --tls-key key.pem", "No such file"),
        ("--tls-cert cert.pem --tls-key other.pem", "its own private key"),
        ("--tls-cert cert.pem --tls-key locked.pem", "has a password"),
    ],
)
def test_unusable_certificate_is_refused_with_its_cause(cli, certificate, flags, told):
    write_key("other.pem"), write_key("locked.pem", b"secret")
    ran = cli.run("serve", "--port", "0", *flags.split())
    assert ran.status != 0
    assert told in " ".join(ran.err.split())


@pytest.mark.slow
def test_links_cookies_and_forms_are_right_behind_a_proxy(server, store, ana):
    ana.remember("Tea")
    key = store.keys.create("tests").secret
    with interfaces.client(server) as api:
        assert link_from(api, key, **FORWARDED).startswith("https://memory.example.com/v1/exports/")
        assert link_from(api, key, Host="kept.example.com").startswith("http://kept.example.com/v1/")
        assert link_from(api, key, **{"X-Forwarded-Host": "a/b"}).startswith(server.address)
        entered = sign_in(api, key, Origin="https://memory.example.com", **FORWARDED)
        assert (entered.headers["Location"], "Secure" in entered.headers["Set-Cookie"]) == ("/", True)
        assert sign_in(api, key, Origin="https://elsewhere.example.com", **FORWARDED).status_code == 403
        assert re.search(r"url: ['\"]/openapi.json", api.get("/docs", headers=FORWARDED).text)
        assert "servers" not in api.get("/openapi.json", headers=FORWARDED).json()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("trusted", "peer", "is_believed"),
    [
        (None, "10.1.2.3", False),
        ("10.0.0.0/8, 192.0.2.1", "10.1.2.3", True),
        ("10.0.0.0/8", "127.0.0.1", False),
        ("*", "10.1.2.3", True),
    ],
)
def test_only_a_trusted_proxy_is_believed(open_store, trusted, peer, is_believed):
    store = open_store(trusted_proxies=trusted)
    store.users.put("ana")
    key, headers = store.keys.create("tests").secret, {**FORWARDED, "X-Forwarded-For": "127.0.0.1"}
    with TestClient(create_app(store), client=(peer, 1)) as api:
        expected = "https://memory.example.com/" if is_believed else "http://testserver/"
        assert link_from(api, key, **headers).startswith(expected)
        assert ("Secure" in sign_in(api, key, **headers).headers["Set-Cookie"]) == is_believed


def test_proxy_must_be_an_address(open_store):
    with pytest.raises(InvalidInput, match=r"RETICENT_TRUSTED_PROXIES.*IP addresses"):
        open_store(trusted_proxies="nginx")
