"""Completes the start of an id, for people who type them."""

from uuid import UUID

from reticent.core.call import Call
from reticent.core.fields import Id
from reticent.core.operations import operation
from reticent.core.validation import Input
from reticent.errors import InvalidInput, NotFound


class IdPrefix(Input):
    prefix: Id


@operation(right="admin", scoped=False, writes=False, logged="never")
def complete_id(call: Call, request: IdPrefix) -> str:
    """Return the tenant's one id that starts like this. The operation that gets it decides who may use it."""
    digits = request.prefix.replace("-", "")
    first, last = (UUID(digits.ljust(32, filler)) for filler in "0f")
    ids = call.database.rows("ids_between", tenant=call.tenant, first=first, last=last)
    if not ids:
        raise NotFound(f"No id starts with {request.prefix!r}.")
    if len(ids) > 1:
        raise InvalidInput(f"More than one id starts with {request.prefix!r}. Type more of it.")
    return str(ids[0][0])
