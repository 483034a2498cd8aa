"""Logs as JSON lines."""

import json
import logging
import sys
import threading
from datetime import UTC, datetime

from reticent.core.call_record import CallRecord
from reticent.core.principal import LABELS, ScopeFields
from reticent.telemetry import redacting

_log = logging.getLogger("reticent")
_calls = logging.getLogger("reticent.calls")
# A logger's filter does not see its children's records, so each needs its own.
for _logger in (_log, _calls):
    _logger.addFilter(redacting.redact)


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        redacting.redact(record)
        facts = getattr(record, "facts", {})
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **(facts if isinstance(facts, dict) else {}),
            **(getattr(record, "fault", None) or {}),
        }
        return json.dumps(line, default=str)


def to_stderr(level: str) -> None:
    """For Reticent's own processes. The library leaves logging to the program that uses it."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    _log.setLevel(level.upper())
    # Python would print these itself, with their messages.
    sys.excepthook = lambda kind, error, frames: _log.critical("The process failed.", exc_info=error)
    threading.excepthook = lambda failed: _log.error("A thread failed.", exc_info=failed.exc_value)
    sys.unraisablehook = lambda failed: _log.error("A clean-up failed.", exc_info=failed.exc_value)


def announce(message: str) -> None:
    """Log this at any level, since scripts wait for it."""
    record = logging.LogRecord("reticent", logging.INFO, "", 0, message, None, None)
    setattr(record, redacting.DONE, True)
    logging.getLogger().handle(record)


def call_ended(access: CallRecord, tenant: str, fields: ScopeFields, pseudonym: str | None) -> None:
    if _calls.isEnabledFor(logging.INFO):
        # Only the tenant and the labels are a caller's words.
        hide = redacting.redactor(access, tenant).text
        facts = {
            "stage": access.operation,
            "outcome": access.outcome,
            "duration_ms": round(access.duration_ms, 2),
            "stages": {name: round(spent, 2) for name, spent in access.stages.items()},
            "memories": len(access.memory_ids),
            "tenant": hide(tenant),
            "user": pseudonym,
            **{name: hide(value) for name in LABELS if (value := getattr(fields, name)) is not None},
        }
        _calls.info("%s: %s", access.operation, access.outcome, extra={"facts": facts, redacting.DONE: True})
