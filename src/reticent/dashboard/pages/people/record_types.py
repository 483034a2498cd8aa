"""The columns and form fields of users, tags, projects, groups, chats and agents."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal, get_args

from starlette.datastructures import FormData

from reticent.core.fields import Framework, ModelTier, RetentionTier


@dataclass(frozen=True)
class Field:
    """A form field. `placeholder` says what an empty value means. A choice without a placeholder cannot be cleared."""

    name: str
    label: str
    control: Literal["line", "prose", "lines", "whole", "fraction", "choice", "several", "flag"] = "line"
    placeholder: str = ""
    # A mapping gives each option a label.
    options: Collection[str] = ()

    def to_text(self, record: object) -> str:
        value = getattr(record, self.name)
        if self.control == "flag":
            return "yes" if value else ""
        if self.control in ("lines", "several"):
            return "\n".join(value or ())
        text = "" if value is None else str(value)
        # Browsers strip newlines from a single-line input, which would make the field look edited.
        return text.replace("\r", "").replace("\n", "") if self.control == "line" else text

    def was_edited(self, form: FormData) -> bool:
        """The form holds the value that it was made from, in a hidden field."""
        if (before := f"was_{self.name}") not in form:
            return False
        old, new = self._read(form, before), self.parse(form)
        return set(old or ()) != set(new or ()) if self.control == "several" else old != new

    def parse(self, form: FormData) -> Any:
        """Numbers are passed on as text. The operation validates them."""
        return self._read(form, self.name, f"new_{self.name}")

    def _read(self, form: FormData, *names: str) -> Any:
        text = "\n".join(str(value) for name in names for value in form.getlist(name)).replace("\r\n", "\n")
        if self.control == "flag":
            return bool(text)
        if self.control in ("lines", "several"):
            lines = list(dict.fromkeys(line.strip() for line in text.splitlines() if line.strip()))
            return lines or (None if self.placeholder else [])
        return text if text.strip() else None


@dataclass(frozen=True)
class ListField:
    """A list that is edited one item at a time, so that a stale page cannot undo someone else's change."""

    name: str
    item: str
    add_hint: str
    remove_warning: str


@dataclass(frozen=True)
class RecordType:
    name: str
    noun: str
    description: str
    columns: dict[str, str]
    fields: tuple[Field, ...]
    lists: tuple[ListField, ...] = ()

    def label_of(self, name: str, value: str) -> str:
        """Return a field's value as its form shows it."""
        options = next((field.options for field in self.fields if field.name == name), ())
        return options.get(value, value) if isinstance(options, dict) else value


_TIER = Field("retention_tier", "Retention tier", "choice", "None", get_args(RetentionTier))
_HISTORY = {"from_join": "Hidden from newcomers", "shared": "Open to newcomers"}
_ROLES = {"client": "Client", "employee": "Employee (staff)", "admin": "Admin (staff)"}
_CONTEXTS = {"private": "When alone", "group": "In group chats"}
_NEW_NAME = "Someone who is not listed must first be created under Users."

RECORD_TYPES = {
    kind.name: kind
    for kind in (
        RecordType(
            "users",
            "user",
            "A user is also made by their first memory. They start as a client.",
            {"role": "Role", "clearances": "Clearances", "aliases": "Aliases"},
            (
                Field("role", "Role", "choice", options=_ROLES),
                Field("goal", "Goal", "prose"),
                Field("timezone", "Time zone, such as Europe/Lisbon", placeholder="UTC"),
                Field("contexts", "May ask only", "several", "Anywhere", _CONTEXTS),
            ),
            (
                ListField(
                    "clearances",
                    "clearance",
                    "They need a clearance to read the memories that have a restricted tag.",
                    "They lose the memories that carry this tag, except their private ones.",
                ),
                ListField(
                    "aliases",
                    "alias",
                    "Their name on a chat platform, such as telegram:123.",
                    "This name no longer means them. What was written under it stays theirs.",
                ),
            ),
        ),
        RecordType(
            "tags",
            "tag",
            "Memories with a restricted tag, old ones too, open only to people who have its clearance. "
            "Private ones stay open to their owner.",
            {"restricted": "Restricted", "areas": "Only in areas"},
            (Field("areas", "Only in these areas", "several", "Anywhere"),),
        ),
        RecordType(
            "projects",
            "project",
            "A project's memories open only to its members, and to admins.",
            {"name": "Name", "members": "Members"},
            (Field("name", "Name"), _TIER),
            (
                ListField(
                    "members", "member", _NEW_NAME, "They lose the project's memories. What they wrote stays."
                ),
            ),
        ),
        RecordType(
            "groups",
            "group",
            "A memory can be shared with a group. Whoever is a member at the time of asking may read it.",
            {"name": "Name", "members": "Members"},
            (Field("name", "Name"),),
            (
                ListField(
                    "members",
                    "member",
                    f"They can read all that was ever shared with the group. {_NEW_NAME}",
                    "They lose what was shared with the group. What they wrote stays.",
                ),
            ),
        ),
        RecordType(
            "chats",
            "chat",
            "In a chat, the assistant says only what every participant may hear.",
            {
                "project": "Project",
                "participants": "Participants",
                "history": "History",
                "strangers": "Strangers",
            },
            (
                Field("project", "Project", "choice", "None"),
                Field("history", "History", "choice", options=_HISTORY),
                Field("purpose", "Purpose", "prose"),
                Field("timezone", "Time zone, such as Europe/Lisbon", placeholder="That of whoever asks"),
                Field("strangers", "Someone unknown may be listening", "flag"),
            ),
            (
                ListField(
                    "participants",
                    "participant",
                    _NEW_NAME,
                    "They lose this chat's memories, and the assistant stops holding back what they may not hear. "
                    "What they wrote stays.",
                ),
            ),
        ),
        RecordType(
            "agents",
            "agent",
            "An agent is also made by its first memory.",
            {"display_name": "Shown as", "model_tier": "Price class", "memory": "Memory"},
            (
                Field("display_name", "Shown as"),
                Field("call_name", "Answers to"),
                Field("role", "Role"),
                Field("model", "Model", placeholder="By its price class"),
                Field("model_tier", "Price class", "choice", options=get_args(ModelTier)),
                Field("system_prompt", "Prompt", "prose"),
                Field("expertise", "Expertise", "lines"),
                Field("memory", "Its memory is on", "flag"),
                Field("follow_requests", 'It follows requests such as "forget that"', "flag"),
                Field("quota", "Most memories", "whole", "No limit"),
                Field("retention_days", "Days to keep memories", "whole", "For good"),
                Field("confidence_floor", "Expire below this confidence (0 to 1)", "fraction", "Never"),
                _TIER,
                Field("framework", "Law", "choice", "None", get_args(Framework)),
                Field("data_region", "Data region"),
            ),
        ),
    )
}
