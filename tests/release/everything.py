"""A small store that uses every feature, and all that can be read from it."""

import io
import json
from datetime import UTC, datetime

from pydantic_core import to_jsonable_python

from reticent import Reticent
from tests.support import chat_model, platforms, postgres

TENANTS = ("default", "other")
FAR_OFF = "2200-01-01"
SCOPES = {
    "ana": {"user": "ana", "project": "villa"},
    "ben": {"user": "ben", "project": "villa"},
    "owners": {"user": "ana", "chat": "owners"},
    "branch": {"user": "ana", "project": "villa", "branch": "slate"},
    "dana": {"user": "dana"},
    "service": {},
}
QUESTIONS = ("When do the roofers come?", "Which tiles did we choose?", "How is the boiler reset?")


def fill(url):
    """Return the secret of a key that is bound to Ana."""
    with (
        chat_model.serving() as model,
        platforms.serving(platforms.WhatsApp()) as whatsapp,
        Reticent(url, llm_url=model.url, llm_model="plain", extract_facts=True, **whatsapp.settings) as store,
    ):
        model.says = _as_the_model
        _directory(store)
        _memories(store)
        platforms.connect(store, whatsapp)
        for text, group in (("The gutter leaks", "g1"), ("/link", None)):
            whatsapp.say(None, text, group, from_user_id="15550100")
        for job in ("embed", "extract", "consolidate"):
            store.jobs.run(job)
        _privacy(store)
        store.keys.revoke(store.keys.create("lost").id)
        store.keys.create_login("reports")
        secret = store.keys.create("phone", user="ana", expires_at=FAR_OFF, rate_limit=1000).secret
        export = b"".join(store.privacy.export(user="ben", format="jsonl"))
    with Reticent(url, tenant="other") as other:
        other.scope(user="ana").remember("In this tenant, the roofers never come")
        other.projects.put("villa", members=["ben"])
        other.chats.put("owners", participants=["ben"], project="villa")
        other.scope(user="ben").import_file(io.BytesIO(export), name="ben.jsonl")
        other.jobs.run("embed")
    # These would otherwise run out within a month, and the stored copy must read the same in any year.
    postgres.query(url, "UPDATE reticent.erasures SET purge_at = %s WHERE status = 'executed'", [FAR_OFF])
    postgres.query(url, "UPDATE reticent.exports SET expires_at = %s", [FAR_OFF])
    return secret


def read(url):
    """Return, as JSON, what the public library shows. Nothing in it depends on today's date or on ranking."""
    seen = {}
    for tenant in TENANTS:
        with Reticent(url, tenant=tenant) as store:
            # One that a restore repeated has other dates, and no legal basis.
            erasures = [one for one in store.privacy.list().items if one.legal_basis]
            groups = ("users", "agents", "projects", "chats", "tags", "templates", "prices")
            seen[tenant] = {name: getattr(store, name).list() for name in groups} | {
                "keys": [key for key in store.keys.list() if key.login is None],
                "holds": store.privacy.holds(),
                "erasures": erasures,
                "receipts": [store.privacy.receipt(one.id) for one in erasures if one.status == "purged"],
            }
            for name, scope in SCOPES.items() if tenant == "default" else [("ben", {"user": "ben"})]:
                seen[tenant][f"scope {name}"] = _read_scope(store.scope(**scope))
            if tenant == "default":
                ana = store.scope(**SCOPES["ana"])
                seen[tenant] |= {"branches": ana.branches(), "messages": ana.messages("monday")}
    return _ageless(to_jsonable_python(seen))


def as_known(found, known):
    """Leave out the fields that later releases have added."""
    if isinstance(found, dict) and isinstance(known, dict):
        if "prices" in found and "templates" in found:
            # The built-in prices are not stored, and there are more of them.
            models = {price["model"] for price in known["prices"]}
            found = found | {"prices": [price for price in found["prices"] if price["model"] in models]}
        return {name: as_known(value, known[name]) for name, value in found.items() if name in known}
    if isinstance(found, list) and isinstance(known, list) and len(found) == len(known):
        return [as_known(*pair) for pair in zip(found, known, strict=True)]
    return found


def _ageless(value):
    if isinstance(value, dict):
        ageing = ("current_confidence", "value", "archived") if "current_confidence" in value else ()
        return {name: _ageless(inner) for name, inner in value.items() if name not in ageing}
    return [_ageless(inner) for inner in value] if isinstance(value, list) else value


