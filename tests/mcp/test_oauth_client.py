"""The SDK's own OAuth client signs in, knowing only the address of /mcp."""

import threading
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client

from tests.support import in_process, interfaces, oauth, postgres, tls


@pytest.fixture
def sign_in(enter, server):
    """Returns a session, and the list of the consent pages that its user has had to answer."""

    def connect(key, path="/mcp", server=server, **options):
        asked = []

        def answer(start):
            with interfaces.client(server) as browser:
                asked.append(browser.get(start).headers["location"])
                browser.get(oauth.consent(browser, key, asked[-1]).headers["location"]).raise_for_status()

        async def open_url(start):
            # The SDK serves its callback only once this has returned.
            threading.Thread(target=answer, args=[start], daemon=True).start()

        @asynccontextmanager
        async def transport():
            auth = BrowserAuth(
                "Notes",
                open_url=open_url,
                http_client_factory=lambda: httpx2.AsyncClient(timeout=60, trust_env=False),
                **options,
            )
            async with (
                httpx2.AsyncClient(auth=auth, timeout=60, trust_env=False) as http,
                streamable_http_client(server.address + path, http_client=http) as streams,
            ):
                yield streams

        return enter(transport(), server.log, "auto"), asked

    return connect


@pytest.fixture
def site(way_in, open_store, tmp_path, monkeypatch):
    with tls.publishing(tmp_path, monkeypatch) as site:
        hosts = site.host if way_in == "document" else "none"
        with in_process.serving(open_store(oauth_client_hosts=hosts, serve_jobs=False)) as site.reticent:
            site.reticent.log = []
            yield site


def test_client_signs_in_and_reads_only_as_its_user(sign_in, store, ana):
    ana.add_messages([{"content": "I am allergic to peanuts."}])
    store.scope(user="ben").add_messages([{"content": "I am allergic to shellfish."}])
    mcp, asked = sign_in(store.keys.create("ana", user="ana"))
    profile = str(mcp("profile"))
    assert ("peanuts" in profile, "shellfish" in profile) == (True, False)
    assert mcp.texts("allergic") == ["I am allergic to peanuts."]
    assert (mcp("remember", text="I cycle to work")["user"], len(asked)) == ("ana", 1)


def test_client_refreshes_an_expired_token_without_asking_again(sign_in, store, url):
    mcp, asked = sign_in(store.keys.create("ana", user="ana"))
    expire = (
        "UPDATE reticent.oauth_tokens SET ends_at = now() WHERE tenant = %s AND kind = 'access' RETURNING 1"
    )
    for text in ("I cycle", "I swim"):
        assert len(postgres.query(url, expire, [store.tenant])) == 1
        assert mcp("remember", text=text)["user"] == "ana"
    assert len(asked) == 1


@pytest.mark.slow
@pytest.mark.parametrize("way_in", ["document", "registration"])
def test_client_with_a_metadata_document_signs_in(way_in, site, sign_in, store, url):
    site.document["redirect_uris"] = ["http://127.0.0.1/cimd/callback"]
    is_document = way_in == "document"
    mcp, asked = sign_in(
        store.keys.create("ana", user="ana"),
        server=site.reticent,
        client_metadata_url=site.url,
    )
    postgres.query(
        url,
        "UPDATE reticent.oauth_tokens SET ends_at = now() WHERE tenant = %s AND kind = 'access' RETURNING 1",
        [store.tenant],
    )
    assert (mcp("remember", text="I cycle")["user"], len(asked)) == ("ana", 1)
    assert (httpx2.URL(asked[0]).params["client_id"] == site.url) == bool(site.requests) == is_document


@pytest.mark.slow
def test_address_may_name_a_chat(sign_in, villa):
    villa.scope(user="ana").remember("The gate code is private")
    villa.scope(user="ben", chat="owners").remember("The gate is green")
    mcp, _ = sign_in(villa.keys.create("ana", user="ana"), "/mcp?chat=owners")
    assert mcp.texts("gate") == ["The gate is green"]
