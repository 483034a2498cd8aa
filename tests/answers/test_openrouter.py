"""What OpenRouter is told about providers. The loopback stand-ins take its place."""

import pytest
from fastapi.testclient import TestClient

from reticent.errors import Unavailable
from reticent.providers import openrouter
from reticent.server.app import create_app
from tests.support import embedders

PRIVATE = {"data_collection": "deny", "zdr": True}


@pytest.fixture
def as_openrouter(monkeypatch):
    monkeypatch.setattr(openrouter, "DOMAIN", "127.0.0.1")


def through_proxy(store, **fields):
    body = {"user": "ana", "messages": [{"role": "user", "content": "Hello"}], **fields}
    headers = {"Authorization": f"Bearer {store.keys.create('app').secret}"}
    return TestClient(create_app(store)).post("/v1/chat/completions", json=body, headers=headers)


@pytest.mark.slow
@pytest.mark.parametrize("stream", [False, True])
def test_callers_stricter_choice_stays(as_openrouter, open_asking, model, stream):
    chosen = {"zdr": True, "only": ["azure"], "allow_fallbacks": False}
    assert through_proxy(open_asking(openrouter_zdr=False), provider=chosen, stream=stream).status_code == 200
    assert model.requests[-1]["provider"] == {**chosen, "data_collection": "deny"}


@pytest.mark.slow
def test_caller_cannot_loosen_the_rules(as_openrouter, asking, model):
    through_proxy(asking, provider={"zdr": False, "data_collection": "allow", "sort": "price"})
    assert model.requests[-1]["provider"] == {**PRIVATE, "sort": "price"}


@pytest.mark.slow
def test_malformed_choice_is_not_silently_replaced(as_openrouter, asking, model):
    response = through_proxy(asking, provider=["azure"])
    assert (response.is_success, "`provider`" in response.text, model.requests) == (False, True, [])


def test_prompts_and_embeddings_ask_for_zero_retention(as_openrouter, open_asking, model):
    with embedders.endpoint(embedders.like_openai(embedders.Wrapped())) as (url, requests):
        open_asking(embedder="small", embedder_url=url).scope(user="ana").ask("Hello")
    assert (model.requests[-1]["provider"], requests[-1]["provider"]) == (PRIVATE, PRIVATE)


def test_model_without_such_a_provider_names_the_setting(as_openrouter, asking, open_asking, model):
    model.script = [404]
    with pytest.raises(Unavailable, match="RETICENT_OPENROUTER_ZDR"):
        asking.scope(user="ana").ask("Hello")
    open_asking(openrouter_zdr=False).scope(user="ana").ask("Hello")
    assert model.requests[-1]["provider"] == {"data_collection": "deny"}


def test_other_hosts_get_no_preferences(asking, model):
    asking.scope(user="ana").ask("Hello")
    assert "provider" not in model.requests[-1]
    hosts = ("openrouter.ai", "eu.openrouter.ai", "notopenrouter.ai")
    assert [openrouter.is_host(host) for host in hosts] == [True, True, False]
