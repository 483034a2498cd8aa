import re
from dataclasses import replace

import pytest

from reticent import Forbidden, NotFound, Scope
from reticent.core.caller import local_transport
from reticent.core.client import invoke
from reticent.core.principal import Listeners
from reticent.diagnostics import rooms
from reticent.diagnostics.room_models import Cause
from tests.support.worlds import AGENTS, CHATS, PROJECTS, USERS, Builder

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def roof(villa):
    ana = villa.scope(user="ana", project="villa")
    ana.remember("The roofers come in May", visibility="public")
    margin = ana.remember("The roof leaves us a margin", visibility="team")
    ana.remember("The roof bonus is 300", visibility="team", tags=["payroll"])
    ana.remember("The roof worries me")
    ana.remember("The roof pays well", visibility="public", derived_from=[margin.id])
    villa.scope(user="ana", chat="staff").add_messages([{"content": "The roof was our mistake"}])
    villa.users.put("ana", goal="Retire early")
    return villa


def preview(store, question="roof", *, user, **fields):
    scope = store.scope(user=user)
    room = invoke(scope, rooms.describe_room, **fields)
    return invoke(scope, rooms.preview_room, room=room, question=question, limit=200)


def causes(found):
    return {one.hit.memory.text: one.causes for one in found.withheld}


def ids(hits):
    return {hit.memory.id for hit in hits}


def test_each_withheld_memory_says_who_or_what_withheld_it(roof):
    assert causes(preview(roof, user="ana", chat="owners")) == {
        "The roof leaves us a margin": [Cause("client", ("ben",))],
        "The roof bonus is 300": [Cause("client", ("ben",)), Cause("clearance", ("ben",))],
        "The roof worries me": [Cause("private")],
        "The roof pays well": [Cause("client", ("ben",), inherited=True)],
        "The roof was our mistake": [Cause("not_in_chat", ("ben",))],
    }
    for more, cause in (
        ({"guests": ["cat"]}, Cause("membership", ("cat",))),
        ({"stranger": True}, Cause("strangers")),
    ):
        assert causes(preview(roof, user="ana", chat="staff", **more))["The roofers come in May"] == [cause]


def page_text(client, **params):
    html = client.get("/ui/room", params={"q": "roof", **params}).text
    return " ".join(re.sub("<[^>]+>", "", html).split())


@pytest.mark.slow
def test_page_explains_chat_history(roof, visit):
    room = roof.scope(user="ana", chat="staff")
    roof.chats.remove("staff", "eli")
    room.remember("The roof needs a new foreman")
    roof.chats.put("staff", participants=["ana", "eli", "max"])
    page = page_text(visit("ana"), chat="staff", **{"with": "ben"})
    day = r"\d+ \w+ \d{4}"
    assert re.search(
        rf"mistake chat ben would join after this was said · max joined on {day}, after this was said", page
    )
    assert re.search(rf"eli was away from {day}, [\d:]+ to {day}, [\d:]+, when this was said", page)
    assert not re.search("joined on|away from", page_text(visit("ana", ["read"]), chat="staff"))
    roof.chats.remove("staff", "eli")
    room.remember("The roof is done")
    assert re.search(
        rf"done chat eli left on {day}, before", page_text(visit("ana"), chat="staff", **{"with": "eli"})
    )


@pytest.mark.slow
def test_page_explains_audiences_and_other_chats(roof, visit):
    roof.groups.put("hr")
    roof.groups.put(MARKUP)
    roof.chats.put("pair", participants=["ana", "eli"], project="villa")
    ana = roof.scope(user="ana")
    ana.remember("A roof complaint", audience={"groups": ["hr", MARKUP]})
    ana.remember("A roof ticket", audience={"users": ["cat"], "staff": True})
    page = page_text(visit("ana"), chat="pair")
    assert "complaint shared eli is not in the group &lt;img src=x onerror=alert(1)&gt; or hr" in page
    assert "mistake chat Said in another chat, which" in page
    page = page_text(visit("ana"), chat="owners")
    assert "ticket shared ben is a client and is not named" in page
    assert "mistake chat ben is not in the chat where this was said" in page
    assert not re.search("not in the group|not named", page_text(visit("ana", ["read"]), chat="owners"))


