"""The setting redact_stored."""

import json

import pytest

from reticent import InvalidInput, LimitExceeded
from reticent.answers.proxy import chat_completions
from reticent.core.client import invoke
from reticent.store import application_of
from tests.support import chat_model, postgres, texts

ADDRESS = "hush@example.com"


@pytest.fixture
def model():
    with chat_model.serving() as running:
        yield running


def test_nothing_is_redacted_by_default(ana):
    assert ana.remember(ADDRESS).text == ADDRESS


@pytest.mark.slow
def test_no_write_leaves_the_address_in_any_table(open_store, model, url, tenant):
    fact = json.dumps({"facts": [{"text": f"Her address is {ADDRESS}", "key": "address", "sources": [1]}]})
    model.says = lambda request: fact if "response_format" in request else f"Try {ADDRESS}"
    store = open_store(redact_stored=["email"], llm_url=model.url, llm_model="plain", extract_facts=True)
    ana = store.scope(user="ana")
    note = ana.remember(ADDRESS, metadata={ADDRESS: [ADDRESS]}, rationale=ADDRESS, options=[ADDRESS])
    ana.remember_many([f"Many {ADDRESS}"])
    ana.revise(note.id, f"Now {ADDRESS}", metadata={"to": ADDRESS})
    ana.link(note.id, "cites", url=f"https://example.com/?to={ADDRESS}")
    call = {"id": "c", "function": {"name": "send", "arguments": json.dumps({"to": f"é\n{ADDRESS}"})}}
    [sent] = ana.add_messages([{"role": "assistant", "tool_calls": [call]}])
    assert ana.ask(f"Is it {ADDRESS}?").text == f"Try {ADDRESS}"
    application_of(store).background.wait_for(("job", "extract", tenant))
    store.jobs.run("extract")

    assert json.loads(sent.tool_calls[0]["function"]["arguments"]) == {"to": "é\n[email]"}
    assert {"Now [email]", "Is it [email]?", "Try [email]", "Her address is [email]"} <= set(
        texts(ana.memories())
    )
    for table in postgres.tables(url):
        rows = f"SELECT count(*) FROM reticent.{table} t WHERE t::text LIKE %s AND t::text LIKE %s"
        assert postgres.value(url, rows, [f"%{ADDRESS}%", f"%{tenant}%"]) == 0, table
    ana.unlink(note.id, "cites", url=f"https://example.com/?to={ADDRESS}")
    assert ana.links(note.id) == []


def test_names_include_the_batchs_new_users_and_those_just_made_elsewhere(open_store):
    store = open_store(redact_stored="all")
    open_store().users.put("quilla")
    said = [{"content": "Quilla met Newcomer", "user": "other"}, {"content": "Yes", "user": "newcomer"}]
    assert [(m.text, m.user) for m in store.scope().add_messages(said)] == [
        ("[name] met [name]", "other"),
        ("Yes", "newcomer"),
    ]


def test_proxied_answer_is_still_derived_from_a_redacted_earlier_one(open_store, model):
    ana = open_store(redact_stored=["email"], llm_url=model.url, llm_model="plain").scope(user="ana")
    ana.remember("My parrot is called Rio")
    model.says, history, ids = f"Ask {ADDRESS}", [], []
    for question in ("What is my parrot called?", "And then?"):
        history.append({"role": "user", "content": question})
        invoke(ana, chat_completions, completion={"model": "plain", "messages": history}, options={})
        ids.append([memory for memory in ana.memories() if memory.role == "assistant"][-1].id)
        history.append({"role": "assistant", "content": model.says})
    assert ids[0] in ana.get(ids[1]).derived_from


@pytest.mark.slow
def test_text_that_grows_past_the_limit_is_refused(open_store):
    with pytest.raises(LimitExceeded, match="once it is redacted"):
        open_store(redact_stored="name").scope(user="li").remember("li " * 300_000)


def test_setting_comes_from_the_environment_and_is_checked(cli, monkeypatch, open_store):
    monkeypatch.setenv("RETICENT_REDACT_STORED", "card, phone")
    assert cli.json("remember", f"{ADDRESS} +14155550132")["text"] == f"{ADDRESS} [phone]"
    with pytest.raises(InvalidInput, match=r"RETICENT_REDACT_STORED.*'email'"):
        open_store(redact_stored=["mail"])
