"""OpenAI-compatible endpoints, against a local stand-in."""

import time
from contextlib import contextmanager

import pytest

from tests.support import embedders, texts
from tests.support.embedders import Wrapped, like_openai


@pytest.fixture
def connected(open_store):
    @contextmanager
    def connect(answer, **settings):
        with embedders.endpoint(answer) as (url, requests):
            yield open_store(embedder="small", embedder_url=url, **settings).scope(user="ana"), requests

    return connect


@pytest.mark.slow
@pytest.mark.parametrize("indexed", [True, False])
def test_vectors_are_matched_to_their_texts(connected, indexed):
    with connected(like_openai(Wrapped("small", 1536), indexed=indexed), embedder_api_key="k") as (
        ana,
        requests,
    ):
        ana.remember_many(["My puppy hates thunder", "The invoice is paid", "filler " * 3000])
        ana.add_messages([{"role": "tool", "tool_call_id": "1"}])
        hits = ana.recall("dog afraid of storms " * 500)

    assert (texts(hits)[0], hits.degraded) == ("My puppy hates thunder", False)
    assert {(r["path"], r["model"], r["authorization"]) for r in requests} == {
        ("/v1/embeddings", "small", "Bearer k")
    }


def test_openais_key_is_not_sent_to_another_host(connected, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-private")
    with connected(like_openai(Wrapped())) as (ana, requests):
        ana.recall("tea")
    assert "sk-private" not in requests[0]["authorization"]


def test_prefixes_reach_the_model(connected):
    prefixes = {"embedder_query_prefix": "query: ", "embedder_text_prefix": "passage: "}
    with connected(like_openai(Wrapped()), **prefixes) as (ana, requests):
        ana.remember("tea")
        ana.recall("drink")
    assert [request["input"] for request in requests[:2]] == [["passage: tea"], ["query: drink"]]


def test_batch_shrinks_to_what_the_endpoint_takes(connected):
    answer = like_openai(Wrapped())
    with connected(lambda body: (400, {}, {}) if len(body["input"]) > 10 else answer(body)) as (
        ana,
        requests,
    ):
        ana.remember_many([f"note {number}" for number in range(30)])
        assert sum(len(request["input"]) for request in requests if len(request["input"]) <= 10) == 30
        requests.clear()
        ana.remember_many([f"other note {number}" for number in range(30)])
    assert max(len(request["input"]) for request in requests) <= 10


def test_rate_limit_is_retried(connected):
    answers = iter([lambda body: (429, {}, {"Retry-After": "0.05"}), like_openai(Wrapped())])
    with connected(lambda body: next(answers)(body)) as (ana, requests):
        assert not ana.recall("tea").degraded
    assert len(requests) == 2


@pytest.mark.parametrize(
    ("answer", "tries", "logged"),
    [
        ((429, {"error": {"type": "insufficient_quota"}}, {}), 1, "429 (insufficient_quota)"),
        ((429, {}, {"Retry-After": "3600"}), 1, "429"),
        ((401, {"error": {"message": "no key for secretword"}}, {}), 1, "Check the API key"),
        ((500, {}, {}), 3, "500"),
        ((200, {"error": {"code": 502, "message": "secretword"}}, {}), 1, "an error (502)"),
        ((200, {"data": []}, {}), 1, "one vector"),
        ((200, "<html>", {}), 1, "did not answer with JSON"),
    ],
)
def test_failure_degrades_recall_and_is_logged_without_the_text(connected, caplog, answer, tries, logged):
    with connected(lambda body: answer) as (ana, requests):
        assert ana.recall("secretword").degraded == "keywords"
    assert len(requests) == tries
    assert logged in caplog.text
    assert "secretword" not in caplog.text


def test_endpoint_that_hangs_is_given_up_on(connected, caplog):
    with connected(lambda body: time.sleep(1) or (200, {}, {}), embedder_timeout=0.1) as (ana, _):
        assert ana.recall("tea").degraded == "keywords"
    assert "did not answer in 0.1 seconds" in caplog.text
