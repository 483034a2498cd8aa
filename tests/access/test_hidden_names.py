"""A project or a branch that someone may not see answers like an unknown one."""

import pytest

from reticent import NotFound, ReticentError


def answer(call, name):
    with pytest.raises(ReticentError) as refused:
        call(name)
    return type(refused.value), str(refused.value).replace(name, "NAME")


def names(scope):
    return [branch.name for branch in scope.branches()]


@pytest.fixture
def plan(villa):
    ana = villa.scope(user="ana", project="villa")
    ana.create_branch("evict-ben")
    branch = villa.scope(user="ana", project="villa", branch="evict-ben")
    branch.remember("Give notice in May", visibility="team")
    return branch


def test_hidden_project_answers_like_an_unknown_one(villa):
    ben = villa.scope(user="ben")
    for call in (
        lambda name: villa.scope(user="ben", project=name).recall("goats"),
        lambda name: villa.scope(user="ben", project=name).remember("Goats"),
        lambda name: villa.scope(user="ben", project=name).branches(),
        lambda name: ben.recall("goats", projects=[name]),
        lambda name: ben.page(projects=["villa", name, "absent"]),
        lambda name: villa.scope(user="ben", chat="owners").recall("goats", projects=[name]),
    ):
        assert answer(call, "farm") == answer(call, "nowhere")
        assert answer(call, "farm")[0] is NotFound


def test_project_that_only_a_listener_may_not_read_is_just_left_out(villa):
    villa.scope(user="ana", project="farm").remember("Goats", visibility="public")
    assert villa.scope(user="ana", chat="owners").recall("goats", projects=["farm"]) == []
    assert len(villa.scope(user="max").recall("goats", projects=["farm"])) == 1


def test_client_does_not_see_a_branch_of_team_notes(villa, plan):
    ben = villa.scope(user="ben", project="villa")
    assert (
        names(ben) == names(villa.scope(user="ana", chat="owners")) == names(villa.scope(chat="owners")) == []
    )
    for staff in (
        {"user": "eli", "project": "villa"},
        {"user": "ana", "chat": "staff"},
        {"project": "villa"},
    ):
        assert names(villa.scope(**staff)) == ["evict-ben"]
    for call in (
        ben.compare_branch,
        ben.merge_branch,
        ben.drop_branch,
        lambda name: villa.scope(user="ben", project="villa", branch=name).recall("notice"),
        lambda name: villa.scope(user="ben", chat="owners", branch=name).remember("Hello"),
    ):
        assert answer(call, "evict-ben") == answer(call, "unknown")


def test_branch_shows_while_it_holds_something_that_the_client_may_read(villa, plan):
    ben = villa.scope(user="ben", project="villa")
    note = plan.remember("The work starts in June", visibility="public")
    assert names(ben) == names(villa.scope(user="ana", chat="owners")) == ["evict-ben"]
    plan.revise(note.id, visibility="team")
    assert names(ben) == []


def test_clients_own_branch_shows_to_them_and_to_staff(villa):
    villa.projects.add("villa", "cat")
    ben = villa.scope(user="ben", project="villa")
    ben.create_branch("mine")
    villa.scope(user="ben", project="villa", branch="mine").remember("A red roof")
    assert names(ben) == names(villa.scope(user="ana", chat="owners")) == ["mine"]
    assert names(villa.scope(user="cat", project="villa")) == []


@pytest.mark.parametrize("room", [{"strangers": True}, {"participants": ["ana", "dan"]}], ids=str)
def test_branch_is_not_listed_before_a_stranger_or_a_non_member(villa, plan, room):
    villa.users.put("dan", role="employee")
    villa.chats.put("staff", **room)
    assert names(villa.scope(user="ana", chat="staff")) == []
