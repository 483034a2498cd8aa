"""How an audience is typed and printed: `user:raj`, `group:hr` and `staff`."""

from typing import Any

from reticent.core.fields import Audience
from reticent.core.validation import parse_json
from reticent.errors import InvalidInput

HELP = "Who may read it beside its owner: user:ID, group:ID or staff. Repeatable."


def parse_audience(values: list[str]) -> Any:
    """One JSON object, as --json prints it, is accepted too."""
    if len(values) == 1 and values[0].lstrip().startswith("{"):
        return parse_json(values[0], "--audience")
    audience: dict[str, Any] = {}
    for value in values:
        kind, _, id = value.partition(":")
        if value == "staff":
            audience["staff"] = True
        elif kind in ("user", "group") and id:
            audience.setdefault(f"{kind}s", []).append(id)
        else:
            raise InvalidInput(f"--audience takes user:ID, group:ID or staff, and got {value!r}.")
    return audience


def format_audience(audience: Audience) -> str:
    users = [f"user:{id}" for id in audience.get("users", ())]
    groups = [f"group:{id}" for id in audience.get("groups", ())]
    return " + ".join(users + groups + ["staff"] * audience.get("staff", False)) or "no one else"
