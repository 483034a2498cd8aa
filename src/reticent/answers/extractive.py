"""Extractive summaries: the few sentences that cover most of what was said."""

import math
import re
from collections import Counter
from collections.abc import Sequence

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[\u3002\uff01\uff1f])|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+")
# Short words are mostly grammar. Scripts without spaces count by character.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W\u0e00-\u0eff\u3040-\u9fff]{4,}|\d+")
_LONGEST_SENTENCE = 400
# Added to a sentence's length, so that very short ones are not favoured.
_LENGTH_SMOOTHING = 8
_SENTENCES = 5


def extract(texts: Sequence[str]) -> list[tuple[int, str]]:
    """Return sentences in their order, each with the index of its text. A very long one ends in an ellipsis."""
    sentences = [
        (index, sentence if len(sentence) <= _LONGEST_SENTENCE else f"{sentence[:_LONGEST_SENTENCE]}…")
        for index, text in enumerate(texts)
        for part in _SENTENCE_END.split(text)
        if (sentence := part.strip())
    ]
    words = [set(_WORD.findall(sentence.casefold())) for _, sentence in sentences]
    # A repeated word is likely a topic, unless it is in most sentences (as in TF-IDF).
    counts = Counter(word for sentence_words in words for word in sentence_words)
    weights = {word: math.sqrt(count) * math.log1p(len(sentences) / count) for word, count in counts.items()}

    def score(position: int) -> float:
        is_question = sentences[position][1].endswith("?")
        return (
            sum(weights[word] for word in words[position])
            / math.sqrt(len(words[position]) + _LENGTH_SMOOTHING)
            / (1 + is_question)
        )

    chosen: list[int] = []
    remaining = list(range(len(sentences)))
    while remaining and len(chosen) < _SENTENCES:
        best = max(remaining, key=score)
        if chosen and not score(best):
            break
        chosen.append(best)
        remaining.remove(best)
        # Zero the covered words, so that later sentences add new information.
        weights.update(dict.fromkeys(words[best], 0.0))
    return [sentences[position] for position in sorted(chosen)]
