"""Agents' profiles, contexts, aliases, merging, moving and `apply`."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from reticent import Conflict, Forbidden, LimitExceeded, NotFound
from tests.support import texts


def test_agent_with_memory_off_stores_and_recalls_nothing_and_says_so(store, cli):
    clerk = store.scope(user="ana", agent="clerk")
    note = clerk.remember("tea")
    shown = cli.json("agents", "put", "clerk", "--no-memory", "--call-name", "Cle", "--model-tier", "budget")
    assert (shown["memory"], shown["call_name"], shown["model_tier"]) == (False, "Cle", "budget")
    hits = clerk.recall("tea")
    assert (list(hits), hits.skipped) == ([], "memory_off")
    with pytest.raises(Forbidden, match="memory off"):
        clerk.remember("coffee")
    clerk.forget(note.id)
    assert store.scope(user="ana").page().items == []


def test_quota_holds_under_concurrency(store):
    store.agents.put("clerk", quota=3)
    with ThreadPoolExecutor(8) as pool:
        calls = [pool.submit(store.scope(user=f"u{n}", agent="clerk").remember, "x") for n in range(8)]
    assert [type(call.exception()) for call in calls if call.exception()] == [LimitExceeded] * 5


def test_user_is_forbidden_outside_their_contexts(villa):
    villa.users.put("ana", contexts=["group", "billing"])
    for scope in ({"chat": "owners"}, {"area": "billing"}):
        assert villa.scope(user="ana", **scope).page().items == []
    for scope in ({}, {"area": "garden"}, {"chat": "owners", "area": "garden"}):
        with pytest.raises(Forbidden, match="contexts"):
            villa.scope(user="ana", **scope).page()


def test_tag_limited_to_an_area_is_returned_only_there(villa):
    villa.scope(user="ana").remember("wages", tags=["payroll"], visibility="team")
    villa.tags.restrict("payroll", areas=["hr"])
    places = [("ana", "hr"), ("ana", "garden"), ("ana", None), ("eli", "hr")]
    assert [len(villa.scope(user=user, area=area).recall("wages")) for user, area in places] == [1, 0, 0, 0]


def test_alias_names_its_user_everywhere(store, sql):
    store.users.put("ana", aliases=["t:1"])
    assert {
        store.scope(user="t:1").remember("x").user,
        store.scope().add_messages([{"content": "x", "user": "t:1"}])[0].user,
        sql("remember", text="y", user_id="t:1")[0]["user_id"],
        store.keys.create("k", user="t:1").user,
        store.users.put("t:1", goal="rest").id,
        *store.projects.put("villa", members=["t:1", "ana"]).members,
        *store.chats.put("room", participants=["t:1"]).participants,
    } == {"ana"}
    assert store.chats.remove("room", "t:1").participants == []
    assert len(store.audit.log(user="t:1", operation="remember").items) == 2
    with pytest.raises(Conflict, match="merge"):
        store.users.add_alias("ben", "t:1")


def test_merge_does_what_its_preview_said(villa):
    own = villa.scope(user="cat").add_messages([{"content": "mine"}], session="s")[0]
    villa.scope(user="cat").remember("summary", derived_from=[own.id])
    villa.scope(user="ben", chat="owners").remember("roof")
    secret = villa.keys.create("k", user="cat").secret

    preview = villa.users.merge("cat", "ben", dry_run=True)
    assert (preview.memories, preview.gains, villa.users.get("cat").id) == (2, {"cat": 1, "ben": 2}, "cat")
    assert villa.users.merge("cat", "ben").gains == preview.gains
    ben = villa.authenticate(secret).scope(user="ben")
    assert sorted(texts(ben.recall("mine", projects="*"))) == ["mine", "roof", "summary"]
    assert texts(ben.messages("s")) == ["mine"]
    assert own.id in villa.audit.log(operation="users.merge").items[0].memory_ids


def test_move_does_what_its_preview_said_or_nothing(villa, cli):
    note = villa.scope(user="ana", project="farm").remember("goats", visibility="team")
    eli = villa.scope(user="eli", project="villa")
    assert "eli would gain access to 1" in cli("projects", "move", "farm", "villa", "--dry-run")
    with pytest.raises(NotFound):
        villa.projects.move("farm", "villa", memories=[note.id, "0" * 32])
    assert eli.recall("goats") == []
    assert villa.projects.move("farm", "villa").gains == {"eli": 1}
    [row] = villa.audit.log(memory=note.id, operation="projects.move").items
    assert (row.subject, texts(eli.recall("goats"))) == ("farm to villa", ["goats"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_apply_is_safe_to_repeat_and_keeps_ids_as_written(cli, store, tmp_path, encoding):
    file = tmp_path / "setup.yaml"
    content = (
        "users:\r\n  007: {aliases: [+4412, no]}\nagents: {clerk: {quota: 5, memory: false}}\nkeys: [app]"
    )
    file.write_text(content, encoding)
    runs = [cli.json("apply", file, *flags)["items"] for flags in (["--dry-run"], [], [])]
    assert [{item["action"] for item in run} for run in runs] == [{"created"}, {"created"}, {"unchanged"}]
    assert [bool(run[-1]["secret"]) for run in runs] == [False, True, False]
    assert (store.users.get("007").aliases, store.agents.get("clerk").quota) == (["+4412", "no"], 5)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("users: [", "not valid YAML"),
        ("users: {ana: {}, ana: {}}", "twice"),
        ("user: [ana]", "Did you mean 'users'"),
        ("users: {ana: {role: boss}}", "users.ana.role"),
        ("users: [ana]\nchats: {room: {project: nowhere}}", "chats.room"),
    ],
)
def test_bad_setup_names_the_cause_and_changes_nothing(cli, store, tmp_path, content, cause):
    (tmp_path / "setup.yaml").write_text(content)
    assert cause in cli.run("apply", "setup.yaml").err
    assert store.users.list() == []
