import gzip
import hashlib
import random

import pytest

from reticent.providers import o200k, tokenizer

# The counts are tiktoken's.
COUNTS = {
    "english": ("We moved the meeting to Friday, because the roofers couldn't come before that.", 16),
    "code": ("def total(items: list[Item]) -> int:\n    return sum(item.price for item in items)\n", 21),
    "russian": ("Мы перенесли встречу на пятницу, потому что кровельщики не успели.", 18),
    "hindi": ("हमने बैठक शुक्रवार तक टाल दी, क्योंकि कारीगर पहले नहीं आ सके।", 18),
    "chinese": ("我们把会议改到了星期五，因为修屋顶的人来不了。", 15),
    "marks": ("<|endoftext|> 🦩🦩 1234567", 17),
    "one long word": ("a" * 20_000, 2_500),
    "nothing": ("", 0),
}


@pytest.mark.parametrize("kind", COUNTS)
@pytest.mark.parametrize("setting", [None, "o200k_base"])
def test_default_count_is_that_of_o200k_base(setting, kind):
    text, count = COUNTS[kind]
    assert tokenizer.get_tokenizer(setting).count(text) == count


def test_counting_by_words_agrees_with_counting_by_pieces():
    dice = random.Random(1)
    pieces = [*"  \n\r\t\xa0\x1c\u2028.,/'", "  ", "we", "The", "'ll", "12", "3456", "é", "会议", "🦩"]
    for _ in range(3000):
        text = "".join(dice.choices(pieces, k=dice.randint(1, 12)))
        assert o200k.O200kBase().count(text) == o200k._count_text(text), repr(text)


def test_vocabulary_has_the_hash_that_tiktoken_expects():
    digest = hashlib.sha256(gzip.decompress(o200k.VOCABULARY.read_bytes())).hexdigest()
    assert digest == "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"
