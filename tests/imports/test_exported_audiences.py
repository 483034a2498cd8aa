"""An import of Reticent's own export gives each memory the readers that it had, and no others."""

import io

import pytest

from reticent import InvalidInput, NotFound
from tests.imports.test_round_trip import contents, edited, exported, restore
from tests.jobs.conftest import clock, store  # noqa: F401
from tests.privacy.test_audiences_and_history import answer_with_a_purged_source, read

PEOPLE = ("ana", "ben", "cat", "eva")


def who_reads(store):  # noqa: F811
    return {user: read(store, user=user) for user in PEOPLE}


def with_people(store):  # noqa: F811
    for user in PEOPLE:
        store.users.put(user, role="employee" if user in ("ana", "eva") else "client")
    store.groups.put("hr", members=["eva"])
    return store


@pytest.fixture
def origin(store):  # noqa: F811
    """Cat joined the chat late, and Ben was away for a while."""
    with_people(store)
    room = store.scope(user="ana", chat="room")
    for people, text in ((["ben"], "Early"), (["cat"], "While Ben was away"), (["ben", "cat"], "Late")):
        store.chats.put("room", participants=["ana", *people])
        note = room.remember(text)
        store.scope(chat="room").remember(f"About: {text}", derived_from=[note.id])
    return store


@pytest.fixture
def fresh(open_store, tenant, clock):  # noqa: F811
    return with_people(open_store(clock.url, tenant=f"{tenant}-fresh"))


@pytest.mark.slow
@pytest.mark.parametrize("form", ["json", "jsonl", "csv"])
def test_chat_keeps_its_history_in_a_fresh_store(origin, fresh, form):
    origin.scope(user="ana", chat="room").remember("For HR", audience={"groups": ["hr"], "users": ["cat"]})
    file = exported(origin, form, chat="room")
    for added in (7, 0):
        report = restore(fresh.scope(), file)
        assert (report.added, report.updated, report.skipped, report.warnings) == (added, 0, {}, [])
    assert who_reads(fresh) == who_reads(origin)
    assert read(fresh, chat="room") == ["About: Late", "Late"]
    assert contents(fresh, chat="room") == contents(origin, chat="room")
    assert fresh.debug.drift(full=True).findings == []

    fresh.chats.add("room", "eva")
    assert read(fresh, user="eva") == ["For HR"]
    fresh.chats.add("room", "eva", history=True)
    assert restore(fresh.scope(), file).updated == 0
    assert len(read(fresh, user="eva")) == 7


@pytest.mark.slow
def test_import_opens_nothing_to_those_who_read_all_of_the_chat_here(origin, fresh):
    fresh.chats.put("room", participants=PEOPLE[:3], strangers=True)
    fresh.chats.add("room", "eva", history=True)
    fresh.scope(user="ana", chat="room").remember("Said here")
    restore(fresh.scope(user="ana"), exported(origin))
    assert read(fresh, user="cat") == ["Late", "Said here", "While Ben was away"]
    assert read(fresh, user="eva") == read(fresh, chat="room") == ["Said here"]


@pytest.mark.slow
def test_import_into_the_same_store_changes_no_reader(origin):
    origin.scope(user="ana").remember("For two", audience={"users": ["ben", "cat"]})
    file = exported(origin)
    origin.privacy.erase(user="cat", immediately=True)
    for user in ("cat", "eva"):
        origin.chats.add("room", user)
    before = who_reads(origin)
    report = restore(origin.scope(), file)
    assert (report.added, report.updated, report.skipped, report.warnings) == (0, 0, {}, [])
    assert who_reads(origin) == before
    assert before["cat"] == before["eva"] == []


@pytest.mark.slow
def test_memory_that_is_brought_back_stays_closed_to_newcomers(origin):
    file = exported(origin, chat="room")
    before = who_reads(origin)
    origin.privacy.erase(chat="room", immediately=True)
    origin.chats.put("room", participants=PEOPLE)
    assert restore(origin.scope(), file, bring_back="all").added == 6
    assert who_reads(origin) == before


@pytest.mark.slow
def test_reader_who_is_not_in_the_chat_yet_is_let_in_by_a_second_import(origin, fresh):
    fresh.chats.put("room", participants=["ana", "cat"])
    assert (
        restore(fresh.scope(), exported(origin)).warnings[0].startswith("2 of its chat memories had readers")
    )
    fresh.chats.put("room", participants=PEOPLE)
    assert read(fresh, user="ben") == []
    report = restore(fresh.scope(), exported(origin))
    assert (report.updated, report.warnings) == (2, [])
    assert [read(fresh, user=user) for user in ("ben", "eva")] == [["Early", "Late"], []]
    assert fresh.debug.drift(full=True).findings == []


