import csv
import io
import json
import stat

import pytest

from reticent import Forbidden
from tests.support import interfaces


def exported(store, **wanted):
    return b"".join(store.privacy.export(**wanted))


def test_export_has_the_profile_and_every_version_and_nothing_of_others(villa):
    ana = villa.scope(user="ana", project="villa")
    note = ana.remember("The roof is red", visibility="team", metadata={"floor": 2})
    ana.revise(note.id, "The roof is blue")
    ana.forget(ana.remember("A slip").id)
    villa.scope(user="eli").remember("Eli's own")
    villa.scope(user="eli", project="villa").recall("roof")
    villa.projects.remove("villa", "ana")

    whole = json.loads(exported(villa, user="ana", with_access=True))
    assert (whole["profile"]["clearances"], whole["profile"]["chats"]) == (["payroll"], ["owners", "staff"])
    assert [(one["text"], one["version"], one["metadata"]) for one in whole["memories"]] == [
        ("The roof is red", 1, {"floor": 2}),
        ("The roof is blue", 2, {"floor": 2}),
        ("A slip", 1, {}),
    ]
    readings = [(one["user"], one["memory_ids"]) for one in whole["access"] if one["operation"] == "recall"]
    assert readings == [("eli", [note.id])]
    lines = [json.loads(line) for line in exported(villa, user="ana", format="jsonl").splitlines()]
    assert [line.pop("record") for line in lines] == [
        "export",
        "profile",
        "memory",
        "memory",
        "memory",
        "end",
    ]
    assert lines[2:5] == whole["memories"]


def test_what_was_derived_from_a_memory_that_they_may_no_longer_read_is_withheld(villa):
    source = villa.scope(user="ana", project="villa").remember("The margin is 30%", visibility="team")
    villa.scope(user="eli", project="villa").remember("We keep 30%", derived_from=[source.id])
    villa.projects.remove("villa", "eli")
    (version,) = json.loads(exported(villa, user="eli"))["memories"]
    assert (version["text"], version["withheld"]) == (None, True)


def test_what_was_derived_from_a_sources_older_words_is_withheld_though_the_new_are_open(villa):
    ana = villa.scope(user="ana")
    source = ana.remember("The margin is 30%", visibility="team")
    villa.scope(user="eli").remember("We keep 30%", derived_from=[source.id])
    villa.users.put("eli", role="client")
    ana.revise(source.id, "The price is agreed", visibility="public")
    assert [version["text"] for version in json.loads(exported(villa, user="eli"))["memories"]] == [None]


def test_what_was_derived_from_a_colleagues_revision_of_their_own_note_is_withheld(villa):
    eli = villa.scope(user="eli", project="villa")
    note = eli.remember("The margin is open", visibility="team")
    villa.scope(user="ana", project="villa").revise(note.id, "The margin is 30%")
    eli.remember("We keep 30%", derived_from=[note.id])
    villa.projects.remove("villa", "eli")
    texts = [version["text"] for version in json.loads(exported(villa, user="eli"))["memories"]]
    assert texts == ["The margin is open", None, None]


@pytest.mark.parametrize(
    ("place", "bound"),
    [({"project": "farm"}, {"project": "villa"}), ({"agent": "clerk"}, {"agent": "guide"})],
)
def test_bound_key_exports_nothing_that_rests_on_what_is_beyond_its_binding(villa, holder, place, bound):
    villa.agents.put("guide")
    source = villa.scope(user="ana", **place).remember("The farm sells for 2m", visibility="team")
    ana = villa.scope(user="ana")
    ana.remember("I like tea")
    ana.remember("We get 2m", derived_from=[source.id])
    versions = json.loads(exported(holder("read", **bound), user="ana"))["memories"]
    assert [version["text"] for version in versions] == ["I like tea"]


def test_subject_with_nothing_gets_a_whole_file(store):
    store.scope(user="nobody").recall("tea")
    assert json.loads(exported(store, user="nobody")).items() >= {"profile": None}.items()


@pytest.mark.slow
def test_csv_has_a_mark_for_excel_and_no_cell_that_runs_or_overflows(store, ana):
    said = [
        "=1+1",
        "+SUM(A1)",
        "-2",
        "@x",
        "\t=1",
        " =1",
        "'quoted",
        'Zoë said "hi";=1\nand left',
        "long " * 9000,
    ]
    ana.remember_many(said)
    raw = exported(store, user="ana", format="csv")
    assert raw.startswith(b"\xef\xbb\xbf")
    rows = list(csv.DictReader(io.StringIO(raw.decode("utf-8-sig"), newline="")))
    cells = [cell for row in rows for cell in row.values()]
    assert not [cell for cell in cells if cell.lstrip()[:1] in tuple("=+-@") or len(cell) > 32_767]
    parts = [row["text"].removeprefix("'") for row in rows if row["record"] in ("memory", "continued")]
    assert [*parts[:8], "".join(parts[8:])] == said


@pytest.mark.slow
def test_export_streams(store, ana):
    ana.remember_many(f"note {number} " + "x " * 100 for number in range(250))
    assert len(list(store.privacy.export(user="ana", format="jsonl"))) > 2


def test_credential_of_one_user_exports_only_them(villa, holder):
    assert json.loads(exported(holder("read", user="ana"), user="ana"))["subject"]["id"] == "ana"
    for rights, subject in (
        (["read"], {"user": "eli"}),
        (["read"], {"chat": "staff"}),
        (["compliance"], {"user": "eli"}),
    ):
        with pytest.raises(Forbidden):
            exported(holder(*rights, user="ana"), **subject)


@pytest.mark.slow
def test_link_needs_no_key_lasts_seven_days_and_dies_with_an_erasure_or_its_key(store, ana, clock):
    ana.remember("I like tea")
    key = store.keys.create("hers", user="ana")
    with (
        interfaces.serving(clock.url) as server,
        interfaces.client(server) as anyone,
        interfaces.client(server, key.secret) as api,
    ):

        def link():
            return api.post("/v1/exports", json={"user": "ana", "format": "csv"}).json()["url"]

        first = link()
        clock.advance(days=6)
        download = anyone.get(first)
        assert ("I like tea" in download.text, download.headers["cache-control"]) == (True, "no-store")
        for altered in (first[:-1], first.replace("expires=", "expires=9"), first.partition("?")[0]):
            assert anyone.get(altered).status_code == 404
        clock.advance(days=1)
        second = link()
        assert (anyone.get(first).status_code, anyone.get(second).status_code) == (404, 200)
        store.privacy.erase(user="ana")
        third = link()
        assert (anyone.get(second).status_code, "tea" in anyone.get(third).text) == (404, False)
        store.keys.revoke(key.id)
        assert anyone.get(third).status_code == 404


def test_command_writes_a_private_file_and_overwrites_none(cli, tmp_path):
    cli("remember", "I like tea", "--user", "ana")
    cli("privacy", "export", "--user", "ana", "--output", file := tmp_path / "ana.CSV")
    assert ('"I like tea"' in file.read_text(), stat.S_IMODE(file.stat().st_mode)) == (True, 0o600)
    assert "File exists" in cli.run("privacy", "export", "--user", "ana", "--output", file).err
