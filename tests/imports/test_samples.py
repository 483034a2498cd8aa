"""Public exports, against what each file itself says."""

from collections import Counter

import pytest

from reticent.imports.readers import chatgpt, telegram, whatsapp
from tests.support import shared
from tests.support.chat_exports import read_with, source_of

READERS = {"whatsapp": whatsapp, "telegram": telegram, "chatgpt": chatgpt}
DOES = (
    {"John Doe": 3, "Jahn Doe": 1, "John-John Doe": 1, "John Doe 🤓": 1, "🤓": 1},
    {"system": 2},
    "2019-01-01 11:25",
    "2021-12-30 22:01",
)
AUTHORS = ({"Author 1": 1, "Author 2": 1}, {}, "2018-12-05 10:39", "2018-12-05 10:49")
SAMPLES = {
    "whatsapp/test_mmddyy_24hrs.txt": DOES,
    "whatsapp/test_ddmmyy_24hrs.txt": DOES,
    "whatsapp/test_[mmddyy]_24hrs.txt": DOES,
    "whatsapp/test_yyyymmdd_24hrs.txt": DOES,
    "whatsapp/test_mmddyyyy_12hrs.txt": DOES,
    "whatsapp/loader_whatsapp_chat.txt": (
        {"Dr. Feather": 4, "Jungle Jane": 4},
        {"system": 1, "media": 3},
        "2023-08-15 09:12",
        "2023-08-15 21:25",
    ),
    "whatsapp/whatsapp_chat.txt": (
        {"James": 1, "User name": 1, "User 2": 2, "User 1": 2, "~ User name 2": 1, "~ User 2": 1},
        {"media": 1, "deleted": 1},
        "2021-01-24 12:41",
        "2023-05-05 15:48",
    ),
    "telegram/test_single_export.json": AUTHORS,
    "telegram/test_batch_export.json": AUTHORS,
    "telegram/result.json": (
        {"Jimmeny Marvelton": 3, "Batman & Robin": 1},
        {},
        "2023-08-23 20:11",
        "2023-08-23 20:15",
    ),
    "chatgpt/chatgpt-citations.json": ({"assistant": 1}, {"tool": 1}, "2024-02-22 05:36", "2024-02-22 05:36"),
    "chatgpt/chatgpt-tree.json": (
        {"user": 3, "assistant": 3},
        {"system": 1, "other_branch": 5},
        "2024-05-01 17:37",
        "2024-05-01 17:37",
    ),
    "chatgpt/chatgpt-export.json": (
        {"user": 5, "assistant": 5},
        {"system": 2, "tool": 9},
        "2023-10-15 12:31",
        "2024-01-07 12:20",
    ),
}


@pytest.mark.parametrize("path", SAMPLES)
def test_a_sample_gives_its_speakers_counts_and_dates_with_no_flag(path):
    content, reader = shared(f"samples/{path}").read_bytes(), READERS[path.partition("/")[0]]
    assert [each for each in READERS.values() if each.recognises(source_of(content))] == [reader]
    said, skipped = read_with(reader, content)
    times = sorted(f"{each.at:%Y-%m-%d %H:%M}" for each in said)
    assert (Counter(each.speaker for each in said), skipped, times[0], times[-1]) == SAMPLES[path]
    assert len({each.identity for each in said}) == len(said)
    assert not any("†" in each.text for each in said)


def test_one_chat_in_five_date_formats_gives_the_same_messages():
    paths = [shared(f"samples/{path}") for path, expected in SAMPLES.items() if expected is DOES]
    first, *others = (read_with(whatsapp, path.read_bytes()) for path in paths)
    assert others == [first] * 4
