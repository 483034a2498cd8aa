"""What the pages show of users, tags, projects, chats and agents, and how each field is read back."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

from reticent.core.fields import Framework, ModelTier, RetentionTier, Role


@dataclass(frozen=True)
class Field:
    """`blank` says what leaving it empty means. A choice without one cannot be cleared."""

    name: str
    label: str
    control: Literal["line", "prose", "lines", "whole", "fraction", "choice", "flag"] = "line"
    blank: str = ""
    options: tuple[str, ...] = ()

    def shown(self, record: object) -> str:
        value = getattr(record, self.name)
        if self.control == "flag":
            return "yes" if value else ""
        if self.control == "lines":
            return "\n".join(value or ())
        text = "" if value is None else str(value)
        # A browser would drop them, and the field would look changed.
        return text.replace("\r", "").replace("\n", "") if self.control == "line" else text

    def read(self, text: str | None) -> Any:
        """Numbers stay text, for the client to check."""
        if self.control == "flag":
            return text is not None
        if self.control == "lines":
            lines = [line.strip() for line in (text or "").splitlines() if line.strip()]
            return lines or (None if self.blank else [])
        return text


@dataclass(frozen=True)
class List:
    """A list that changes one item at a time, so that an old page undoes no one's change."""

    name: str
    item: str
    adding: str
    removing: str


@dataclass(frozen=True)
class Kind:
    name: str
    noun: str
    about: str
    columns: dict[str, str]
    fields: tuple[Field, ...]
    lists: tuple[List, ...] = ()


_TIER = Field("retention_tier", "Retention tier", "choice", "None", get_args(RetentionTier))
_NEW_NAME = "A name that is not known yet becomes a new client."

KINDS = {
    kind.name: kind
    for kind in (
        Kind(
            "users",
            "user",
            "A user is also made by their first memory. They start as a client.",
            {"role": "Role", "clearances": "Clearances", "aliases": "Aliases"},
            (
                Field("role", "Role", "choice", options=get_args(Role)),
                Field("goal", "Goal", "prose"),
                Field("contexts", "Only in these contexts (private, group or an area)", "lines", "Anywhere"),
            ),
            (
                List(
                    "clearances",
                    "clearance",
                    "The name of a restricted tag. It opens that tag's shared memories to them.",
                    "They lose the shared memories that carry this tag.",
                ),
                List(
                    "aliases",
                    "alias",
                    "Their name on a chat platform, such as telegram:123.",
                    "This name no longer means them. What was written under it stays theirs.",
                ),
            ),
        ),
        Kind(
            "tags",
            "tag",
            "Shared memories with a restricted tag, old ones too, open only to people who have its clearance.",
            {"restricted": "Restricted", "areas": "Only in areas"},
            (Field("areas", "Only in these areas", "lines", "Anywhere"),),
        ),
        Kind(
            "projects",
            "project",
            "A project's memories open only to its members, and to admins.",
            {"name": "Title", "members": "Members"},
            (Field("name", "Title"), _TIER),
            (
                List(
                    "members", "member", _NEW_NAME, "They lose the project's memories. What they wrote stays."
                ),
            ),
        ),
        Kind(
            "chats",
            "chat",
            "In a chat, the assistant says only what every participant may hear.",
            {"project": "Project", "participants": "Participants", "strangers": "Strangers"},
            (
                Field("project", "Project", "choice", "None"),
                Field("purpose", "Purpose", "prose"),
                Field("strangers", "Someone unknown may be listening", "flag"),
            ),
            (
                List(
                    "participants",
                    "participant",
                    f"Joining opens the chat's past to them. {_NEW_NAME}",
                    "They lose this chat's memories, and the assistant stops holding back what they may not hear. "
                    "What they wrote stays.",
                ),
            ),
        ),
        Kind(
            "agents",
            "agent",
            "An agent is also made by its first memory.",
            {"display_name": "Shown as", "model_tier": "Model tier", "memory": "Memory"},
            (
                Field("display_name", "Shown as"),
                Field("call_name", "Answers to"),
                Field("role", "Role"),
                Field("model", "Model", blank="By its tier"),
                Field("model_tier", "Model tier", "choice", options=get_args(ModelTier)),
                Field("system_prompt", "Prompt", "prose"),
                Field("expertise", "Expertise", "lines"),
                Field("memory", "Its memory is on", "flag"),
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
