"""One n8n, one Reticent server and the stand-ins, together on a network of their own."""

from types import SimpleNamespace

import pytest

from tests.support import chat_model, interfaces
from tests.support import n8n as real


@pytest.fixture(scope="package")
def stage(url):
    real.install()
    with real.loopback_only():
        with interfaces.serving(url) as stopped:
            pass
        with interfaces.serving(url) as server, chat_model.serving() as model, real.serving() as n8n:
            yield SimpleNamespace(n8n=n8n, server=server, model=model, stopped=stopped.address)


@pytest.fixture
def n8n(stage):
    return stage.n8n


@pytest.fixture
def model(stage):
    stage.model.reset()
    return stage.model


@pytest.fixture
def key(stage, store):
    secret = store.keys.create("n8n", rights=["read", "write", "admin"]).secret
    # A tenant's first call loads the model, which on a busy machine outlasts the node's time-out.
    with interfaces.client(stage.server, secret) as api:
        api.post("/v1/recall", json={"query": "anything", "service": True}).raise_for_status()
    return secret


@pytest.fixture
def reticent(stage, n8n, key):
    return n8n.credential("reticentApi", baseUrl=f"{stage.server.address}/", apiKey=key)


@pytest.fixture
def stopped(stage, n8n, key):
    return n8n.credential("reticentApi", baseUrl=stage.stopped, apiKey=key)


@pytest.fixture
def openai(n8n, model):
    return n8n.credential("openAiApi", apiKey="unused", url=model.url)
