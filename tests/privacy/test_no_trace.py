"""One user's unique word goes through every feature. After their erasure, it is nowhere."""

import asyncio
import io
import json
import re
import shutil
import subprocess
import tempfile
import threading
from pathlib import Path

import httpx2
import psycopg
import pytest

from reticent import Reticent
from reticent.core.credentials import RIGHTS
from reticent.db import private
from tests.dashboard.forms import post_and_confirm
from tests.support import chat_model, interfaces, platforms, postgres
from tests.support import clock as clocks

# No other test may use these: the whole of a shared database is searched for them.
WORD, USER = "zqxquokka", "vqkperson"

# Why erasure need not look at these tables, though they have columns of text.
WITHOUT_PERSONAL_TEXT = {
    "compliance_log": "pseudonyms and fixed words",
    "compliance_heads": "a hash",
    "tombstones": "a 16-bit mark, and hashes of other names, which go with their own purge",
    "replay_marks": "keyed hashes, none of a name alone, which keep a replay from undoing the erasure",
    "erased": "ids, and it is emptied by the purge",
    "forgettings": "ids and pseudonyms",
    "holds": "no purge runs while there is one on its subject",
    "import_members": "ids and a format's name, which go with their memory",
    "imported_usage": "numbers, which go with their memory",
    "sign_ins": "hashes of random secrets, which go with their key",
    "oauth_tokens": "hashes of random secrets and what an app registered, which go with their key",
    "responses": "a hash of a random id, and ids and names of tools",
    "idempotency_keys": "keyed hashes, ids and numbers, which keep a retry from undoing the erasure",
    "tenant_settings": "the operator's",
    "hash_secret": "a random key",
    "migrations": "the schema's versions",
    "code_versions": "checksums of the schema's code",
    "models": "embedders' names",
    "groups": "the operator's",
    "tags": "the operator's",
    "templates": "the operator's",
    "pins": "the operator's",
    "prices": "the operator's",
    "bot_updates": "numbers and times",
}


def test_erasure_knows_every_table_that_holds_text(store, clock):
    store.users.put("ana")
    with_text = """
        SELECT DISTINCT relname FROM pg_class c JOIN pg_attribute ON attrelid = c.oid JOIN pg_type t ON t.oid = atttypid
        WHERE relnamespace = 'reticent'::regnamespace AND relkind IN ('r', 'p') AND NOT relispartition AND attnum > 0
          AND ltrim(typname, '_') IN ('text', 'varchar', 'bpchar', 'json', 'jsonb', 'bytea', 'halfvec', 'vector')
    """
    tables = {name for (name,) in postgres.query(clock.url, with_text)}
    assert tables - set(store.privacy.preview(user="ana").tables) == set(WITHOUT_PERSONAL_TEXT)


def as_the_model(request):
    task = request.get("response_format", {}).get("json_schema", {}).get("name")
    said = WORD if WORD in json.dumps(request) else "gardening"
    if task == "Facts":
        return json.dumps({"facts": [{"text": f"They like {said}", "key": said, "sources": [1]}]})
    return (
        json.dumps({"summary": f"It was about {said}.", "contradictory": True}) if task else f"About {said}."
    )


def use_the_bot(store, whatsapp):
    platforms.connect(store, whatsapp)
    for text, group in ((f"My {WORD} purrs", "g1"), (f"/remember {WORD}", None), ("/link", None)):
        whatsapp.say(None, text, group, from_user_id=WORD)


