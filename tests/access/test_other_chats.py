"""`chats=` on the read paths that the random worlds do not take."""

import io

import pytest

from reticent import NotFound


@pytest.fixture
def staff_room(villa):
    villa.chats.put("all", participants=["ana", "eli", "ben"], project="villa")
    return villa.scope(user="ana", chat="staff")


def test_documents_of_another_chat_come_on_request(villa, staff_room):
    villa.scope(user="ben", chat="all").ingest(io.BytesIO(b"The roof is of slate."), name="survey.txt")
    assert staff_room.documents() == []
    assert [document.name for document in staff_room.documents(chats=["all"])] == ["survey.txt"]
    assert "slate" in staff_room.read_document("survey.txt", chats="*")
    with pytest.raises(NotFound):
        staff_room.read_document("survey.txt")


def test_follow_takes_in_another_chat_on_request(villa, staff_room):
    villa.scope(user="ben", chat="all").remember("The roof leaks")
    staff_room.remember("We should mend it")
    assert next(staff_room.follow(since="2000-01-01")).after == "We should mend it"
    assert next(staff_room.follow(since="2000-01-01", chats=["all"])).after == "The roof leaks"
