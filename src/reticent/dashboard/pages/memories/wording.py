"""A score's reasons, put so that a person can follow them."""

from typing import NamedTuple

_SIGNALS = {
    "words": "the words in common",
    "meaning": "its meaning",
    "neighbours": "what stands next to it",
    "session": "the rest of its conversation",
    "speaker": "who said it",
    "time": "its date",
    "answer_type": "the kind of answer that it gives",
    "form": "its length and style",
}
_LACKS = {"words": "few words in common", "meaning": "a distant meaning"}
_SLIGHT = 0.05


class Reasons(NamedTuple):
    sentence: str
    parts: list[tuple[str, float]]


def reasons(explanation: dict[str, float] | None) -> Reasons:
    named = (
        ((_SIGNALS | _LACKS if part < 0 else _SIGNALS).get(name, name), part)
        for name, part in (explanation or {}).items()
    )
    parts = sorted((pair for pair in named if abs(pair[1]) >= _SLIGHT), key=lambda pair: -pair[1])
    lifting = " and ".join(name for name, part in parts[:2] if part > 0)
    sentence = f"Lifted by {lifting}." if lifting else "Nothing lifts it above the other memories."
    if parts and parts[-1][1] < 0:
        sentence += f" Held back by {parts[-1][0]}."
    return Reasons(sentence, parts)
