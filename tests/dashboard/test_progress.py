"""The upload's bar, on a server whose work the test can hold up."""

import threading

import pytest
from playwright.sync_api import expect

from reticent.embeddings.pipeline import Pipeline
from tests.support import in_process

DOCUMENT = "".join(f"# Part {n}\n\nGate {n}.\n\n" for n in range(300))
EXPORT = "speaker,text,at\n" + "".join(f"Ana,Gate {n},2024-01-13\n" for n in range(1_001))


@pytest.fixture
def server(store):
    with in_process.serving(store) as running:
        yield running


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "content", "holds", "done", "total"),
    [("a.md", DOCUMENT, "A document", 256, 300), ("a.csv", EXPORT, "A chat export", 1_000, 1_001)],
    ids=["document", "export"],
)
def test_bar_shows_how_much_is_stored(browse, monkeypatch, name, content, holds, done, total):
    batches, release, finish = [], threading.Event(), Pipeline.finish

    def stuck_on_the_second(pipeline, texts):
        batches.append(texts)
        if len(batches) == 2:
            release.wait()
        return finish(pipeline, texts)

    monkeypatch.setattr(Pipeline, "finish", stuck_on_the_second)
    page = browse("ana")
    page.goto("/ui/memories/upload")
    page.set_input_files("[type=file]", {"name": name, "mimeType": "text/plain", "buffer": content.encode()})
    page.get_by_label(holds).check()
    bar = page.get_by_role("progressbar")
    expect(bar).to_be_hidden()
    try:
        page.get_by_role("button", name="Store").click()
        expect(bar).to_have_attribute("value", str(done), timeout=120_000)
        assert (bar.get_attribute("max"), page.inner_text("#progress span")) == (str(total), "Storing…")
        expect(page.get_by_role("button", name="Store")).to_be_disabled()
    finally:
        release.set()
    page.locator("#outcome h2").wait_for()
    expect(bar).to_be_hidden()
