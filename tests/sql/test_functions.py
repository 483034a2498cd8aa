from functools import partial

import psycopg
import pytest

from reticent.store import application_of
from tests.support import interfaces, postgres, texts
from tests.support.worlds import Builder

CODES = {"RT001": "InvalidInput", "RT002": "NotFound", "RT003": "Forbidden", "RT005": "LimitExceeded"}


def said(rows):
    return [row["text"] for row in rows]


def test_write_is_found_by_keyword_at_once_and_by_meaning_once_a_process_runs(sql, store, url):
    [note] = sql("remember", text="My puppy hates thunder", user_id="ana", request_id="r")
    assert said(sql("recall", query="thunder", user_id="ana")) == [note["text"]]
    assert sql("recall", query="dog", user_id="ana") == []
    embedded = "SELECT 1 FROM reticent.vectors JOIN reticent.memories USING (entry) WHERE id = %s"
    interfaces.wait_for(
        lambda: texts(store.scope(user="ana").recall("dog")) and postgres.query(url, embedded, [note["id"]])
    )
    sql("forget", id=note["id"], user_id="ana")
    assert sql("recall", query="thunder", user_id="ana") == []
    rows = [row for row in store.audit.log(memory=str(note["id"])).items if row.source == "sql"]
    assert [row.operation for row in rows] == ["forget", "recall", "remember"]


def test_callers_own_embeddings_are_searched(sql):
    sql = partial(sql, service=True)
    sql("remember", text="north", embedding="[0,5,0]")
    sql("add_document", name="d", chunks=["east", "up"], embeddings='{"[1,0,0]","[0,0,1]"}')
    assert said(sql("recall", embedding="[1,0.5,0]")) == ["east", "north", "up"]
    with pytest.raises(psycopg.Error, match="has 2 numbers"):
        sql("remember", text="flat", embedding="[1,0]")


def test_decision_supersedes_several_notes(sql, store):
    ana = store.scope(user="ana")
    tin, tile, thatch = ana.remember_many(["A tin roof", "A tile roof", "A thatched roof"])
    decision = {"status": "proposed", "rationale": "It lasts", "options": ["tin", "slate"]}
    [row] = sql(
        "remember",
        text="A slate roof",
        user_id="ana",
        supersedes=tin.id,
        also_supersedes=[tile.id, thatch.id],
        **decision,
    )
    [stored] = ana.memories()
    [hit] = sql("recall", query="roof", user_id="ana")
    assert (stored.id, stored.type) == (str(row["id"]), "decision")
    for name, value in decision.items():
        assert getattr(stored, name) == row[name] == hit[name] == value


def test_messages_keep_their_order_and_refs(sql):
    for content, ref in [("hi", "1"), ("ho", "2"), ("hi", "1"), ("hello", "1")]:
        sql("add_message", content=content, ref=ref, user_id="ana", session="s")
    assert said(sql("messages", session="s", user_id="ana")) == ["hello", "ho"]
    assert sql("messages", session="s", user_id="ben") == []


def test_new_version_of_a_document_replaces_the_old(sql):
    sql = partial(sql, service=True)
    first = sql("add_document", name="rules", chunks=["pool opens at 8", "pool is heated"])
    assert sql("add_document", name="rules", chunks=said(first)) == first
    sql("add_document", name="rules", chunks=["pool opens at 9"])
    sql("remember", text="pool party")
    assert said(sql("recall", query="pool", document="rules")) == ["pool opens at 9"]
    assert sorted(said(sql("recall", query="pool", as_of=first[0]["valid_from"]))) == sorted(said(first))


