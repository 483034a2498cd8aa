"""What 0.1.0 stored gets today's rules for tags and ratings."""

import pytest

from reticent import Reticent, Tag
from tests.release.releases import RELEASES
from tests.support import texts

FILL = """
import sys
from reticent import Reticent

with Reticent(sys.argv[1]) as store:
    store.users.put("ana", role="employee", clearances=["#PAYROLL", "legal"])
    store.users.put("eli", role="employee")
    store.tags.put("payroll")
    store.tags.restrict("Payroll")
    store.tags.restrict("Legal", areas=["hr", "board"])
    store.tags.restrict("legal", areas=["hr", "shop"])
    team = store.scope()
    for tag in ("payroll", "payroll ", "LEGAL"):
        source = team.remember(f"Tagged {tag}", tags=[tag])
        team.remember(f"Derived from {tag}", derived_from=[source.id])
    team.remember("Tagged Payroll", tags=["Payroll"])

    store.agents.put("clerk", confidence_floor=0.3)
    note = store.scope(agent="clerk").remember("The pool opens at 8", visibility="public")
    store.scope(user="eli").recall("pool", limit=1, use=True)
    store.scope(user="eli").rate(note.id, 4)
    for _ in range(24):
        store.scope(user="ben").rate(note.id, 1)
    assert not store.scope(user="ben").page().items
"""


@pytest.mark.slow
def test_tags_and_ratings_of_0_1_0_follow_todays_rules(empty_database, tmp_path):
    RELEASES[0].install(tmp_path).run("-c", FILL, empty_database)

    with Reticent(empty_database) as store:
        assert store.tags.list() == [Tag("Payroll", True, None), Tag("legal", True, ["hr"])]
        assert texts(store.scope(user="eli", area="hr").memories()) == ["The pool opens at 8"]
        heard = [len(store.scope(user="ana", area=area).page().items) for area in ("hr", "board", "shop")]
        assert heard == [8, 6, 6]
        [note] = store.scope(user="ben").page().items
        assert (note.uses, note.confidence) == (1, 0.96)
        assert store.scope(user="ben").rate(note.id, 1).confidence == 0.96
        assert store.debug.drift().findings == []