def _read_scope(scope):
    memories = sorted(scope.memories(), key=lambda memory: memory.id)
    return {
        "histories": {memory.id: scope.history(memory.id) for memory in memories},
        "links": [link for memory in memories for link in scope.links(memory.id)],
        "documents": scope.documents(),
        "changes": list(scope.changes(datetime(2000, 1, 1, tzinfo=UTC))),
    }


def _as_the_model(request):
    task = request.get("response_format", {}).get("json_schema", {}).get("name")
    if task == "Facts":
        return json.dumps({"facts": [{"text": "They care about the house", "key": "care", "sources": [1]}]})
    return json.dumps({"summary": "It was about the house.", "contradictory": True}) if task else "On 3 May."


def _directory(store):
    store.tags.restrict("payroll")
    store.users.put(
        "ana", role="employee", clearances=["payroll"], goal="Finish the roof", aliases=["telegram:1"]
    )
    store.agents.put("concierge", system_prompt="You look after the villa.", quota=1000, framework="GDPR")
    store.projects.put("villa", members=["ana", "ben"])
    store.chats.put("owners", participants=["ana", "ben"], project="villa", purpose="The renovation")
    for text in ("Be brief.", "Be brief and kind."):
        store.templates.put("greeting", text)
    store.templates.pin("greeting", 1)
    store.prices.put("plain", input=1, output=2)


def _memories(store):
    ana, ben = store.scope(user="ana", project="villa", agent="concierge"), store.scope(user="ben")
    date = ana.remember("The roofers come on 2 May", visibility="public", valid_from="2025-01-01")
    ana.revise(date.id, "The roofers come on 3 May", valid_from="2025-02-01")
    ana.rate(date.id, 5)
    margin = ana.remember(
        "The roof leaves a 30% margin", visibility="team", tags=["payroll"], expires_at=FAR_OFF
    )
    ana.remember(
        "So the roof pays for the gate", derived_from=[margin.id], metadata={"floor": 2, "é": [None, 1.5]}
    )
    decision = {
        "type": "decision",
        "key": "tiles",
        "visibility": "team",
        "rationale": "Cost",
        "options": ["clay"],
    }
    ana.remember("We chose concrete tiles", valid_from="2025-01-01", **decision)
    tiles = ana.remember("We chose clay tiles", valid_from="2025-03-01", **decision)
    ana.link(tiles.id, "depends_on", date.id)
    ana.link(tiles.id, "quote", url="https://example.com/quote")
    ana.create_branch("slate")
    store.scope(**SCOPES["branch"]).revise(tiles.id, "We chose slate tiles")
    ana.remember_many(["The gate opens at 9.", "um, the gate opens at 9", "The gate opens at 10."])
    ana.forget(ana.remember("A slip of the tongue").id)
    call = {"id": "1", "type": "function", "function": {"name": "weather", "arguments": "{}"}}
    turns = [
        {"content": "Will it rain on the roof?", "ref": "m1", "speaker": "Ana"},
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "content": "Dry all week", "tool_call_id": "1"},
    ]
    ana.add_messages(turns, session="monday")
    ana.set_session_ttl("monday", 100 * 365 * 86400 - 86400)
    store.scope(user="ben", chat="owners").add_messages(
        [{"content": "The shed needs paint", "at": "2025-01-05"}]
    )
    chores = ("I cleared the garden.", "I took the branches away.")
    ben.add_messages([{"content": chore, "at": "2024-06-01"} for chore in chores], session="june")
    for minutes in ("five", "ten"):
        manual = f"# Boiler\n\nTo reset the boiler, hold its button for {minutes} seconds."
        ana.ingest(io.BytesIO(manual.encode()), name="boiler.md", visibility="public")
    ben.import_file(io.BytesIO(b"speaker,text,at\nBen,I sold the van,2024-01-13"), name="diary.csv")
    ben.remember("A tab\t, a line\n, a backslash \\N \\. and 屋根 🏠")
    ben.recall("van", use=True)
    ana.ask(QUESTIONS[0])
    store.scope(user="benjamin").remember("I take my coffee black")
    store.users.merge("benjamin", into="ben")


def _privacy(store):
    for user in ("dana", "gone"):
        store.scope(user=user).remember("I am allergic to walnuts")
    store.privacy.erase(user="gone", legal_basis="Art. 17", immediately=True)
    store.privacy.erase(user="dana", reason="She asked", legal_basis="Art. 17")
    store.privacy.request(user="ben", types=["task"], reason="Tidying up", legal_basis="Art. 17")
    store.privacy.hold(chat="owners", reason="Case 7")
    store.privacy.export_link(user="ana")
