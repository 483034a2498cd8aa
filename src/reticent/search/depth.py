"""Decides how far down a ranking to read for a prompt, before any text is fetched."""

from dataclasses import dataclass

from reticent.search.candidates import Candidates, Flag
from reticent.search.ranking import Ranked

# A low guess at a line's tokens, from the number of its terms.
_TOKENS_PER_TERM, _TOKENS_PER_LINE = 2, 4
# A long memory may be left out, or be shown as an excerpt.
_MOST_TOKENS = 100
# An earlier question of up to this many terms moves down in a prompt, and so leaves room for later hits.
_QUESTION_TERMS = 15


@dataclass(frozen=True)
class Depth:
    """The first `spare` hits, and then those that reach `min_score` until they would fill `tokens`."""

    spare: int
    min_score: float
    tokens: int

    def cut(self, best: dict[int, Ranked], candidates: Candidates) -> dict[int, Ranked]:
        """Repeats of a text that is kept are kept too, because a prompt lists their dates."""
        features = candidates.features[["digest", "length", "flags"]]
        rows = features[[ranked.index for ranked in best.values()]].tolist()
        digests: set[int] = set()
        kept, room = {}, self.tokens
        for (entry, ranked), (digest, terms, flags) in zip(best.items(), rows, strict=True):
            if digest not in digests and len(digests) >= self.spare:
                if ranked.score < self.min_score or room < 0:
                    continue
                if not (flags >> Flag.QUESTION & 1 and terms <= _QUESTION_TERMS):
                    room -= min(_TOKENS_PER_TERM * terms + _TOKENS_PER_LINE, _MOST_TOKENS)
            digests.add(digest)
            kept[entry] = ranked
        return kept
