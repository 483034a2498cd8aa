"""A delivery that fails is sent again without end, so no payload may fail."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reticent.bots.platform_client import split_message
from tests.fuzzing.strategies import altered
from tests.support import platforms
from tests.support.platforms import ANA, BEN, WHATSAPP_GROUP


@pytest.fixture
def stand_ins(open_store, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with platforms.both() as (telegram, whatsapp):
        platforms.connect(open_store(**telegram.settings, **whatsapp.settings), telegram, whatsapp)
        yield telegram, whatsapp


def acknowledges_all(platform, samples):
    @given(st.sampled_from(samples).flatmap(altered))
    def check(delivery):
        assert platform.post(delivery).status_code == 200

    check()


@pytest.mark.slow
def test_any_telegram_update_is_acknowledged(stand_ins):
    telegram = stand_ins[0]
    telegram._start = 1_700_000_000
    said = telegram.message(ANA, "The roof is slate", reply_to_message={"message_id": 1})
    joined = telegram.message(ANA, new_chat_members=[telegram.user(BEN)])
    moved = telegram.message(ANA, migrate_to_chat_id=-(10**13))
    items = [{"label": "1.", "blocks": [{"type": "paragraph", "text": [{"type": "bold", "text": "Slate"}]}]}]
    blocks = [{"type": "list", "items": items}, {"type": "table", "cells": [[{"text": "Tiles"}]]}]
    rich = telegram.message(ANA, rich_message={"blocks": blocks})
    direct = telegram.message(ANA, "/help", platforms.DIRECT, direct_messages_topic={"topic_id": ANA})
    others = [rich, direct, telegram.ephemeral(ANA, "/help"), telegram.status(BEN, "left")]
    acknowledges_all(telegram, [said, telegram.edit(said, "Tiles"), joined, moved, *others])


@pytest.mark.slow
def test_any_whatsapp_delivery_is_acknowledged(stand_ins):
    whatsapp = stand_ins[1]
    whatsapp._start = 1_700_000_000
    said = whatsapp.message("351900", "The roof is slate", WHATSAPP_GROUP, context={"id": "a", "from": "1"})
    renumbered = whatsapp.system("351900", wa_id="351911", user_id="PT.2", previous_user_id="PT.1")
    changes = [whatsapp.change(way, "351900") for way in ("added", "removed")]
    acknowledges_all(
        whatsapp, [said, whatsapp.message("351900", "Hi", from_user_id="PT.1"), renumbered, *changes]
    )


@given(
    st.lists(st.tuples(st.sampled_from(["a", "😀", " ", "\n", "word "]), st.integers(1, 5_000)), max_size=6)
)
def test_long_answer_is_sent_whole_in_parts_that_fit(runs):
    text = "".join(piece * count for piece, count in runs)
    parts = split_message(text)
    assert all(0 < len(part.encode("utf-16-le")) // 2 <= 4096 for part in parts)
    assert "".join("".join(parts).split()) == "".join(text.split())
