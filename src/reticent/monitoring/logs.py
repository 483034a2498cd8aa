"""Logs as JSON lines."""

import json
import logging
import sys
import traceback
from datetime import UTC, datetime

from reticent.model.access import Access
from reticent.model.scope import LABELS, ScopeFields

_calls = logging.getLogger("reticent.calls")


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **getattr(record, "facts", {}),
        }
        if record.exc_info and record.exc_info[0]:
            # The exception's own message may quote a memory.
            line["error"] = record.exc_info[0].__name__
            line["traceback"] = "".join(traceback.format_tb(record.exc_info[2]))
        return json.dumps(line)


def to_stderr(level: str) -> None:
    """For Reticent's own processes. The library leaves logging to the program that uses it."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("reticent").setLevel(level.upper())


def announce(message: str) -> None:
    """Log this at any level, since scripts wait for it."""
    logging.getLogger().handle(logging.LogRecord("reticent", logging.INFO, "", 0, message, None, None))


def call_ended(access: Access, tenant: str, fields: ScopeFields, pseudonym: str | None) -> None:
    if _calls.isEnabledFor(logging.INFO):
        facts = {
            "stage": access.operation,
            "outcome": access.outcome,
            "duration_ms": round(access.duration_ms, 2),
            "stages": {name: round(spent, 2) for name, spent in access.stages.items()},
            "memories": len(access.memory_ids),
            "tenant": tenant,
            "user": pseudonym,
            **{name: value for name in LABELS if (value := getattr(fields, name)) is not None},
        }
        _calls.info("%s: %s", access.operation, access.outcome, extra={"facts": facts})
