"""Keeps values that were just forgotten out of prompts and replies."""

import re
from collections.abc import Sequence

# The same as the SQL function _placeholder.
REMOVED = "[forgotten]"
# Chinese puts no spaces between words.
_WORD_PART = r"[^\W_\u3400-\u9fff]"


def without_values(text: str, values: Sequence[str]) -> str:
    """Replace each value where it stands whole, in any case and however it is spaced or hyphenated."""
    for value in sorted(values, key=len, reverse=True):
        if parts := re.findall(r"\d|[^\W\d_]+", value):
            pattern = r"[\W_]{0,3}".join(parts) if len(value) > 4 else re.escape(value)
            text = re.sub(f"(?<!{_WORD_PART}){pattern}(?!{_WORD_PART})", REMOVED, text, flags=re.IGNORECASE)
    return text
