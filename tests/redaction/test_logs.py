"""What reaches a log, and the names that are kept for it."""

import json
import logging
import re
import subprocess
import sys

import pytest

from reticent import Unavailable
from reticent.errors import DatabaseDown
from reticent.jobs.runs import JobDefinition
from reticent.store import application_of
from reticent.telemetry.redacting import RedactingFilter
from tests.support import ROOT, interfaces, postgres

log = logging.getLogger("reticent")


@pytest.fixture
def logged(caplog):
    def line(text):
        log.warning("%s", text)
        return caplog.messages[-1]

    return line


def go_down(store, monkeypatch):
    asked = []

    def refuse(work):
        asked.append(work)
        raise DatabaseDown("It is down.")

    monkeypatch.setattr(application_of(store).pool, "attempt", refuse)
    return asked


def drop_caches(store):
    application_of(store).drop_caches()
    application_of(store).background.wait_for(("names", application_of(store).names._generation))


def test_record_holds_nothing_raw_in_any_attribute(store, open_store, caplog):
    store.users.put("quilla", aliases=["slack:U0QUILLA"])
    store.close()
    open_store()
    try:
        raise ValueError("a memory".upper())
    except ValueError:
        extra = {"facts": {"who": ["Quilla"]}, "to": "q@example.com"}
        log.exception("For %s: %s", "slack:U0QUILLA", KeyError("q@example.com"), extra=extra)
    [record] = caplog.records
    assert (record.getMessage(), record.facts, record.to) == (
        "For [name]: '[email]'",
        {"who": ["[name]"]},
        "[email]",
    )
    assert "ValueError" in caplog.text
    assert not re.search("(?i:quilla)|q@example|A MEMORY", repr(vars(record)))


def test_user_who_was_only_just_named_is_hidden_without_the_database(store, monkeypatch, logged):
    asked = go_down(store, monkeypatch)
    store.scope(user="newcomer")
    assert (logged("There is no user 'newcomer'."), asked) == ("There is no user '[name]'.", [])


def test_labels_are_redacted_and_a_user_cannot_rename_an_outcome(store, caplog):
    caplog.set_level(logging.INFO, "reticent")
    store.scope(user="ok", workflow="for-ok", request_id="q@example.com").page()
    facts = caplog.records[-1].facts
    assert (facts["workflow"], facts["request_id"], facts["outcome"]) == ("for-[name]", "[email]", "ok")


def test_redactor_knows_users_made_elsewhere_in_its_tenant_alone(store, open_store, connect, url):
    open_store(tenant=f"{store.tenant}-2").users.put("outsider")
    with (slow := connect(url)).transaction():
        slow.execute("INSERT INTO reticent.users VALUES (%s, 'latecomer')", [store.tenant])
        open_store().users.put("quilla", aliases=["quill"])
        assert (
            application_of(store).names.redactor(store.tenant).text("quilla, quill, latecomer")
            == "[name], [name], latecomer"
        )
    assert (
        application_of(store).names.redactor(store.tenant).text("latecomer, outsider") == "[name], outsider"
    )


def test_erased_name_leaves_and_no_other_shows_meanwhile(store, url, monkeypatch, logged):
    for user in ("goner", "stayer"):
        store.users.put(user)
    application_of(store).names.redactor(store.tenant)
    waiting = store.scope(user="unwritten")
    postgres.query(url, "DELETE FROM reticent.users WHERE tenant = %s AND id = 'goner'", [store.tenant])
    with monkeypatch.context() as outage:
        go_down(store, outage)
        drop_caches(store)
        assert logged("stayer, unwritten") == "[name], [name]"
    drop_caches(store)
    assert logged("goner, stayer, unwritten") == "goner, [name], [name]"
    assert waiting.page().items == []


def test_record_that_cannot_be_formatted_is_withheld_and_one_that_logs_ends(caplog):
    class Chatty:
        def __str__(self):
            log.warning("inner q@example.com")
            return "q@example.com"

    log.warning("%d", "q@example.com")
    log.warning("%s", Chatty())
    assert "withheld (TypeError)" in caplog.messages[0]
    assert caplog.messages[1:] == ["inner [email]", "[email]"]


def test_programs_own_records_are_redacted_by_the_filter(caplog, monkeypatch):
    monkeypatch.setattr(caplog.handler, "filters", [RedactingFilter()])
    logging.getLogger("shop").error("Failed", exc_info=ValueError("card 4111111111111111"))
    assert "ValueError: card [card]" in caplog.text


def test_error_of_a_job_is_stored_and_logged_redacted(store, url, logged):
    def work(run):
        postgres.query(url, "INSERT INTO reticent.users VALUES (%s, 'jobber')", [store.tenant])
        raise Unavailable("No luck for jobber at j@example.com.")

    application_of(store).jobs.register(JobDefinition("expire", "0 2 * * *", work))
    with pytest.raises(Unavailable) as failure:
        store.jobs.run("expire")
    rows = "SELECT string_agg(r::text, '') FROM reticent.job_runs r WHERE tenant = %s"
    assert logged(failure.value) == "The job expire failed. No luck for [name] at [email]."
    assert "No luck for [name] at [email]." in postgres.value(url, rows, [store.tenant])


def test_own_process_redacts_other_loggers_warnings_and_uncaught_errors():
    code = """
import logging, threading, warnings
from reticent.telemetry import logs
logs.to_stderr("info")
address = "q@" + "example.com"
logging.getLogger("other").warning("To %s", address)
warnings.warn(address)
thread = threading.Thread(target=int, args=[address]); thread.start(); thread.join()
int(address)
"""
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    lines = [json.loads(line) for line in printed.splitlines()]
    assert (lines[0]["message"], [line.get("error") for line in lines[2:]]) == (
        "To [email]",
        ["ValueError"] * 2,
    )
    assert "q@example" not in printed


@pytest.mark.slow
def test_server_hides_the_users_of_a_keys_tenant_in_labels(store, url):
    store.users.put("quilla")
    with (
        interfaces.serving(url) as server,
        interfaces.client(server, store.keys.create("k").secret) as client,
    ):
        client.get("/v1/memories", params={"user": "newcomer"}, headers={"X-Workflow": "quilla/newcomer"})
        assert '"workflow": "[name]/[name]"' in server.log.read_text()


def test_every_logger_of_the_source_has_the_filter():
    sources = "".join(path.read_text() for path in (ROOT / "src").rglob("*.py"))
    silenced = {'"httpx2"', '"pypdf"'}  # Other libraries' loggers, which would quote a token or a document.
    names = set(re.findall(r"getLogger\(([^)]+)\)", sources)) - silenced
    assert names == {'"reticent"', '"reticent.calls"', '"reticent.slack"'}
    assert all(logging.getLogger(name.strip('"')).filters for name in names)
