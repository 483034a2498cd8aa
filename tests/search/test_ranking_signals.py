"""Ranking on its own, given candidates that the product's SQL functions packed."""

import math
import random
from collections import Counter
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import numpy as np
import psycopg
import pytest

from reticent.search.candidates import FEATURES, TERMS, Candidates, Flag, Totals
from reticent.search.ranking import rank, read_query
from reticent.search.ranking.signals import Signals

WEDNESDAY = datetime(2023, 3, 15, 12, tzinfo=UTC)
PACKED = """
    SELECT int8send(place) || int8send(%s::bigint) || timestamptz_send(%s) || int8send(place)
           || int4send(t.count) || int4send(t.length) || _text_traits(content, NULL, NULL, %s, %s), t.terms
    FROM unnest(%s::text[]) WITH ORDINALITY given (content, place), LATERAL (
        SELECT count(*)::integer AS count, coalesce(sum(frequency), 0)::integer AS length,
               coalesce(string_agg(int4send(term) || int2send(frequency), ''), '') AS terms
        FROM _terms(content)) t
    ORDER BY place
"""


@pytest.fixture(scope="module")
def packed(url):
    def pack(contents, query="", kind="note", said=WEDNESDAY):
        rows = connection.execute(PACKED, [int(kind != "note"), said, said, kind, contents]).fetchall()
        features, terms = (b"".join(column) for column in zip(*rows, strict=True))
        asked = "SELECT ARRAY(SELECT term FROM _terms(%s)), hashtextextended(%s, 0)"
        query_terms, digest = connection.execute(asked, [query, query]).fetchone()
        arrays = np.frombuffer(features, FEATURES), np.frombuffer(terms, TERMS)
        return Candidates(*arrays, None, None, query_terms, [], digest, None)

    with psycopg.connect(url, autocommit=True, options="-c search_path=reticent") as connection:
        yield pack


def plain_bm25(documents, query, k1=0.65, b=0.25 / 0.65):
    mean = sum(map(len, documents)) / len(documents)
    rarity = {
        word: math.log((len(documents) + 21) / (sum(word in d for d in documents) + 0.5)) ** 1.4
        for word in query
    }
    scores = []
    for document in documents:
        counts, damping = Counter(document), k1 * (1 - b + b * len(document) / mean)
        scores.append(
            sum(rarity[w] * counts[w] / (counts[w] + damping) for w in query) / sum(rarity.values())
        )
    return scores


@pytest.mark.parametrize("seed", range(5))
def test_bm25_agrees_with_a_plain_implementation(packed, seed):
    chance = random.Random(seed)
    words = [f"w{number}" for number in range(60)]
    often = [1 / place for place in range(1, 61)]
    documents = [chance.choices(words, often, k=chance.randint(1, 40)) for _ in range(80)]
    query = chance.sample(words, chance.randint(1, 6))
    candidates = packed([" ".join(document) for document in documents], " ".join(query))

    signal = Signals(read_query(" ".join(query), WEDNESDAY), candidates)["bm25"]

    expected = np.array(plain_bm25(documents, query))
    assert signal == pytest.approx((expected - expected.max()) / (expected.max() + 0.2), abs=1e-5)


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("It came Yesterday.", -1, -1),
        ("last night", -1, -1),
        ("see you tomorrow", 1, 1),
        ("last Friday", -5, -5),
        ("next Monday", 5, 5),
        ("last weekend", -4, -3),
        ("last week", -9, -3),
        ("a couple of days ago", -2, -2),
        ("2 weeks ago", -17, -11),
    ],
)
def test_text_means_days_counted_from_when_it_was_said(packed, text, first, last):
    features = packed([text]).features[0]
    today = (WEDNESDAY.date() - date(2000, 1, 1)).days
    assert (features["first_day"] - today, features["last_day"] - today) == (first, last)
    assert features["flags"] >> Flag.DATED & 1


def test_text_of_any_year_has_traits(packed):
    texts = ["99 years ago", "next year", "last month"]
    for year in (1, 1913, 2087, 9999):
        candidates = packed(texts, "year", said=WEDNESDAY.replace(year=year))
        assert rank(read_query("which year in May", WEDNESDAY), candidates, 3)


def test_vector_alone_ranks_by_cosine_and_ties_go_to_the_later(packed):
    candidates = replace(packed(["", "one", "two", "six"]), cosines=np.float32([0.1, 0.7, 0.3, 0.3]))
    hits = rank(read_query("", WEDNESDAY), candidates, 10)
    assert [hit.index for hit in hits] == [1, 3, 2, 0]
    assert hits[0].score > 0.7 > 0.5 > hits[-1].score


def test_memory_that_waits_for_its_vector_is_found_by_its_words(packed):
    candidates = packed(["red kite", "blue boat", "green door"], "boat")
    for cosines in ([0.2, np.nan, 0.1], [np.nan] * 3):
        hits = rank(read_query("boat", WEDNESDAY), replace(candidates, cosines=np.float32(cosines)), 3)
        assert (hits[0].index, len(hits)) == (1, 3)


def test_filtered_memory_lends_context_and_is_not_returned(packed):
    chat = ["Which ferry?", "The early one", "ok", "Good night", "Sleep well"]
    candidates = replace(packed(chat, "ferry", "message"), allowed=np.array([False, True, False, True, True]))

    (hit,) = rank(read_query("ferry", WEDNESDAY), candidates, 10, explain=True)

    assert hit.index == 1
    assert max(hit.parts, key=hit.parts.get) == "neighbours"


def test_part_of_a_large_scope_takes_rarity_from_its_totals(packed):
    candidates = packed(["w1 w9", "w2 w9"], "w1 w2", "chunk")
    winners = set()
    for counts in ([1, 5000], [5000, 1]):
        seen = replace(candidates, totals=Totals(10_000, 2.0, counts, np.ones(2, bool)))
        winners.add(rank(read_query("w1 w2", WEDNESDAY), seen, 1)[0].index)
    assert winners == {0, 1}


def test_query_of_thousands_of_words_finds_the_memory_with_its_rare_ones(packed):
    query = " ".join(f"w{number}" for number in range(5000))
    candidates = packed(["x1 x2", "w77 w4000", "x3"], query, said=WEDNESDAY - timedelta(1))
    assert [hit.index for hit in rank(read_query(query, WEDNESDAY), candidates, 10)] == [1]
