"""Redacts log records, using the names that the open stores have cached. It never runs a query."""

import logging
import traceback
from weakref import WeakValueDictionary

from reticent.core import stages
from reticent.core.call_record import CallRecord
from reticent.redaction import Names, Redactor
from reticent.redaction.user_names import UserNames

IS_REDACTED = "is_redacted"
_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime", "facts"}


# Loggers are global, so they hide the names of every open store.
_name_caches: WeakValueDictionary[int, UserNames] = WeakValueDictionary()


def register_names(names: UserNames) -> None:
    _name_caches[id(names)] = names


def unregister_names(names: UserNames) -> None:
    _name_caches.pop(id(names), None)


def build_redactor(call: CallRecord | None, tenant: str | None = None) -> Redactor:
    known = [names for ref in _name_caches.valuerefs() if (cache := ref()) for names in cache.cached(tenant)]
    if call is not None and call.subject_kind == "user" and call.subject:
        known.append(Names([call.subject]))
    return Redactor.from_name_sets(known)


class RedactingFilter(logging.Filter):
    """Add it to a handler, to redact your own program's records as Reticent's are."""

    def filter(self, record: logging.LogRecord) -> bool:
        redact(record, with_error_message=True)
        return True


def redact(record: logging.LogRecord, *, with_error_message: bool = False) -> bool:
    """Redact the record in place. Its exception is replaced by text, so that no handler sees the original."""
    attributes = vars(record)
    if attributes.get(IS_REDACTED):
        return True
    extras = attributes.keys() - _STANDARD
    # Set first, to prevent recursion if redacting the record logs something.
    attributes[IS_REDACTED] = True
    try:
        redactor = build_redactor(stages.current.get())
        if isinstance(record.msg, str) or record.args:
            record.msg = redactor.text(record.getMessage())
        else:
            record.msg = redactor.value(record.msg)
        for name in extras:
            attributes[name] = next(iter(redactor.value({name: attributes[name]}).values()))
        if (facts := attributes.get("facts")) is not None:
            # Reticent's own field names are kept, even if a user has the same name.
            hidden = redactor.value(facts)
            is_ours = record.name == "reticent" and isinstance(facts, dict)
            attributes["facts"] = dict(zip(facts, hidden.values(), strict=True)) if is_ours else hidden
        if record.exc_info and (error := record.exc_info[1]) is not None:
            # The error's message is left out, since it may quote a memory.
            frames = redactor.text("".join(traceback.format_tb(record.exc_info[2])))
            attributes["fault"] = {"error": type(error).__name__, "traceback": frames}
            record.exc_text = f"Traceback (most recent call last):\n{frames}{type(error).__name__}"
            if with_error_message:
                record.exc_text = redactor.text("".join(traceback.format_exception(error))).rstrip()
        elif record.exc_text:
            record.exc_text = redactor.text(record.exc_text)
        record.stack_info = record.stack_info and redactor.text(record.stack_info)
    except Exception as failure:  # noqa: BLE001 - logging must neither fail nor let the record through as it is
        record.msg = (
            f"A record from {record.filename}:{record.lineno} is withheld ({type(failure).__name__})."
        )
        record.exc_text = record.stack_info = None
        attributes.update(dict.fromkeys(extras), facts={})
    record.args, record.exc_info = (), None
    return True
