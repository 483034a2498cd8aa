"""A slip narrows access or is refused."""

import logging

import pytest

from reticent import InvalidInput, NotFound, Reticent


@pytest.mark.parametrize("path", ["/v1/recall", "/mcp?user=ana"])
def test_proxys_scope_header_is_not_ignored_on_other_routes(villa, api, path):
    villa.scope(user="ana").remember("My salary is 50k")
    response = api.post(path, json={"user": "ana", "query": "salary"}, headers={"X-Reticent-Chat": "owners"})
    assert (response.status_code, "X-Reticent-Chat" in response.text) == (400, True)


@pytest.mark.parametrize("variable", ["TENANT", "REQUIRE_USER", "JWT_ISSUER", "JWT_AUDIENCE"])
def test_empty_variable_that_would_open_access_is_refused(url, monkeypatch, variable):
    monkeypatch.setenv(f"RETICENT_{variable}", "")
    with pytest.raises(InvalidInput, match=f"RETICENT_{variable} is empty"):
        Reticent(url, jwt_secret="s" * 32)


def test_empty_variable_that_is_overridden_or_unused_is_fine(url, tenant, monkeypatch):
    for variable in ("TENANT", "JWT_SECRET", "JWT_AUDIENCE"):
        monkeypatch.setenv(f"RETICENT_{variable}", "")
    with Reticent(url, tenant=tenant) as store:
        assert store.tenant == tenant


def test_removing_a_misspelt_member_does_not_pass_for_done(villa):
    for groups, id in ((villa.projects, "villa"), (villa.chats, "owners")):
        with pytest.raises(NotFound, match="Did you mean 'ben'"):
            groups.remove(id, "Ben ")
        assert groups.remove(id, "nobody") == groups.get(id)
    villa.users.put("Ben")
    assert "ben" in villa.projects.remove("villa", "Ben").members


def test_remote_calls_leave_no_user_in_the_http_clients_log(store, open_remote, api, caplog):
    with caplog.at_level(logging.INFO, "httpx2"):
        open_remote(store).scope(user="wombat").page()
        api.get("/healthz")
    ours, other = caplog.messages
    assert ("wombat" in ours, "/healthz" in other) == (False, True)
