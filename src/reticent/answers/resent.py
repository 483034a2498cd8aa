"""Takes what was forgotten out of the history that a proxy's client sends again."""

from collections.abc import Sequence

from reticent.core.call import Call
from reticent.memories.models import Memory
from reticent.requests.values import REMOVED


def replacements(call: Call, session: str, forms: Sequence[set[str]], stored: list[Memory]) -> dict[int, str]:
    """Return, by index, the text to send in place of each message that is forgotten or has lost a value.

    `forms` has each message's text as it was sent, and as it would have been stored.
    """
    if not (texts := [text for one in forms for text in one if text.strip()]):
        return {}
    forgotten = {text for (text,) in call.rows("forgotten_among", session=session, texts=texts)}
    intact = {message.text for message in stored}
    cleaned = [text for text in intact if REMOVED in text and text.replace(REMOVED, "").strip()]
    found = {}
    for index, one in enumerate(forms):
        if one & forgotten:
            found[index] = REMOVED
        elif not one & intact and (left := [kept for kept in cleaned for text in one if _was(kept, text)]):
            found[index] = max(left, key=len)
    return found


def _was(cleaned: str, text: str) -> bool:
    """Whether removing values from the text could have left this."""
    first, *middle, last = cleaned.split(REMOVED)
    position = len(first)
    for part in middle:
        if (position := text.find(part, position)) < 0:
            return False
        position += len(part)
    return text.startswith(first) and text[position:].endswith(last)