def use_every_feature(store, clock, api):
    aliases = [f"telegram:{WORD}", f"whatsapp:{WORD}"]
    store.users.put(USER, role="employee", goal=f"Find a {WORD}", aliases=aliases)
    store.users.put("eli", role="employee")
    store.projects.put("villa", members=[USER, "eli"])
    store.chats.put("staff", participants=[USER, "eli"], project="villa")
    store.chats.put(f"dm-{USER}", participants=[USER], purpose=WORD)
    store.groups.put("hr", members=[USER, "eli"])
    store.keys.create(WORD, user=USER)
    own, eli = store.scope(user=USER, project="villa", agent="bot"), store.scope(user="eli", project="villa")
    gate = eli.remember("The gate is green", visibility="team")

    about = {"tags": [WORD], "metadata": {WORD: WORD}, "source": WORD, "type": WORD, "key": WORD}
    note = own.remember(f"The {WORD} sleeps", visibility="team", rationale=WORD, options=[WORD], **about)
    own.revise(note.id, f"The {WORD} wakes. " + "It digs all night. " * 200)
    fence = eli.remember("The fence is low", visibility="team", derived_from=[gate.id])
    own.revise(fence.id, f"The fence keeps no {WORD} out", tags=[WORD], metadata={WORD: WORD})
    own.link(fence.id, WORD, url=f"https://example.com/{WORD}")
    own.rate(note.id, 5)
    own.remember(f"A {WORD} for HR", audience={"groups": ["hr"], "users": ["eli"]})
    store.scope().remember("The keys are in the drawer", key="keys", audience={"users": [USER, "eli"]})
    own.link(note.id, WORD, url=f"https://example.com/{WORD}")
    eli.link(next(iter(eli.memories())).id, "depends_on", note.id)
    eli.remember(f"So the {WORD} is nocturnal", derived_from=[note.id])
    own.remember_many([f"The {WORD} opens at 9.", f"um, the {WORD} opens at 9", f"The {WORD} opens at 10."])
    own.forget(own.remember(f"A {WORD} slip").id)
    own.create_branch(WORD)
    store.scope(user=USER, project="villa", branch=WORD).revise(note.id, f"The {WORD} flies")

    call = {"id": WORD, "type": "function", "function": {"name": WORD, "arguments": "{}"}}
    own.add_messages([{"content": f"My {WORD} is ill.", "speaker": WORD, "ref": WORD}], session=WORD)
    own.add_messages([{"role": "assistant", "content": "", "tool_calls": [call]}], session=WORD)
    own.set_session_ttl(WORD, 10**8)
    store.scope(user=USER, chat=f"dm-{USER}").add_messages([{"content": f"A secret {WORD}"}])
    room = store.scope(chat="staff")
    room.add_messages([{"user": USER, "content": f"I saw a {WORD} by the shed."}])
    store.jobs.run("extract")
    room.add_messages([{"user": "eli", "content": "The plumber comes on Tuesday."}])
    for words in ("dig", "burrow"):
        own.ingest(io.BytesIO(f"# {WORD}\n\nThey {words}.".encode()), name=f"{WORD}.md")
    own.import_file(io.BytesIO(f"speaker,text,at\n{WORD},A {WORD},2024-01-13".encode()), name=f"{WORD}.csv")
    own.recall(WORD, use=True)
    own.ask(f"Where is my {WORD}?")
    keyed = {"json": {"user": USER, "text": f"One {WORD}"}, "headers": {"Idempotency-Key": WORD + USER}}
    assert api.post("/v1/memories", **keyed).status_code == 201
    assert api.post("/v1/recall", json={"user": USER, "query": WORD}).json()["hits"]
    assert api.get("/v1/memories/x", params={"user": USER}).status_code == 404
    assert api.get(api.post("/v1/exports", json={"user": USER}).json()["path"]).status_code == 200
    store.debug.why(note.id, WORD, user=USER)
    store.privacy.release(store.privacy.hold(user=USER, reason=WORD).id)
    store.privacy.reject(store.privacy.request(user=USER, reason=WORD, legal_basis=WORD).id)
    clock.advance(days=31)
    store.jobs.run("extract")
    store.jobs.run("consolidate")
    assert any(WORD in summary.text for summary in room.memories(kinds=["summary"]))


def use_mcp(store, api, word):
    def call(tool, **arguments):
        message = {"jsonrpc": "2.0", "id": word, "method": "tools/call"}
        message["params"] = {"name": tool, "arguments": arguments}
        accept = {"Accept": "application/json, text/event-stream"}
        return api.post("/mcp", params={"user": USER}, json=message, headers=accept).json()["result"]

    id = call("remember", text=f"A {word}", tags=[word], source=word, key=word)["structuredContent"]["id"]
    assert not call("revise", id=id, text=f"Two {word}", metadata={word: word})["isError"]
    assert not any(call(tool, query=word)["isError"] for tool in ("recall", "context"))
    assert all(call(tool, **{word: word})["isError"] for tool in ("recall", word))


