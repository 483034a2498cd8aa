"""What a token may do, and each way in which it ends."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from reticent import Forbidden
from reticent.backups import commands
from reticent.core.credentials import RIGHTS
from tests.support import clock as clocks
from tests.support import in_process, interfaces, oauth, postgres
from tests.support.oauth import App

APPS = "/ui/mine/apps"


def grant_of(store):
    return next(key for key in store.keys.list() if key.name == "app.example: Claude")


def has_ended(app, tokens):
    return not app.works(tokens) and app.refresh(tokens).get("error") == "invalid_grant"


def test_token_is_bound_to_one_user_even_if_an_unbound_admin_consents(app, http, store):
    admin = store.keys.create("admin", rights=RIGHTS)
    assert oauth.consent(http, admin, app.url()).status_code == 400
    tokens = app.connect(admin, user="ben")
    assert (grant_of(store).user, grant_of(store).rights) == ("ben", ["read", "write"])
    assert app.works(tokens)
    assert not app.works(tokens, params={"user": "ana"})


def test_revoking_a_users_tokens_ends_their_grants_and_not_their_key(app, store, key):
    tokens = app.connect(key)
    assert store.keys.revoke_tokens("ana") == [grant_of(store)]
    assert has_ended(app, tokens)
    assert app.works(app.connect(key))


def test_token_has_no_more_than_the_key_that_consented(app, http, villa):
    limits = {"project": "villa", "rate_limit": 500, "expires_at": datetime.now(UTC) + timedelta(days=1)}
    key = villa.keys.create("ana", user="ana", rights=["read"], **limits)
    page = oauth.open_page(http, key, app.url()).text
    assert ('value="write"' in page, "The connection ends on" in page) == (False, True)
    assert oauth.consent(http, key, app.url()).status_code == 403
    tokens = app.connect(key, scopes=["read"], user="ben")
    grant = grant_of(villa)
    assert (grant.user, {name: getattr(grant, name) for name in limits}) == ("ana", limits)
    assert (app.works(tokens), app.works(tokens, "remember", text="x")) == (True, False)
    assert app.refresh(tokens, scope="read write")["error"] == "invalid_scope"


def test_refresh_can_narrow_one_access_token(app, key):
    narrow = app.refresh(app.connect(key), scope="read")
    assert (app.works(narrow), app.works(narrow, "remember", text="x")) == (True, False)
    assert app.works(app.refresh(narrow), "remember", text="x")


def test_only_an_access_token_works_and_only_for_mcp(app, http, key, store):
    tokens = app.exchange(code := app.code(key))
    assert [app.works({"access_token": secret}) for secret in (code, tokens["refresh_token"])] == [False] * 2
    token = tokens["access_token"]
    assert app.refresh({"refresh_token": token})["error"] == "invalid_grant"
    assert http.get("/v1/memories", headers={"Authorization": f"Bearer {token}"}).status_code == 401
    assert http.post("/ui/sign-in", data={"key": token}).status_code == 401
    with pytest.raises(Forbidden, match="only at /mcp"):
        store.authenticate(token)


def test_code_that_is_used_twice_ends_its_grant(app, key):
    tokens = app.exchange(code := app.code(key))
    assert app.exchange(code)["error"] == "invalid_grant"
    assert has_ended(app, tokens)


def test_simultaneous_refreshes_all_succeed(app, key):
    tokens = app.connect(key)
    with ThreadPoolExecutor(3) as threads:
        fresh = list(threads.map(app.refresh, [tokens] * 3))
    assert [app.works(each) for each in fresh] == [True] * 3


@pytest.mark.parametrize("kind", ["access_token", "refresh_token"])
def test_client_revokes_its_own_grant_by_either_token(app, http, key, kind):
    tokens = app.connect(key)
    App(http).post("revoke", token=tokens[kind])
    assert app.works(tokens)
    assert app.post("revoke", token=tokens[kind]).status_code == 200
    assert has_ended(app, tokens)


def test_person_disconnects_their_own_app_and_no_other_key(app, http, key, store):
    tokens = app.connect(key)
    page = oauth.open_page(http, store.keys.create("ben", user="ben"), APPS)
    assert "No app is connected" in page.text
    csrf = re.search(r'name="csrf" value="(\w+)"', page.text)[1]
    assert (
        http.post(f"{APPS}/revoke?as=ana", data={"csrf": csrf, "id": grant_of(store).id}).status_code == 404
    )
    page = oauth.open_page(http, store.keys.create("reader", user="ana", rights=["read"]), APPS)
    assert oauth.submit(http, page, id=key.id).status_code == 404
    assert app.works(tokens)
    assert oauth.submit(http, page).status_code == 303
    assert has_ended(app, tokens)
    assert "No app is connected" in http.get(APPS).text


@pytest.mark.parametrize("which", ["the grant's", "the one that consented"])
def test_admin_ends_a_grant_by_revoking_a_key(app, key, store, which):
    tokens = app.connect(key)
    store.keys.revoke(grant_of(store).id if which == "the grant's" else key.id)
    assert has_ended(app, tokens)
    assert grant_of(store).revoked_at is not None


@pytest.mark.parametrize(
    "change",
    [{"rights": ["read"]}, {"user": "ben"}, {"project": "villa"}, {"agent": "bot"}, {"rate_limit": 5}],
)
def test_narrowing_the_key_that_consented_ends_the_grant(app, key, villa, change):
    tokens = app.connect(key)
    villa.apply({"keys": {key.name: {"user": "ana", **change}}})
    assert has_ended(app, tokens)


def test_erasure_removes_the_grant_and_its_tokens(app, key, store, url):
    tokens = app.connect(key)
    assert app.works(tokens, "remember", text="I cycle")
    store.privacy.erase(user="ana", immediately=True)
    assert has_ended(app, tokens)
    assert (
        postgres.query(url, "SELECT kind FROM reticent.oauth_tokens WHERE tenant = %s", [store.tenant]) == []
    )
    assert store.keys.list() == []


def test_logs_name_the_grant_and_hold_no_secret(app, key, store, url, server):
    tokens = app.connect(key)
    assert app.works(tokens, "recall", query="cycle")
    app.post("revoke", token=tokens["access_token"])
    grant = grant_of(store).id
    calls = """SELECT operation, credential FROM reticent.access_log
        WHERE tenant = %s AND credential <> 'database' ORDER BY at"""
    assert postgres.query(url, calls, [store.tenant]) == [
        ("oauth.grant", key.id),
        *[(name, grant) for name in ("oauth.token", "recall", "oauth.revoke")],
    ]
    actions = "SELECT action FROM reticent.compliance_log WHERE reference = %s ORDER BY number"
    assert postgres.query(url, actions, [grant]) == [("key.create",), ("key.revoke",)]
    stored = postgres.value(url, "SELECT string_agg(t::text, '') FROM reticent.oauth_tokens t")
    assert "rto_" not in stored + server.log.read_text()


@pytest.mark.slow
def test_each_step_may_reach_another_process(http, key, store):
    app = App(http, token_endpoint_auth_method="client_secret_post")
    code = app.code(key)
    with in_process.serving(store) as second, interfaces.client(second) as app.http:
        tokens = app.exchange(code)
        assert oauth.call(http, tokens).status_code == 200
        app.post("revoke", token=tokens["refresh_token"])
    assert oauth.call(http, tokens).status_code == 401


@pytest.mark.slow
def test_tokens_expire_and_late_reuse_of_a_refresh_token_ends_the_grant(empty_database, open_store):
    with (
        clocks.injected(empty_database) as clock,
        in_process.serving(store := open_store(empty_database)) as server,
        interfaces.client(server) as http,
    ):
        app, key = App(http), store.keys.create("ana", user="ana")
        code, idle, first = app.code(key), app.connect(key), app.connect(key)
        clock.advance(minutes=61)
        assert (app.exchange(code)["error"], app.works(first)) == ("invalid_grant", False)
        second = app.refresh(first)
        clock.advance(minutes=2)
        assert app.works(second)
        assert app.refresh(first)["error"] == "invalid_grant"
        assert has_ended(app, second)
        clock.advance(days=90)
        assert has_ended(app, idle)
        kept = postgres.query(
            empty_database, "SELECT DISTINCT kind FROM reticent.oauth_tokens WHERE kind = 'code'"
        )
        assert kept == []


@pytest.mark.slow
def test_connection_survives_backup_and_restore(empty_database, open_store, url, tmp_path):
    with in_process.serving(store := open_store(empty_database)) as server, interfaces.client(server) as http:
        app = App(http, token_endpoint_auth_method="client_secret_post")
        tokens = app.connect(store.keys.create("ana", user="ana"))
    commands.back_up(file := tmp_path / "oauth.backup", database_url=empty_database)
    with postgres.database(url) as target:
        commands.restore(file, database_url=target)
        with (
            open_store(target) as restored,
            in_process.serving(restored) as server,
            interfaces.client(server) as app.http,
        ):
            assert app.works(app.refresh(tokens))
