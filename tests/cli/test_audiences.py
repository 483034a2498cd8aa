"""Groups, audiences and chat history on the command line."""

import pytest

from tests.support import texts

AUDIENCE = ["--user", "ana", "--audience", "group:hr", "--audience", "user:ben"]


@pytest.fixture
def hr(villa):
    return villa.groups.put("hr", members=["eli"])


@pytest.mark.slow
def test_groups_are_managed_like_projects(cli, villa):
    cli("groups", "put", "hr", "--member", "ana", "--name", "People")
    cli("groups", "add", "hr", "eli")
    cli("groups", "remove", "hr", "ana")
    assert cli("groups", "list").split() == ["id", "name", "members", "hr", "People", "eli"]
    assert cli.json("groups", "get", "hr")["members"] == ["eli"]


@pytest.mark.slow
def test_audience_is_typed_printed_and_kept_by_a_revision(cli, hr):
    id = cli("remember", "The lease ends in May", *AUDIENCE).strip()
    assert "shared with user:ben + group:hr" in cli("recall", "lease", "--user", "eli")
    assert "user:ben + group:hr" in cli("get", id, "--user", "ana")
    assert "user:ben + group:hr" in cli("revise", id, "The lease ends in June", "--user", "ana")
    assert "shared with staff" in cli("revise", id, "--user", "ana", "--audience", '{"staff": true}')
    assert cli("history", id, "--user", "ana").count("user:ben + group:hr") == 2


@pytest.mark.parametrize(
    ("command", "name", "content"),
    [
        ("add-messages", "said.jsonl", '{"content": "The lease ends in May"}'),
        ("ingest", "lease.txt", "The lease ends in May"),
        ("import", "notes.csv", "text\nThe lease ends in May\n"),
    ],
)
def test_files_take_an_audience(cli, villa, hr, tmp_path, command, name, content):
    (tmp_path / name).write_text(content)
    cli(command, name, *AUDIENCE)
    readers = [user.id for user in villa.users if texts(villa.scope(user=user.id).memories())]
    assert readers == ["ana", "ben", "eli"]


@pytest.mark.parametrize("audience", ["hr", "", "user:", "team:hr"])
def test_unclear_audience_is_refused_with_the_forms_it_takes(cli, ana, audience):
    ran = cli.run("remember", "tea", "--user", "ana", "--audience", audience)
    assert (ran.status, "user:ID, group:ID or staff" in ran.err, list(ana.memories())) == (1, True, [])


@pytest.mark.slow
def test_history_is_shared_with_one_newcomer_or_with_all(cli, villa):
    villa.scope(user="ana", chat="staff").remember("Our lowest price is 900")

    def is_said():
        return "900" in cli("recall", "price", "--user", "ana", "--chat", "staff")

    cli("chats", "add", "staff", "ben")
    assert not is_said()
    cli("chats", "add", "staff", "ben", "--history")
    assert is_said()
    cli("chats", "add", "staff", "cat")
    assert not is_said()
    cli("chats", "put", "staff", "--history", "shared")
    assert is_said()


@pytest.mark.slow
def test_recall_searches_other_chats_on_request(cli, villa):
    villa.chats.add("owners", "eli")
    villa.scope(user="ben", chat="owners").remember("Deliver on Tuesday")
    asking = ["recall", "deliver", "--user", "ana", "--chat", "staff"]
    found = ["Tuesday" in cli(*asking, *more) for more in ([], ["--chats", "owners"], ["--chats", "*"])]
    assert found == [False, True, True]


@pytest.mark.slow
def test_mistyped_name_is_reported_once_on_standard_error(cli, villa, tmp_path):
    (tmp_path / "setup.yaml").write_text("groups: {hr: {members: [elli]}}")
    for command in (
        ["chats", "add", "staff", "anna"],
        ["projects", "put", "new", "--member", "Max"],
        ["apply", "setup.yaml"],
    ):
        ran = cli.run(*command)
        assert (ran.status, ran.err.count("Did you mean"), "client" in ran.out) == (0, 1, False)
