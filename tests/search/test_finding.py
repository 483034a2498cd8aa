"""What a query finds."""

import pytest

from tests.support import texts
from tests.support.embedders import Wrapped

NOTES = [
    "Invoice INV-2041 is overdue",
    "Invoice INV-2042 is paid",
    "The bug is in parse_config",
    "Write to mia.berg@example.org about it",
    "Lunch at Café Zürich",
    "She was running late",
    "明天下午去火车站接妈妈",
    "来週の月曜日に東京へ行きます",
    "พรุ่งนี้ไปสถานีรถไฟ",
    "Встреча в Москве",
    "To be or not to be",
]


@pytest.fixture
def without_embedder(open_store):
    embedder = Wrapped()
    embedder.down = True
    return open_store(embedder=embedder).scope(user="ana")


def test_keywords_alone_find_words_in_any_script(without_embedder):
    without_embedder.remember_many(NOTES)
    for query, index in {
        "INV-2041": 0,
        "2042": 1,
        "parse_config": 2,
        "config": 2,
        "MIA.BERG@example.org": 3,
        "berg": 3,
        "cafe zurich": 4,
        "runs": 5,
        "火车站": 6,
        "東京": 7,
        "รถไฟ": 8,
        "ВСТРЕЧА": 9,
        "to be or not to be": 10,
    }.items():
        hits = without_embedder.recall(query)
        assert (texts(hits)[:1], hits.degraded) == ([NOTES[index]], "keywords"), query
    assert without_embedder.recall("zeppelin") == []


def test_meaning_finds_what_shares_no_word(ana):
    ana.remember_many([*NOTES, "My puppy hates thunder"])
    hits = ana.recall("dog afraid of storms")
    assert (texts(hits)[0], hits.degraded) == ("My puppy hates thunder", False)


def test_any_text_is_a_query(ana):
    ana.remember_many(NOTES)
    for query in [
        "?!",
        "a & b | !c <-> (d:*",
        "'; DROP TABLE x; --",
        "%s %(x)s {} \\",
        "if (a[0]) {}",
        "😀",
        "the",
        "x" * 9000,
    ]:
        scores = [hit.score for hit in ana.recall(query)]
        assert len(scores) == 10
        assert scores == sorted(scores, reverse=True)
        assert 0 <= scores[-1] <= scores[0] <= 1
    assert ana.recall("") == ana.recall(" \n") == []


@pytest.mark.slow
def test_long_text_is_stored_whole_and_found_by_its_end(ana):
    filler = " ".join(f"Paragraph {number} of the lease repeats the usual terms." for number in range(400))
    lease = f"{filler}\n\nThe tenant may keep a small parrot in the flat, reference QX-77."
    ana.remember_many([*NOTES, lease])

    assert texts(ana.recall("QX-77"))[0] == texts(ana.recall("are pet birds allowed?"))[0] == lease
