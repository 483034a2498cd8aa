"""Client ID metadata documents. The only listed host is the test's own."""

import html

import pytest

from reticent import InvalidInput
from reticent.oauth import documents
from reticent.settings import Settings
from tests.support import in_process, interfaces, oauth, tls
from tests.support.oauth import CALLBACK, App

SETTING = "RETICENT_OAUTH_CLIENT_HOSTS"


@pytest.fixture
def site(tmp_path, monkeypatch):
    with tls.publishing(tmp_path, monkeypatch) as site:
        site.document["redirect_uris"] = [CALLBACK]
        yield site


@pytest.fixture
def server(site, open_store):
    with in_process.serving(open_store(oauth_client_hosts=site.host, serve_jobs=False)) as server:
        yield server


@pytest.fixture
def app(http, site):
    app = App(http)
    app.registration = {"client_id": site.url}
    return app


def refusal(app, key, status=400, **changes):
    page = oauth.open_page(app.http, key, app.url(**changes))
    assert page.status_code == status, page.text
    return html.unescape(page.text)


@pytest.mark.slow
def test_document_names_the_app_and_is_fetched_only_for_a_signed_in_person(app, http, key, site):
    site.document["client_name"] = "<b>Notes</b>"
    assert http.get(app.url()).headers["location"].startswith("/ui/sign-in")
    assert app.exchange("rto_wrong")["error"] == "invalid_grant"
    assert site.requests == []

    page = oauth.open_page(http, key, app.url())

    assert "&lt;b&gt;Notes" in page.text
    assert f"published at <b>{site.host}</b>" in page.text


@pytest.mark.slow
def test_tokens_belong_to_the_url_and_outlast_an_outage_of_its_host(app, key, site):
    code = app.code(key)
    site.status = 503
    assert app.exchange(code, client_id=f"{site.url}?other")["error"] == "invalid_grant"
    assert app.works(tokens := app.refresh(app.exchange(code)))
    assert app.post("revoke", token=tokens["refresh_token"]).status_code == 200
    assert not app.works(tokens)


@pytest.mark.slow
def test_document_may_offer_more_than_this_server_supports(app, key, site):
    site.document |= {
        "token_endpoint_auth_method": "private_key_jwt",
        "token_endpoint_auth_methods_supported": ["none", "private_key_jwt"],
        "logo_uri": f"https://{site.host}/logo.png",
        "redirect_uris": ["notes://callback", CALLBACK],
    }
    assert app.works(app.connect(key))
    assert set(site.requests) == {"/client.json"}
    for uri in ("notes://callback", f"{CALLBACK}/more"):
        assert "redirect_uri is not one" in refusal(app, key, redirect_uri=uri)


@pytest.mark.slow
def test_unlisted_host_is_not_contacted_and_the_error_names_the_setting(key, site, open_store):
    store = open_store(oauth_client_hosts="none", serve_jobs=False)
    with in_process.serving(store) as server, interfaces.client(server) as http:
        app = App(http)
        assert SETTING in refusal(app, key, client_id=site.url)
        assert SETTING in app.exchange("rto_wrong", client_id=site.url)["error_description"]
        assert app.works(app.connect(key))
    assert site.requests == []


@pytest.mark.slow
def test_only_a_plain_https_url_on_the_listed_host_is_fetched(app, key, site):
    assert SETTING in refusal(app, key, client_id=site.url.replace("127.0.0.1", "localhost"))
    for url in (
        site.url.replace("https", "http"),
        site.url.replace("//", "//ana@"),
        site.url.replace("/client", "/a/../client"),
        f"https://{site.host}/",
        f"{site.url}#part",
        f"{site.url}\n",
    ):
        assert "must be an https URL" in refusal(app, key, client_id=url)
    assert site.requests == []


@pytest.mark.slow
def test_unusable_document_is_refused_with_its_cause(app, key, site):
    usual = site.document
    for changes, cause in [
        ({"client_id": f"{site.url}?other"}, "not its own URL"),
        ({"client_name": None}, "client_name must"),
        ({"client_name": "x" * 101}, "name"),
        ({"redirect_uris": ["notes://callback"]}, "None of its redirect_uris"),
        ({"token_endpoint_auth_method": "private_key_jwt"}, "token_endpoint_auth_method none"),
        ({"token_endpoint_auth_method": "client_secret_post"}, "token_endpoint_auth_method none"),
        ({"padding": "x" * 17_000}, "larger than 16,384 bytes"),
    ]:
        site.document = usual | changes
        assert cause in refusal(app, key).partition("is not usable")[2]
    site.body = b"<html>\xff"
    assert "Invalid JSON" in refusal(app, key)


@pytest.mark.slow
def test_redirect_is_not_followed(app, key, site):
    site.status = 302
    assert "redirects are not followed" in refusal(app, key)
    assert site.requests == ["/client.json"]


@pytest.mark.slow
def test_answer_that_never_ends_is_given_up_on(app, key, site, monkeypatch):
    site.trickles = True
    monkeypatch.setattr(documents, "_SECONDS", 0.3)
    assert "took over 0.3 seconds" in refusal(app, key, 503)


@pytest.mark.slow
def test_untrusted_certificate_is_refused(app, key, site, tmp_path, monkeypatch):
    (other := tmp_path / "other").mkdir()
    monkeypatch.setenv("SSL_CERT_FILE", str(tls.write_certificate(other)))
    assert SETTING in refusal(app, key, 503)
    assert site.requests == []


def test_setting_takes_hosts_only():
    assert Settings.of({}).oauth_client_hosts == ["claude.ai", "chatgpt.com", "vscode.dev"]
    given = Settings.of({"oauth_client_hosts": "A.example, b.example:8443,"})
    assert given.oauth_client_hosts == ["a.example", "b.example:8443"]
    for wrong in ("https://a.example", "*"):
        with pytest.raises(InvalidInput, match=f"{SETTING}.*must list hosts"):
            Settings.of({"oauth_client_hosts": wrong})
