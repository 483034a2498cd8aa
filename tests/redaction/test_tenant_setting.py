"""Redaction before storing binds every writer in the tenant."""

import re
import sys
from pathlib import Path

import psycopg
import pytest

from reticent import Conflict, Forbidden, InvalidInput, Redactor
from reticent.core.principal import Principal
from reticent.memories import storage
from reticent.redaction import KINDS
from reticent.store import application_of
from tests.support import postgres, texts

ADDRESS = "hush@example.com"
CARD = "4111 1111 1111 1111"
LABELLED = Path(__file__).parents[2] / "benchmarks" / "redaction"


@pytest.mark.slow
def test_one_process_setting_binds_those_that_were_already_writing(open_store, tmp_path):
    noter, talker, reviser, uploader = (open_store().scope(user="ana") for _ in range(4))
    for scope in (noter, talker, reviser, uploader):
        note = scope.remember("Before")
    open_store(redact_stored=["email"]).close()
    (file := tmp_path / "list.txt").write_text(f"File {ADDRESS}")

    noter.remember(f"Note {ADDRESS}")
    talker.add_messages([{"content": f"Said {ADDRESS}"}] * 40)
    reviser.revise(note.id, f"Revised {ADDRESS}")
    uploader.ingest(file)
    last_lines = {text.splitlines()[-1] for text in texts(noter.memories())}
    assert last_lines == {f"{word} [email]" for word in ("Note", "Said", "Revised", "File")}


def test_import_is_redacted_by_a_process_that_has_no_setting(store, open_store, tmp_path):
    store.redaction.set(["email"])
    (file := tmp_path / "notes.csv").write_text(f"text\nWrite to {ADDRESS}\n")
    ana = open_store().scope(user="ana")
    for _ in range(2):
        ana.import_file(file)
        assert texts(ana.memories()) == ["Write to [email]"]


def test_switching_off_reaches_a_running_writer_at_once(store, open_store):
    store.redaction.set("all")
    ana = open_store().scope(user="ana")
    assert ana.remember(f"Ana is {ADDRESS}").text == "[name] is [email]"
    assert store.redaction.set([]) == []
    assert ana.remember(ADDRESS).text == ADDRESS


def test_process_setting_only_adds_kinds_and_only_to_its_tenant(open_store, tenant):
    open_store(redact_stored=["card"])
    store = open_store(redact_stored=["email"])
    assert open_store().redaction.get() == ["email", "card"]
    assert open_store(tenant=f"{tenant}-other").scope().remember(ADDRESS).text == ADDRESS
    with pytest.raises(Conflict, match="RETICENT_REDACT_STORED"):
        store.redaction.set(["card"])


def test_change_needs_an_admin_of_the_whole_tenant_and_is_attested(store):
    store.projects.put("villa")
    for key in ({}, {"rights": ["admin"], "project": "villa"}):
        with pytest.raises(Forbidden):
            store.authenticate(store.keys.create("narrow", **key).secret).redaction.set([])
    with pytest.raises(InvalidInput, match="'email'"):
        store.redaction.set(["mail"])
    store.redaction.set(["card"])
    [row] = store.audit.compliance_log(action="redaction.set").items
    assert row.details == {"kinds": ["card"], "before": []}


def test_setting_from_the_command_line_and_over_http(cli, api, ana):
    assert cli("redaction", "set", "card, email") == "email,card\n"
    assert api.get("/v1/redaction").json() == {"kinds": ["email", "card"]}
    note = {"text": CARD, "user": "ana"}
    assert api.post("/v1/memories", json=note).json()["text"] == "[card]"
    cli("redaction", "set", "email")
    keyed = {"json": note | {"text": f"{CARD} {ADDRESS}"}, "headers": {"Idempotency-Key": "once"}}
    for _ in range(2):
        assert api.post("/v1/memories", **keyed).json()["text"] == f"{CARD} [email]"
    assert api.put("/v1/redaction", json={"kinds": []}).json() == {"kinds": []}
    assert cli("redaction", "get") == "none\n"
    assert len(list(ana.memories())) == 2


def test_write_that_skipped_redaction_is_refused_by_the_database(store):
    store.redaction.set(["email"])
    with pytest.raises(Conflict, match="redaction setting"):
        storage.write(
            application_of(store).pool, Principal.of_tenant(store.tenant), [{"kind": "note", "text": ADDRESS}]
        )


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        ("remember", {"text": f"Bill {CARD}"}),
        ("remember", {"text": "Bill her", "metadata": {"to": [ADDRESS]}}),
        ("add_message", {"content": "My password is hunter22"}),
        ("add_message", {"content": '{"to": "hush\\u0040example.com"}', "role": "tool", "tool_call_id": "c"}),
        ("add_document", {"name": "list", "chunks": ["Harmless", ADDRESS]}),
    ],
)
def test_sql_refuses_what_may_need_redaction_and_stores_the_rest(store, sql, ana, function, arguments):
    store.redaction.set(["card", "email", "secret"])
    with pytest.raises(psycopg.Error, match="cannot redact") as refused:
        sql(function, user_id="ana", **arguments)
    assert refused.value.sqlstate == "RT003"
    sql("remember", text="The gate opens at 9 on 2026-03-01", user_id="ana")
    assert texts(ana.memories()) == ["The gate opens at 9 on 2026-03-01"]


def test_sql_stores_nothing_while_names_are_redacted(store, sql):
    store.redaction.set(["name"])
    with pytest.raises(psycopg.Error, match="kind 'name'"):
        sql("remember", text="Hello", user_id="ana")


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "name"])
def test_sql_suspects_all_that_the_redactor_finds(url, kind):
    lines = [
        line
        for name in ("tuning", "held_out")
        for line in (LABELLED / f"{name}.txt").read_text().splitlines()
    ]
    filler = {"a": "aB3xY7", "h": "0a1f", "d": "123", "U": "QZ"}
    samples = [
        re.sub(
            r"\{([ahdU])(\d+)\}", lambda m: (filler[m[1]] * 200)[: int(m[2])], re.sub(r"^\w+ |[«»]", "", line)
        )
        for line in lines
    ]
    zeros = [code for code in range(sys.maxunicode) if chr(code).isdecimal() and int(chr(code)) == 0]
    samples += [CARD.translate({ord("1"): zero + 1, ord("4"): zero + 4}) for zero in zeros]
    redactor = Redactor(kinds=[kind])
    found = [sample for sample in samples if redactor.text(sample) != sample]
    assert len(found) > 5
    missed = "SELECT sample FROM unnest(%s::text[]) sample WHERE NOT reticent._may_contain(%s, sample)"
    assert postgres.query(url, missed, [found, kind]) == []
