"""How far the reading of an English sentence has come."""

from reticent.requests.english import clauses
from reticent.requests.english.classifier import Embed, classify
from reticent.requests.models import RequestKind
from reticent.requests.request import Context, Request
from reticent.requests.sentences import Span

# The classifier's probability that a doubtful pattern needs.
_WITH_PATTERN = 0.6


class Progress:
    def __init__(self, context: Context, embed: Embed | None) -> None:
        self.context, self.sentence, self.embed = context, context.sentence, embed
        # The current clause's start, and where the last request's words end.
        self.start = self.end = 0
        self.fits_a_pattern = self.has_forgotten = self.has_values = False

    def accept(self, end: int, *requests: Request) -> list[Request]:
        self.end = end
        self.has_forgotten |= any(request.kind == "forget" for request in requests)
        self.has_values |= any(request.values for request in requests)
        return list(requests)

    def is_likely(self, kind: RequestKind, least: float = _WITH_PATTERN) -> bool:
        self.fits_a_pattern = True
        return classify(self.sentence.cut(self.start).text, [kind], self.embed)[1] >= least

    def before(self) -> list[Span]:
        """What the message says before this clause."""
        spans = [*self.context.previous, self.sentence.cut(0, self.start)]
        return [span.trimmed() for span in spans if not clauses.SMALL_TALK.fullmatch(span.trimmed().masked)]
