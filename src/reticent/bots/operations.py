"""The bot's operations: those that the access log records, and those that need one of the store's services."""

from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING

from pydantic import Field

from reticent.bots import accounts, link_codes, rooms
from reticent.bots.events import Standing
from reticent.bots.history import Headcount
from reticent.bots.transaction import transact
from reticent.core.call import Call
from reticent.core.operations import operation
from reticent.core.validation import Input
from reticent.errors import Conflict
from reticent.requests.models import RequestKind

if TYPE_CHECKING:
    from reticent.redaction.service import Redaction
    from reticent.requests.conductor import Conductor
    from reticent.search.searcher import Searcher


class Migration(Input):
    old: str = Field(description="The group's previous address.")
    new: str = Field(description="Its new address.")


class LinkRequest(Input):
    user: str = Field(description="Who sent the code.")
    platform: str = Field(description="Where they sent it.")
    code: str = Field(description="The link code.", repr=False)


class Account(Input):
    names: list[str] = Field(description="All the names of one account on a platform.")
    at: int = Field(description="The event's Unix time.")
    standing: Standing | None = Field(None, description="What the platform says of its role.")


class NumberChange(Account):
    old_names: list[str] = Field(description="The account's names before the change.")


class Delivery(Input):
    address: str = Field(description="The chat's address.")
    ref: str = Field(description="The message's ref.")
    text: str = Field(description="Its text.")
    sent: int = Field(description="Its Unix time.")


class MemberCheck(Input):
    chat: str = Field(description="The chat that was checked.")
    began: datetime = Field(description="The database's time before the platform was asked.")
    gone: list[str] = Field([], description="The participants who have left.")
    confirmed: set[str] | None = Field(None, description="Everyone in the group, if that is known.")
    count: Headcount | None = Field(None, description="What the platform said, if it answered.")


class Departure(Input):
    chat: str = Field(description="The group.")
    user: str = Field(description="The participant who is no longer in it.")


class Requests(Input):
    texts: list[str] = Field(description="Messages that hold requests.", repr=False)


@operation(right="admin", scoped=False, logged_as="chats.merge")
def migrate_group(call: Call, request: Migration) -> None:
    transact(call.caller, rooms.migrate, request.old, request.new)


@operation(right="admin", scoped=False, logged_as="users.link")
def link_accounts(call: Call, request: LinkRequest) -> link_codes.LinkOutcome:
    call.record.subject, call.record.subject_kind = request.user, "user"
    return transact(call.caller, link_codes.redeem, request.user, request.platform, request.code)


@operation(right="admin", scoped=False, logged="never")
def identify_account(call: Call, request: Account, redaction: "Redaction") -> accounts.Sender:
    """Return the user whose account had these names at that time. The logs hide the names from now on."""
    redaction.names.hide_in_logs(*request.names)
    account = (request.names, request.at, request.standing)
    with suppress(Conflict):
        return transact(call.caller, accounts.identify, *account)
    # An open erasure forbids merging its user.
    return transact(call.caller, accounts.identify, *account, may_merge=False)


@operation(right="admin", scoped=False, logged="never")
def change_number(call: Call, request: NumberChange, redaction: "Redaction") -> None:
    redaction.names.hide_in_logs(*request.old_names, *request.names)
    transact(call.caller, accounts.change_number, request.old_names, request.names, request.at)


@operation(right="admin", scoped=False, logged="never")
def is_replayed_delivery(call: Call, request: Delivery, redaction: "Redaction") -> bool:
    """Return whether this message was stored before, and then forgotten or erased."""
    [draft] = redaction.apply(call.database, call.tenant, [{"text": request.text}])
    return bool(
        call.database.value("is_replayed_delivery", tenant=call.tenant, **request.set_fields() | draft)
    )


@operation(right="admin", scoped=False, logged="never")
def kinds_pointing_back(call: Call, request: Requests, conductor: "Conductor") -> list[RequestKind]:
    """Return which of forgetting and confiding these messages ask for the message before them."""
    found = (one for text in request.texts for one in conductor.recogniser.requests_in(text))
    pointing = (one for one in found if one.points_to == "earlier" and not (one.values or one.is_deferred))
    return sorted({one.kind for one in pointing if one.kind in ("confide", "forget")})


@operation(right="admin", scoped=False, logged="never")
def apply_member_check(call: Call, request: MemberCheck, searcher: "Searcher") -> datetime | None:
    """Return the period in which the chat's newest stranger was found or suspected, or None."""
    check = (request.chat, request.gone, request.confirmed, request.began, request.count)
    since = transact(call.caller, rooms.apply_member_check, *check)
    if searcher.results:
        searcher.results.clear(call.tenant)
    return since


@operation(right="admin", scoped=False, logged="never")
def remove_departed(call: Call, request: Departure, searcher: "Searcher") -> None:
    transact(call.caller, rooms.remove_gone, request.chat, [request.user])
    if searcher.results:
        searcher.results.clear(call.tenant)
