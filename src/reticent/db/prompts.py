"""What the database holds for a prompt, beside its hits."""

from dataclasses import dataclass
from itertools import groupby

from reticent.db.database import Database
from reticent.model.fields import ModelTier
from reticent.model.memory import Memory
from reticent.model.scope import Asker

_RECENT = 3


@dataclass(frozen=True)
class Situation:
    """The result of the SQL function _situation. The defaults are for when the database is down."""

    user: str | None = None
    is_alone: bool = False
    has_memory: bool = True
    agent_name: str | None = None
    agent_prompt: str | None = None
    model: str | None = None
    model_tier: ModelTier = "standard"
    chat_purpose: str | None = None
    user_goal: str | None = None
    template_version: int = 0
    template_text: str | None = None


def situation(database: Database, asker: Asker, template: str) -> Situation:
    return Situation(*database.rows("situation", scope=asker.described(), template=template)[0])


def recent(database: Database, asker: Asker, session: str | None) -> tuple[Memory | None, list[list[Memory]]]:
    """Return the session's own summary, and the last entries and other sessions, oldest first."""
    rows = database.rows("recent", scope=asker.described(), session=session, most=_RECENT)
    places = {place: [Memory(*row[1:]) for row in some] for place, some in groupby(rows, lambda row: row[0])}
    own = places.pop(0, None)
    return own[0] if own else None, [places[place] for place in sorted(places, reverse=True)]
