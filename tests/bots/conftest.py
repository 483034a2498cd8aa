import pytest

from tests.support import platforms


@pytest.fixture
def stand_ins(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with platforms.both() as both:
        yield both


@pytest.fixture
def restart(stand_ins, open_store):
    """Starts another server, to which deliveries go from then on."""

    def start(*url, **settings):
        store = open_store(*url, **{**stand_ins[0].settings, **stand_ins[1].settings, **settings})
        platforms.connect(store, *stand_ins)
        return store

    return start


@pytest.fixture
def store(restart):
    return restart()


@pytest.fixture
def telegram(stand_ins, store):
    stand_ins[0].members = {platforms.ANA}
    return stand_ins[0]


@pytest.fixture
def whatsapp(stand_ins, store):
    return stand_ins[1]


@pytest.fixture
def staff(store, telegram):
    """Ana and Eli, employees, are all of the Telegram group. Max is an admin, and the team has a secret."""
    store.users.put("ana", role="employee", aliases=[f"telegram:{platforms.ANA}"])
    store.users.put("eli", role="employee", aliases=[f"telegram:{platforms.ELI}"])
    store.users.put("max", role="admin", aliases=[f"telegram:{platforms.MAX}"])
    telegram.join(platforms.ANA, platforms.ELI)
    return store.scope(user="ana").remember("The roof quote leaves us a 30% margin", visibility="team")
