"""Works out whom the names in a request mean."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

from reticent.core.call import Call
from reticent.requests.english import confiding

_ASSISTANT = re.compile(r"bot\b|assistant|reticent|^(?:ai|agent|memory)$")


class _Person(NamedTuple):
    id: str
    is_present: bool
    is_staff: bool
    called: list[str]
    groups: list[str]


class Confidants(NamedTuple):
    users: list[str]
    # A name fits no one for certain. It may be anyone's nickname or role, so everyone is left out.
    has_unknown_name: bool
    has_ambiguous_name: bool


def confidants(call: Call, excluded: Sequence[str]) -> Confidants:
    """Return the others who are present, less everyone whom a name could mean."""
    names = [_bare(name) for name in excluded]
    known = _people(call, names)
    present = [person for person in known if person.is_present]
    left_out: list[_Person] = []
    is_unknown = is_ambiguous = False
    for name in names:
        if confiding.STAFF.fullmatch(name) or confiding.CLIENTS.fullmatch(name):
            left_out += [
                person for person in present if person.is_staff == bool(confiding.STAFF.fullmatch(name))
            ]
        elif groups := _groups(call, name):
            left_out += [person for person in present if set(groups) & set(person.groups)]
        elif meant := [person for person in present if _may_mean(name, person)]:
            left_out += meant
            is_ambiguous |= len(meant) > 1
        elif any(name in person.called for person in known):
            # It is an absent user's name, but someone whose name is unknown may have it too.
            left_out += [person for person in present if not person.called]
        elif present:
            left_out, is_unknown = list(present), True
    return Confidants([person.id for person in present if person not in left_out], is_unknown, is_ambiguous)


def is_mention_of_another(addressee: str, agent: str | None) -> bool:
    name = addressee.removeprefix("@").lower()
    return addressee.startswith("@") and name != (agent or "").lower() and not _ASSISTANT.search(name)


def is_someone_else(call: Call, addressee: str) -> bool:
    """Whether a sentence that is said to this name is meant for a person, and not for the assistant."""
    if not addressee or addressee.startswith("@"):
        return is_mention_of_another(addressee, call.principal.scope_value("agent"))
    return call.principal.fields.chat is not None and any(
        addressee.casefold() in _words(called) for person in _people(call, []) for called in person.called
    )


def audience_named(call: Call, given: Sequence[str]) -> dict[str, Any] | None:
    """Return an audience whose users are pseudonyms, or None unless each name means exactly one thing."""
    names = [_bare(name) for name in given]
    people, users, groups, staff = _people(call, names), [], [], False
    for name in names:
        meant = [p.id for p in people if name in (*p.called, *(called.split(" ")[0] for called in p.called))]
        named_groups = _groups(call, name)
        if confiding.STAFF.fullmatch(name) and not (meant or named_groups):
            staff = True
        elif len(meant) + len(named_groups) != 1:
            return None
        users += meant
        groups += named_groups
    pseudonyms = [one for (one,) in call.database.rows("user_pseudonyms", tenant=call.tenant, users=users)]
    return {"users": pseudonyms, "groups": groups, "staff": staff} if names else None


def _people(call: Call, names: list[str]) -> list[_Person]:
    return [_Person(*row) for row in call.rows("people_known", names=names)]


def _groups(call: Call, name: str) -> list[str]:
    return [id for (id,) in call.database.rows("groups_named", tenant=call.tenant, name=name)]


def _bare(name: str) -> str:
    return confiding.BEFORE_NAME.sub("", name.strip().lower())


def _may_mean(name: str, person: _Person) -> bool:
    """Generous, because a miss would tell the secret: Sam fits Samantha, sam_k and Sam Lee."""
    return (
        any(
            word == other
            # Russian declines names.
            or (len(word) > 3 and not word.isascii() and word[:-1] == other[:-1])
            or (min(len(word), len(other)) >= 3 and (word.startswith(other) or other.startswith(word)))
            for word in _words(name)
            for called in (person.id.partition("@")[0].rpartition(":")[2], *person.called)
            for other in _words(called)
        )
        or name in person.called
    )


def _words(name: str) -> list[str]:
    letters = (letter for letter in unicodedata.normalize("NFKD", name) if not unicodedata.combining(letter))
    return re.findall(r"[^\W\d_]+", "".join(letters).casefold())
