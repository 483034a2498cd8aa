"""Real Chromium, found on the PATH or named by CHROMIUM."""

import os
import shutil
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import sync_playwright

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def program():
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program(), args=[*_QUIET, "--no-proxy-server"])
        yield browser
        browser.close()


def sign_in(page, secret):
    page.goto("/")
    page.get_by_label("API key").fill(secret)
    page.keyboard.press("Enter")
    page.get_by_role("navigation", name="Pages").wait_for()


def tour(page, start="/"):
    """Open each kind of page that links lead to, with all its parts unfolded, and yield its URL."""
    waiting, seen = [start], set()
    while waiting:
        response = page.goto(waiting.pop(0))
        assert response.ok, page.url
        for link in page.eval_on_selector_all("a[href^='/ui/']", "links => links.map(link => link.href)"):
            url = urlsplit(link)
            kind = url.path, "id" in parse_qs(url.query)
            if kind not in seen and "download" not in link:
                seen.add(kind)
                waiting.append(link)
        page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
        yield page.url
