"""Warnings for a member or participant who is not a known user. Such a name becomes a new client, and may be a typo."""

import logging
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from reticent.access.directory import Directory
from reticent.access.models import Chat, Group, Project
from reticent.core.call import Call
from reticent.db.database import run

log = logging.getLogger("reticent")

# Each costs a search for similar names. Any further users share one warning.
_MAX_WARNINGS = 20
_MIN_SIMILARITY = 0.65
_EFFECTS: dict[type, str] = {
    Chat: "While a client is in the chat, team memories are withheld there.",
    Project: "A client reads none of the project's team memories, and they are withheld in any chat with one.",
    Group: "As a member, they can read all that is shared with the group.",
}


def new_user_warnings(directory: Directory, kind: type, fields: Mapping[str, Any]) -> list[str]:
    """Call it with a request's fields before the change, while the names are still unknown."""
    names = [fields["user"]] if "user" in fields else fields.get("members") or fields.get("participants")
    if not names:
        return []
    # A credential that is bound to a project must not learn who exists outside it.
    within = {"tenant": directory.credential.tenant, "project": directory.credential.bound.get("project")}
    unknown = [name for (name,) in run(directory.connection, "unknown_users", **within, names=names)]
    if within["project"] is None:
        problem = "not a known user, and becomes a new client"
    else:
        problem = "new to this project, and becomes a new client if there is no such user"
    warnings = []
    for name in unknown[:_MAX_WARNINGS]:
        candidates = [other for (other,) in run(directory.connection, "similar_users", **within, name=name)]
        warnings.append(f"{name!r} is {problem}. {_EFFECTS[kind]}{_suggest(name, candidates)}")
    if rest := unknown[_MAX_WARNINGS:]:
        warnings.append(f"The same holds for {len(rest):,} more: {', '.join(map(repr, rest))}.")
    return warnings


def log_new_users(call: Call, warnings: Sequence[str]) -> None:
    """Logs hold no user's id, so this only points to the result. The command line prints the warnings themselves."""
    if warnings and call.record.source != "cli":
        log.warning(
            "%s was given an unknown user, who became a new client. Team memories are withheld "
            "in a chat with a client. The result's `warnings` have the name, and similar ones.",
            call.record.operation,
        )


def _suggest(name: str, candidates: list[str]) -> str:
    # The candidates come with the likeliest first, so that one wins among equal spellings.
    by_spelling = {other.strip().casefold(): other for other in reversed(candidates)}
    matches = get_close_matches(name.strip().casefold(), by_spelling, cutoff=_MIN_SIMILARITY)
    return f" Did you mean {' or '.join(repr(by_spelling[match]) for match in matches)}?" if matches else ""
