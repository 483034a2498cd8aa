"""Bad input gets one of the design's errors, and stores nothing."""

from datetime import datetime

import pytest

from reticent import InvalidInput, LimitExceeded, NotFound, Reticent
from tests.support import texts


def nested(levels):
    return {"a": nested(levels - 1)} if levels > 1 else {"a": 1}


def endless():
    loop = {}
    loop["self"] = loop
    return loop


@pytest.mark.parametrize(
    ("fields", "error", "complaint"),
    [
        ({"text": ""}, InvalidInput, "text must not be empty"),
        ({"text": " \n"}, InvalidInput, "text must not be empty"),
        ({"text": None}, InvalidInput, "text must be a string, not NoneType"),
        ({"text": b"bytes"}, InvalidInput, "text must be a string, not bytes"),
        (
            {"text": "x" * 1_000_001},
            LimitExceeded,
            "text has 1,000,001 characters, and the limit is 1,000,000",
        ),
        ({"visibility": "secret"}, InvalidInput, "visibility must be 'chat', 'private', 'shared', 'team' or"),
        ({"visibility": "chat"}, InvalidInput, "needs a chat"),
        ({"tags": "payroll"}, InvalidInput, "tags must be a valid list"),
        ({"tags": ["a", ""]}, InvalidInput, r"tags\[1\] must not be empty"),
        ({"type": "x" * 257}, LimitExceeded, "type has 257 characters"),
        ({"confidence": 1.5}, InvalidInput, "confidence must be less than or equal to 1"),
        ({"confidence": float("nan")}, InvalidInput, "confidence must be a finite number"),
        ({"confidence": True}, InvalidInput, "confidence must be a valid number"),
        ({"valid_from": "last week"}, InvalidInput, "valid_from must be a datetime or ISO 8601"),
        ({"valid_from": 1700000000}, InvalidInput, "ISO 8601"),
        ({"valid_from": "0001-01-01T00:00+05:00"}, InvalidInput, "ISO 8601"),
        ({"valid_from": "2020-01-02", "valid_until": "2020-01-02"}, InvalidInput, "later than valid_from"),
        ({"metadata": [1]}, InvalidInput, "metadata must be a dict"),
        ({"metadata": {1: 2}}, InvalidInput, "key that is not a string"),
        ({"metadata": {"at": datetime(2020, 1, 1)}}, InvalidInput, "datetime, which is not JSON"),
        ({"metadata": {"x": float("inf")}}, InvalidInput, "NaN or infinity"),
        ({"metadata": {"x": 10**5000}}, InvalidInput, "metadata"),
        ({"metadata": {"a\0": 1, "a\ud800": 2}}, InvalidInput, "keys that differ only"),
        ({"metadata": {"x": "é" * 33_000}}, LimitExceeded, "64 KB"),
        ({"metadata": nested(17)}, LimitExceeded, "16 levels"),
        ({"metadata": endless()}, LimitExceeded, "16 levels"),
        ({"derived_from": ["7"]}, InvalidInput, r"derived_from\[0\] must be an id"),
    ],
    ids=lambda value: str(value)[:30] if isinstance(value, str) else "",
)
def test_bad_note_is_refused_by_name(ana, fields, error, complaint):
    with pytest.raises(error, match=complaint):
        ana.remember(**{"text": "fine", **fields})
    assert list(ana.memories()) == []


@pytest.mark.parametrize(
    ("arguments", "error", "complaint"),
    [
        ({"query": "x" * 50_001}, LimitExceeded, "50,000"),
        ({"query": None}, InvalidInput, "query must be"),
        ({"limit": 201}, LimitExceeded, "limit is past the limit of 200"),
        ({"limit": 0}, InvalidInput, "limit must be greater"),
        ({"limit": "5"}, InvalidInput, "limit must be a valid integer"),
        ({"min_score": 50}, InvalidInput, "min_score"),
        ({"type": ["task"]}, InvalidInput, "unknown field 'type'. Did you mean 'types'"),
        ({"kinds": ["notes"]}, InvalidInput, r"kinds\[0\] must be 'note'"),
        ({"session": ""}, InvalidInput, "session must not be empty"),
        ({"projects": "villa"}, InvalidInput, "projects must be a list of ids"),
        ({"projects": [""]}, InvalidInput, "must not be empty"),
        ({"projects": ["nowhere"]}, NotFound, "no project 'nowhere'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_search_is_refused_by_name(ana, arguments, error, complaint):
    with pytest.raises(error, match=complaint):
        ana.recall(**{"query": "fine", **arguments})


@pytest.mark.slow
def test_input_at_each_limit_is_taken(store):
    scope = store.scope(user="𝕦" * 256, agent="a" * 256)
    scope.remember("deep", metadata=nested(16))
    scope.remember("wide", metadata={"x": "y" * (64 * 1024 - 8)})
    assert len(scope.recall("deep and wide " * 3571, limit=200)) == 2


def test_nul_and_lone_surrogates_are_replaced(ana):
    note = ana.remember("a\0b \ud800 \ud83d\ude00", metadata={"k\0": [{"x": "\udfff"}]}, tags=["t\0"])

    assert (note.text, note.metadata, note.tags) == ("a�b � 😀", {"k�": [{"x": "�"}]}, ["t�"])
    assert texts(ana.recall("a\0b \udc00", tags=["t\0"], where={"k\0": [{"x": "\0"}]})) == [note.text]


@pytest.mark.parametrize("user", ["", 7, "a\0", "a\ud800"])
def test_id_is_never_guessed_at(store, user):
    with pytest.raises(InvalidInput, match="user must"):
        store.scope(user=user)


def test_id_or_cursor_that_is_no_such_thing(ana):
    with pytest.raises(NotFound):
        ana.get("'; DROP TABLE memories; --")
    with pytest.raises(InvalidInput, match="cursor"):
        ana.page(cursor="nonsense")


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"require_users": True}, "unknown setting 'require_users'. Did you mean 'require_user'"),
        ({"pool_size": 0}, "RETICENT_POOL_SIZE"),
        ({"tenant": ""}, "must not be empty"),
        ({"embedder": object()}, "an object with `name` and `embed"),
        ({"embedder": "./missing"}, "no ONNX model at './missing'"),
        ({"embedder_url": "http://127.0.0.1:1/v1"}, "RETICENT_EMBEDDER must name"),
        ({"database_url": ""}, "not valid"),
        ({"database_url": "mysql://ana:hunter2@db/x"}, "^(?!.*hunter2).*not valid"),
    ],
)
def test_bad_setting_is_refused_by_name(settings, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        Reticent(**settings)


def test_argument_beats_variable_beats_dotenv(url, tmp_path, monkeypatch):
    def tenant(**arguments):
        with Reticent(**arguments) as store:
            return store.tenant

    (tmp_path / ".env").write_text(f"OTHER_PROGRAM=1\nRETICENT_DATABASE_URL='{url}'\nRETICENT_TENANT=file\n")
    assert tenant() == "file"
    monkeypatch.setenv("RETICENT_TENANT", "variable")
    assert (tenant(), tenant(tenant="argument")) == ("variable", "argument")
