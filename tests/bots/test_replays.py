"""A repeated delivery brings nothing back, even if the platform's clock is ahead of the database's."""

import re

import pytest

from tests.support.platforms import BEN, GROUP, everything


@pytest.mark.parametrize("chat", [BEN, GROUP])
def test_repeat_of_an_erased_message_stays_out_whatever_its_date(store, telegram, url, tenant, chat):
    telegram.set_clock(600)
    telegram.exchange(said := telegram.message(BEN, "My zqxwombat is ill", chat))
    store.privacy.erase(user=f"telegram:{BEN}", immediately=True)
    assert telegram.exchange(said) == ""
    assert re.findall(rf"telegram:{BEN}\b|zqxwombat", everything(url, tenant)) == []
