"""`store.redaction`: the tenant's setting of what is redacted before text is stored."""

# mypy: disable-error-code="empty-body"

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import BeforeValidator, Field

from reticent.core.call import Call
from reticent.core.caller import REPLAY_AS_DRY_RUN
from reticent.core.client import Client, calls
from reticent.core.fields import SensitiveKind, parse_sensitive_kinds
from reticent.core.operations import ResponseBody, operation
from reticent.core.validation import Input

if TYPE_CHECKING:
    from reticent.redaction.service import Redaction


class RedactionFields(Input):
    kinds: Annotated[list[SensitiveKind], BeforeValidator(parse_sensitive_kinds)] = Field(
        description="The kinds that are redacted before text is stored."
    )


_BODY = ResponseBody(
    RedactionFields, lambda kinds, request: {"kinds": kinds}, lambda body, request: body.kinds
)


@operation("GET /redaction", right="admin", scoped=False, logged_as="redaction.get", body=_BODY)
def get_redaction(call: Call, redaction: "Redaction") -> list[SensitiveKind]:
    return redaction.setting.current(call.database, call.tenant)


@operation(
    "PUT /redaction",
    right="admin",
    scoped=False,
    logged_as="redaction.set",
    replay=REPLAY_AS_DRY_RUN,
    body=_BODY,
)
def set_redaction(call: Call, request: RedactionFields, redaction: "Redaction") -> list[SensitiveKind]:
    call.credential.require_unbound("agent", "project")
    return redaction.setting.set(call.database, call.credential, request.kinds)


class RedactionSetting(Client):
    """The setting applies to every writer in the tenant. Both methods need the right `admin`."""

    @calls(get_redaction)
    def get(self) -> list[SensitiveKind]:
        """Return the kinds that every writer in the tenant redacts before text is stored."""

    @calls(set_redaction)
    def set(self, kinds: Sequence[SensitiveKind] | Literal["all"]) -> list[SensitiveKind]:
        """Redact exactly these kinds from now on. An empty list switches it off. What is stored does not change."""
