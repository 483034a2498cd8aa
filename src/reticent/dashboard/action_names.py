"""Plain names for the operations in the access log, and the actions in the compliance log."""

_NAMES = {
    "recall": "Search",
    "context": "Build a prompt",
    "ask": "Ask a question",
    "remember": "Add a note",
    "add_messages": "Add messages",
    "get": "Open a memory",
    "list": "Browse memories",
    "history": "View versions",
    "messages": "Read a conversation",
    "changes": "View changes",
    "follow": "Follow changes",
    "documents": "List documents",
    "imports": "List imports",
    "reviews": "List reviews",
    "links": "View links",
    "readers": "View readers",
    "profile": "View a profile",
    "ingest": "Upload a document",
    "revert_document": "Switch a document's version",
    "import": "Import a file",
    "forget_about": "Forget by description",
    "room.gather": "Open The room",
    "room.preview": "Ask in The room",
    "privacy.request": "Request an erasure",
    "privacy.preview": "Preview an erasure",
    "privacy.approve": "Approve an erasure",
    "privacy.reject": "Reject an erasure",
    "privacy.execute": "Carry out an erasure",
    "privacy.restore": "Restore an erasure",
    "privacy.erase": "Erase",
    "privacy.list": "List erasures",
    "privacy.get": "Open an erasure",
    "privacy.export": "Export",
    "privacy.hold": "Place a legal hold",
    "privacy.holds": "List legal holds",
    "privacy.release": "Release a legal hold",
    "audit.log": "Read the access log",
    "audit.compliance_log": "Read the compliance log",
    "audit.identify": "Look up a pseudonym",
}
_WORDS = {"put": "create or change", "get": "open", "execute": "carry out", "debug": "diagnostics"}
OUTCOMES = {
    "ok": "Done",
    "skipped": "Skipped",
    "Forbidden": "Not allowed",
    "NotFound": "Not found",
    "InvalidInput": "Invalid input",
    "Conflict": "Conflict",
    "LimitExceeded": "Past a limit",
    "Unavailable": "Unavailable",
}


def action_name(name: str) -> str:
    """A name that is not listed is spelt out: users.add_alias becomes "Users: add alias"."""
    if name in _NAMES:
        return _NAMES[name]
    if (base := name.removesuffix(".preview")) != name:
        return f"{action_name(base)} (preview)"
    return ": ".join(_WORDS.get(part, part).replace("_", " ") for part in name.split(".")).capitalize()
