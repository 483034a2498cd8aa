"""A planning assistant: decisions with their reasons, a what-if branch, and "what changed since Monday?"."""

import uuid
from datetime import UTC, datetime, timedelta

from reticent import Reticent, Scope


def changes_since_monday(scope: Scope) -> list[str]:
    today = datetime.now(UTC).date()
    events = scope.changes(today - timedelta(today.weekday()))
    return [
        f"{event.user} {event.change}: {f'{event.before} -> ' if event.before else ''}{event.after}"
        for event in events
    ]


if __name__ == "__main__":
    # A tenant of its own each time, so that the story starts afresh.
    with Reticent(tenant=f"planning-example-{uuid.uuid4()}") as store:
        for user in ("sam", "tess"):
            store.users.put(user, role="employee")
        store.projects.put("launch", members=["sam", "tess"])
        sam, tess = (store.scope(user=user, project="launch") for user in ("sam", "tess"))

        date = sam.remember(
            "We launch in June", visibility="team", rationale="The trade fair", options=["June", "October"]
        )
        venue = sam.remember("Book the hall for the launch", visibility="team", type="task")
        sam.link(venue.id, "depends_on", date.id)

        tess.create_branch("later")
        what_if = store.scope(user="tess", project="launch", branch="later")
        what_if.revise(date.id, "We launch in October", rationale="The audit ends in September")
        for name, scope in (("The plan", sam), ("What if", what_if)):
            decision = scope.recall("When do we launch?", statuses=["accepted"])[0].memory
            print(f"{name}: {decision.text} ({decision.rationale})")
        print("It would affect:", *(memory.text for memory in tess.dependents(date.id)))

        tess.merge_branch("later")
        print("Since Monday:", *changes_since_monday(sam), sep="\n  ")
