"""A journal companion. Its prompt has the writer's goal, their recent entries, and older ones that are alike."""

from datetime import UTC, datetime, timedelta

from reticent import Context, Reticent

ENTRIES = {
    200: "My left knee ached after the hill run. Two days of rest and slower descents cured it.",
    90: "Baked sourdough with Mia. The crust finally came out right.",
    3: "Easy 5 km along the river.",
    2: "A long day at work, and no time to train.",
    1: "Slept nine hours, and feel fresh.",
}


def set_up(store: Reticent) -> None:
    store.users.put("rosa", goal="Run a half marathon in May")
    store.agents.put("companion", system_prompt="You are a kind journal companion. Ask one good question.")
    today = datetime.now(UTC).date()
    store.scope(user="rosa").remember_many(
        {"text": text, "type": "entry", "valid_from": today - timedelta(days)}
        for days, text in ENTRIES.items()
    )


def reflect(store: Reticent, user: str, entry: str) -> Context:
    """Give the result's `messages` to any chat model. The entry is stored afterwards, or it would find itself."""
    journal = store.scope(user=user, agent="companion")
    context = journal.context(entry, types=["entry"], limit=1, max_tokens=1500)
    journal.remember(entry, type="entry")
    return context


if __name__ == "__main__":
    with Reticent(tenant="journal-example") as store:
        set_up(store)
        print(reflect(store, "rosa", "My knee hurts after today's long run.").text)
