"""A small write's vectors are made while it is being stored."""

import pytest

from reticent.providers.embedding import EmbeddingModel


@pytest.fixture
def embedded(monkeypatch):
    seen, texts = [], EmbeddingModel.texts
    monkeypatch.setattr(EmbeddingModel, "texts", lambda self, parts: seen.extend(parts) or texts(self, parts))
    return seen


def test_each_text_is_embedded_once_and_gets_its_own_vector(ana, embedded):
    said = ["I adopted a greyhound.", "The boiler needs a new valve."]
    ana.add_messages([{"content": said[0]}, {"role": "assistant", "content": said[1]}])

    assert [sum(text in part for part in embedded) for text in said] == [1, 1]
    assert ana.recall("pet dog")[0].memory.text == said[0]
    assert ana.recall("heating repair")[0].memory.text == said[1]


def test_a_batch_that_repeats_a_message_gives_the_new_one_its_own_vector(ana):
    first = {"content": "I adopted a greyhound.", "ref": "1"}
    ana.add_messages([first])
    ana.add_messages([first, {"content": "The boiler needs a new valve.", "ref": "2"}])

    assert "boiler" in ana.recall("heating repair")[0].memory.text
