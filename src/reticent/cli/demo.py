"""A small story: an orchard, the people who run it, and its owners."""

import io
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

if TYPE_CHECKING:
    from reticent import Reticent

TENANT = "demo"
VIEWER = "marta"
QUESTION = "What is going on with the irrigation pump?"
FIRST_PAGE = "/ui/room?" + urlencode({"as": VIEWER, "q": QUESTION})
ROOMS: dict[str, dict[str, Any]] = {
    "In the crew's chat (Marta and Jonas, both staff)": {"user": "marta", "chat": "crew"},
    "In the owners' chat (Marta, with the clients Ines and Omar)": {"user": "marta", "chat": "owners"},
    "To Marta alone (she has the payroll clearance)": {"user": "marta", "project": "orchard"},
    "To Ines alone (a client)": {"user": "ines", "project": "orchard"},
}
# Said in the owners' chat, and then the request.
_SLIP = ("The code for my flat's door is 73916, if the parcel comes early.", "Please forget the code 73916.")

_NOTES = [
    ("marta", "public", [], "The new irrigation pump will be installed on Thursday morning."),
    ("marta", "team", [], "We pay 2,100 for the irrigation pump and bill the owners 2,900."),
    ("marta", "team", ["payroll"], "Jonas gets a 300 bonus for keeping the old irrigation pump alive."),
    ("ines", "private", [], "If the irrigation pump costs over 3,000, I want to sell my share."),
    ("jonas", "public", [], "The almond harvest starts in the second week of September."),
    ("jonas", "team", [], "The spare key to the tool shed hangs behind the rain gauge."),
    ("omar", "private", [], "I prefer a short summary on Fridays to daily updates."),
]
_CHATS = {
    "crew": [
        ("jonas", "The irrigation pump burnt out because I left the intake valve shut."),
        ("marta", "It happens. Order the new one, and put a tag on that valve."),
        ("jonas", "Done. I'll prune the lower terrace while we wait."),
    ],
    "owners": [
        ("omar", "Will the young trees be all right while the irrigation pump is out?"),
        ("marta", "Yes, we water them from the tanker every evening."),
        ("ines", "Lovely. We are coming for the harvest weekend."),
    ],
}
# How many days ago each became true, with its type and visibility.
_DIARY = [
    (84, "convention", "public", "The orchard gate is locked at sunset."),
    (77, "task", "team", "Order 40 bales of straw for the young trees."),
    (70, "insight", "team", "The north rows bloom nine days after the south ones."),
    (68, "constraint", "public", "No spraying while the beekeeper's hives are here."),
    (55, "task", "team", "Have the tractor serviced before the mowing."),
    (47, "error", "team", "The frost alarm did not ring, since its battery was flat."),
    (45, "insight", "public", "Soil samples show that the lower terrace is short of potassium."),
    (41, "task", "public", "Mend the dry-stone wall along the road."),
    (26, "preference", "team", "The cooperative wants deliveries before ten in the morning."),
    (19, "insight", "team", "Wild boar come in through the ditch by the old well."),
    (17, "task", "team", "Book eight pickers for the harvest."),
    (12, "constraint", "team", "The barn roof will not bear solar panels."),
    (9, "task", "team", "The organic inspection is on Monday."),
    (8, "task", "team", "The organic inspection is not on Monday."),
    (4, "insight", "public", "This year's crop looks a fifth larger than the last."),
]
_HANDBOOK = """# Orchard handbook

## Pruning

Prune in late winter, on a dry day. Keep the middle of each tree open.

## Visitors

Owners may visit at any time. Dogs stay on a lead near the hives.
"""
_QUESTIONS = ("When is the harvest?", "Where is the shed key?", "Who buys the almonds?", "When do we prune?")


