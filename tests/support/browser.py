"""Real Chromium, found on the PATH or named by CHROMIUM."""

import os
import shutil
from contextlib import contextmanager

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
