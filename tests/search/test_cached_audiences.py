"""The result cache follows joins, group changes and `chats`."""

from tests.support import texts


def test_cached_hits_follow_joins_groups_and_chats(villa, open_store):
    caching = open_store(result_cache=True)
    room, eli = caching.scope(chat="staff"), caching.scope(user="eli")
    villa.groups.put("hr", members=["eli"])
    villa.chats.put("deal", participants=["ana", "eli", "cat"])
    villa.scope(chat="staff").remember("The floor price is 80")
    villa.scope(chat="deal").remember("The list price is 100")
    villa.scope(user="max").remember("The price of a day off", audience={"groups": ["hr"]})

    assert [len(room.recall("price", chats=chats)) for chats in (None, "*", None)] == [1, 2, 1]
    assert (len(eli.recall("price")), eli.recall("price").cached) == (2, True)
    villa.chats.add("staff", "cat")
    villa.groups.remove("hr", "eli")
    assert room.recall("price") == []
    assert texts(room.recall("price", chats="*")) == texts(eli.recall("price")) == ["The list price is 100"]
