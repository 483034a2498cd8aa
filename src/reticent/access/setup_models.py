"""The input and the result of `apply`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BeforeValidator, Field, field_validator

from reticent.access.key_models import KeyFields
from reticent.access.models import AgentFields, ChatFields, GroupFields, ProjectFields, TagFields, UserFields
from reticent.core.fields import Id
from reticent.core.tags import tag_key
from reticent.core.validation import Input

T = TypeVar("T")


def _by_name(section: object, label: str) -> dict[Any, Any]:
    """Accept a mapping of names to fields, a list of names, or a list of mappings that hold the name under `label`."""
    if section is None or isinstance(section, Mapping):
        return {name: {} if fields is None else fields for name, fields in (section or {}).items()}
    if not isinstance(section, list | tuple):
        raise ValueError("must be a mapping or a list")
    named: dict[Any, Any] = {}
    for index, item in enumerate(section):
        fields = dict(item) if isinstance(item, Mapping) else {label: item}
        if not isinstance(name := fields.pop(label, None), str):
            raise ValueError(f"needs a string as the {label} of item {index}")
        if name in named:
            raise ValueError(f"has {name!r} twice. Keep one")
        named[name] = fields
    return named


def _keys(section: object) -> object:
    named = _by_name(section, "name").items()
    return {
        name: {**fields, "name": name} if isinstance(fields, Mapping) else fields for name, fields in named
    }


Section = Annotated[dict[Id, T], BeforeValidator(lambda section: _by_name(section, "id"))]


class Setup(Input):
    """The desired state. Sections are applied in this order, so each may refer to the earlier ones."""

    tags: Section[TagFields] = Field(default_factory=dict)
    users: Section[UserFields] = Field(default_factory=dict)
    agents: Section[AgentFields] = Field(default_factory=dict)
    projects: Section[ProjectFields] = Field(default_factory=dict)
    groups: Section[GroupFields] = Field(default_factory=dict)
    chats: Section[ChatFields] = Field(default_factory=dict)
    keys: Annotated[dict[Id, KeyFields], BeforeValidator(_keys)] = Field(default_factory=dict)

    @field_validator("tags")
    @classmethod
    def _each_tag_once(cls, tags: dict[str, TagFields]) -> dict[str, TagFields]:
        spellings: dict[str, str] = {}
        for tag in tags:
            if (first := spellings.setdefault(tag_key(tag), tag)) != tag:
                raise ValueError(f"has {first!r} and {tag!r}, which are the same tag. Keep one")
        return tags


@dataclass(frozen=True)
class Applied:
    """What `apply` did to one record, or would do. A new key's `secret` is shown this once."""

    kind: str
    id: str
    action: Literal["created", "changed", "unchanged"]
    fields: list[str]
    secret: str | None = field(default=None, repr=False)
    warnings: list[str] = field(default_factory=list, compare=False)
