"""API keys and database logins: what is stored of each, and what a caller may ask for."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, Field, field_validator

from reticent.core.credentials import RIGHTS, Credential
from reticent.core.fields import Amount, Id, Label, Right, Time
from reticent.core.validation import Input
from reticent.db.queries import row_type

_BINDINGS = ("user", "agent", "project")


@row_type
@dataclass(frozen=True)
class Key:
    """An API key, or with `login` a database login. `rate_limit` is in calls a minute."""

    id: str
    name: str
    rights: list[Right]
    user: str | None
    agent: str | None
    project: str | None
    rate_limit: int | None
    login: str | None
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None

    @property
    def bound(self) -> dict[str, str]:
        return {part: name for part in _BINDINGS if (name := getattr(self, part)) is not None}

    def to_credential(self, tenant: str) -> Credential:
        return Credential(tenant, self.id, tuple(self.rights), self.bound, self.expires_at, self.rate_limit)


@dataclass(frozen=True)
class NewKey(Key):
    """A key that was just created. Only a hash is stored, so `secret` is shown once. A login's secret is its URL."""

    secret: str = field(repr=False)


def _in_order(rights: list[Right]) -> list[Right]:
    return [right for right in RIGHTS if right in rights]


class KeyFields(Input):
    name: Label = Field(description="What it is for.")
    rights: Annotated[list[Right], Field(min_length=1), AfterValidator(_in_order)] | None = Field(
        None, description="Some of read, write, admin, debug and compliance; by default read and write."
    )
    user: Id | None = Field(None, description="Bind it to this user.")
    agent: Id | None = Field(None, description="Bind it to this agent.")
    project: Id | None = Field(None, description="Bind it to this project.")
    expires_at: Time | None = Field(None, description="When it stops working.")
    rate_limit: Amount | None = Field(None, description="The most calls a minute.")

    @field_validator("user")
    @classmethod
    def _user_is_not_missing(cls, user: str | None) -> str:
        if user is None:
            raise ValueError(
                "is null, which would make a key that can act as anyone. Give the user, or leave the field out"
            )
        return user
