"""The real application, served in this process so that a test can choose its store."""

from contextlib import ExitStack

import pytest
from starlette.testclient import TestClient

from reticent.server.app import create_app
from tests.support import clock as clocks
from tests.support import postgres


class Routes:
    """Each method calls its route for the agent `data`, checks the status and returns the body."""

    def __init__(self, client):
        self.client = client

    def call(self, method, route, status, fields):
        response = self.client.request(method, f"/memories/{route}", json={"crewId": "data", **fields})
        assert response.status_code == status, response.text
        return response.json()

    def write(self, content, status=201, **fields):
        return self.call("POST", "write", status, {"content": content, **fields})

    def read(self, query, status=200, **fields):
        return self.call("POST", "read", status, {"query": query, **fields})

    def search(self, query=None, status=200, **fields):
        return self.call("POST", "search", status, {"query": query, **fields})

    def clear(self, status=200, **fields):
        return self.call("DELETE", "expired", status, fields)


@pytest.fixture
def routes_of():
    with ExitStack() as stack:

        def serve(store, rights=("read", "write", "admin"), **key):
            secret = store.keys.create("n8n", rights=list(rights), **key).secret
            client = TestClient(create_app(store), headers={"Authorization": f"Bearer {secret}"})
            return Routes(stack.enter_context(client))

        yield serve


@pytest.fixture
def crew(routes_of, store):
    return routes_of(store)


@pytest.fixture(scope="session")
def clock(url):
    with postgres.database(url) as own, clocks.injected(own) as injected:
        yield injected
