"""What keeps replays out is made by an upgrade, and survives a backup."""

from pathlib import Path

import pytest

from reticent import Conflict, Reticent
from reticent.db.pool import Pool
from reticent.db.schema.migrations import migrations
from reticent.db.schema.runner import migrate
from tests.backups.test_backups import lives  # noqa: F401
from tests.memories.test_replays import imported, ingested
from tests.support import postgres

SAID = [{"content": "Hello", "ref": "m1"}]


def forget_and_erase(store, immediately):
    ana = store.scope(user="ana")
    imported(ana, "notes.csv")
    ana.forget(next(note.id for note in ana.memories() if "zqxwombat" in note.text))
    store.scope(user="ben").add_messages(SAID)
    store.privacy.erase(user="ben", immediately=immediately)


def check_replays_stay_out(store):
    assert imported(store.scope(user="ana"), "notes.csv").skipped == {"forgotten": 1}
    with pytest.raises(Conflict, match="was erased"):
        store.scope(user="ben").add_messages(SAID)


@pytest.mark.slow
def test_marks_survive_a_backup(lives):  # noqa: F811
    forget_and_erase(lives.store, immediately=True)
    lives.back_up()
    check_replays_stay_out(lives.restore(with_log=False))


@pytest.mark.slow
def test_upgrade_marks_what_awaits_its_purge_but_not_what_was_ingested_again(url):
    with postgres.hosted_database(url) as hosted:
        with Reticent(hosted) as store:
            forget_and_erase(store, immediately=False)
            ana = store.scope(user="ana")
            ingested(ana)
            ana.forget_document("house.md")
            ingested(ana, bring_back="forgotten")
        [version] = [one.version for one in migrations() if one.name.endswith("replay_marks")]
        migrate(Pool(hosted, Path(), 1), version - 1)
        with Reticent(hosted) as store:
            store.privacy.execute(store.privacy.list().items[0].id, immediately=True)
            check_replays_stay_out(store)
            assert ingested(store.scope(user="ana")).skipped == {}