def use_crew(store, api, word):
    def post(route, **fields):
        return api.post(f"/memories/{route}", json={"crewId": "data", "sourceDomain": word, **fields})

    assert post("write", content=f"A {word}", tags=[word]).status_code == 201
    assert post("read", query=f"A {word}", taskType=word).json()["memories"]
    assert post("search", query=f"A {word}").json()["results"]
    assert post("read", query=word, projectId="nowhere").status_code == 404


def use_frameworks(store, api, word):
    from reticent.integrations.langgraph import ReticentStore
    from reticent.integrations.openai_agents import ReticentSession

    items, session = ReticentStore(store.scope(user=USER)), ReticentSession(word, store.scope(user=USER))
    for value in ("old", "new"):
        items.put((USER, word), word, {word: f"{value} {word}"}, ttl=60)
    assert items.search((USER,), query=word)
    call = {"type": "function_call", "call_id": word, "name": word, "arguments": "{}"}
    output = {"type": "function_call_output", "call_id": word, "output": word * 5000}
    asyncio.run(session.add_items([{"role": "user", "content": word}, call, output]))
    assert asyncio.run(session.pop_item()) == output


def use_dashboard(store, api, word):
    with httpx2.Client(base_url=api.base_url, follow_redirects=True, timeout=60, trust_env=False) as browser:
        page = browser.post("/ui/sign-in", data={"key": api.headers["Authorization"].split()[1]})
        csrf = re.search(r'name="csrf" value="(\w+)"', page.text)[1]
        for path, fields in {
            "memories/add": {"text": f"A {word}", "type": word, "tags": word},
            "memories/upload": {"step": "store", "ticket": word},
            "mine/goal": {"goal": word},
            "mine/export": {"format": "csv", "with_access": "yes"},
            "mine/erasure": {"reason": word, "legal_basis": f"{USER} asks"},
        }.items():
            files = {"file": (f"{word}.md", f"# {word}\n\nIt digs.")} if "step" in fields else None
            post_and_confirm(browser, f"/ui/{path}", {"csrf": csrf, **fields}, files=files).raise_for_status()
        for path, fields in {
            "memories": {"q": word, "tag": word},
            "room": {"q": word, "chat": "staff"},
            "audit": {"user": USER, "workflow": word},
            "insights": {},
        }.items():
            browser.get(f"/ui/{path}", params=fields).raise_for_status()


def use_proxy(store, api, word):
    body = {"model": "plain", "user": USER, "messages": [{"role": "user", "content": f"My {word} is ill"}]}
    api.post("/v1/chat/completions", json=body).raise_for_status()


def use_sql(store, api, word):
    with psycopg.connect(store.keys.create_login(word, user=USER).secret, autocommit=True) as login:
        postgres.call(login, "remember", text=f"A {word}", workflow=word, request_id=word)
        postgres.call(login, "add_document", name=word, chunks=[word])
        assert postgres.call(login, "recall", query=word, workflow=word)


def dumped(url):
    program = Path(postgres.value(url, "SELECT setting FROM pg_config WHERE name = 'BINDIR'"), "pg_dump")
    return subprocess.run([program, url], capture_output=True, text=True, check=True).stdout


def traces_in(home, places):
    for file in home.rglob("*"):
        if file.is_file() and home / "postgres" / "data" not in file.parents:
            places[str(file)] = file.read_text(errors="replace")
    traces = "|".join(form for word in (WORD, USER) for form in (word, word.encode().hex()))
    lines = ((name, line) for name, text in places.items() for line in text.splitlines())
    return [(name, line[:200]) for name, line in lines if re.search(traces, line)]


