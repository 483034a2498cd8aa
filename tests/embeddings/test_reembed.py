import pytest

from reticent import Conflict, Unavailable
from tests.support import embedders, postgres, texts
from tests.support.embedders import Wrapped

PUPPY = "My puppy hates thunder"


def finds_the_puppy(store):
    hits = store.scope(user="ana").recall("dog afraid of storms")
    return texts(hits)[:1] == [PUPPY] and not hits.degraded


@pytest.mark.parametrize("dimensions", [384, 3072])
def test_other_model_is_refused_until_the_store_is_moved_to_it(store, ana, open_store, dimensions):
    ana.remember_many(["The invoice is paid", PUPPY, "Lunch is at noon"])
    other = Wrapped("other", dimensions)
    with pytest.raises(Conflict, match="reticent reembed"):
        open_store(embedder=other)

    assert store.reembed(other) == 3

    assert finds_the_puppy(store)
    assert finds_the_puppy(open_store(embedder=other))
    with pytest.raises(Conflict, match="reticent reembed"):
        open_store()


@pytest.mark.slow
def test_recall_and_writes_go_on_during_a_move_that_is_interrupted_and_resumed(store, ana, open_store, url):
    ana.remember_many([PUPPY, *(f"note {number}" for number in range(299))])
    other, reports = Wrapped("other"), []

    def interrupt(done, total):
        reports.append((done, total))
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        open_store().reembed(other, progress=interrupt)
    assert reports == [(0, 300), (256, 300)]
    assert finds_the_puppy(store)
    ana.remember("The ferry leaves at dawn")

    mover = open_store()
    assert mover.reembed(other) == 45

    assert finds_the_puppy(mover)
    assert texts(mover.scope(user="ana").recall("early boat"))[0] == "The ferry leaves at dawn"
    kept = "SELECT count(*) FROM reticent.vectors JOIN reticent.memories USING (entry) WHERE tenant = %s"
    assert postgres.value(url, kept, [store.tenant]) == 301


def test_process_left_on_the_old_model_degrades_and_loses_no_write(ana, open_store):
    ana.remember("The invoice is paid")
    mover = open_store()
    mover.reembed(Wrapped("other"))

    ana.remember(PUPPY)

    assert ana.recall("invoice").degraded == "keywords"
    assert mover.jobs.run("embed")["embed"]["embedded"] == 1
    assert finds_the_puppy(mover)


def test_model_that_refuses_a_text_does_not_take_over(store, ana):
    ana.remember_many([PUPPY, "poison"])
    other = Wrapped("other")
    other.refuses = "poison"
    with pytest.raises(Unavailable, match="refuses 1 of the texts"):
        store.reembed(other)
    assert finds_the_puppy(store)


@pytest.mark.slow
def test_command_moves_the_store_to_the_model_in_the_settings(ana, cli, monkeypatch):
    ana.remember_many(["The invoice is paid", PUPPY])
    with embedders.endpoint(embedders.like_openai(Wrapped("large", 1536))) as (url, _):
        monkeypatch.setenv("RETICENT_EMBEDDER_URL", url)
        monkeypatch.setenv("RETICENT_EMBEDDER", "text-embedding-3-small")
        monkeypatch.setenv("RETICENT_RECALL_TIMEOUT", "30")
        assert "reticent reembed" in cli.run("recall", "dog", "--user", "ana").err

        assert cli.json("reembed") == {"embedded": 2}

        assert (
            cli.json("recall", "dog afraid of storms", "--user", "ana")["hits"][0]["memory"]["text"] == PUPPY
        )