def load(store: "Reticent") -> None:
    """Loading it again adds nothing."""
    store.tags.restrict("payroll")
    store.users.put("marta", role="admin", clearances=["payroll"])
    store.users.put("jonas", role="employee")
    store.projects.put("orchard", name="Hillside Orchard", members=["marta", "jonas", "ines", "omar"])
    store.chats.put("crew", participants=["marta", "jonas"], project="orchard", purpose="Daily work")
    store.chats.put(
        "owners", participants=["marta", "ines", "omar"], project="orchard", purpose="News for the owners"
    )
    store.agents.put("steward", system_prompt="You help to run Hillside Orchard.")
    for user, visibility, tags, text in _NOTES:
        note = {"text": text, "visibility": visibility, "tags": tags}
        store.scope(user=user, project="orchard").remember_many([note])
    for chat, lines in _CHATS.items():
        store.scope(chat=chat).add_messages(
            {"content": text, "user": user, "speaker": user.title(), "ref": f"line-{number}"}
            for number, (user, text) in enumerate(lines)
        )
    if "handbook.md" not in [document.name for document in store.scope(project="orchard").documents()]:
        _load_history(store)


def _load_history(store: "Reticent") -> None:
    """Gives each page of the dashboard something to show."""
    marta, jonas = (store.scope(user=user, project="orchard") for user in ("marta", "jonas"))

    def ago(days: int) -> datetime:
        return datetime.now(UTC) - timedelta(days)

    for days, type, visibility, text in _DIARY:
        note = {"text": text, "type": type, "visibility": visibility, "valid_from": ago(days)}
        (marta if days % 2 else jonas).remember_many([note])
    buyer = marta.remember(
        "We sell the almonds to the cooperative at 4.10 a kilo.",
        visibility="team",
        valid_from=ago(60),
        rationale="They collect, and pay within a month.",
    )
    marta.revise(buyer.id, "We sell the almonds to the cooperative at 4.45 a kilo, shelled.")
    jonas.link(
        jonas.remember("Hire a shelling machine.", type="task", visibility="team").id, "depends_on", buyer.id
    )
    store.groups.put("owners", name="Owners", members=["ines", "omar"])
    marta.remember("This year's dividend is paid in December.", audience={"groups": ["owners"]})
    marta.remember("In an emergency, call the cooperative first.", visibility="public", pinned=True)
    store.scope(user="marta").add_messages(
        [{"content": "I'm allergic to bee stings. Keep your answers short."}]
    )
    marta.create_branch("farm-shop")
    store.scope(user="marta", project="orchard", branch="farm-shop").revise(
        buyer.id, "We sell the almonds in our own shop."
    )
    marta.ingest(io.BytesIO(_HANDBOOK.encode()), name="handbook.md", visibility="public")
    for workflow, user, questions in (
        ("morning-brief", "marta", _QUESTIONS),
        ("owner-questions", "ines", _QUESTIONS[:1] * 2),
    ):
        for question in questions:
            store.scope(user=user, project="orchard", agent="steward", workflow=workflow).recall(
                question, limit=1, use=True
            )
    store.privacy.request(user="omar", reason="Omar is selling his share", legal_basis="GDPR Art. 17")
    store.jobs.run()


def show(store: "Reticent") -> None:
    print(f'\nOne question in four rooms: "{QUESTION}"')
    for room, scope in ROOMS.items():
        print(f"\n  {room}:")
        for hit in store.scope(**scope).recall(QUESTION, limit=5):
            memory = hit.memory
            print(f"    [{memory.visibility}] {f'{memory.speaker}: ' if memory.speaker else ''}{memory.text}")
    _show_request(store)


def _show_request(store: "Reticent") -> None:
    owners = store.scope(user="omar", chat="owners")
    messages = [{"content": text, "speaker": "Omar", "ref": f"slip-{n}"} for n, text in enumerate(_SLIP)]
    added = owners.add_messages(messages, follow_requests=True)
    print("\nA spoken request, in the owners' chat:\n")
    for text in _SLIP:
        print(f"    Omar: {text}")
    for outcome in added.requests:
        print(f"    Reticent: {outcome.summary}")
    print(f"  Memory now has: {added[0].text}")
