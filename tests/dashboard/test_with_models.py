"""What the pages show of an embedder that fails or does not fit, and of a language model's costs."""

import re
from contextlib import contextmanager

import pytest
from fastapi.testclient import TestClient

from reticent.core.credentials import RIGHTS
from reticent.embeddings.language_move import LanguageMove
from reticent.server.app import create_app
from tests.dashboard.forms import words
from tests.embeddings.test_language_move import QUESTION, SPANISH
from tests.support import chat_model, embedders


@contextmanager
def signed_in(store):
    with TestClient(create_app(store)) as client:
        client.post("/ui/sign-in", data={"key": store.keys.create("tests", rights=RIGHTS, user="ana").secret})
        yield client


def searches(client, query):
    return [words(client.get(path, params={"q": query})) for path in ("/ui/memories", "/ui/room")]


@pytest.mark.slow
def test_search_says_that_it_is_degraded_while_the_embedder_is_down(open_store):
    store = open_store(embedder=(embedder := embedders.Wrapped()))
    store.scope(user="ana").remember("The gate is green")
    with signed_in(store) as client:
        assert not re.search("unavailable|not answering", "".join(searches(client, "gate")))
        embedder.down = True
        listed, room = searches(client, "green gate")
        assert re.search("Part of the search is unavailable.*The gate is green", listed)
        assert re.search("search is not answering.*The gate is green", room)
        assert "degraded" in words(client.get("/ui/audit?operation=recall"))


@pytest.mark.slow
def test_search_says_that_the_model_reads_only_english(store, ana, monkeypatch):
    monkeypatch.setattr(LanguageMove, "_is_due", lambda self, run: False)
    ana.remember_many(SPANISH)
    with signed_in(store) as client:
        assert ["reads only English" in page for page in searches(client, QUESTION)] == [True, True]


@pytest.mark.slow
def test_insights_shows_what_a_models_answers_cost(open_store):
    with chat_model.serving() as model:
        store = open_store(llm_url=model.url, llm_model="plain")
        store.prices.put("plain", input=200, output=1000)
        store.scope(user="ana", agent="coach", workflow="nightly").ask("How do I travel?")
    with signed_in(store) as client:
        page = client.get("/ui/insights").text
    assert "<dt>Cost</dt><dd><b>$0.30</b>" in page
    assert [
        bool(re.search(rf"(?s)<bdi>{name}</bdi>.{{0,400}}\$0\.30", page)) for name in ("coach", "nightly")
    ] == [True, True]
