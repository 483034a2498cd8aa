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
for _logger in (_log, _calls, logging.getLogger("reticent.slack")):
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
    # Python's default hooks would print the errors' messages unredacted.
    sys.excepthook = lambda kind, error, frames: _log.critical("The process failed.", exc_info=error)
    threading.excepthook = lambda failed: _log.error("A thread failed.", exc_info=failed.exc_value)
    sys.unraisablehook = lambda failed: _log.error("A clean-up failed.", exc_info=failed.exc_value)


def announce(message: str) -> None:
    """Log this whatever the log level is, since scripts wait for it."""
    record = logging.LogRecord("reticent", logging.INFO, "", 0, message, None, None)
    setattr(record, redacting.IS_REDACTED, True)
    logging.getLogger().handle(record)


def call_ended(call: CallRecord, tenant: str, fields: ScopeFields, pseudonym: str | None) -> None:
    if _calls.isEnabledFor(logging.INFO):
        # Only the tenant and the labels can hold text from the caller.
        hide = redacting.build_redactor(call, tenant).text
        facts = {
            "stage": call.operation,
            "outcome": call.outcome,
            "duration_ms": round(call.duration_ms, 2),
            "stages": {name: round(spent, 2) for name, spent in call.stages.items()},
            "memories": len(call.memory_ids),
            "tenant": hide(tenant),
            "user": pseudonym,
            **{name: hide(value) for name in LABELS if (value := getattr(fields, name)) is not None},
        }
        _calls.info(
            "%s: %s", call.operation, call.outcome, extra={"facts": facts, redacting.IS_REDACTED: True}
        )
