"""Hides personal data and secrets in text and in nested values."""

from reticent.redaction.names import Names
from reticent.redaction.redactor import KINDS, Redactor

__all__ = ["KINDS", "Names", "Redactor"]
