"""Legal holds, which suspend expiry and purging for a subject."""

from reticent.core.call import Call
from reticent.core.operations import Replay, operation
from reticent.errors import NotFound
from reticent.privacy import subjects
from reticent.privacy.models import Hold, HoldRequest, OneHold


def _find_hold(call: Call, request: HoldRequest, id: str) -> Hold:
    for hold in list_holds.handler(call):
        if hold.id == id:
            return hold
    raise NotFound("The legal hold was released.")


@operation(
    "POST /holds",
    right="compliance",
    scoped=False,
    logged_as="privacy.hold",
    status=201,
    replay=Replay(_find_hold, lambda hold: hold.id),
)
def place_hold(call: Call, request: HoldRequest) -> Hold:
    call.credential.require_unbound("agent", "project")
    subjects.require_exists(call, request)
    return Hold(*call.database.rows("place_hold", by=call.credential.to_sql(), **request.sql_arguments())[0])


@operation("GET /holds", right="compliance", scoped=False, logged_as="privacy.holds")
def list_holds(call: Call) -> list[Hold]:
    call.credential.require_unbound("agent", "project")
    return [Hold(*row) for row in call.database.rows("list_holds", tenant=call.tenant)]


@operation("DELETE /holds/{id}", right="compliance", scoped=False, logged_as="privacy.release")
def release_hold(call: Call, request: OneHold) -> Hold:
    call.credential.require_unbound("agent", "project")
    call.record.subject = request.id
    return Hold(*call.database.rows("release_hold", by=call.credential.to_sql(), id=request.id)[0])
