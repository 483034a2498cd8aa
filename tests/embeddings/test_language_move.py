"""The automatic move to the multilingual model. The texts are model-written."""

import pytest

from reticent import Unavailable
from reticent.embeddings.language_move import LanguageMove
from reticent.providers.onnx import OnnxEmbedder
from reticent.settings import DEFAULT_EMBEDDER, MULTILINGUAL_EMBEDDER
from reticent.store import application_of
from tests.support import postgres, texts

ALLERGY, TAX = "Los cacahuetes me hinchan la garganta", "La declaración de la renta se presenta en junio"
SPANISH = [
    ALLERGY,
    TAX,
    "Mi hermano vive en Valencia con su novia",
    "El coche necesita ruedas nuevas para el invierno",
    "Los martes voy a clase de piano",
]
ENGLISH = [f"The invoice for order {number} is paid" for number in range(8)] + ["My puppy hates thunder"]
QUESTION = "¿Tengo alguna alergia a la comida?"


@pytest.fixture
def by_hand(monkeypatch):
    """Only `jobs.run()` moves a tenant, so that a test can see the time before."""
    monkeypatch.setattr(LanguageMove, "consider", lambda self, tenant: None)


def model_of(store):
    return store.debug.stats().storage.model


def model_check(store):
    return next(check for check in store.debug.doctor() if check.name == "model")


@pytest.mark.slow
def test_spanish_store_moves_by_itself_and_says_so(store, caplog):
    ana = store.scope(user="ana")
    ana.remember_many(SPANISH)
    application_of(store).background.wait_for(("job", "language", store.tenant))

    hits = ana.recall(QUESTION)

    assert (texts(hits)[0], hits.degraded) == (ALLERGY, False)
    assert texts(ana.recall("When are taxes due?"))[0] == TAX
    assert f"has moved to {MULTILINGUAL_EMBEDDER!r}" in caplog.text
    check = model_check(store)
    assert check.status == "ok"
    assert "moved to the multilingual model by itself" in check.finding
    assert store.debug.drift().findings == []


@pytest.mark.slow
@pytest.mark.usefixtures("by_hand")
def test_open_stores_follow_the_move_and_other_tenants_stay(open_store, tenant):
    reader, writer, mover = (open_store() for _ in range(3))
    english = open_store(tenant=f"{tenant}-english")
    english.scope(user="ana").remember_many(ENGLISH)
    writer.scope(user="ana").remember_many(SPANISH)
    assert reader.scope(user="ana").recall(QUESTION).degraded == "language"
    assert "is due" in model_check(mover).finding
    assert mover.jobs.run("language", dry_run=True) == {"language": {"embedded": 5}}

    assert mover.jobs.run()["language"] == {"embedded": 5}
    writer.scope(user="ana").remember("Mein Welpe hat Angst vor Gewitter")

    assert mover.debug.stats().storage.waiting_for_vectors == 0
    for store in (reader, open_store()):
        hits = store.scope(user="ana").recall("我的狗害怕什么？")
        assert (texts(hits)[0], hits.degraded) == ("Mein Welpe hat Angst vor Gewitter", False)
    assert english.jobs.run()["language"] == {"embedded": 0}
    assert model_of(english) == DEFAULT_EMBEDDER


@pytest.mark.slow
@pytest.mark.usefixtures("by_hand")
def test_queries_alone_move_an_english_store(store, ana):
    ana.remember_many(ENGLISH)
    for _ in range(4):
        ana.recall("Чего боится моя собака?")
    assert store.jobs.run("language")["language"]["embedded"] == 0

    ana.recall("Чего боится моя собака?")
    store.jobs.run()

    assert texts(ana.recall("Чего боится моя собака?"))[0] == "My puppy hates thunder"


