import gzip
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from tests.support import postgres, texts


@pytest.mark.slow
def test_first_example_from_the_shell(cli):
    cli("users", "put", "ana", "--role", "employee", "--clearance", "payroll")
    cli("tags", "restrict", "payroll")
    cli("projects", "put", "villa", "--member", "ana", "--member", "ben")
    cli("chats", "put", "owners", "--participant", "ana", "--participant", "ben", "--project", "villa")
    as_ana = ["--user", "ana", "--project", "villa"]
    cli("remember", "The roof quote leaves us a 30% margin", "--visibility", "team", *as_ana)
    cli("remember", "The roofers come on 3 May", "--visibility", "public", *as_ana)

    shown = cli("recall", "what about the roof?", "--user", "ana", "--chat", "owners")

    assert "3 May" in shown
    assert "margin" not in shown
    cli("chats", "remove", "owners", "ben")
    assert "margin" in cli("recall", "what about the roof?", "--user", "ana", "--chat", "owners")


@pytest.mark.slow
def test_json_has_the_http_shape(cli, api):
    note = cli.json("remember", "tea", "--user", "ana", "--metadata", '{"cups": 2}', "--tag", "drink")

    assert cli.json("get", note["id"], "--user", "ana") == note
    assert cli.json("list", "--user", "ana") == api.get("/v1/memories?user=ana").json()
    assert cli.json("users", "list") == api.get("/v1/users").json()
    assert (
        cli.json("recall", "tea", "--user", "ana")
        == api.post("/v1/recall", json={"query": "tea", "user": "ana"}).json()
    )


def test_forget_and_restore(cli, ana):
    id = cli("remember", "-", "--user", "ana", stdin="thé\n".encode()).strip()
    cli("forget", id, "--user", "ana")
    assert list(ana.memories()) == []
    cli("restore", id, "--user", "ana")
    assert texts(ana.memories()) == ["thé"]


@pytest.mark.parametrize("command", [["recall", "tea"], ["list"], ["messages"]])
def test_empty_result_names_the_scope(cli, ana, command):
    ana.remember("tea")
    ran = cli.run(*command)
    assert (ran.status, ran.out) == (0, "")
    assert "no user" in ran.err
    assert "--user" in ran.err
    assert "user 'ben'" in cli.run(*command, "--user", "ben").err


@pytest.mark.slow
def test_one_clearance_changes_and_the_rest_stay(cli, api, villa):
    assert cli.json("users", "add-clearance", "ana", "legal")["clearances"] == ["payroll", "legal"]
    assert api.put("/v1/users/ana/clearances/a%2Fb").json()["clearances"] == ["payroll", "legal", "a/b"]
    assert api.delete("/v1/users/ana/clearances/legal").json()["clearances"] == ["payroll", "a/b"]
    assert cli.json("users", "remove-clearance", "ana", "payroll")["clearances"] == ["a/b"]


def test_empty_flag_clears_a_field(cli, villa):
    assert cli.json("users", "put", "ana", "--clearance", "")["clearances"] == []
    assert cli.json("chats", "put", "owners", "--project", "", "--strangers")["project"] is None
    assert villa.chats.get("owners").strangers


@pytest.mark.parametrize(
    "encode", [str.encode, lambda text: text.encode("utf-16"), lambda text: gzip.compress(text.encode())]
)
def test_messages_are_read_from_json_lines(cli, encode):
    lines = '{"content": "Où?"}\r\n\r\n{"content": "Here", "role": "assistant"}'
    cli("add-messages", "-", "--user", "ana", "--session", "s", stdin=encode(lines))
    assert [item["text"] for item in cli.json("messages", "s", "--user", "ana")["items"]] == ["Où?", "Here"]


