"""What a caller may ask of a recall beside its filters."""

import json
import math
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from reticent import InvalidInput, LimitExceeded
from reticent.providers.onnx import OnnxEmbedder
from reticent.settings import DEFAULT_EMBEDDER
from tests.support import texts
from tests.support.embedders import Wrapped

NOTES = ["My puppy hates thunder", "The invoice is paid", "We fly to Lisbon in May", "I cycle to work"]
CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"


def test_explanation_gives_each_signals_part_on_request(ana, api, cli):
    ana.remember_many(NOTES)

    by_word, by_meaning = (
        ana.recall(query, explain=True)[0] for query in ("invoice", "dog afraid of storms")
    )

    assert by_word.explanation["words"] > by_meaning.explanation["words"]
    assert by_meaning.explanation["meaning"] > 0
    assert ana.recall("invoice")[0].explanation is None
    served = api.post("/v1/recall", json={"query": "invoice", "user": "ana", "explain": True}).json()
    assert served["hits"][0]["explanation"] == pytest.approx(by_word.explanation)
    assert "words +" in cli("recall", "invoice", "--user", "ana", "--explain")


@pytest.mark.slow
def test_neighbours_come_in_order_and_only_from_the_same_session(ana, api, cli):
    ana.add_messages([{"content": "elsewhere"}], session="other")
    ana.add_messages(
        ({"content": text} for text in ["one", "the boiler leaks", "two", "three", "four"]), session="s"
    )
    ana.remember("a boiler manual")

    message = ana.recall("boiler", neighbours=2, kinds=["message"])[0]

    assert (texts(message.neighbours), message.neighbours_before) == (["one", "two", "three"], 1)
    assert ana.recall("boiler", neighbours=2, kinds=["note"])[0].neighbours == []
    body = {"query": "leaks", "user": "ana", "neighbours": 1, "limit": 1}
    served = api.post("/v1/recall", json=body).json()
    assert [memory["text"] for memory in served["hits"][0]["neighbours"]] == ["one", "two"]
    assert cli.json("recall", "leaks", "--user", "ana", "--neighbours", 1, "--limit", 1) == served
    with pytest.raises(LimitExceeded, match="neighbours"):
        ana.recall("boiler", neighbours=21)


def test_neighbours_obey_the_room(villa):
    margin = villa.scope(user="ana").remember("We make 30%", visibility="team")
    room = villa.scope(user="ana", chat="owners")
    villa.chats.remove("owners", "ben")
    said = room.add_messages(
        [
            {"content": text, "derived_from": [margin.id] if "30" in text else []}
            for text in ("hello", "roof?", "30%", "oops", "bye")
        ]
    )
    room.forget(said[3].id)
    villa.chats.add("owners", "ben", history=True)

    assert texts(room.recall("roof?", neighbours=1)[0].neighbours) == ["hello", "bye"]


def test_recency_favours_the_newer_of_two_answers_and_hides_nothing(ana):
    now = datetime.now(UTC)
    ana.remember("The wifi password is tulip", valid_from=now - timedelta(days=400))
    ana.remember("At the cafe by the station, the wifi password is heron", valid_from=now - timedelta(days=1))
    ana.remember("I cycle to work")

    plain, recent = (ana.recall("what is the wifi password?", recency=weight) for weight in (0, True))

    assert ["tulip" in text for text in texts(plain)] == [True, False, False]
    assert ["heron" in text for text in texts(recent)] == [True, False, False]
    assert {hit.memory: hit.score for hit in recent} == {hit.memory: hit.score for hit in plain}


def test_vector_stands_in_for_a_query(ana, api, cli):
    ana.remember_many(NOTES)
    vector = OnnxEmbedder(DEFAULT_EMBEDDER).embed(["dog afraid of storms"])[0]

    for given in (vector, vector.tolist(), tuple(vector * 7)):
        hits = ana.recall(given, limit=1)
        assert (texts(hits), hits.degraded) == ([NOTES[0]], False)
    served = api.post("/v1/recall", json={"query": vector.tolist(), "user": "ana"}).json()
    assert served["hits"][0]["memory"]["text"] == NOTES[0]
    assert cli.json("recall", json.dumps(vector.tolist()), "--vector", "--user", "ana") == served


@pytest.mark.parametrize(
    ("vector", "cause"),
    [
        ([0.1] * 1536, "1536 numbers.*have 384"),
        ([0.0] * 384, "no direction"),
        ([], "no direction"),
        ([math.nan] * 384, "finite"),
        (["0.1"] * 384, "finite"),
        (np.ones((1, 384)), "flat"),
        (7, "must be a string"),
    ],
)
def test_bad_vector_is_refused_by_name(ana, vector, cause):
    ana.remember("tea")
    with pytest.raises(InvalidInput, match=cause):
        ana.recall(vector)


