"""A merge keeps each memory's named audience and its period of a chat."""

from tests.branches.test_branches import fork, main  # noqa: F401
from tests.support import texts


def read_by(store, user):
    return sorted(texts(store.scope(user=user, project="villa").memories()))


def test_merge_after_a_join_keeps_periods_and_audiences(villa, main, fork):  # noqa: F811
    floor = villa.scope(user="ana", chat="staff").remember("The floor is 80")
    branch = fork()
    villa.scope(user="ana", chat="staff", branch="cheap").remember("Use tin")
    branch.remember("A quote for Ben", audience={"users": ["ben"]})
    villa.chats.add("staff", "ben")
    branch.revise(floor.id, "The floor is 70")
    main.merge_branch("cheap")
    assert read_by(villa, "ben") == ["A quote for Ben"]
    assert read_by(villa, "eli") == ["The floor is 70", "Use tin"]
    assert not villa.debug.drift().findings


def test_merge_takes_the_branchs_latest_audience_for_every_version(villa, main, fork):  # noqa: F811
    branch = fork()
    note = branch.remember("Rent is 800", audience={"users": ["ben", "eli"]})
    branch.revise(note.id, "Rent is 900", valid_from="2100-01-01", audience={"users": ["eli"]})
    main.merge_branch("cheap")
    assert (read_by(villa, "ben"), read_by(villa, "eli")) == ([], ["Rent is 800"])
    assert main.get(note.id).audience["users"] == ["eli"]


def test_audience_that_was_narrowed_since_the_fork_is_a_conflict(villa, main, fork):  # noqa: F811
    note = main.remember("Rent is 800", audience={"users": ["ben", "eli"]})
    fork().revise(note.id, "Rent is 900")
    main.revise(note.id, "Rent is 900", audience={"users": ["eli"]})
    assert [difference.conflict for difference in main.compare_branch("cheap")] == [True]
