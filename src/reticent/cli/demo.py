"""A small story: an orchard, the people who run it, and its owners."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from reticent import Reticent

TENANT = "demo"
VIEWER = "marta"
QUESTION = "What is going on with the irrigation pump?"
ROOMS = {
    "In the crew's chat (Marta and Jonas, both staff)": {"user": "marta", "chat": "crew"},
    "In the owners' chat (Marta, with the clients Ines and Omar)": {"user": "marta", "chat": "owners"},
    "To Marta alone (she has the payroll clearance)": {"user": "marta", "project": "orchard"},
    "To Ines alone (a client)": {"user": "ines", "project": "orchard"},
}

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


def show(store: "Reticent") -> None:
    print(f'\nOne question in four rooms: "{QUESTION}"')
    for room, scope in ROOMS.items():
        print(f"\n  {room}:")
        for hit in store.scope(**scope).recall(QUESTION, limit=5):
            memory = hit.memory
            print(f"    [{memory.visibility}] {f'{memory.speaker}: ' if memory.speaker else ''}{memory.text}")
