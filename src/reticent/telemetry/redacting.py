"""Redacts log records, with the names that the open stores have at hand. It never asks a database."""

import logging
import traceback
from typing import Protocol
from weakref import WeakValueDictionary

from reticent.core import stages
from reticent.core.call_record import CallRecord
from reticent.redaction import Names, Redactor

DONE = "is_redacted"
_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime", "facts"}


class Source(Protocol):
    def at_hand(self, tenant: str | None) -> list[Names]: ...


_sources: WeakValueDictionary[int, Source] = WeakValueDictionary()


def draw_on(source: Source) -> None:
    _sources[id(source)] = source


def stop_drawing_on(source: Source) -> None:
    _sources.pop(id(source), None)


def redactor(access: CallRecord | None, tenant: str | None = None) -> Redactor:
    known = [names for held in _sources.valuerefs() if (one := held()) for names in one.at_hand(tenant)]
    if access is not None and access.subject_kind == "user" and access.subject:
        known.append(Names([access.subject]))
    return Redactor._knowing(known)


class RedactingFilter(logging.Filter):
    """Add it to a handler, to redact your own program's records as Reticent's are."""

    def filter(self, record: logging.LogRecord) -> bool:
        redact(record, with_error_message=True)
        return True


def redact(record: logging.LogRecord, *, with_error_message: bool = False) -> bool:
    """Change the record in place. Its exception becomes text, since a handler could read all that it holds."""
    attributes = vars(record)
    if attributes.get(DONE):
        return True
    extras = attributes.keys() - _STANDARD
    # Set first, so that nothing which the redacting calls can bring the record here again.
    attributes[DONE] = True
    try:
        hiding = redactor(stages.current.get())
        if isinstance(record.msg, str) or record.args:
            record.msg = hiding.text(record.getMessage())
        else:
            record.msg = hiding.value(record.msg)
        for name in extras:
            attributes[name] = next(iter(hiding.value({name: attributes[name]}).values()))
        if (facts := attributes.get("facts")) is not None:
            # The names of our own facts are fixed, whatever a user is called.
            hidden = hiding.value(facts)
            is_ours = record.name == "reticent" and isinstance(facts, dict)
            attributes["facts"] = dict(zip(facts, hidden.values(), strict=True)) if is_ours else hidden
        if record.exc_info and (error := record.exc_info[1]) is not None:
            # Without the message, which may quote a memory.
            frames = hiding.text("".join(traceback.format_tb(record.exc_info[2])))
            attributes["fault"] = {"error": type(error).__name__, "traceback": frames}
            record.exc_text = f"Traceback (most recent call last):\n{frames}{type(error).__name__}"
            if with_error_message:
                record.exc_text = hiding.text("".join(traceback.format_exception(error))).rstrip()
        elif record.exc_text:
            record.exc_text = hiding.text(record.exc_text)
        record.stack_info = record.stack_info and hiding.text(record.stack_info)
    except Exception as failure:  # noqa: BLE001 - logging must neither fail nor let the record through as it is
        record.msg = (
            f"A record from {record.filename}:{record.lineno} is withheld ({type(failure).__name__})."
        )
        record.exc_text = record.stack_info = None
        attributes.update(dict.fromkeys(extras), facts={})
    record.args, record.exc_info = (), None
    return True
