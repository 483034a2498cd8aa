"""A property assistant in a group of staff and clients. It also learns which dashboard each user usually opens."""

from collections import Counter

from reticent import Reticent


def set_up(store: Reticent) -> None:
    store.users.put("nora", role="employee")
    store.users.put("piet", role="employee")
    store.projects.put("dunes", members=["nora", "piet", "quinn"], name="Dune House")
    store.chats.put("dunes-staff", participants=["nora", "piet"], project="dunes")
    store.chats.put("dunes-all", participants=["nora", "piet", "quinn"], project="dunes")
    nora = store.scope(user="nora", project="dunes")
    nora.remember("The boiler will be replaced on 4 March", visibility="public")
    nora.remember("We add 20% to the boiler fitter's price", visibility="team")


def answer(store: Reticent, chat: str, user: str, question: str) -> list[str]:
    """With a language model, `ask(question)` would word these. It would be shown no more than they say."""
    return sorted(
        hit.memory.text for hit in store.scope(user=user, chat=chat).recall(question, min_score=0.5)
    )


def opened(store: Reticent, user: str, dashboard: str) -> None:
    """Each visit is a private message. The habit is one note, whose key makes it take over from the last."""
    own = store.scope(user=user)
    own.add_messages(
        [{"content": f"Opened {dashboard}", "metadata": {"dashboard": dashboard}}], session="visits"
    )
    visits = Counter(visit.metadata["dashboard"] for visit in own.messages("visits", limit=20))
    usual = visits.most_common(1)[0][0]
    own.remember(f"Usually opens the {usual} dashboard", type="preference", key="usual-dashboard")


def usual_dashboard(store: Reticent, user: str) -> str:
    hits = store.scope(user=user).recall("Which dashboard do I usually open?", types=["preference"], limit=1)
    return hits[0].memory.text if hits else "No habit yet"


if __name__ == "__main__":
    with Reticent(tenant="property-example") as store:
        set_up(store)
        for chat in ("dunes-staff", "dunes-all"):
            print(f"{chat}: {answer(store, chat, 'piet', 'What is happening with the boiler?')}")
        for dashboard in ("rent", "energy", "energy"):
            opened(store, "quinn", dashboard)
        for user in ("quinn", "piet"):
            print(f"{user}: {usual_dashboard(store, user)}")
