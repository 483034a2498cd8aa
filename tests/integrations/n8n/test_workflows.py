"""The shipped files, with stand-ins for the model, Google Drive and the receiver of alerts."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from psycopg.conninfo import conninfo_to_dict

from tests.integrations.n8n.building import node
from tests.support import ROOT, interfaces, stand_in
from tests.support.n8n import PACKAGE

pytestmark = pytest.mark.slow

CALLER = {"X-Secret": "for-tests"}
RULES = b"# House rules\n\nThe pool opens at eight.\n"


@pytest.fixture
def shipped(n8n, openai, reticent):
    """Loads a workflow and chooses its credentials, as whoever imports it does."""
    chosen = {
        "reticent": reticent,
        "lmChatOpenAi": openai,
        "webhook": n8n.credential("httpHeaderAuth", name="X-Secret", value=CALLER["X-Secret"]),
        "formTrigger": n8n.credential("httpBasicAuth", user="ana", password="for-tests"),
    }

    def load(name, **others):
        workflow = json.loads((PACKAGE / f"workflows/{name}.json").read_bytes())
        for one in workflow["nodes"]:
            if credential := (chosen | others).get(one["type"].rpartition(".")[2]):
                one["credentials"] = credential
            if one["name"] == "Alert":
                one["parameters"]["url"] = receiver
            elif one["type"].endswith("googleDriveTrigger"):
                one.update(node(one["name"], "n8n-nodes-base.executeWorkflowTrigger"))
                workflow.setdefault("pinData", {})[one["name"]] = [{"json": {"id": "rules.md"}}]
            elif one["type"].endswith("googleDrive"):
                field = one["parameters"]["options"]["binaryPropertyName"]
                file = {"response": {"response": {"responseFormat": "file", "outputPropertyName": field}}}
                address = f"={drive}/{one['parameters']['fileId']['value'].removeprefix('=')}"
                one.update(node(one["name"], "n8n-nodes-base.httpRequest", 4.2, url=address, options=file))
        return workflow

    with stand_in.answering(b"{}") as (receiver, alerts), stand_in.answering(RULES) as (drive, _):
        yield SimpleNamespace(load=load, alerts=alerts)


@pytest.fixture
def postgres(n8n, store):
    login = conninfo_to_dict(store.keys.create_login("n8n").secret)
    login = {"database": login.pop("dbname"), "port": int(login.pop("port", 5432)), **login}
    return lambda **changed: n8n.credential("postgres", **login | changed)


def call(n8n, workflow, path, **body):
    response, execution = n8n.post(workflow, f"/webhook/{path}", json=body, headers=CALLER)
    return response.json(), execution


def upload(n8n, workflow, name, content):
    files = {"field-0": (name, content)}
    return n8n.post(workflow, "/form/add-document", files=files, auth=("ana", "for-tests"))[1]


def logged(store, workflow, execution):
    return {
        row.operation
        for row in store.audit.log(workflow=workflow["name"]).items
        if row.request_id == execution.id
    }


def test_code_review_uses_the_teams_preferences_and_remembers_its_review(n8n, shipped, model, store):
    reviewer = store.scope(agent="code-reviewer")
    preference = reviewer.remember("SQL queries must use bound parameters", type="preference")
    reviewer.remember("SQL queries were the talk of the lunch", type="interaction")
    store.scope(user="ana").remember("My own SQL queries are sloppy", type="preference")
    workflow = shipped.load("code-review")
    reply, execution = call(
        n8n, workflow, "code-review", title="Add SQL queries", diff='+run(f"SELECT {id}")'
    )
    assert reply == {"review": model.says, "memoriesUsed": 1, "stored": True}
    assert [word in model.prompt for word in ("bound", "SELECT {id}", "lunch", "sloppy")] == [
        True,
        True,
        False,
        False,
    ]
    (review,) = reviewer.memories(types=["task"])
    assert (review.text, review.derived_from) == (f"Review of Add SQL queries: {model.says}", [preference.id])
    assert logged(store, workflow, execution) == {"recall", "remember"}
    assert workflow["name"] in [activity.name for activity in store.debug.stats().workflows]


def test_a_story_reaches_the_prompt_of_the_next(n8n, shipped, model, store):
    workflow = shipped.load("story-generation")
    model.says = "As a guest I want to reset my password by email."
    first, _ = call(n8n, workflow, "story-generation", feature="Password reset")
    model.says = "As a guest I want a code."
    second, execution = call(n8n, workflow, "story-generation", feature="Password reset by SMS")
    assert (first["memoriesUsed"], second) == (0, {"story": model.says, "memoriesUsed": 1, "stored": True})
    assert "reset my password by email" in model.prompt
    assert len(list(store.scope(agent="story-writer").memories(types=["task"]))) == 2
    assert logged(store, workflow, execution) == {"recall", "remember"}


@pytest.mark.parametrize(
    ("name", "field", "body"),
    [
        ("code-review", "review", {"title": "Fix", "diff": "+1"}),
        ("story-generation", "story", {"feature": "Login"}),
    ],
)
def test_the_model_still_answers_with_reticent_stopped(n8n, shipped, model, stopped, name, field, body):
    reply, _ = call(n8n, shipped.load(name, reticent=stopped), name, **body)
    assert reply == {field: model.says, "memoriesUsed": 0, "stored": False}


def test_maintenance_clears_what_has_expired_for_every_agent(n8n, shipped, store):
    agents = [store.scope(agent=name) for name in ("one", "two")]
    for agent in agents:
        agent.remember("Lasting")
        agent.remember("Passing", expires_at=datetime.now(UTC) + timedelta(seconds=2))
    interfaces.wait_for(lambda: len(list(agents[1].memories())) == 1)
    workflow = shipped.load("nightly-maintenance")
    execution = n8n.run(workflow, "Every night")
    assert [one["deletedCount"] for one in execution.output("Clear expired")] == [1, 1]
    assert [note.text for note in store.scope().memories()] == ["Lasting", "Lasting"]
    assert shipped.alerts == []
    assert logged(store, workflow, execution)


def test_maintenance_alerts_for_each_agent_that_failed(n8n, shipped, store, stopped):
    for name in ("one", "two"):
        store.agents.put(name)
    workflow = shipped.load("nightly-maintenance")
    next(one for one in workflow["nodes"] if one["name"] == "Clear expired")["credentials"] = stopped
    assert n8n.run(workflow, "Every night").status == "success"
    assert sorted(json.loads(alert)["text"].split(":")[0][-3:] for alert in shipped.alerts) == ["one", "two"]


def test_maintenance_alerts_with_reticent_stopped(n8n, shipped, stopped):
    assert n8n.run(shipped.load("nightly-maintenance", reticent=stopped), "Every night").status == "success"
    (alert,) = shipped.alerts
    assert "all agents: Reticent cannot be reached" in json.loads(alert)["text"]


def test_documents_come_from_drive_and_from_the_form(n8n, shipped, store):
    workflow = shipped.load("document-ingestion")
    assert n8n.run(workflow, "New in Drive").output("Ingest")[0]["added"] == 1
    assert n8n.run(workflow, "Changed in Drive").output("Ingest")[0]["unchanged"]
    execution = upload(n8n, workflow, "café.txt", b"Breakfast is at nine.")
    team = store.scope()
    assert {(one.name, one.visibility) for one in team.documents()} == {
        ("rules.md", "team"),
        ("café.txt", "team"),
    }
    assert "opens at eight" in team.recall("When does the pool open?")[0].memory.text
    assert shipped.alerts == []
    assert logged(store, workflow, execution)


def test_an_unreadable_document_raises_an_alert(n8n, shipped, store):
    assert upload(n8n, shipped.load("document-ingestion"), "broken.pdf", b"%PDF-1.7\x00").status == "success"
    (alert,) = shipped.alerts
    assert b"broken.pdf" in alert
    assert store.scope().documents() == []


def test_ingestion_alerts_with_reticent_stopped(n8n, shipped, stopped):
    assert n8n.run(shipped.load("document-ingestion", reticent=stopped), "New in Drive").status == "success"
    (alert,) = shipped.alerts
    assert b"cannot be reached" in alert


def test_the_sql_assistant_remembers_each_user_apart(n8n, shipped, postgres, model, store, ana):
    note = ana.remember("My bicycle is green")
    store.scope(user="ben").remember("My bicycle is purple")
    workflow = shipped.load("chat-assistant-sql", postgres=postgres())
    first, second = "Hello, it's me: $1, '); {{ 1 + 1 }} \\", "What colour is my bicycle?"
    call(n8n, workflow, "chat-assistant", user="ana", session="s1", message=first)
    greeting, model.says = model.says, "Your bicycle is green."
    reply, execution = call(n8n, workflow, "chat-assistant", user="ana", session="s1", message=second)
    assert reply == {"answer": model.says, "stored": True}
    assert [word in model.prompt for word in ("it's me", "green", "purple")] == [True, True, False]
    assert [message.text for message in ana.messages("s1")] == [first, greeting, second, model.says]
    assert ana.messages("s1")[-1].derived_from == [note.id]
    assert "recall" in logged(store, workflow, execution)

    call(n8n, workflow, "chat-assistant", user="ana", session="s1", message="Repeat that")
    ana.forget(note.id)
    assert [message.text for message in ana.messages("s1")] == [first, greeting, second, "Repeat that"]


def test_the_sql_assistant_gives_a_caller_without_a_user_no_memory(n8n, shipped, postgres, model, store):
    store.scope().remember("The bicycle margin is 30%")
    workflow = shipped.load("chat-assistant-sql", postgres=postgres())
    assert call(n8n, workflow, "chat-assistant", message="bicycle")[0]["stored"] is False
    assert "margin" not in model.prompt


def test_the_sql_assistant_answers_with_no_database_listening(n8n, shipped, postgres, model, tmp_path):
    workflow = shipped.load("chat-assistant-sql", postgres=postgres(host=str(tmp_path)))
    reply, _ = call(n8n, workflow, "chat-assistant", user="ana", message="Hello")
    assert reply == {"answer": model.says, "stored": False}


def test_exporting_from_n8n_gives_the_shipped_file_back(n8n, shipped):
    added = n8n.add(shipped.load("code-review") | {"pinData": {"Request": [{"json": {"body": "private"}}]}})
    command = [sys.executable, ROOT / "scripts/export-workflow", added["id"]]
    exported = subprocess.run(command, env=os.environ | n8n.env, capture_output=True, check=True).stdout
    assert exported == (PACKAGE / "workflows/code-review.json").read_bytes()
