"""The rule, case by case."""

import uuid

import pytest

from reticent import Forbidden, InvalidInput, NotFound
from tests.support import texts


def test_client_in_the_room_hides_team_notes(villa):
    ana = villa.scope(user="ana", project="villa")
    ana.remember("The roof quote leaves us a 30% margin", visibility="team")
    ana.remember("The roofers come on 3 May", visibility="public")

    assert texts(villa.scope(user="ana", chat="owners").recall("roof")) == ["The roofers come on 3 May"]
    assert len(villa.scope(user="ana", chat="staff").recall("roof")) == 2


def test_joining_opens_a_shared_past_and_leaving_closes_it_from_the_next_call(villa):
    villa.chats.put("staff", history="shared")
    villa.scope(user="ana", chat="staff").remember("The gate code is 4411")
    ben = villa.scope(user="ben", project="villa")
    assert ben.recall("gate code") == []
    villa.chats.add("staff", "ben")
    assert len(ben.recall("gate code")) == 1
    villa.chats.remove("staff", "ben")
    assert ben.recall("gate code") == []


def test_admin_cannot_read_a_private_note(villa):
    note = villa.scope(user="ben").remember("I may sell")
    assert villa.scope(user="max").recall("sell", projects="*") == []
    with pytest.raises(NotFound):
        villa.scope(user="max").forget(note.id)


def test_strangers_close_private_and_project_memories_and_the_chats_past(villa):
    villa.chats.put("dm", participants=["ana"], project="villa")
    room = villa.scope(user="ana", chat="dm")
    room.remember("said here")
    room.remember("private", visibility="private")
    room.remember("public in the project", visibility="public")
    villa.scope(user="ana").remember("public to all", visibility="public")
    assert len(list(room.memories())) == 4

    villa.chats.put("dm", strangers=True)
    room.remember("said to strangers")

    assert texts(room.memories()) == ["public to all", "said to strangers"]


def test_restricting_a_tag_covers_what_exists_and_what_was_derived_from_it(villa):
    source = villa.scope(user="ana").remember("The lawsuit is settled", visibility="team", tags=["legal"])
    villa.scope(user="ana").remember("No more lawsuit", visibility="team", derived_from=[source.id])
    eli = villa.scope(user="eli")

    villa.tags.restrict("legal")
    assert eli.recall("lawsuit") == []
    villa.tags.unrestrict("legal")
    assert len(eli.recall("lawsuit")) == 2


def test_derived_memory_goes_and_comes_back_with_its_source(ana):
    source = ana.remember("I am allergic to nuts")
    middle = ana.remember("Avoid nuts", derived_from=[source.id])
    ana.remember("Order the cake without nuts", derived_from=[middle.id])

    ana.forget(source.id)
    assert ana.recall("nuts") == []
    ana.restore(source.id)
    assert len(ana.recall("nuts")) == 3


def test_widening_a_source_under_new_words_does_not_open_what_was_made_from_the_old(villa):
    ana, ben = villa.scope(user="ana"), villa.scope(user="ben")
    reworded, same = (
        ana.remember(text, visibility="team") for text in ("Our margin is 30%", "We start in May")
    )
    for source in (reworded, same):
        ana.remember(f"So: {source.text}", visibility="public", derived_from=[source.id])

    ana.revise(reworded.id, "The price is agreed", visibility="public")
    ana.revise(same.id, visibility="public")
    ana.revise(same.id, "We start in June")
    ana.remember("So: it is agreed", visibility="public", derived_from=[reworded.id])

    derived = [memory for memory in ben.memories() if memory.derived_from]
    assert texts(derived) == ["So: We start in May", "So: it is agreed"]
    assert "So: Our margin is 30%" in texts(villa.scope(user="eli").memories())


def test_metadata_cannot_change_owner_or_visibility(villa):
    note = villa.scope(user="ana").remember("mine", metadata={"user": "ben", "visibility": "public"})

    assert (note.user, note.visibility) == ("ana", "private")
    assert villa.scope(user="ben").recall("mine", where={"user": "ben"}) == []


def test_unreadable_id_gets_the_same_answer_as_an_unknown_one(villa):
    ids = [villa.scope(user="ana").remember("secret").id, str(uuid.uuid4())]
    ben = villa.scope(user="ben")
    for call in (ben.get, ben.forget, ben.restore, lambda id: ben.remember("mine", derived_from=[id])):
        answers = set()
        for id in ids:
            with pytest.raises(NotFound) as refused:
                call(id)
            answers.add(str(refused.value).replace(id, "ID"))
        assert len(answers) == 1


def test_what_cannot_be_read_leaves_no_trace_in_scores(villa):
    ben = villa.scope(user="ben")
    ben.remember_many(["The roof leaks", "The gutter is full", "The roof is red"])
    before = ben.recall("roof gutter")

    villa.scope(user="ana").remember_many([f"roof report {number}" for number in range(40)])
    ben.forget(ben.remember("gutter gutter gutter").id)

    assert ben.recall("roof gutter") == before


def test_owner_forgets_after_leaving(villa):
    said = villa.scope(user="ben", chat="owners").remember("I regret this")
    villa.chats.remove("owners", "ben")
    villa.projects.remove("villa", "ben")

    villa.scope(user="ben").forget(said.id)

    assert villa.scope(user="ana", chat="owners").recall("regret") == []


def test_leaving_out_the_user_opens_nothing_private(villa):
    villa.scope(user="ana").remember("private")
    villa.scope(user="ana", chat="staff").remember("chat")
    villa.scope(user="ana").remember("wages", visibility="team", tags=["payroll"])
    villa.scope(user="ana").remember("team", visibility="team")

    assert texts(villa.scope().memories(projects="*")) == ["team"]


def test_require_user_refuses_a_service(villa, open_store):
    strict = open_store(require_user=True)
    for call in (strict.scope().recall, strict.scope(project="villa").remember):
        with pytest.raises(Forbidden, match="require_user"):
            call("anything")
    assert strict.scope(chat="owners").recall("anything") == []


@pytest.mark.parametrize(
    ("scope", "error", "fix"),
    [
        ({"user": "cat", "chat": "owners"}, Forbidden, "Add them to the chat"),
        ({"user": "cat", "project": "villa"}, NotFound, "add the user to it"),
        ({"chat": "nowhere"}, NotFound, "Create the chat"),
        ({"project": "nowhere"}, NotFound, "Create the project"),
        ({"user": "ana", "chat": "owners", "project": "farm"}, InvalidInput, "Leave the project out"),
        ({"user": ""}, InvalidInput, "must not be empty"),
    ],
)
def test_refused_scope_names_the_fix(villa, scope, error, fix):
    with pytest.raises(error, match=fix):
        villa.scope(**scope).recall("anything")


@pytest.mark.parametrize("others", ["have left", "are strangers"])
def test_last_participant_cannot_make_others_messages_expire(villa, others):
    if others == "have left":
        villa.scope(user="ana", chat="owners").add_messages([{"content": "We agreed on 900"}], session="s")
    villa.chats.put("owners", participants=["ben"], strangers=others == "are strangers")
    with pytest.raises(Forbidden, match="others' messages"):
        villa.scope(user="ben", chat="owners").set_session_ttl("s", 1)
