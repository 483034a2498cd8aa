"""Fits the weights in `search/updates`, and reports on held-out data.

python -m benchmarks.updates CHATS.jsonl [english | multilingual]

CHATS has ordinary conversations with questions, in the format of `reticent eval`. Few of their messages change another,
so they teach what is no change, and when nothing should move.
"""

import sys
from pathlib import Path

from benchmarks.profiles.training import MODELS
from benchmarks.updates import examples, marks, meanings, order

for family in sys.argv[2:] or MODELS:
    chats = examples.read_cases(Path(sys.argv[1]))
    unseen = meanings.fit_and_save(chats, family)
    marks.fit_and_save(marks.Data(chats, family, unseen), family)
    order.fit_and_report(chats, family, unseen)
