"""Thresholds that were set on the English model must hold for the multilingual one. Run with -s to see the counts."""

from pathlib import Path

import pytest

from reticent.settings import MULTILINGUAL_EMBEDDER
from tests.support import texts

_TEXT = Path(__file__).with_name("other_languages.txt").read_text(encoding="utf-8")
BLOCKS = [[line[2:] for line in block.splitlines()] for block in _TEXT.strip().split("\n\n")[1:]]


@pytest.fixture
def store(open_store):
    store = open_store(embedder=MULTILINGUAL_EMBEDDER)
    store.calibrate()
    return store


@pytest.mark.slow
def test_questions_score_high_only_where_their_answer_is(store):
    halves = BLOCKS[::2], BLOCKS[1::2]
    found, noise = [], []
    for user, (own, other) in (("ana", halves), ("ben", halves[::-1])):
        scope = store.scope(user=user)
        scope.remember_many([memory for memory, *_ in own])
        for memory, question, *_ in own:
            hits = scope.recall(question)
            found.append(hits[0].score if texts(hits)[0] == memory else 0)
        noise += [scope.recall(question)[0].score for _, question, *_ in other]
    print(sorted(round(score, 2) for score in found), sorted(round(score, 2) for score in noise))
    assert sum(score >= 0.5 for score in found) >= 10
    assert sum(score >= 0.5 for score in noise) <= 2


@pytest.mark.slow
def test_answers_that_reveal_a_forgotten_memory_go_with_it(ana):
    stayed, went = [], []
    for text, _, *answers in BLOCKS:
        memory = ana.remember(text)
        stored = ana.add_messages(
            {"content": answer, "role": "assistant", "derived_from": [memory.id]} for answer in answers
        )
        gone = ana.forget(memory.id).derived
        stayed += [one.text for one in stored[:2] if one.id not in gone]
        went += [one.text for one in stored[2:] if one.id in gone]
    print(stayed, went)
    assert len(stayed) <= 2
    assert len(went) <= 2
