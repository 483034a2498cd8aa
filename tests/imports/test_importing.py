import io
import json
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pytest

from reticent import Forbidden, InvalidInput, LimitExceeded
from reticent.core import limits
from tests.support import texts

LINES = [
    "13/01/2024, 09:00 - Messages and calls are end-to-end encrypted.",
    "13/01/2024, 09:00 - Ana: The parcel came yesterday",
    "13/01/2024, 09:01 - Ben: ok",
    "13/01/2024, 09:01 - Ben: ok",
    "13/01/2024, 09:02 - Ben: <Media omitted>",
    "13/01/2024, 09:30 - Ana: See you",
    "14/01/2024, 18:00 - Ben: I drive to work",
]
MEM0 = [
    {
        "id": f"m{n}",
        "memory": text,
        "hash": "h",
        "user_id": user,
        "metadata": {"n": n},
        "created_at": "2024-03-01T10:00:00Z",
    }
    for n, (user, text) in enumerate([("ana", "Likes tea"), ("ben", "Likes coffee")])
]
N8N = [
    {"id": n, "session_id": session, "message": {"type": kind, "content": f"{kind} in {session}"}}
    for n, (session, kind) in enumerate([("s1", "human"), ("s2", "human"), ("s1", "ai"), ("s2", "ai")])
]


def chat(lines=LINES):
    return io.BytesIO("\n".join(lines).encode())


def as_json(value):
    return io.BytesIO(json.dumps(value).encode())


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file


def test_chat_keeps_speakers_and_times_and_is_split_at_the_pauses(store, ana):
    report = ana.import_file(chat(), timezone="Europe/Berlin", tags=["old"])
    assert (report.format, report.added, report.speakers, report.sessions) == (
        "whatsapp",
        5,
        {"Ben": 3, "Ana": 2},
        2,
    )
    assert (report.first_at, report.timezone) == (datetime(2024, 1, 13, 8, tzinfo=UTC), "Europe/Berlin")
    hit = ana.recall("what came on 12 January 2024?")[0].memory
    assert (hit.speaker, hit.user, hit.valid_from, hit.tags) == ("Ana", "ana", report.first_at, ["old"])
    assert texts(ana.messages(hit.session)) == ["The parcel came yesterday", "ok", "ok", "See you"]
    assert [*store.scope(user="Ben").memories(), *store.scope().memories()] == []


def test_overlapping_export_adds_only_what_is_new_and_revives_nothing(ana):
    ana.import_file(chat(LINES[:4]), name="WhatsApp Chat with Ben.txt")
    first = next(ana.memories())
    later = ana.import_file(chat(LINES[2:]), name="_chat (1).txt")
    assert (later.added, later.unchanged, len(ana.messages(first.session))) == (2, 2, 4)
    ana.forget(first.id)
    assert (ana.import_file(chat()).added, len(list(ana.memories()))) == (0, 4)


def test_another_user_imports_the_same_chat_for_themselves(store, ana):
    assert [scope.import_file(chat()).added for scope in (ana, store.scope(user="ben"))] == [5, 5]


def test_edit_comes_with_a_later_export_and_an_earlier_one_does_not_undo_it(ana):
    def export(text, **edit):
        message = {
            "id": 1,
            "type": "message",
            "date": "2024-01-13T09:00:00",
            "from": "Ben",
            "from_id": "user1",
        }
        return as_json(
            {"name": "Ben", "type": "personal_chat", "id": 7, "messages": [{**message, "text": text, **edit}]}
        )

    ana.import_file(export("At 8"))
    assert ana.import_file(export("At 9", edited="2024-01-13T09:05:00")).updated == 1
    assert (ana.import_file(export("At 8")).unchanged, texts(ana.memories())) == (1, ["At 9"])


def test_only_a_service_maps_speakers_to_users(villa):
    with pytest.raises(Forbidden):
        villa.scope(user="ana", chat="owners").import_file(chat(), users={"Ben": "ben"})
    with pytest.raises(InvalidInput, match="'Bob' is mapped"):
        villa.scope(chat="owners").import_file(chat(), users={"Bob": "ben"})
    room = villa.scope(chat="owners")
    assert list(room.memories()) == []
    room.import_file(chat(), users={"Ben": "ben"})
    assert {(one.speaker, one.user) for one in room.memories()} == {("Ana", None), ("Ben", "ben")}


def test_mem0_owners_carry_over_only_for_a_caller_who_may_act_as_them(store, ana):
    bound = store.authenticate(store.keys.create("k", user="ana").secret)
    for scope in (ana, bound.scope()):
        with pytest.raises(Forbidden, match="'ben'"):
            scope.import_file(as_json({"results": MEM0}))
    assert list(ana.memories()) == []
    assert [
        store.scope().import_file(as_json({"results": MEM0}), dry_run=dry).added
        for dry in (True, False, False)
    ] == [2, 2, 0]
    (note,) = store.scope(user="ben").memories()
    assert (note.text, note.visibility, note.metadata["n"], note.valid_from.month) == (
        "Likes coffee",
        "private",
        1,
        3,
    )