def test_memory_cannot_drive_the_terminal(cli, ana):
    ana.remember("[bold]a[/bold] \x1b[2J\x9b\u202e", type="\x1b[31m")
    for shown in (cli("list", "--user", "ana"), cli("list", "--user", "ana", "--json")):
        assert "[bold]a[/bold]" in shown
        assert not set(shown) & set("\x1b\x9b\u202e")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["remember", ""], "text must not be empty"),
        (["remember", "x", "--metadata", "{"], "--metadata is not valid JSON"),
        (["remember", "x", "--user", "ben", "--visibility", "team"], "is a client"),
        (["recall", "x", "--chat", "nowhere"], "no chat 'nowhere'"),
        (["recall", "x", "--since", "soon"], "ISO 8601"),
        (["recall", "x", "--limit", "many"], "valid integer"),
        (["recall", "x", "--kind", "notes"], "--kind must be 'note'"),
        (["privacy", "request", "--user", "ana"], "--reason is required"),
        (
            ["recall", "x", "--project", "a users.put b"],
            "no project 'a users.put b'",
        ),
        (["remember", "x", "--expires-at", "soon"], "'in 3 days'"),
        (["get", "7"], "no memory"),
        (["add-messages", "missing.jsonl"], "missing.jsonl"),
        (["add-messages", "-"], "has no messages"),
        (["keys", "revoke", "7"], "no key"),
        (["db", "migrate", "--to", "0"], "--yes"),
        (["serve", "--port", "70000"], "65535"),
    ],
)
def test_mistake_gets_a_message_and_a_failing_status(cli, arguments, complaint):
    ran = cli.run(*arguments)
    assert ran.status != 0
    assert complaint in ran.err
    assert ran.out == ""


def test_times_ahead_may_be_given_in_words(cli):
    def days_to(moment):
        return (datetime.fromisoformat(moment) - datetime.now(UTC)) / timedelta(days=1)

    note = cli.json("remember", "x", "--valid-until", "friday", "--expires-at", "in 3 days")
    assert 0 < days_to(note["valid_until"]) <= 7.1
    assert days_to(note["expires_at"]) == pytest.approx(3, abs=0.1)
    assert 0 < days_to(cli.json("remember", "y", "--valid-from", "next monday")["valid_from"]) <= 7.1
    assert days_to(cli.json("keys", "create", "k", "--expires-at", "in 90 days")["expires_at"]) > 89


def test_help_cuts_no_sentence_short(cli):
    assert "...\n" not in cli("--help").partition("Options:")[2]
    assert "[[" not in cli("revise", "--help")


def test_keys_create_prints_just_the_key(cli, store):
    printed = cli("keys", "create", "n8n")
    assert printed.startswith("rtk_")
    assert printed.split() == [printed[:-1]]
    assert printed.strip() not in cli("keys", "list")
    assert cli.json("keys", "revoke", store.keys.list()[0].id)["revoked_at"]


@pytest.mark.slow
def test_private_server_keeps_its_data_between_commands_and_after_a_stop(cli, tmp_path, monkeypatch):
    monkeypatch.delenv("RETICENT_DATABASE_URL")
    monkeypatch.setenv("RETICENT_HOME", str(tmp_path / "my home"))
    try:
        cli("remember", "kept")
        assert postgres.value(cli("db", "url").strip(), "SELECT text FROM reticent.memories") == "kept"
        assert "Stopped" in cli.run("db", "stop").err
        assert "not running" in cli.run("db", "stop").err
        assert "kept" in cli("recall", "kept")
    finally:
        cli("db", "stop")


@pytest.mark.slow
def test_help_loads_no_model_driver_or_web_framework():
    command = [sys.executable, "-X", "importtime", "-m", "reticent", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {
        "psycopg",
        "onnxruntime",
        "tokenizers",
        "numpy",
        "fastapi",
        "starlette",
        "jinja2",
        "mcp",
    }


@pytest.mark.slow
def test_every_operation_with_a_route_is_known_before_the_store_is_imported():
    program = """
import reticent.cli
from reticent.core.operations import OPERATIONS
known = set(OPERATIONS)
import reticent.store
print([name for name, operation in OPERATIONS.items() if operation.route and name not in known])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


@pytest.mark.slow
def test_default_command_reads_json_from_standard_input(cli, ana):
    cli("remember-many", "-", "--user", "ana", stdin=b'["tea", {"text": "cake"}]')
    assert sorted(texts(ana.memories())) == ["cake", "tea"]
    assert "notes[0].text" in cli.run("remember-many", "[{}]").err


def test_empty_value_is_no_way_to_drop_a_filter(cli):
    assert "--type must not be empty" in cli.run("privacy", "preview", "--user", "ana", "--type", "").err
