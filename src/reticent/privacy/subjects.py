"""Checks that the subject of an erasure, a hold or an export exists, so that a mistyped id never looks like success."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import SequenceMatcher

from reticent.db.database import Database
from reticent.errors import NotFound
from reticent.privacy.models import Subject

_MOST_SUGGESTED = 5
_LEAST_SIMILARITY = 0.75


def require(database: Database, tenant: str, subject: Subject, *, suggest: bool) -> None:
    """Raise NotFound for an unknown subject. With `suggest`, the error names similar ids."""
    kind, name = subject.subject_kind, subject.subject
    is_listed, is_logged = database.rows("subject_presence", tenant=tenant, kind=kind, name=name)[0]
    if is_listed:
        return
    if kind == "agent" and not is_logged:
        is_logged = database.rows("agent_has_acted", tenant=tenant, name=name)[0][0]
    similar = _similar(name, (id for (id,) in database.rows("subject_names", tenant=tenant, kind=kind)))
    # Someone who has only read is known only to the log. But a mistyped id that was looked up is there too.
    if is_logged and not similar:
        return
    message = f"There is no {kind} {name!r}, so nothing was done."
    if suggest and similar:
        message += f" Did you mean {' or '.join(map(repr, similar))}?"
    else:
        message += " Ids are case-sensitive, and it may have been erased."
    if suggest and kind == "user":
        message += " For someone who has written nothing, but is named by others, add the user first."
    raise NotFound(message)


def _similar(name: str, ids: Iterable[str]) -> list[str]:
    wanted = _folded(name)
    matcher = SequenceMatcher(b=wanted)
    found = []
    for id in ids:
        matcher.set_seq1(folded := _folded(id))
        if matcher.quick_ratio() >= _LEAST_SIMILARITY and matcher.ratio() >= _LEAST_SIMILARITY:
            found.append((-matcher.ratio(), id))
        elif wanted in re.split(r"[\W_]+", folded) or folded in re.split(r"[\W_]+", wanted):
            found.append((0, id))
    return [id for _, id in sorted(found)[:_MOST_SUGGESTED]]


def _folded(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name.strip().casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
