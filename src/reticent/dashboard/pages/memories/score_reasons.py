"""Explains a hit's score in words."""

from typing import NamedTuple

_SIGNALS = {
    "words": "the words in common",
    "meaning": "its meaning",
    "neighbours": "nearby messages",
    "session": "the rest of its conversation",
    "speaker": "who said it",
    "time": "its date",
    "answer_type": "the kind of answer that it gives",
    "form": "its length and style",
    "combination": "how these fit the question",
    "update": "its link to a statement that changed",
}
_NEGATIVE_SIGNALS = {"words": "few words in common", "meaning": "a distant meaning"}
_MIN_CONTRIBUTION = 0.05


class Reasons(NamedTuple):
    sentence: str
    parts: list[tuple[str, float]]


def explain_score(explanation: dict[str, float] | None) -> Reasons:
    named = (
        ((_SIGNALS | _NEGATIVE_SIGNALS if part < 0 else _SIGNALS).get(name, name), part)
        for name, part in (explanation or {}).items()
    )
    parts = sorted((pair for pair in named if abs(pair[1]) >= _MIN_CONTRIBUTION), key=lambda pair: -pair[1])
    strongest = " and ".join(name for name, part in parts[:2] if part > 0)
    sentence = f"Matches by {strongest}." if strongest else "It matches no better than other memories."
    if parts and parts[-1][1] < 0:
        sentence += f" Ranked lower for {parts[-1][0]}."
    return Reasons(sentence, parts)
