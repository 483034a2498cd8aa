import pytest

from reticent import Conflict, Forbidden, InvalidInput, NotFound
from tests.support import texts


@pytest.fixture
def main(villa):
    return villa.scope(user="ana", project="villa")


@pytest.fixture
def roof(main):
    return main.remember("The roof is slate", visibility="team", valid_from="2020-01-01")


@pytest.fixture
def fork(villa, main):
    def make():
        main.create_branch("cheap")
        return villa.scope(user="ana", project="villa", branch="cheap")

    return make


def held(scope):
    """What listing and recall both give."""
    listed = sorted(texts(scope.memories()))
    assert sorted(texts(scope.recall("the house", limit=50))) == listed
    return listed


def test_branch_sees_the_fork_and_its_own_changes_and_the_project_sees_neither(main, roof, fork):
    pool = main.remember("There is a pool", visibility="team")
    wall = main.remember("The wall is stone", visibility="team")
    door = main.remember("The door is oak", visibility="team", key="door")
    branch = fork()
    late = main.remember("The gate is new", visibility="team")
    assert branch.revise(roof.id, "The roof is tin").id == roof.id
    branch.forget(pool.id)
    branch.remember("The door is pine", visibility="team", key="door")
    branch.remember("The wall is brick", visibility="team", supersedes=wall.id)
    plan = ["The door is pine", "The roof is tin", "The wall is brick"]

    assert held(branch) == plan
    assert held(main) == sorted(texts([roof, pool, wall, door, late]))
    assert texts(branch.history(roof.id)) == ["The roof is slate", "The roof is tin"]
    assert texts(main.history(roof.id)) == ["The roof is slate"]
    assert {event.change for event in main.changes("2000-01-01")} == {"created"}
    assert late.id not in {event.memory_id for event in branch.changes("2000-01-01")}
    for call in (branch.get, branch.forget):
        with pytest.raises(NotFound):
            call(late.id)
    assert sorted((one.change, one.base.text) for one in main.compare_branch("cheap")) == [
        ("forgotten", pool.text),
        *(("modified", note.text) for note in (door, roof, wall)),
    ]

    assert main.merge_branch("cheap").merged
    assert held(main) == sorted([*plan, late.text])
    assert texts(main.history(roof.id)) == ["The roof is slate", "The roof is tin"]
    assert main.get(roof.id, as_of="2020-02-01").text == "The roof is slate"
    assert (roof.text, "The roof is tin") in [(one.before, one.after) for one in main.changes("2000-01-01")]
    assert main.branches() == []


def test_branch_is_part_of_a_notes_place(main, roof, fork):
    branch = fork()
    own = branch.remember("Save money", visibility="team")
    assert (own.branch, branch.remember("Save money", visibility="team").id) == ("cheap", own.id)
    assert main.remember("Save money", visibility="team").id != own.id


@pytest.mark.parametrize(("side", "text"), [("branch", "The roof is tin"), ("main", "The roof is tile")])
@pytest.mark.parametrize("by_key", [False, True])
def test_conflict_stops_the_whole_merge_until_a_side_is_chosen(main, fork, side, text, by_key):
    roof = main.remember("The roof is slate", visibility="team", key="roof")
    branch = fork()
    for scope, words in ((branch, "The roof is tin"), (main, "The roof is tile")):
        scope.remember(words, visibility="team", key="roof") if by_key else scope.revise(roof.id, words)
    branch.remember("No pool", visibility="team")

    refused = main.merge_branch("cheap")
    (conflict,) = refused.conflicts
    assert texts([conflict.base, conflict.branch, conflict.main]) == [
        roof.text,
        "The roof is tin",
        "The roof is tile",
    ]
    assert (refused.merged, held(main)) == (False, ["The roof is tile"])
    assert main.merge_branch("cheap", keep={conflict.id: side}).merged
    assert held(main) == ["No pool", text]


def test_merge_ends_what_the_branch_superseded_in_several_steps(main, roof, fork):
    branch = fork()
    branch.revise(roof.id, "The roof is tin")
    reed = branch.remember("The roof is reed", visibility="team", supersedes=roof.id)
    branch.remember("The roof is turf", visibility="team", supersedes=reed.id)
    assert [(one.base.text, one.branch.text) for one in main.compare_branch("cheap")] == [
        (roof.text, "The roof is turf")
    ]
    main.merge_branch("cheap")
    assert held(main) == ["The roof is turf"]


def test_merge_keeps_what_is_past_and_what_is_to_come(main, roof, fork):
    branch = fork()
    branch.remember("A hut stood here", visibility="team", valid_from="2010-01-01", valid_until="2011-01-01")
    gate = branch.remember("The gate is wood", visibility="team")
    for note, now, later in (
        (roof, "The roof is tin", "The roof is glass"),
        (gate, "The gate is iron", "No gate"),
    ):
        branch.revise(note.id, now)
        branch.revise(note.id, later, valid_from="2999-01-01")
    main.merge_branch("cheap")
    assert held(main) == ["The gate is iron", "The roof is tin"]
    assert sorted(texts(main.recall("house", as_of="2999-02-01"))) == ["No gate", "The roof is glass"]
    assert texts(main.memories(as_of="2010-06-01")) == ["A hut stood here"]