@pytest.mark.slow
def test_a_few_foreign_texts_and_one_document_do_not_move_an_english_store(store, ana, tmp_path):
    (path := tmp_path / "contrato.md").write_text(
        "\n\n".join(f"# Cláusula {number}\n\n{'. '.join(SPANISH)}." for number in range(12)), "utf-8"
    )
    ana.remember_many([*ENGLISH, TAX, "We had crème brûlée with José in Los Angeles"])
    ana.ingest(path)
    ana.recall(QUESTION)

    store.jobs.run()

    assert (model_of(store), model_check(store).status) == (DEFAULT_EMBEDDER, "ok")
    assert not ana.recall("What is my dog afraid of?").degraded


def test_offline_scores_are_honest_and_the_jobs_still_run(store, ana, monkeypatch, caplog):
    load = OnnxEmbedder.load

    def load_offline(self):
        if self.name == MULTILINGUAL_EMBEDDER:
            raise Unavailable("The first use needs the network.")
        return load(self)

    monkeypatch.setattr(OnnxEmbedder, "load", load_offline)
    ana.remember_many(SPANISH)

    assert store.jobs.run()["language"] == {"embedded": 0}

    unmatched, matched = ana.recall(QUESTION), ana.recall("¿Cuándo es la clase de piano?")
    assert unmatched.degraded == ana.recall("Do I have any allergies?").degraded == "language"
    assert max(hit.score for hit in unmatched) < 0.3
    assert (texts(matched)[0], matched[0].score > 0.5) == (SPANISH[-1], True)
    assert "needs the network" in caplog.text
    assert model_check(store).status == "warning"


@pytest.mark.slow
def test_named_embedder_is_kept_even_by_a_process_that_names_none(open_store):
    open_store(embedder=DEFAULT_EMBEDDER).scope(user="ana").remember_many(SPANISH)
    worker = open_store()

    worker.jobs.run()

    assert model_of(worker) == DEFAULT_EMBEDDER
    assert "settings named it" in model_check(worker).finding
    worker.reembed()
    assert worker.jobs.run()["language"] == {"embedded": 5}


@pytest.mark.slow
@pytest.mark.parametrize("way_in", ["sql write", "sql recall", "recall"])
def test_tenant_whose_callers_supply_vectors_is_kept(store, ana, connect, way_in):
    vector = [1.0] * 384
    ana.remember("tea")
    if way_in == "recall":
        ana.recall(vector)
    else:
        login = connect(store.keys.create_login("tests").secret)
        function, text = ("remember", "text") if way_in == "sql write" else ("recall", "query")
        postgres.call(login, function, **{text: "coffee"}, user_id="ana", embedding=str(vector))
    ana.remember_many(SPANISH)

    store.jobs.run()

    assert model_of(store) == DEFAULT_EMBEDDER
    assert "their own vectors" in model_check(store).finding


@pytest.mark.slow
@pytest.mark.usefixtures("by_hand")
def test_interrupted_move_is_shown_and_resumed(store, ana, monkeypatch):
    ana.remember_many(SPANISH)
    with monkeypatch.context() as patch:
        patch.setattr("reticent.embeddings.reembed.embed_queued", lambda *_: 0)
        with pytest.raises(Unavailable):
            store.jobs.run("language")
    assert "5 texts to go" in model_check(store).finding
    assert application_of(store).jobs.definitions["language"].tenants_waiting(application_of(store).pool)

    store.jobs.run()

    assert model_of(store) == MULTILINGUAL_EMBEDDER


@pytest.mark.slow
def test_running_the_jobs_waits_for_a_move_that_another_process_has_begun(open_store):
    open_store().scope(user="ana").remember_many(SPANISH)
    other = open_store()

    assert "language" in other.jobs.run()

    assert model_of(other) == MULTILINGUAL_EMBEDDER


def test_command_line_says_that_a_query_could_not_be_read(ana, cli):
    ana.remember("My puppy hates thunder")
    assert "reads only English" in cli.run("recall", QUESTION, "--user", "ana").err
