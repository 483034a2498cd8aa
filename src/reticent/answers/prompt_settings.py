"""What the database holds for a prompt, beside its hits."""

from dataclasses import dataclass
from itertools import groupby

from reticent.core.fields import ModelTier
from reticent.core.principal import Principal
from reticent.db.database import Database
from reticent.memories.models import Memory

_RECENT = 3


@dataclass(frozen=True)
class PromptSettings:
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


def situation(database: Database, principal: Principal, template: str) -> PromptSettings:
    return PromptSettings(*database.rows("situation", scope=principal.described(), template=template)[0])


def recent(
    database: Database, principal: Principal, session: str | None
) -> tuple[Memory | None, list[list[Memory]]]:
    """Return the session's own summary, and the last entries and other sessions, oldest first."""
    rows = database.rows("recent", scope=principal.described(), session=session, most=_RECENT)
    places = {place: [Memory(*row[1:]) for row in some] for place, some in groupby(rows, lambda row: row[0])}
    own = places.pop(0, None)
    return own[0] if own else None, [places[place] for place in sorted(places, reverse=True)]


DEFAULT_TEMPLATE = "default"


def read_prompt_settings(call, template):  # TRANSITIONAL
    return situation(call.database, call.principal, template)