@pytest.mark.parametrize("since", [None, "2019-01-01"])
def test_merge_never_undoes_a_narrowing(villa, main, roof, fork, since):
    fork().revise(roof.id, "The roof is slate, and dear")
    main.revise(roof.id, visibility="private", valid_from=since)
    eli = villa.scope(user="eli", project="villa")
    assert eli.compare_branch("cheap") == []
    assert eli.merge_branch("cheap").merged
    assert held(eli) == []
    assert held(main) == ["The roof is slate", "The roof is slate, and dear"]


def test_messages_and_derived_notes_of_a_branch_arrive_with_their_audience(villa, main, roof, fork):
    branch = fork()
    (said,) = branch.add_messages([{"content": "Tin is noisy", "ref": "1"}], session="s")
    branch.remember("Tin may not do", visibility="team", derived_from=[said.id])
    assert main.messages("s") == []
    eli = villa.scope(user="eli", project="villa")
    eli.merge_branch("cheap")
    assert (held(main), held(eli)) == ([roof.text, "Tin is noisy", "Tin may not do"], [roof.text])
    assert main.add_messages([{"content": "Tin is noisy", "ref": "1"}], session="s")[0].id == said.id


def test_usual_rule_holds_in_a_branch(villa, main, roof, fork):
    branch = fork()
    branch.remember("My own doubt")
    branch.remember("The work starts in May", visibility="public")
    ben = villa.scope(user="ben", project="villa")
    for scope in ({"user": "ben", "project": "villa"}, {"user": "ana", "chat": "owners"}):
        assert held(villa.scope(**scope, branch="cheap")) == ["The work starts in May"]
    assert [one.branch.text for one in ben.compare_branch("cheap")] == ["The work starts in May"]
    for call in (ben.merge_branch, ben.drop_branch):
        with pytest.raises(Forbidden):
            call("cheap")
    main.forget(roof.id)
    assert roof.text not in held(branch)


def test_branches_of_one_name_in_two_projects_do_not_mix(villa, main, roof, fork):
    pool = main.remember("There is a pool", visibility="team")
    branch = fork()
    branch.revise(roof.id, "The roof is tin")
    branch.forget(pool.id)
    villa.scope(user="ana", project="farm").create_branch("cheap")
    other = villa.scope(user="ana", project="farm", branch="cheap")
    assert texts(other.memories(projects="*")) == [roof.text, pool.text]
    assert {event.change for event in other.changes("2000-01-01", projects="*")} == {"created"}


def test_dropped_branch_leaves_no_mark(main, roof, fork):
    branch = fork()
    own = branch.remember("The roof is tin", visibility="team", supersedes=roof.id)
    main.drop_branch("cheap")
    with pytest.raises(NotFound, match="no branch"):
        branch.recall("roof")
    with pytest.raises(NotFound):
        main.restore(own.id)
    assert held(main) == held(fork()) == [roof.text]


def test_links_fork_and_merge_with_the_branch(main, roof, fork):
    gutter = main.remember("The gutter is copper", visibility="team")
    branch = fork()
    main.link(gutter.id, "cites", roof.id)
    branch.link(gutter.id, "depends_on", roof.id)
    assert [[link.name for link in scope.links(roof.id)] for scope in (main, branch)] == [
        ["cites"],
        ["depends_on"],
    ]
    main.merge_branch("cheap")
    assert texts(main.dependents(roof.id)) == [gutter.text]


def test_mistakes_with_branches_are_named(villa, main, roof, fork):
    branch = fork()
    with pytest.raises(Conflict, match="already"):
        fork()
    with pytest.raises(InvalidInput, match="not from another branch"):
        branch.create_branch("cheaper")
    with pytest.raises(InvalidInput, match="Name the project"):
        villa.scope(user="ana").create_branch("cheaper")
    with pytest.raises(InvalidInput, match="in no conflict"):
        main.merge_branch("cheap", keep={roof.id: "main"})


@pytest.mark.slow
def test_branches_over_http(api, main, roof):
    who = {"user": "ana", "project": "villa"}
    for name in ("cheap", "dear"):
        assert api.post("/v1/branches", json={"name": name, **who}).status_code == 201
    api.patch(f"/v1/memories/{roof.id}", json={"text": "The roof is tin", "branch": "cheap", **who})
    assert api.get("/v1/branches/cheap/differences", params=who).json()["items"][0]["change"] == "modified"
    assert api.post("/v1/branches/cheap/merge", json=who).json()["merged"]
    assert api.delete("/v1/branches/dear", params=who).status_code == 204
    assert (api.get("/v1/branches", params=who).json()["items"], held(main)) == ([], ["The roof is tin"])


@pytest.mark.slow
def test_branches_on_the_command_line(cli, main, roof):
    who = ("--user", "ana", "--project", "villa")
    cli("branches", "create", "cheap", *who)
    cli("revise", roof.id, "The roof is tin", "--branch", "cheap", *who)
    main.revise(roof.id, "The roof is tile")
    assert "cheap" in cli("branches", "list", *who)
    assert "in conflict" in cli("branches", "compare", "cheap", *who)
    merge = ("branches", "merge", "cheap", *who)
    assert "Nothing was merged" in cli.run(*merge).err
    assert "one side" in cli.run(*merge, "--keep-branch", roof.id, "--keep-main", roof.id).err
    cli(*merge, "--keep-branch", roof.id)
    assert held(main) == ["The roof is tin"]
