import pytest

from tests.support import interfaces, oauth


@pytest.fixture
def http(server):
    with interfaces.client(server) as client:
        yield client


@pytest.fixture
def app(http):
    return oauth.App(http)


@pytest.fixture
def key(store):
    return store.keys.create("ana", user="ana")
