import re
from contextlib import ExitStack

import pytest

from reticent.core.credentials import RIGHTS
from tests.dashboard.forms import post_and_confirm
from tests.support import browser as browsers
from tests.support import interfaces


def make_key(store, user, rights, **bound):
    return store.keys.create("tests", rights=rights, **bound, **({"user": user} if user else {}))


@pytest.fixture(scope="module")
def browser():
    """Not for the session: while Playwright runs, no other test in its process can start an event loop."""
    if browsers.program() is None:
        pytest.skip("Chromium is not on the PATH. Install it, or name it in CHROMIUM")
    with browsers.chromium() as running:
        yield running


@pytest.fixture
def browse(browser, server, store):
    """Signs in with a new key, and returns the page. Any error in its console fails the test."""
    errors = []
    with ExitStack() as stack:

        def open_page(user=None, rights=RIGHTS, **bound):
            page = stack.enter_context(browser.new_context(base_url=server.address)).new_page()
            page.set_default_timeout(20_000)
            page.on("console", lambda message: message.type == "error" and errors.append(message.text))
            page.on("pageerror", lambda error: errors.append(str(error)))
            page.on("dialog", lambda dialog: errors.append(dialog.message) or dialog.dismiss())
            browsers.sign_in(page, make_key(store, user, rights, **bound).secret)
            return page

        yield open_page
    assert errors == []


@pytest.fixture
def visit(server, store):
    """Signs in with a new key and no browser. The client's `submit(path, **fields)` posts a form, and confirms."""
    with ExitStack() as stack:

        def open_client(user=None, rights=RIGHTS, **bound):
            client = stack.enter_context(interfaces.client(server))
            client.follow_redirects = True
            client.key = make_key(store, user, rights, **bound)
            first = client.post("/ui/sign-in", data={"key": client.key.secret})
            client.csrf = re.search(r'name="csrf" value="(\w+)"', first.text)[1]
            client.submit = lambda path, **fields: post_and_confirm(
                client, path, {"csrf": client.csrf, **fields}
            )
            return client

        yield open_client
