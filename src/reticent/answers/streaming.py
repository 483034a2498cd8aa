"""An answer that is read while the model writes it."""

from collections.abc import Generator, Iterator
from typing import Any, Self

from reticent.answers.models import Answer
from reticent.providers.replies import messages_in, text_of

# A chunk of a streamed chat completion, in OpenAI's format.
Chunk = dict[str, Any]


class AnswerStream(Iterator[str]):
    """An answer's text, piece by piece. Once it has ended, it is stored and `answer` has the whole.

    A stream that is closed early, or breaks off, is not stored.
    """

    def __init__(self, events: Generator[Chunk | Answer]) -> None:
        self.answer: Answer | None = None
        self._events = events

    def __next__(self) -> str:
        for chunk in self.chunks():
            for piece in messages_in(chunk):
                if text := text_of(piece) or piece.get("refusal"):
                    return str(text)
        raise StopIteration

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def chunks(self) -> Iterator[Chunk]:
        """Yield the rest of the answer as the provider sends it."""
        for event in self._events:
            if isinstance(event, Answer):
                self.answer = event
            else:
                yield event

    def close(self) -> None:
        self._events.close()
