"""One user's unique word goes through every feature. After their erasure, it is nowhere."""

import io
import json
import re
import shutil
import subprocess
import tempfile
import threading
from pathlib import Path

import pytest

from reticent import Reticent
from reticent.db import private
from tests.support import chat_model, faces, platforms, postgres
from tests.support import clock as clocks

WORD, USER = "zqxwombat", "vqkperson"

# Why erasure need not look at these tables, though they have columns of text.
WITHOUT_PERSONAL_TEXT = {
    "access_log": "pseudonyms, ids and the operator's own labels",
    "compliance_log": "pseudonyms and fixed words",
    "compliance_heads": "a hash",
    "tombstones": "a 16-bit mark",
    "erased": "ids, and it is emptied by the purge",
    "holds": "no purge runs while there is one on its subject",
    "imported_usage": "numbers, which go with their memory",
    "sign_ins": "hashes of random secrets, which go with their key",
    "idempotency_keys": "keyed hashes, ids and numbers, which keep a retry from undoing the erasure",
    "hash_secret": "a random key",
    "migrations": "the schema's versions",
    "models": "embedders' names",
    "tags": "the operator's",
    "templates": "the operator's",
    "pins": "the operator's",
    "prices": "the operator's",
}


def test_erasure_knows_every_table_that_holds_text(store, clock):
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
    store.keys.create(WORD, user=USER)
    own, eli = store.scope(user=USER, project="villa", agent="bot"), store.scope(user="eli", project="villa")
    eli.remember("The gate is green", visibility="team")

    about = {"tags": [WORD], "metadata": {WORD: WORD}, "source": WORD, "type": WORD, "key": WORD}
    note = own.remember(f"The {WORD} sleeps", visibility="team", rationale=WORD, options=[WORD], **about)
    own.revise(note.id, f"The {WORD} wakes. " + "It digs all night. " * 200)
    own.rate(note.id, 5)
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
    store.privacy.reject(store.privacy.request(user=USER, reason=WORD, legal_basis="Art. 17").id)
    clock.advance(days=31)
    store.jobs.run("extract")
    store.jobs.run("consolidate")
    assert any(WORD in summary.text for summary in room.memories(kinds=["summary"]))


def dumped(url):
    program = Path(postgres.value(url, "SELECT setting FROM pg_config WHERE name = 'BINDIR'"), "pg_dump")
    return subprocess.run([program, url], capture_output=True, text=True, check=True).stdout


def own_memories(store, user):
    """What is theirs and rests on nothing, as their export has it."""
    versions = json.loads(b"".join(store.privacy.export(user=user)))["memories"]
    return [{**version, "links": None} for version in versions if not version["derived_from"]]


@pytest.fixture
def home():
    folder = Path(tempfile.mkdtemp(prefix="reticent-erasure-"))
    yield folder
    private.stop(folder)
    shutil.rmtree(folder)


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
        faces.serving(url, RETICENT_HOME=str(home)) as server,
        faces.client(server, store.keys.create("tests").secret) as api,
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
    for file in home.rglob("*"):
        if file.is_file() and home / "postgres" / "data" not in file.parents:
            places[str(file)] = file.read_text(errors="replace")
    traces = "|".join(form for word in (WORD, USER) for form in (word, word.encode().hex()))
    lines = ((name, line) for name, text in places.items() for line in text.splitlines())
    assert [(name, line[:200]) for name, line in lines if re.search(traces, line)] == []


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
