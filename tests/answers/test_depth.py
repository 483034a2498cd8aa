"""A prompt reads only as far down the ranking as it can show."""

from datetime import UTC, datetime, timedelta

from reticent.search.database_search import Selection


def test_a_prompt_does_not_fetch_what_is_irrelevant(ana, monkeypatch):
    ana.add_messages(
        [{"content": f"Batch {n} of the ledger was reconciled.", "session": str(n)} for n in range(90)]
    )
    ana.remember("My cat is called Miso.")
    fetched, fetch = [], Selection.fetch
    monkeypatch.setattr(
        Selection, "fetch", lambda self, entries: fetched.extend(entries) or fetch(self, entries)
    )

    assert "Miso" in ana.context("What is my cat called?").text
    assert len(fetched) < 45


def test_many_repeats_do_not_use_up_the_hits_that_are_read(ana):
    start = datetime(2025, 1, 1, tzinfo=UTC)
    said = ["I watered the tomato plants in the garden."] * 40 + [
        "The basil plants in the garden got watered too."
    ]
    ana.add_messages(
        [{"content": text, "at": start + timedelta(days=n), "session": str(n)} for n, text in enumerate(said)]
    )

    prompt = ana.context("Which plants did I water in the garden?").text

    assert "basil" in prompt
    assert "38 more days" in prompt