@pytest.mark.slow
def test_without_a_project_the_page_searches_all_of_the_viewers(roof, visit):
    page = page_text(visit("ana"), **{"with": "ben"})
    assert re.search("could say.*roofers come.*Withheld.*margin staff ben is a client", page)
    assert "add people" not in page_text(visit("ana", ["read"]), q="")


def test_private_memories_and_the_goal_are_for_the_viewer_alone(roof):
    alone = preview(roof, user="ana", project="villa", guests=["ana"])
    assert (len(alone.said), alone.withheld, "Retire early" in alone.context.text) == (6, [], True)
    joined = preview(roof, user="ana", project="villa", guests=["eli"]).context.text
    assert [word in joined for word in ("margin", "Retire", "worries")] == [True, False, False]


def test_preview_is_logged_but_changes_nothing(roof):
    found = preview(roof, user="ana", chat="staff", guests=["ben"])
    (row,) = roof.audit.log(operation="room.preview").items
    assert sorted(row.memory_ids) == sorted(ids(found.said) | ids(one.hit for one in found.withheld))
    roof.jobs.run()
    assert [one.uses for one in roof.scope(user="ana", project="villa").memories()] == [0] * 6
    assert roof.chats.get("staff").participants == ["ana", "eli"]


@pytest.mark.slow
def test_result_cache_tells_listeners_apart(roof, open_store):
    store = open_store(result_cache=True)
    rounds = [preview(store, user="ana", project="villa", guests=who) for who in ([], ["eli"], ["ben"]) * 2]
    assert [(len(one.said), one.said.cached) for one in rounds] == [
        (count, cached) for cached in (False, True) for count in (6, 3, 1)
    ]


def test_listener_whom_the_tenant_does_not_know_is_a_stranger(roof):
    transport = local_transport(roof.scope(user="ana", project="villa"))
    principal = replace(transport.principal, listeners=Listeners(("nobody",), strangers=False))
    assert list(Scope(replace(transport, principal=principal)).memories()) == []


def test_viewer_who_may_not_ask_alone_gets_only_real_chats(roof):
    roof.users.put("ana", contexts=["group"])
    found = preview(roof, user="ana", chat="owners")
    assert (len(found.said), found.withheld) == (1, None)
    with pytest.raises(Forbidden):
        preview(roof, user="ana", guests=["eli"])


def test_chat_that_the_viewer_is_not_in_keeps_its_messages(roof, visit):
    roof.chats.put("staff", purpose="Plotting")
    for client in (visit("max"), visit()):
        page = client.get("/ui/room", params={"chat": "staff", "q": "roof"}).text
        found = [word in page for word in ("messages are left out", "margin", "mistake", "Plotting", "bonus")]
        assert found == [True, True, False, False, False]


