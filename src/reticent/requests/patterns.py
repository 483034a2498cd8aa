"""English words that carrying requests out needs."""

from reticent.requests.english import _pattern

# Carrying requests out.
ABOUT_SPEAKER = _pattern(r"\b(?:i|me|my|mine|we|our)\b")
REQUEST_BREAK = _pattern(r"[.!?;]+(?:\s+|$)|\n|, (?:and|but) ")
BEFORE_NAME = _pattern(r"^(?:@|(?:(?:anyone|anybody) (?:in|on|from|at) )?(?:(?:the|my|our) )?)")
STAFF = _pattern(
    r"(?:(?:whole|entire|rest of the|all(?: the)?) )?(?:team|staff|office|colleagues|co-?workers|employees)"
)
CLIENTS = _pattern(r"(?:client|customer)s?")
# Words that say nothing about which note or instruction is meant.
STANDING_FILLER = _pattern(r"\b(?:notes?|instructions?|rules?|pinned|standing|asked|told|said)\b")
ENDING = _pattern(r"(?<=\w{3})(?:ing|ed|ly|e?s|e)$")