class Favouring:
    def __init__(self, word):
        self.word = word
        self.seen = []

    def rerank(self, query, texts):
        self.seen += texts
        return [float(self.word.lower() in text.lower()) for text in texts]


def test_callers_reranker_is_blended_in_and_scores_keep_their_scale(ana, open_store):
    ana.remember_many([*NOTES, "The dog sleeps in the hall", "The dog sleeps in the shed"])
    plain = ana.recall("dog sleeping")
    second = plain[1].memory.text
    reranker = Favouring(second[-4:])

    hits = open_store(reranker=reranker).scope(user="ana").recall("dog sleeping", explain=True)

    assert texts(hits)[:2] == texts(plain)[1::-1]
    assert [hit.score for hit in hits] == [hit.score for hit in plain]
    assert hits[0].explanation["reranker"] > 0


def test_reranker_reads_the_passage_of_a_long_text_that_answers(open_store):
    reranker = Favouring("parrot")
    ana = open_store(reranker=reranker).scope(user="ana")
    ana.remember_many([*NOTES, "The usual terms apply here. " * 200 + "A parrot is allowed."])
    ana.recall("parrot")
    assert sum("parrot" in text for text in reranker.seen) == 1


def test_failing_reranker_degrades_and_is_not_quoted(ana, open_store, caplog):
    ana.remember_many(NOTES)

    hits = open_store(reranker=Favouring(None)).scope(user="ana").recall("invoice")

    assert (list(hits), hits.degraded) == (list(ana.recall("invoice")), "no_reranker")
    assert "AttributeError" in caplog.text


@pytest.mark.slow
def test_cross_encoder_runs_from_its_published_weights(open_store):
    ana = open_store(reranker=CROSS_ENCODER).scope(user="ana")
    ana.remember_many([*NOTES, "The boiler is in the cellar"])

    hits = ana.recall("where is the boiler?", explain=True)

    assert (texts(hits)[0], hits.degraded) == ("The boiler is in the cellar", False)
    assert hits[0].explanation["reranker"] > 0 > hits[-1].explanation["reranker"]
    with pytest.raises(InvalidInput, match="cross-encoder"):
        open_store(reranker=DEFAULT_EMBEDDER).scope(user="ana").recall("boiler")


class Crowded(Wrapped):
    """Like E5, it gives any two texts a high cosine."""

    def embed(self, texts):
        vectors = np.array(super().embed(texts))
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return np.hstack([vectors, np.full((len(texts), 1), 2.0)])


def test_unknown_embedder_gets_the_default_ones_scale(ana, open_store, tenant):
    crowded = open_store(embedder=Crowded(), tenant=f"{tenant}-b").scope(user="ana")
    for scope in (ana, crowded):
        scope.remember_many(NOTES)

    for query in ("dog afraid of storms", "the rules of cricket"):
        assert crowded.recall(query)[0].score == pytest.approx(ana.recall(query)[0].score, abs=0.05)
    assert crowded.recall("the rules of cricket", min_score=0.5) == []


def test_calibrating_on_own_pairs_moves_the_scale(store, ana, cli, tmp_path):
    ana.remember_many(NOTES)
    before = ana.recall("animals and weather")[0].score
    assert cli.json("calibrate") == pytest.approx({"unrelated": 0.04, "related": 0.48}, abs=0.01)

    notes = [{"id": n, "text": f"Room {n} is painted"} for n in range(12)]
    questions = [{"text": f"Room {n} is painted?", "evidence": [n]} for n in range(12)]
    (tmp_path / "own").write_text(json.dumps({"notes": notes, "questions": questions}))
    assert "12 pairs" in cli("calibrate", "own")

    assert ana.recall("animals and weather")[0].score < before
    with pytest.raises(InvalidInput, match="10 pairs"):
        store.calibrate([("a", "b")])


@pytest.mark.slow
def test_multilingual_model_of_the_docs_finds_across_languages(open_store):
    ana = open_store(embedder="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2").scope(user="ana")
    ana.remember_many(
        ["Mein Hund hat Angst vor Gewitter", "La factura está pagada", "明天下午去火车站接妈妈"]
    )

    assert texts(ana.recall("Who is being picked up at the station?", min_score=0.5)) == [
        "明天下午去火车站接妈妈"
    ]
    assert texts(ana.recall("Is the dog afraid of storms?"))[0].startswith("Mein Hund")
    assert ana.recall("the rules of cricket", min_score=0.5) == []
