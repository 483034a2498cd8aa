"""A tag is the same whatever its case, its outer spaces and a leading #."""

import itertools

import pytest

from reticent import Forbidden, InvalidInput
from reticent.core.client import invoke
from reticent.core.tags import tag_key
from reticent.memories.tool_writes import revise_as_tool
from tests.support import postgres

SPELLINGS = ["Payroll", "payroll ", "#payroll", "\t# PAYROLL\n", "\uff03\uff50ayroll\u00a0", "\ufeffpayroll"]
PAY = "Eli earns 50k"


def texts(scope, **filters):
    return [memory.text for memory in scope.memories(**filters)]


def readers(store):
    return [user for user in ("ana", "eli") if texts(store.scope(user=user))]


@pytest.fixture
def staff(store):
    store.users.put("ana", role="employee", clearances=["payroll"])
    store.users.put("eli", role="employee")
    return store


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_note_tagged_another_way_is_restricted_and_keeps_its_spelling(staff, spelling):
    staff.tags.restrict("payroll")
    assert staff.scope(user="ana").remember(PAY, visibility="team", tags=[spelling]).tags == [spelling]
    assert (readers(staff), texts(staff.scope())) == (["ana"], [])
    with pytest.raises(Forbidden, match="clearance"):
        staff.scope(user="eli").remember("Ana earns 60k", visibility="team", tags=[spelling])


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_restriction_typed_another_way_covers_existing_memories(staff, spelling):
    staff.scope().remember_many({"text": PAY, "tags": [tag]} for tag in ("payroll", "PayRoll"))
    staff.tags.restrict(spelling)
    assert readers(staff) == ["ana"]
    assert staff.tags.restrict("payroll").id == staff.tags.get("PAYROLL").id == spelling
    staff.tags.unrestrict("#Payroll")
    assert (readers(staff), len(staff.tags.list())) == (["ana", "eli"], 1)


def test_sql_and_revisions_restrict_too(staff, sql):
    staff.tags.restrict("payroll")
    sql("remember", text=PAY, tags=["#Payroll"], service=True)
    staff.scope(user="ana").revise(staff.scope().remember("Ana earns 60k").id, tags=["PAYROLL "])
    assert readers(staff) == ["ana"]


def test_clearance_is_granted_and_taken_away_in_any_spelling(staff):
    staff.tags.restrict("payroll")
    staff.scope().remember(PAY, tags=["payroll"])
    staff.chats.put("both", participants=["ana", "eli"])
    assert texts(staff.scope(chat="both")) == []
    staff.users.add_clearance("eli", "#Payroll")
    assert staff.users.add_clearance("eli", "payroll").clearances == ["#Payroll"]
    assert texts(staff.scope(chat="both")) == [PAY]
    staff.users.remove_clearance("eli", "PAYROLL ")
    assert readers(staff) == ["ana"]


def test_areas_hold_in_any_spelling(staff):
    staff.tags.restrict("Payroll", areas=["hr"])
    staff.scope(user="eli").remember(PAY, tags=["#payroll"])
    assert [texts(staff.scope(user="eli", area=area)) for area in ("hr", "shop", None)] == [[PAY], [], []]


def test_filter_matches_any_spelling(ana):
    ana.remember_many([{"text": "a", "tags": ["Roof", "may"]}, {"text": "b", "tags": ["roof"]}, "c"])
    assert texts(ana, tags=["#ROOF"]) == texts(ana, tags=["roof"]) == ["a", "b"]
    assert [hit.memory.text for hit in ana.recall("a", tags=["roof", "May"])] == ["a"]
    assert texts(ana, tags=["roofs"]) == []


def test_tool_cannot_remove_a_restricted_tag_in_another_spelling(staff):
    staff.tags.restrict("payroll")
    ana = staff.scope(user="ana")
    note = ana.remember(PAY, visibility="team", tags=["Payroll"])
    with pytest.raises(Forbidden, match="restricted"):
        invoke(ana, revise_as_tool, id=note.id, tags=[])
    assert invoke(ana, revise_as_tool, id=note.id, tags=["#payroll"]).tags == ["#payroll"]
    assert readers(staff) == ["ana"]


def test_setup_that_declares_one_tag_twice_is_refused(store):
    with pytest.raises(InvalidInput, match="same tag"):
        store.apply({"tags": {"payroll": {"restricted": True}, "Payroll": {"restricted": False}}})


def test_python_and_sql_agree_on_which_tags_are_the_same(url):
    groups = [
        ["payroll", *SPELLINGS],
        ["Straße", "STRASSE", "STRA\u1e9eE"],
        ["ΜΙΣΘΌΣ", "μισθός"],
        ["\u0130K", "ik", "\u0131k"],
        ["Зарплата", "#зарплата"],
        ["Caf\u00e9", "cafe\u0301"],
        ["cafe"],
        ["pay roll"],
        ["c#", "C#"],
        ["c"],
        ["#"],
        [" "],
    ]
    for key in (tag_key, lambda tag: postgres.value(url, "SELECT reticent._tag_key(%s)", [tag])):
        keys = [{key(tag) for tag in group} for group in groups]
        assert [len(one) for one in keys] == [1] * len(groups)
        assert all(one != other for one, other in itertools.combinations(keys, 2))