def test_n8n_sessions_need_their_users(store):
    with pytest.raises(InvalidInput, match="Map each session to its user"):
        store.scope().import_file(as_json(N8N), users={"s1": "ana"})
    store.scope().import_file(as_json(N8N), users={"s1": "ana", "s2": "ben"})
    assert texts(store.scope(user="ben").messages("s2")) == ["human in s2", "ai in s2"]
    assert list(store.scope().memories()) == []


def test_zip_is_searched_for_its_export_and_refused_past_the_limit(ana, monkeypatch):
    members = {
        "IMG-1.jpg": b"\0",
        "notes.txt": "Sent in the chat",
        "__MACOSX/._chat.txt": b"\0",
        "_chat.TXT": chat().read(),
    }
    assert ana.import_file(zipped(members), name="WhatsApp Chat - Ben.zip").added == 5
    with pytest.raises(InvalidInput, match=r"a\.zip: It is damaged or cut off"):
        ana.import_file(io.BytesIO(zipped(members).getvalue()[:-30]), name="a.zip")
    monkeypatch.setattr(limits, "EXPANDED_BYTES", 2**20)
    with pytest.raises(LimitExceeded, match="the limit is 1 MB"):
        ana.import_file(zipped({"_chat.txt": b"0" * 2**21}))


def test_file_with_a_fault_near_its_end_stores_nothing(ana):
    rows = ["speaker,text,at", *(f"Ben,Message {n},2024-01-13" for n in range(1500)), "Ben,Last,someday"]
    with pytest.raises(InvalidInput, match="someday"):
        ana.import_file(chat(rows), name="a.csv")
    assert list(ana.memories()) == []


def test_dry_run_shows_what_it_found_and_stores_nothing(cli):
    Path("chat.txt").write_bytes(chat().read())
    shown = " ".join(cli("import", "chat.txt", "--user", "ana", "--dry-run").split())
    for words in (
        "format whatsapp",
        "would add 5",
        "Ben (3), Ana (2)",
        "2024-01-13 09:00 to 2024-01-14 18:00",
        "zone UTC",
    ):
        assert words in shown
    assert cli.json("list", "--user", "ana")["items"] == []
    assert "no format" in cli.run("import", __file__).err


def test_upload_is_imported(api, ana):
    form = {"user": "ana", "timezone": "Asia/Tokyo", "dry_run": "false"}
    report = api.post("/v1/imports", data=form, files={"file": ("chat.txt", chat())}).json()
    assert (report["added"], report["first_at"], len(list(ana.memories()))) == (5, "2024-01-13T00:00:00Z", 5)


def greeted(name):
    return [
        f"13/01/2024, 09:00 - {name}: Are you up?",
        "13/01/2024, 09:05 - Ana: Happy new year",
        "13/01/2024, 09:05 - Ana: And good health",
        f"13/01/2024, 09:06 - {name}: Thanks",
    ]


@pytest.mark.parametrize("file_name", ["WhatsApp Chat with {}.txt", "_chat.txt"])
def test_message_sent_to_several_chats_comes_in_for_each_and_only_once(ana, file_name):
    def added():
        people = ("Ben", "Cat", "Dan")
        return [ana.import_file(chat(greeted(one)), name=file_name.format(one)).added for one in people]

    assert added() == [4, 4, 4]
    for memory in list(ana.memories()):
        ana.forget(memory.id)
    assert added() == [0, 0, 0]


def test_chats_that_share_a_message_keep_their_own_sessions(ana):
    for name in ("Ben", "Cat"):
        ana.import_file(chat(greeted(name)[1:]), name=f"WhatsApp Chat with {name}.txt")
    assert [one.speaker for one in ana.messages("Cat 2024-01-13 09:05")] == ["Ana", "Ana", "Cat"]


def test_renamed_group_is_known_by_an_exchange(ana):
    ana.import_file(chat(greeted("Cat")), name="WhatsApp Chat with Cat.txt")
    lines = [*greeted("Ben"), "13/01/2024, 09:07 - Ana: See you"]
    for name, added in (("Trip", 5), ("Rome", 0)):
        assert ana.import_file(chat(lines), name=f"WhatsApp Chat with {name}.txt").added == added


def test_import_tells_of_a_guessed_encoding(ana):
    content = "speaker,text\nJosé,¿Cuándo llega el técnico? Mañana por la mañana. ¡Qué bien!".encode("cp1252")
    assert "read as cp1252" in ana.import_file(zipped({"a.csv": content}), dry_run=True).warnings[0]
    assert "cp1252" not in str(ana.import_file(io.BytesIO(content), encoding="cp1252").warnings)
