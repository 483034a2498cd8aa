"""The summary section: the latest entries, the start of a long session, and on request the last conversations."""

from datetime import timedelta

from reticent.answers import extractive
from reticent.answers.formatter import Formatter
from reticent.answers.parts import SUMMARY, Part
from reticent.core.escaping import escape_list_item
from reticent.memories.models import Memory

# Without session names, a pause of this length is all that separates two conversations.
PAUSE = timedelta(hours=6)
_WHOLE_BYTES = 1_200
_LAST_TURNS = 2


def split_at_pauses(memories: list[Memory]) -> list[list[Memory]]:
    conversations: list[list[Memory]] = []
    for memory in memories:
        if not conversations or memory.valid_from - conversations[-1][-1].valid_from > PAUSE:
            conversations.append([])
        conversations[-1].append(memory)
    return conversations


def summarise(
    label: str, memories: list[Memory], formatter: Formatter, *, in_detail: bool = False
) -> list[Part]:
    """Quote entries and stored summaries whole, and messages by their key sentences.

    `in_detail` quotes a short conversation whole, and a longer one with its last turns, so that it can be resumed.
    """
    lines = [(memory, _shorten(_as_lines(memory))) for memory in memories if memory.kind != "message"]
    messages = [memory for memory in memories if memory.role in ("user", "assistant") and memory.text.strip()]
    edge = len(messages)
    if in_detail:
        is_short = sum(len(message.text.encode()) for message in messages) <= _WHOLE_BYTES
        edge = 0 if is_short else max(edge - _LAST_TURNS, 0)
    quotes = [
        (messages[index], text) for index, text in extractive.extract([m.text for m in messages[:edge]])
    ]
    quotes += [(message, _shorten(" ".join(message.text.split()))) for message in messages[edge:]]
    lines += [(message, f"{formatter.room.speaker_of(message)} said: {text}") for message, text in quotes]
    if not lines:
        return []
    heading = f"- ({label}, {formatter.date_in_words(memories[-1].valid_from)}) "
    text = heading + escape_list_item("\n".join(line for _, line in lines))
    sources = list(dict.fromkeys(memory for memory, _ in lines))
    return [Part(SUMMARY, text, sources, tokens=formatter.tokenizer.count(text))]


def _shorten(text: str) -> str:
    if len(text.encode()) <= _WHOLE_BYTES:
        return text
    return "(excerpts) " + " … ".join(sentence for _, sentence in extractive.extract([text]))


def _as_lines(memory: Memory) -> str:
    """Keep line breaks from faking a speaker. Each line of a summary starts with one, and an entry has one author."""
    if memory.kind == "summary":
        return "\n".join(" ".join(line.splitlines()) for line in memory.text.split("\n"))
    return "\n| ".join(memory.text.splitlines()) if memory.chat else memory.text
