"""Answers of a model that keeps its own history, which give `history_since`."""

import pytest

from tests.support import texts

ANSWER = {"role": "assistant", "content": "It is kestrel.", "metadata": {"history_since": 0}}


@pytest.fixture(autouse=True)
def forgotten(store):
    ana = store.scope(user="ana")
    ana.forget(ana.remember("The staging host is kestrel").id)


@pytest.mark.parametrize(
    ("user", "rights", "is_kept"),
    [("ana", ["read", "write"], False), ("ana", ["write"], True), ("ben", ["read", "write"], True)],
)
def test_answer_goes_only_for_a_writer_who_could_read_what_it_repeats(store, user, rights, is_kept):
    writer = store.authenticate(store.keys.create("agent", user=user, rights=rights).secret)
    writer.scope(user=user).add_messages([ANSWER])
    assert texts(store.scope(user=user).messages()) == [ANSWER["content"]] * is_kept
