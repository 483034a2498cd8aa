"""An OAuth client that takes one step at a time, and the person who answers its consent page."""

import hashlib
import html
import re
from base64 import urlsafe_b64encode

import httpx2

# Nothing requests it: tests read the redirect, and stop.
CALLBACK = "https://app.example/api/mcp/auth_callback"
VERIFIER = "v" * 43
CHALLENGE = urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode().rstrip("=")


def submit(browser, page, **fields):
    """Post the page's last form, with its hidden fields."""
    action, form = re.findall(r'<form [^>]*action="([^"]*)"(.*?)</form>', page.text, re.DOTALL)[-1]
    hidden = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form)
    data = {name: html.unescape(value) for name, value in hidden} | fields
    return browser.post(page.url.join(html.unescape(action)), data=data)


def open_page(browser, key, url):
    """Arrive signed out, sign in, and go where that leads."""
    browser.cookies.clear()
    signed_in = submit(browser, browser.get(url, follow_redirects=True), key=key.secret)
    return browser.get(signed_in.headers["location"])


def consent(browser, key, url, **fields):
    page = open_page(browser, key, url)
    assert page.status_code == 200, page.text
    return submit(browser, page, **{"answer": "allow", "scopes": ["read", "write"], **fields})


def told(response):
    return dict(httpx2.URL(response.headers["location"]).params)


def call(http, tokens, tool="profile", params=None, **arguments):
    message = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": tool, "arguments": arguments},
    }
    headers = {
        "Accept": "application/json, text/event-stream",
        "Authorization": f"Bearer {tokens['access_token']}",
    }
    return http.post("/mcp", json=message, headers=headers, params=params)


class App:
    def __init__(self, http, **metadata):
        self.http = http
        usual = {"client_name": "Claude", "redirect_uris": [CALLBACK], "token_endpoint_auth_method": "none"}
        self.registration = http.post("/oauth/register", json=usual | metadata).raise_for_status().json()

    def url(self, **changes):
        params = {
            "response_type": "code",
            "client_id": self.registration["client_id"],
            "redirect_uri": CALLBACK,
            "code_challenge": CHALLENGE,
            "code_challenge_method": "S256",
            "state": "a b&c",
            "resource": str(self.http.base_url.join("/mcp")),
        }
        return str(httpx2.URL("/ui/connect", params=params | changes))

    def post(self, endpoint, **fields):
        own = {
            name: value for name in ("client_id", "client_secret") if (value := self.registration.get(name))
        }
        return self.http.post(f"/oauth/{endpoint}", data=own | fields)

    def code(self, key, **fields):
        return told(consent(self.http, key, self.url(), **fields))["code"]

    def exchange(self, code, **changes):
        fields = {"code": code, "code_verifier": VERIFIER, "redirect_uri": CALLBACK} | changes
        return self.post("token", grant_type="authorization_code", **fields).json()

    def connect(self, key, **fields):
        return self.exchange(self.code(key, **fields))

    def refresh(self, tokens, **fields):
        return self.post(
            "token", grant_type="refresh_token", refresh_token=tokens["refresh_token"], **fields
        ).json()

    def works(self, tokens, tool="profile", **arguments):
        response = call(self.http, tokens, tool, **arguments)
        assert response.status_code in (200, 401), response.text
        return response.status_code == 200 and not response.json()["result"]["isError"]