def own_memories(store, user):
    """What is theirs and rests on nothing, as their export has it."""
    versions = json.loads(b"".join(store.privacy.export(user=user)))["memories"]
    return [
        {**version, "links": None, "readers": None} for version in versions if not version["derived_from"]
    ]


@pytest.fixture
def home():
    folder = Path(tempfile.mkdtemp(prefix="reticent-erasure-"))
    yield folder
    private.stop(folder)
    shutil.rmtree(folder)


@pytest.mark.slow
def test_after_erasure_the_word_and_the_id_are_nowhere(home, caplog):
    caplog.set_level("DEBUG", "reticent")
    url = private.ensure_running(home)
    with (
        clocks.injected(url) as clock,
        chat_model.serving() as model,
        platforms.serving(platforms.WhatsApp()) as whatsapp,
        Reticent(
            home=home, llm_url=model.url, llm_model="plain", extract_facts=True, **whatsapp.settings
        ) as store,
        interfaces.serving(url, RETICENT_HOME=str(home)) as server,
        interfaces.client(server, store.keys.create("tests").secret) as api,
    ):
        model.says = as_the_model
        use_every_feature(store, clock, api)
        use_the_bot(store, whatsapp)
        before = own_memories(store, "eli")
        assert WORD in dumped(url)

        erasure = store.privacy.erase(user=USER, reason=f"{USER} lost a {WORD}", immediately=True)
        receipt = store.privacy.receipt(erasure.id)
        assert len(store.scope(user=USER).recall(WORD, kinds=["message"])) == 0
        store.jobs.run()

        assert receipt.complete
        assert own_memories(store, "eli") == before != []
        assert (store.audit.verify(receipt.log_head).ok, store.debug.drift(full=True).findings) == (True, [])
        places = {
            "dump": dumped(url),
            "server": server.log.read_text(),
            "log": caplog.text,
            "receipt": repr(receipt),
        }
    assert traces_in(home, places) == []


@pytest.mark.slow
def test_what_came_through_any_face_is_nowhere_either(home, monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
    url, ways = (
        private.ensure_running(home),
        [use_mcp, use_crew, use_frameworks, use_dashboard, use_proxy, use_sql],
    )
    with (
        chat_model.serving() as model,
        Reticent(home=home) as store,
        interfaces.serving(
            url, RETICENT_HOME=str(home), RETICENT_LLM_URL=model.url, RETICENT_LLM_MODEL="plain"
        ) as server,
    ):
        model.says = as_the_model
        store.users.put(USER, role="employee")
        store.chats.put("staff", participants=[USER, "eli"])
        with interfaces.client(server, store.keys.create("hers", user=USER, rights=RIGHTS).secret) as api:
            for use in ways:
                use(store, api, f"{WORD}{use.__name__}")
        before = dumped(url)
        assert [use for use in ways if f"{WORD}{use.__name__}" not in before] == []

        receipt = store.privacy.receipt(store.privacy.erase(user=USER, immediately=True).id)

        assert receipt.complete
        places = {"dump": dumped(url), "server": server.log.read_text()}
    assert traces_in(home, places) == []


@pytest.mark.parametrize("job", ["extract", "consolidate"])
def test_job_that_was_running_cannot_bring_it_back(open_store, clock, job):
    is_asked, is_erased = threading.Event(), threading.Event()

    def slowly(request):
        is_asked.set()
        is_erased.wait()
        return as_the_model(request)

    with chat_model.serving() as model:
        model.says = slowly
        working = open_store(clock.url, llm_url=model.url, llm_model="plain", extract_facts=True)
        store = open_store(clock.url)
        writer = working if job == "extract" else store
        writer.scope(user=USER).add_messages([{"content": f"My {WORD} is ill."}, {"content": "It is sad."}])
        clock.advance(days=31)
        running = threading.Thread(target=working.jobs.run, args=[job])
        running.start()
        assert is_asked.wait(60)
        try:
            store.privacy.erase(user=USER, immediately=True)
        finally:
            is_erased.set()
            running.join()
    assert not re.search(f"{WORD}|{USER}", dumped(clock.url))