@pytest.mark.slow
def test_format_1_is_for_those_who_were_present_or_else_for_the_participants(origin, fresh):
    file = contents(origin) | {"version": 1}
    for version in file["memories"]:
        del version["readers"], version["audience"]
    del file["profile"]["groups"]
    fresh.chats.put("room", participants=["ana", "ben"])
    restore(fresh.scope(), file)
    fresh.chats.add("room", "cat")
    assert [len(read(fresh, user=user)) for user in ("ben", "cat")] == [3, 0]

    origin.privacy.erase(user="ana", immediately=True)
    for user in ("ana", "eva"):
        origin.chats.add("room", user)
    restore(origin.scope(), file, bring_back="all")
    assert [read(origin, user=user) for user in ("ben", "eva")] == [["Early", "Late"], []]
    assert len(read(origin, user="ana")) == 3


def test_audience_must_exist_or_be_mapped(store, fresh):  # noqa: F811
    with_people(store).users.put("raj")
    store.groups.put("legal")
    store.scope(user="ana").remember("One", audience={"users": ["raj"], "groups": ["legal"]})
    file = exported(store)
    with pytest.raises(NotFound, match="user 'raj'"):
        restore(fresh.scope(), file)
    with pytest.raises(NotFound, match="group 'legal'"):
        restore(fresh.scope(), file, users={"raj": "ben"})
    fresh.groups.put("legal")
    restore(fresh.scope(), file, users={"raj": "ben"})
    assert who_reads(fresh) == {"ana": ["One"], "ben": ["One"], "cat": [], "eva": []}
    for changes in ({"audience": None}, {"visibility": "team"}, {"audience": {"user": ["ben"]}}):
        with pytest.raises(InvalidInput, match="audience"):
            restore(fresh.scope(), edited(store, "ana", **changes))


def test_clients_memory_is_private_until_they_may_name_its_audience(origin, fresh):
    origin.scope(user="ben").remember("For Cat", audience={"users": ["cat"]})
    file = exported(origin, user="ben")
    assert "may not name their audience" in restore(fresh.scope(user="ben"), file).warnings[0]
    assert [read(fresh, user=user) for user in ("ben", "cat")] == [["For Cat"], []]
    fresh.chats.put("room", participants=["ben", "cat"])
    restore(fresh.scope(user="ben"), file)
    assert read(fresh, user="cat") == ["For Cat"]


def test_new_user_gets_their_groups(store, fresh):  # noqa: F811
    store.groups.put("hr", members=["raj"])
    restore(fresh.scope(), exported(store, user="raj"))
    assert fresh.groups.get("hr").members == ["eva", "raj"]


@pytest.mark.slow
@pytest.mark.parametrize("place", [{"chat": "room"}, {}], ids=["period", "audience"])
def test_answer_keeps_the_readers_of_its_purged_source(store, fresh, clock, place):  # noqa: F811
    with_people(store).chats.put("room", participants=["ana", "ben", "eva"])
    audience = None if place else {"users": ["ben"], "groups": ["hr"]}
    source = store.scope(user="ana", **place).remember("The gate code is 4417", audience=audience)
    store.scope(user="ana").add_messages(
        [{"role": "assistant", "content": "Noted, thanks", "derived_from": [source.id]}], visibility="public"
    )
    answer_with_a_purged_source(store, clock, "ben", source)
    assert place or '"ana"' not in exported(store, user="ben").decode()
    for one in (store, fresh):
        one.chats.put("room", participants=PEOPLE)
    for user in ("ana", "ben"):
        restore(fresh.scope(), exported(store, user=user))
    assert who_reads(fresh) == who_reads(store)
    assert [read(fresh, user=user) for user in ("eva", "cat")] == [["Noted, thanks"], []]


@pytest.mark.slow
def test_why_gives_the_day_on_which_a_newcomer_joined_here(origin, fresh, clock):  # noqa: F811
    restore(fresh.scope(), exported(origin, chat="room"))
    early = next(one for one in fresh.scope(user="ana").memories() if one.text == "Early")
    reasons = str(fresh.debug.why(early.id, "early", chat="room"))
    assert f"joined on {clock.now().day} {clock.now():%B}" in reasons
    assert "1970" not in reasons


@pytest.mark.slow
@pytest.mark.parametrize(
    ("first", "later"),
    [
        ({"visibility": "team"}, {"audience": {"groups": ["hr"]}}),
        ({"audience": {"users": ["ben", "eva"]}}, {"audience": {"users": ["eva"]}}),
        ({"visibility": "public"}, {"visibility": "chat"}),
    ],
)
def test_later_export_carries_a_narrowed_audience(store, fresh, first, later):  # noqa: F811
    with_people(store).chats.put("room", participants=["ana", "eva"])
    fresh.chats.put("room", participants=PEOPLE)
    ana = store.scope(user="ana", chat="room")
    id = ana.import_file(io.BytesIO(b"text\nThe margin is 30%"), name="a.csv", **first).id
    wide = exported(store)
    restore(fresh.scope(), wide)
    ana.narrow_import(id, **later)
    assert [restore(fresh.scope(), file).narrowed for file in (exported(store), wide)] == [1, 0]
    assert contents(fresh)["memories"] == contents(store)["memories"]
    assert who_reads(fresh) == who_reads(store)
