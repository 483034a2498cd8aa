"""A member or participant who is not a known user becomes a client, and the caller is told."""

import pytest


@pytest.mark.parametrize("kind", ["chats", "projects", "groups"])
def test_mistyped_name_is_created_and_reported_with_a_near_match(villa, kind, caplog):
    records = getattr(villa, kind)
    made = records.put("new", **{"participants" if kind == "chats" else "members": ["eli", "anna", "anna"]})
    [warning] = made.warnings
    assert warning.startswith("'anna' is not a known user")
    assert warning.endswith("Did you mean 'ana'?")
    assert villa.users.get("anna").role == "client"
    assert (records.get("new"), records.get("new").warnings) == (made, [])
    [logged] = [record.getMessage() for record in caplog.records if record.levelname == "WARNING"]
    assert (f"{kind}.put" in logged, "anna" in logged) == (True, False)

    assert records.add("new", "Max ").warnings[0].endswith("Did you mean 'max'?")
    assert "Did you mean" not in records.add("new", "zoë").warnings[0]


def test_known_users_and_aliases_give_no_warning(villa, caplog):
    villa.users.add_alias("eli", "telegram:12345")
    assert villa.chats.put("new", participants=["ana", "telegram:12345"]).warnings == []
    assert villa.chats.add("new", "cat").warnings == []
    assert [record for record in caplog.records if record.levelname == "WARNING"] == []
    assert "Did you mean 'telegram:12345'" in villa.chats.add("new", "telegram:1235").warnings[0]


def test_long_list_names_every_new_user(store):
    names = [f"guest-{number}" for number in range(30)]
    warnings = store.chats.put("hall", participants=names).warnings
    assert len(warnings) == 21
    assert [name for name in names if repr(name) not in " ".join(warnings)] == []


def test_apply_warns_only_of_names_that_it_does_not_declare(villa):
    setup = {"users": ["zed"], "chats": {"new": {"participants": ["zed", "elli"]}}}
    for dry_run in (True, False):
        user, chat = villa.apply(setup, dry_run=dry_run)
        assert (user.warnings, len(chat.warnings), "Did you mean 'eli'?" in chat.warnings[0]) == ([], 1, True)
    assert [(one.action, one.warnings) for one in villa.apply(setup)] == [("unchanged", [])] * 2


def test_key_bound_to_a_project_learns_of_no_user_outside_it(villa):
    chats = villa.authenticate(villa.keys.create("site", rights=["admin"], project="villa").secret).chats
    [unknown], [outsider] = chats.add("staff", "maxx").warnings, chats.add("owners", "cat").warnings
    assert unknown.replace("'maxx'", "'cat'") == outsider
    assert chats.add("owners", "eli").warnings == chats.add("staff", "cat").warnings == []
    assert chats.add("owners", "anna").warnings[0].endswith("Did you mean 'ana'?")


def test_warnings_reach_http_and_the_remote_client(villa, api, open_remote):
    assert "'ana'" in api.put("/v1/chats/staff/participants/anna").json()["warnings"][0]
    assert "'eli'" in open_remote(villa, rights=["admin"]).groups.put("hr", members=["elli"]).warnings[0]
