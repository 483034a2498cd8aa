"""Requests about who may hear something: "between us", "tell the team", and the yes that confirms that."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial

from reticent.core import limits
from reticent.memories.reading import latest_messages
from reticent.requests import people, summaries
from reticent.requests.acts import Act, Asked, Changes

# As far back as _under_earlier_requests reaches forward.
_CONVERSATION = timedelta(hours=1)


def confide(asked: Asked, on_topic: Sequence[str]) -> Act:
    """`on_topic` are the speaker's memories on the topic that the request names, if it names one."""
    call, request = asked.call, asked.request
    earlier = [*asked.own_turn_ids, *on_topic]
    if request.points_to == "conversation":
        earlier += own_conversation(asked)
    # The request itself is limited too, since it says that there is a secret, and often what about.
    ids = list(dict.fromkeys([*earlier, *asked.message_ids]))
    points_to = request.points_to
    # With nothing before it, "off the record" announces a secret.
    if points_to == "earlier" and not (request.turn_ids or earlier):
        points_to = "next"
    if not ids or (points_to == "earlier" and not earlier):
        return asked.result("unclear", summaries.CONFIDE_WHAT)
    confidants = people.confidants(call, request.names)
    versions = {
        id: version for id in ids if (version := call.rows("confide", id=id, people=confidants.users)[0][0])
    }
    who = summaries.EXCEPT_NAMED if request.names else summaries.BETWEEN_US
    later = points_to if asked.message and points_to in ("next", "conversation") else "reply"
    return asked.result(
        "done",
        who if confidants.users and versions else summaries.PRIVATE,
        summaries.NAME_UNKNOWN * confidants.has_unknown_name,
        summaries.NAME_AMBIGUOUS * confidants.has_ambiguous_name,
        {"next": summaries.ALSO_NEXT, "conversation": summaries.ALSO_CONVERSATION}.get(later, ""),
        memories=ids,
        changes=Changes(versions=versions),
        limits=later,
    )


def propose_sharing(asked: Asked) -> Act:
    request = asked.request
    ids = asked.own_turn_ids if request.points_to == "earlier" else asked.message_ids
    if not ids or not (request.points_to or request.text):
        return asked.result("unclear", summaries.SHARE_WHAT)
    if (audience := people.audience_named(asked.call, request.names)) is None:
        return asked.result("unclear", summaries.SHARE_WITH_WHOM)
    say = partial(summaries.translated, language=request.language)
    readers = {"staff": summaries.ALL_STAFF, "groups": summaries.NAMED_GROUP, "users": summaries.NAMED_USERS}
    question = say(summaries.CONFIRM_SHARING).format(
        readers=say(summaries.AND).join(say(words) for part, words in readers.items() if audience[part])
    )
    return asked.result("needs_confirmation", question, memories=ids, changes=Changes(audience=audience))


def confirm(asked: Asked) -> Act:
    if not (waiting := [act for act in asked.state.waiting if act.outcome.kind == "share"]):
        return asked.result("nothing", summaries.NOTHING_TO_CONFIRM)
    versions = {
        id: version
        for act in waiting
        for id in act.outcome.memories
        if (version := asked.call.rows("share", id=id, audience=act.changes.audience)[0][0])
    }
    return asked.result("done", summaries.SHARED, memories=list(versions), changes=Changes(versions=versions))


def own_conversation(asked: Asked) -> list[str]:
    """Return the speaker's messages of "this conversation". A session may never end, so only recent ones count."""
    call = asked.call
    user = call.rows("profile_user")[0][0]
    return [
        message.id
        for message in latest_messages(call.database, call.principal, asked.session, limits.RESULTS)
        if (message.user, message.role) == (user, "user")
        and asked.state.now - message.recorded_at < _CONVERSATION
    ]
