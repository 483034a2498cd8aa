"""Checks on the subject of an erasure, a hold or an export: that the caller may act on it, and that it exists."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import SequenceMatcher

from reticent.core.call import Call
from reticent.core.credentials import Credential
from reticent.errors import Forbidden, NotFound
from reticent.privacy.models import Subject

_MAX_SUGGESTIONS = 5
_MIN_SIMILARITY = 0.75


def is_compliance_officer(credential: Credential) -> bool:
    return "compliance" in credential.rights and credential.bound.keys() <= {"user"}


def require_own_user(call: Call, user: str | None) -> None:
    """Refuse a subject that is not a user, or is another user than the one that the credential is bound to."""
    own = call.credential.bound.get("user")
    fix = "Use an unbound credential with the right compliance."
    if user is None:
        raise Forbidden(f"This credential may do this only for a user. {fix}")
    if own is not None and _resolve_alias(call, own) != _resolve_alias(call, user):
        raise Forbidden(f"This credential is bound to the user {own!r}, and may do this for no other. {fix}")


def require_exists(call: Call, subject: Subject) -> None:
    """Raise NotFound for an unknown subject, so that a mistyped id never looks like success."""
    # A credential's own user counts even before their first write.
    if subject.user is not None and subject.user == call.credential.bound.get("user"):
        return
    database, tenant, kind, name = call.database, call.tenant, subject.subject_kind, subject.subject
    is_listed, is_logged = database.rows("subject_presence", tenant=tenant, kind=kind, name=name)[0]
    if is_listed:
        return
    if kind == "agent" and not is_logged:
        is_logged = database.value("agent_has_acted", tenant=tenant, name=name)
    similar = _similar_ids(name, (id for (id,) in database.rows("subject_names", tenant=tenant, kind=kind)))
    # Someone who has only read appears only in the log. So does a mistyped id that was once looked up.
    if is_logged and not similar:
        return
    may_suggest = is_compliance_officer(call.credential)
    message = f"There is no {kind} {name!r}, so nothing was done."
    if may_suggest and similar:
        message += f" Did you mean {' or '.join(map(repr, similar))}?"
    else:
        message += " Ids are case-sensitive, and it may have been erased."
    if may_suggest and kind == "user":
        message += " For someone who has written nothing, but is named by others, add the user first."
    raise NotFound(message)


def _resolve_alias(call: Call, user: str) -> str:
    return str(call.database.value("resolve_subject", tenant=call.tenant, subject_kind="user", subject=user))


def _similar_ids(name: str, ids: Iterable[str]) -> list[str]:
    target = _fold(name)
    matcher = SequenceMatcher(b=target)
    matches = []
    for id in ids:
        matcher.set_seq1(folded := _fold(id))
        if matcher.quick_ratio() >= _MIN_SIMILARITY and matcher.ratio() >= _MIN_SIMILARITY:
            matches.append((-matcher.ratio(), id))
        elif target in re.split(r"[\W_]+", folded) or folded in re.split(r"[\W_]+", target):
            matches.append((0, id))
    return [id for _, id in sorted(matches)[:_MAX_SUGGESTIONS]]


def _fold(name: str) -> str:
    """Remove case and accents."""
    letters = unicodedata.normalize("NFKD", name.strip().casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