def test_bad_input_has_a_stable_code_and_names_the_cause(sql, store):
    for function, arguments, error, cause in [
        ("remember", {"text": None}, "InvalidInput", "empty"),
        ("remember", {"text": "x" * 1_000_001}, "LimitExceeded", "1,000,000"),
        ("remember", {"text": "x", "user_id": ""}, "InvalidInput", "user"),
        ("remember", {"text": "x", "visibility": "all"}, "InvalidInput", "visibility"),
        ("remember", {"text": "x", "metadata": "[]"}, "InvalidInput", "metadata"),
        ("remember", {"text": "x", "metadata": '{"a":' * 17 + "1" + "}" * 17}, "LimitExceeded", "16 levels"),
        ("remember", {"text": "x", "tags": "{NULL}"}, "InvalidInput", "tags"),
        ("remember", {"text": "x", "valid_from": "infinity"}, "InvalidInput", "valid_from"),
        ("remember", {"text": "x", "valid_until": "2000-01-01"}, "InvalidInput", "valid_until"),
        ("remember", {"text": "x", "confidence": "NaN"}, "InvalidInput", "confidence"),
        ("remember", {"text": "x", "embedding": "[0,0]"}, "InvalidInput", "zeros"),
        ("remember", {"text": "x", "derived_from": "{NULL}"}, "NotFound", "no memory"),
        ("remember", {"text": "x", "status": "superseded"}, "InvalidInput", "status"),
        ("remember", {"text": "x", "rationale": " "}, "InvalidInput", "rationale"),
        ("remember", {"text": "x", "rationale": "x" * 1_000_001}, "LimitExceeded", "rationale"),
        ("remember", {"text": "x", "options": "{NULL}"}, "InvalidInput", "option"),
        ("remember", {"text": "x", "options": ["a"] * 101}, "InvalidInput", "100"),
        ("add_message", {"content": "x", "role": "boss"}, "InvalidInput", "role"),
        ("add_message", {"content": "x", "tool_calls": {}}, "InvalidInput", "tool_calls"),
        ("add_document", {"name": "d", "chunks": []}, "InvalidInput", "chunk"),
        (
            "add_document",
            {"name": "d", "chunks": ["a", "b"], "embeddings": "{[1]}"},
            "InvalidInput",
            "one for each",
        ),
        ("recall", {"max_results": 201}, "LimitExceeded", "200"),
        ("recall", {"query": "x" * 50_001}, "LimitExceeded", "50,000"),
        ("recall", {"where_metadata": {"a": {"$like": 1}}}, "InvalidInput", "operator"),
        ("messages", {"chat_id": "nowhere"}, "NotFound", "no chat"),
        ("forget", {"id": "0" * 32}, "NotFound", "no memory"),
    ]:
        with pytest.raises(psycopg.Error, match=cause) as refused:
            sql(function, **arguments, service=True)
        assert CODES.get(refused.value.sqlstate) == error, cause
    assert store.scope().page().items == []


@pytest.mark.slow
def test_sql_returns_exactly_what_the_rule_allows(store, sql):
    builder, seen = Builder(store, "sql"), 0
    while len(builder.world.items) < 25:
        builder.write()
    for step in range(100):
        builder.change()
        scope = builder.converse()[1] if step % 5 == 0 else builder.scope()
        projects = builder.random.choice([None, "*"])
        arguments = {f"{part}_id": id for part, id in scope.items()} | {"projects": projects and ["*"]}
        arguments["service"] = "user" not in scope
        if errors := builder.world.refusal(scope):
            with pytest.raises(psycopg.Error) as refused:
                sql("recall", query="shared", **arguments)
            assert CODES[refused.value.sqlstate] in [error.__name__ for error in errors]
        else:
            chats = builder.chats_to_search(scope)
            readable = builder.world.readable(scope, projects, chats)
            found = said(
                sql(
                    "recall",
                    query="shared",
                    max_results=200,
                    chats=["*"] if chats == "*" else chats,
                    **arguments,
                )
            )
            assert sorted(found) == sorted(texts(readable)), (scope, chats)
            builder.count_cases(scope, readable)
            seen += len(found)
            del arguments["projects"]
            assert said(sql("messages", session="s1", **arguments)) == texts(
                builder.world.messages(scope, "s1")
            ), scope
    assert seen > 50
    assert min(builder.seen[case] for case in Builder.CASES) > 0, builder.seen


@pytest.mark.slow
@pytest.mark.parametrize("size", [10, 1400, 1600])
def test_scores_tell_an_answer_from_none_at_any_size(store, sql, size):
    store.scope().add_messages({"content": f"Boiler {n} was serviced"} for n in range(size))
    store.scope().remember("My puppy hates thunder")
    for query, expected in [
        ("What does my puppy hate?", ["My puppy hates thunder"]),
        ("Who won the election?", []),
    ]:
        embedding = str(application_of(store).embeddings.model.queries([query])[0].tolist())
        assert said(sql("recall", query=query, embedding=embedding, min_score=0.5, service=True)) == expected
