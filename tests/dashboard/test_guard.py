"""What holds for every route of the dashboard, whichever there are."""

import re

import pytest
from fastapi import FastAPI
from fastapi.routing import iter_route_contexts

from reticent import dashboard
from reticent.core.credentials import RIGHTS
from reticent.dashboard.sections import SECTIONS
from tests.support import interfaces


def routes():
    dashboard.install(app := FastAPI(openapi_url=None))
    found = [(verb, route.path) for route in iter_route_contexts(app.routes) for verb in route.methods or ()]
    return [(verb, path) for verb, path in found if path != "/ui/sign-in"]


@pytest.mark.slow
def test_without_signing_in_there_is_only_the_sign_in_page(server):
    with interfaces.client(server) as anyone:
        for cookie in ("", "reticent_session=wrong"):
            for verb, path in routes():
                response = anyone.request(verb, path, headers={"Cookie": cookie})
                assert (response.status_code, response.headers["location"].split("?")[0], response.text) == (
                    303,
                    "/ui/sign-in",
                    "",
                )
        page = anyone.get("/ui/sign-in")
        assert "default-src 'none'" in page.headers["content-security-policy"]
        assert "unsafe" not in page.headers["content-security-policy"]
        assert anyone.post("/ui/sign-in", data={"key": "rtk_wrong"}).status_code == 401


@pytest.mark.slow
def test_every_form_needs_its_own_sessions_token_and_site(visit):
    client, other = visit(), visit()
    for path in [path for verb, path in routes() if verb == "POST"]:
        for token in ("", other.csrf):
            assert client.post(path, data={"csrf": token}).status_code == 403
        for header in ({"Sec-Fetch-Site": "same-site"}, {"Origin": "https://example.com"}):
            assert client.post(path, data={"csrf": client.csrf}, headers=header).status_code == 403


@pytest.mark.slow
def test_rights_decide_which_pages_there_are(visit):
    for right in RIGHTS:
        client = visit("ana", [right])
        menu = re.search(r'aria-label="Pages">(.*?)</nav>', client.get("/").text, re.DOTALL)[1]
        for section in SECTIONS.values():
            is_open = right in section.rights
            assert (section.path in menu, client.get(section.path).status_code) == (
                is_open,
                200 if is_open else 403,
            )


@pytest.mark.slow
def test_empty_or_odd_input_is_never_a_fault(visit):
    client = visit()
    odd = dict.fromkeys(
        ["id", "cursor", "q", "name", "project", "chat", "user", "since", "days", "as_of"], "\0<x>"
    )
    for verb, path in routes():
        for fields in ({}, odd) if path != "/ui/sign-out" else ():
            response = client.submit(path, **fields) if verb == "POST" else client.get(path, params=fields)
            assert (path, response.status_code < 500, "<x>" in response.text) == (path, True, False)


def test_session_ends_with_its_key_or_by_signing_out(store, visit):
    revoked, leaving = visit(), visit()
    store.keys.revoke(revoked.key.id)
    kept = dict(leaving.cookies)
    leaving.submit("/ui/sign-out")
    leaving.cookies.update(kept)
    assert [client.get("/ui/memories").url.path for client in (revoked, leaving)] == ["/ui/sign-in"] * 2


def test_link_signs_in_once_and_its_cookie_is_no_key(cli, server):
    link = cli("dashboard", "--user", "ana", "--url", server.address).strip()
    with interfaces.client(server) as client:
        cookie = client.get(link).headers["set-cookie"]
        assert ("HttpOnly" in cookie, "SameSite=lax" in cookie) == (True, True)
        assert (client.get("/ui/mine").status_code, client.get("/ui/people").status_code) == (200, 403)
        assert (client.get("/v1/memories").status_code, client.get(link).status_code) == (401, 401)


@pytest.mark.parametrize(
    ("asked", "opened"),
    [
        ("/ui/room?q=a+b&stranger=1",) * 2,
        ("//example.com", "/"),
        ("/\\example.com", "/"),
        ("https://example.com", "/"),
    ],
)
def test_sign_in_returns_to_the_page_that_was_asked_for_if_it_is_local(store, server, asked, opened):
    with interfaces.client(server) as client:
        assert client.get("/ui/room?q=a").headers["location"] == "/ui/sign-in?next=%2Fui%2Froom%3Fq%3Da"
        form = client.get("/ui/sign-in", params={"next": asked}).text
        assert ("your session has ended" in form) == (opened != "/")
        signed_in = client.post(
            "/ui/sign-in", params={"next": asked}, data={"key": store.keys.create("k").secret}
        )
        assert signed_in.headers["location"] == opened


def test_unknown_address_is_a_page_for_browsers_and_a_problem_for_programs(server):
    with interfaces.client(server) as client:
        for path, accept, kind in (
            ("/ui/nothing", "*/*", "text/html"),
            ("/ui/memories/revise", "*/*", "text/html"),
            ("/dashboard", "text/html", "text/html"),
            ("/dashboard", "*/*", "application/problem+json"),
            ("/v1/nothing", "text/html", "application/problem+json"),
        ):
            response = client.get(path, headers={"Accept": accept})
            assert (response.status_code in (404, 405), response.headers["content-type"].split(";")[0]) == (
                True,
                kind,
            )