def test_bound_key_learns_of_no_other_people_chats_or_clearances(roof, visit):
    ana = visit("ana", ["read"])
    page = ana.get("/ui/room", params={"chat": "staff", "q": "roof"}).text
    assert ("bonus" in page, "Someone here may not read it" in page) == (True, True)
    assert not re.search(r"\b(max|cat|clearance)\b", page)
    ben = visit("ben", ["read"])
    for name, hidden in (("with", "eli"), ("chat", "staff"), ("project", "farm")):
        real, unknown = (ben.get("/ui/room", params={name: id, "q": "roof"}) for id in (hidden, "zzz"))
        assert (real.status_code, real.text) == (404, unknown.text.replace("zzz", hidden))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_previews_agree_with_real_chats_of_the_same_people(store, seed):
    builder = Builder(store, seed)
    for step in range(120):
        builder.write()
        if step % 6 == 0:
            builder.converse()
    pick, seen = builder.random.choice, set()
    for number in range(30):
        builder.change()
        viewer, agent, chat = pick(USERS), pick([None, None, *AGENTS]), pick([None, *CHATS])
        if number % 3 == 0:
            talk, side = builder.converse()
            viewer, agent, chat = talk.get("user", viewer), None, pick([talk, side])["chat"]
        guests, stranger = sorted(builder.some(USERS, 0.15)), builder.random.random() < 0.15
        was = store.chats.get(chat) if chat else None
        project = was.project if was else pick([None, *PROJECTS])
        room = {"chat": chat, "project": project, "guests": guests, "stranger": stranger}
        if not chat and builder.world.refusal({"user": viewer, **({"project": project} if project else {})}):
            with pytest.raises(NotFound):
                preview(store, "shared", user=viewer, agent=agent, **room)
            continue
        found = preview(store, "shared", user=viewer, agent=agent, **room)

        real = chat if was and viewer in was.participants else f"real-{number}"
        people = sorted({viewer, *guests, *(was.participants if was else ())})
        strangers = stranger or bool(was and was.strangers)
        store.chats.put(real, participants=people, project=project, strangers=strangers)
        asker = store.scope(user=viewer, agent=agent, chat=real)
        heard, on_request = (ids(asker.recall("shared", limit=200, chats=chats)) for chats in (None, "*"))
        if real == chat:
            store.chats.put(chat, participants=was.participants, strangers=was.strangers)
        else:
            store.chats.put(real, participants=[])  # It must not let a client name these people.
        projects = project and builder.world.nameable({"user": viewer}, [project])
        alone = store.scope(user=viewer, agent=agent).recall("shared", limit=200, projects=projects)
        assert ids(found.said) == heard, room
        assert ids(found.context.hits) <= heard, room
        assert ids(one.hit for one in found.withheld) == ids(alone) - heard, room
        items = {item.id: item for item in builder.world.items}
        for id, cause in [(one.hit.memory.id, cause) for one in found.withheld for cause in one.causes]:
            seen.add(cause.why)
            assert (cause.why != "other", set(cause.people) <= set(people)) == (True, True), room
            assert (cause.why == "other_chat") == (id in on_request), room
            for person in () if cause.inherited else map(builder.world.person, cause.people):
                assert holds(cause, person, items[id], real, builder.world), (cause, room)
    assert seen >= {"client", "not_in_chat", "joined_later", "not_named", "not_in_group"}


def holds(cause, person, item, chat, world):
    """Whether a cause is true of this person, by the plain model. A guest counts as joining the chat."""
    is_refused = not world.admits(replace(person, chats=person.chats | {chat}), item)
    return {
        "client": is_refused and person.role == "client",
        "not_in_chat": item.chat not in person.chats | {chat},
        "joined_later": is_refused and item.visibility == "chat",
        "away": is_refused and item.visibility == "chat" and person.id in item.regulars,
        "not_named": is_refused and item.audience and not item.audience.get("groups"),
        "not_in_group": is_refused and item.audience and list(cause.groups) == item.audience.get("groups"),
        "membership": item.project not in person.projects,
        "clearance": not item.tags & world.restricted <= person.clearances,
    }[cause.why]


@pytest.mark.slow
def test_adding_a_client_narrows_the_answer(roof, browse):
    roof.users.put(MARKUP)
    roof.scope(user="ana").remember(f"The roof {MARKUP}", visibility="team")
    page = browse("ana")
    page.goto("/ui/room")
    page.get_by_role("combobox", name="Chat").select_option("staff")
    page.get_by_role("textbox", name="Question").fill("roof")
    page.get_by_role("button", name="Ask").click()
    page.wait_for_selector("#said")
    assert "margin" in page.text_content("#said")
    page.get_by_role("link", name="Add ben").click()
    page.wait_for_url("**with=ben*")
    assert ["margin" in page.text_content(part) for part in ("#said", "#withheld", "#prompt")] == [0, 1, 0]
    assert "ben is a client" in " ".join(page.text_content("#withheld").split())
    page.get_by_role("link", name=f"Add {MARKUP}").click()
    page.get_by_role("link", name=f"Take out {MARKUP}").wait_for()
    assert f"The roof {MARKUP}" in page.text_content("#withheld")
    assert page.locator("main img").count() == 0
    assert roof.chats.get("staff").participants == ["ana", "eli"]


@pytest.mark.slow
def test_client_sees_no_staff_notes_even_as_withheld(roof, browse):
    page = browse("ben", ["read"])
    page.goto("/ui/room?chat=owners&q=roof")
    page.get_by_role("link", name="Add an unknown client").click()
    page.wait_for_url("**stranger=1*")
    assert "roofers come" in page.text_content("#withheld")
    assert not re.search("leaves us|bonus|worries|pays well|mistake|Retire", page.content())
