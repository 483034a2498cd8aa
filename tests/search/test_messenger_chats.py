"""Chats in which people write in bursts of short messages."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.support import texts

SMALL_TALK = [
    "morning",
    "ugh rain again",
    "lol",
    "same here",
    "bus is late",
    "coffee time",
    "haha",
    "ok ttyl",
]
RAFFLE = [
    ("Mo", "school raffle was today"),
    ("Mo", "bought ten tickets"),
    ("Lena", "omg"),
    ("Lena", "big spender"),
    ("Lena", "get anything"),
    ("Mo", "a waffle iron"),
    ("Lena", "hahaha"),
]


@pytest.fixture
def chat(ana):
    days = [
        [(("Mo", "Lena")[turn // 2 % 2], f"{text} {'!' * day}") for turn, text in enumerate(SMALL_TALK)]
        for day in range(12)
    ]
    days[5] += RAFFLE
    start = datetime(2025, 3, 1, 9, tzinfo=UTC)
    ana.add_messages(
        {
            "speaker": speaker,
            "content": text,
            "session": "chat",
            "at": start + timedelta(days=day, minutes=turn),
        }
        for day, said in enumerate(days)
        for turn, (speaker, text) in enumerate(said)
    )
    return ana


def test_answer_is_found_several_messages_after_its_subject(chat):
    assert "a waffle iron" in texts(chat.recall("What did Mo win in the raffle?", limit=3))


def test_bare_answer_is_shown_with_its_unpunctuated_question(chat):
    assert (
        "Lena: get anything\n[1] Mo: a waffle iron"
        in chat.context("waffle iron", session="new", limit=1).text
    )


def test_note_is_not_buried_under_a_passage_on_its_subject(chat):
    note = chat.remember("Raffle tickets cost 2 euros each")
    assert chat.recall("How much is a raffle ticket?")[0].memory == note


@pytest.mark.slow
def test_most_evidence_of_the_held_out_chats_reaches_the_prompt(cli):
    report = cli.json("eval", str(Path(__file__).parents[2] / "benchmarks/stories/messenger_held_out.jsonl"))
    assert report["evidence_in_prompt"] > 0.8
