"""Against a real llama.cpp server. Its tiny model shows the protocol, and nothing of the quality of answers."""

import openai
import pytest

from reticent import Unavailable
from tests.support import interfaces, llama, texts

pytestmark = pytest.mark.slow


def test_ask_streaming_and_the_proxy_work_with_a_real_server(open_store, url):
    with llama.serving() as address:
        settings = {"llm_url": address, "llm_model": "smol", "llm_max_output_tokens": 24}
        store = open_store(tokenizer=llama.MODEL, **settings)
        ana = store.scope(user="ana")
        note = ana.remember("My parrot is called Rio. 我的鹦鹉")

        counted = ana.context("What is my parrot called?", session="s").tokens
        answer = ana.ask("What is my parrot called?", session="s")
        assert 0.85 * counted < answer.prompt_tokens <= counted
        assert (ana.get(answer.id).text, ana.get(answer.id).derived_from, answer.cost) == (
            answer.text,
            [note.id],
            None,
        )

        stream = ana.ask("Say more.", session="s", stream=True)
        pieces = list(stream)
        assert (len(pieces) > 1, "".join(pieces)) == (True, stream.answer.text)
        assert stream.answer.tokens > stream.answer.prompt_tokens > answer.prompt_tokens

        # It may ramble past the limit, but it keeps to the schema until then.
        try:
            assert all(fact.key for fact in ana.extract(["I live in Oslo"]))
        except Unavailable as error:
            assert "cut off" in str(error)  # noqa: PT017

        env = {f"RETICENT_{name.upper()}": str(value) for name, value in settings.items()}
        with interfaces.serving(url, **env) as server:
            key = store.keys.create("k", user="ben").secret
            chat = openai.OpenAI(base_url=f"{server.address}/v1", api_key=key).chat.completions
            history = [{"role": "user", "content": "Hello!"}]
            first = chat.create(model="any", messages=history, max_tokens=12).choices[0].message.content
            history += [{"role": "assistant", "content": first}, {"role": "user", "content": "Go on."}]
            chunks = chat.create(model="any", messages=history, max_tokens=12, stream=True)
            second = "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
    assert texts(store.scope(user="ben").messages()) == ["Hello!", first, "Go on.", second]
