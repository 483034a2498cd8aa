import openai
import pytest

from tests.support import chat_model, interfaces


@pytest.fixture(scope="session")
def _stand_in():
    with chat_model.serving() as running:
        yield running


@pytest.fixture
def model(_stand_in):
    _stand_in.reset()
    return _stand_in


@pytest.fixture
def open_asking(open_store, model):
    return lambda *url, **settings: open_store(
        *url, **{"llm_url": model.url, "llm_model": "plain", **settings}
    )


@pytest.fixture
def asking(open_asking):
    return open_asking()


@pytest.fixture(scope="session")
def asking_server(url, _stand_in):
    with interfaces.serving(
        url, RETICENT_LLM_URL=_stand_in.url, RETICENT_LLM_MODEL="plain", RETICENT_MODEL_RATE_LIMIT="20"
    ) as running:
        yield running


@pytest.fixture
def client_for(asking_server, store):
    """The official client, with a new key."""

    def client(**key):
        secret = store.keys.create("tests", **key).secret
        return openai.OpenAI(base_url=f"{asking_server.address}/v1", api_key=secret, max_retries=0)

    return client
