"""A stored answer is read only where its whole prompt may be, and ends only with what it replied to or shows."""

import json
from pathlib import Path

import pytest

import reticent
from reticent import NotFound
from tests.jobs.conftest import clock  # noqa: F401
from tests.support import postgres, texts

DESK = "My desk is by the window on the third floor"
DISHES = ("lentil soup", "pancakes", "risotto", "flatbread", "dal", "gazpacho")


@pytest.fixture
def timed(open_asking, clock):  # noqa: F811
    return open_asking(clock.url)


def said(scope, session=None):
    return texts(scope.messages(session))


def reply(scope, text, sources=None, session=None):
    message = {"content": text, "role": "assistant", "derived_from": sources and [one.id for one in sources]}
    return scope.add_messages([message], session=session)[0]


def purge(store, clock):  # noqa: F811
    clock.advance(days=31)
    postgres.query(clock.url, "SELECT reticent._expire(%s, 1000)", [store.tenant])


def stored_texts(store, url):
    return [
        row[0]
        for row in postgres.query(url, "SELECT text FROM reticent.memories WHERE tenant = %s", [store.tenant])
    ]


def moved(store, other, edit=lambda memory: memory):
    file = json.loads(b"".join(store.privacy.export(user="ana", format="json")))
    file["memories"] = [edit(memory) for memory in file["memories"]]
    Path("export.json").write_text(json.dumps(file))
    report = other.scope().import_file("export.json")
    assert not report.skipped
    return other.scope(user="ana")


@pytest.mark.parametrize("way_of_asking", ["ask", "stream", "proxy"])
def test_answers_go_with_the_message_that_they_reply_to_or_repeat(asking, model, client_for, way_of_asking):
    asking.chats.put("group", participants=["ana", "ben"])
    ana, ben = (asking.scope(user=user, chat="group") for user in ("ana", "ben"))
    client, history = client_for(), []
    turns = {
        "My PIN is 4411": "Noted.",
        "How long does rice take?": "Boil it for twelve minutes.",
        "What did I tell you first?": "That it is 4411.",
    }
    for question, model.says in turns.items():
        if way_of_asking == "proxy":
            history.append({"role": "user", "content": question})
            client.chat.completions.create(
                model="auto", user="ana", messages=history, extra_headers={"X-Reticent-Chat": "group"}
            )
            history.append({"role": "assistant", "content": model.says})
        else:
            answer = ana.ask(question, stream=way_of_asking == "stream")
            assert way_of_asking == "ask" or list(answer)
    before = ana.messages()

    report = ana.forget(before[0].id)

    assert (report.derived, report.total) == ([before[1].id, before[5].id], 2)
    assert said(ben) == texts(before[2:5])
    assert "4411" not in str(texts(ben.recall("PIN 4411")))
    ana.restore(before[0].id)
    assert ben.messages() == before


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["forgotten", "expired"])
def test_unrelated_answers_outlive_a_note_and_its_purge(timed, model, clock, ending):  # noqa: F811
    ana = timed.scope(user="ana")
    expiry = clock.now().replace(year=clock.now().year + 1, day=1) if ending == "expired" else None
    note = ana.remember(DESK, expires_at=expiry)
    kept = []
    for number in range(30):
        model.says = f"For {DISHES[number % 6]}, stir well and season to taste."
        kept.append(ana.ask(f"How do I make {DISHES[number % 6]}?", limit=100).id)
        assert note.id in ana.get(kept[-1]).derived_from
    model.says = "Your workspace is next to the window, three floors up."
    showing = ana.ask("Where do I sit?", limit=100).id

    if expiry:
        clock.set(expiry)
    else:
        assert ana.forget(note.id).derived == [showing]

    assert [one.id for one in ana.messages(limit=100) if one.role == "assistant"] == kept
    purge(timed, clock)
    assert [one.id for one in ana.messages(limit=100) if one.role == "assistant"] == kept
    assert "window" not in str(stored_texts(timed, clock.url))


@pytest.mark.slow
def test_answer_keeps_the_audience_of_a_purged_source(timed, open_asking, tenant, clock):  # noqa: F811
    other = open_asking(clock.url, tenant=f"{tenant}-other")
    for store in (timed, other):
        store.users.put("ana", role="employee")
        store.chats.put("room", participants=["ana"])
    ana = timed.scope(user="ana", chat="room")
    note = ana.remember(DESK, visibility="private")
    answer = reply(ana, "Stir the soup well.", [note])
    ana.forget(note.id)
    purge(timed, clock)
    ana.revise(answer.id, "Stir the soup very well.")
    moved(timed, other)
    timed.users.put("anna", role="employee")
    timed.users.merge("ana", into="anna")

    for store in (timed, other):
        assert said(store.scope(user="ana", chat="room")) == ["Stir the soup very well."]
        store.chats.add("room", "ben")
        assert said(store.scope(user="ben", chat="room")) == []


@pytest.mark.slow
def test_note_that_was_repeated_from_a_purged_answer_still_takes_the_repeat(timed, clock):  # noqa: F811
    ana = timed.scope(user="ana")
    note = ana.remember("The locker code is 4411")
    first = reply(ana, "Here it is.", [note], session="one")
    second = reply(ana, "It is 4411.", [first], session="two")
    ana.forget(first.id)
    purge(timed, clock)

    assert ana.forget(note.id).derived == [second.id]


def test_narrowing_the_askers_message_narrows_its_answers(asking):
    asking.chats.put("group", participants=["ana", "ben"])
    ana = asking.scope(user="ana", chat="group")
    ana.ask("I am ill")
    ana.ask("And tired")

    ana.revise(ana.messages()[0].id, visibility="private")

    assert said(asking.scope(user="ben", chat="group")) == ["And tired"]


@pytest.mark.parametrize("given", [{}, {"extra": {"diary": "Therapy at 5"}}, {"chained": ["Therapy at 5"]}])
def test_answer_to_a_layer_in_a_chat_of_one_is_closed_to_a_newcomer(asking, model, given):
    if not given:
        asking.layers.add("diary", lambda request: "Therapy at 5" if request.is_alone else None)
    asking.chats.put("room", participants=["ana"])
    ana = asking.scope(user="ana", chat="room")
    model.says = "You have therapy at 5."
    ana.ask("What is on today?", **given)
    assert said(ana)[-1] == model.says

    asking.chats.add("room", "ben")

    assert model.says not in texts(asking.scope(user="ben", chat="room").recall("therapy"))
    assert model.says in texts(asking.scope(user="ana").recall("therapy"))


@pytest.mark.slow
def test_plain_reply_goes_only_if_it_repeats_the_message(ana):
    turns = [
        "My PIN is 4411",
        "Saved: 4411.",
        "What should I do?",
        "Make lentil soup.",
        *["Go on", "Fine."] * 110,
    ]
    turns += ["And the number?", "It was 4411."]
    stored = ana.add_messages(
        {"content": text, "role": ("user", "assistant")[index % 2]} for index, text in enumerate(turns)
    )

    assert ana.forget(stored[0].id).derived == [stored[1].id, stored[-1].id]
    assert ana.forget(stored[2].id).derived == []
    again = ana.add_messages([{"content": "It is 4411"}, {"content": "Saved 4411.", "role": "assistant"}])
    assert ana.messages()[-2:] == again


def test_tool_call_that_carries_the_content_goes(ana):
    note = ana.remember("My PIN is 4411")
    call = {"id": "1", "type": "function", "function": {"name": "pay", "arguments": '{"code": "4411"}'}}
    [stored] = ana.add_messages([{"role": "assistant", "tool_calls": [call], "derived_from": [note.id]}])

    assert ana.forget(note.id).derived == [stored.id]


def test_answer_that_shows_an_earlier_version_or_a_derived_note_goes(ana):
    note = ana.remember("The gate code is 4411")
    made = ana.remember("Ask Okafor to come round", derived_from=[note.id])
    old, indirect = reply(ana, "Try 4411.", [note]), reply(ana, "Call Okafor.", [made])
    ana.revise(note.id, "There is nothing to open")

    assert ana.forget(note.id).derived == [made.id, old.id, indirect.id]


def test_detached_answer_stays(ana):
    [question] = ana.add_messages([{"content": "My PIN is 4411"}])
    answer = reply(ana, "Saved 4411.", [question])
    ana.revise(answer.id, detach=True)

    assert ana.forget(question.id).total == 0
    assert said(ana) == ["Saved 4411."]


def test_retention_takes_a_repeat_but_not_the_whole_conversation(timed, model, clock):  # noqa: F811
    timed.agents.put("brief", retention_days=10)
    ana = timed.scope(user="ana", agent="brief")
    model.says = "Saved. Now, lentil soup needs cumin."
    ana.ask("My PIN is 4411")
    clock.advance(days=6)
    model.says = "Trains leave every hour."
    ana.ask("How do I get there?")
    reply(ana, "By the way, it was 4411.")

    clock.advance(days=6)

    assert said(ana) == ["How do I get there?", model.says]


def test_sql_callers_get_the_same_rule(ana, sql):
    [note] = sql("remember", text=DESK, user_id="ana")
    [question] = sql("add_message", content="My PIN is 4411", user_id="ana")
    sql("add_message", content="Saved 4411.", role="assistant", user_id="ana")
    for text in ("Stir the soup well.", "Your desk is on the third floor."):
        sql(
            "add_message",
            content=text,
            role="assistant",
            derived_from=[note["id"]],
            user_id="ana",
            session="s",
        )

    for one in (note, question):
        sql("forget", id=one["id"], user_id="ana")

    assert (said(ana), said(ana, "s")) == ([], ["Stir the soup well."])


def test_erasure_takes_all_that_was_derived(timed, clock):  # noqa: F811
    timed.chats.put("group", participants=["ana", "ben"])
    ana, ben = (timed.scope(user=user, chat="group") for user in ("ana", "ben"))
    note = ben.remember(DESK)
    ben.add_messages([{"content": "My PIN is 4411"}])
    ana.add_messages([{"content": "Soup?"}])
    reply(ana, "Stir the soup well.", [note])
    reply(ana, "Ben said 4411.")

    timed.privacy.erase(user="ben", reason="Asked", immediately=True)

    assert said(ana) == ["Soup?"]
    assert stored_texts(timed, clock.url) == ["Soup?"]


@pytest.mark.parametrize("release", ["current", "0.1.0"])
def test_export_and_import_keep_what_went_and_what_stays(asking, model, open_store, tenant, release):
    ana = asking.scope(user="ana")
    ana.ask("My PIN is 4411")
    note = ana.remember("I am pregnant")
    reply(ana, "As you're expecting a baby, avoid raw fish.", [note], session="s")
    reply(ana, "Tighten the bolts.", [note], session="s")
    ana.forget(note.id)
    lacking = ("tied_to", "source_audiences") if release == "0.1.0" else ()

    there = moved(
        asking,
        open_store(tenant=f"{tenant}-other"),
        lambda memory: {name: value for name, value in memory.items() if name not in lacking},
    )

    assert said(there, "s") == ([] if lacking else ["Tighten the bolts."])
    question, answer = there.messages()
    assert there.forget(question.id).derived == [answer.id]
    with pytest.raises(NotFound):
        there.get(answer.id)


def test_report_names_only_what_the_room_could_read(villa):
    ana, eli = villa.scope(user="ana"), villa.scope(user="eli")
    note = ana.remember("The gate code is 4411", visibility="team")
    own = reply(ana, "It is 4411.", [note])
    reply(eli, "It is 4411.", [note])

    report = ana.forget(note.id)

    assert (report.id, report.derived, report.total) == (note.id, [own.id], 2)


@pytest.mark.slow
def test_every_interface_reports_what_went(store, ana, api, cli, open_remote, connect):
    def pair():
        note = ana.remember("The gate code is 4411")
        return note.id, reply(ana, "It is 4411.", [note]).id

    note, answer = pair()
    for _ in range(2):
        response = api.delete(
            f"/v1/memories/{note}", params={"user": "ana"}, headers={"Idempotency-Key": "k"}
        )
        assert response.json() == {"id": note, "derived": [answer], "total": 1}
    note, answer = pair()
    remote = open_remote(store).scope(user="ana")
    assert remote.forget(note).derived == [answer]
    assert remote.forget(ana.remember("Alone").id).total == 0
    note, answer = pair()
    assert cli.json("forget", note, "--user", "ana")["derived"] == [answer]
    note, answer = pair()
    connection, notices = connect(store.keys.create_login("tests").secret), []
    connection.add_notice_handler(lambda notice: notices.append(notice.message_detail))
    connection.execute("SELECT reticent.forget(%s, user_id => 'ana')", [note])
    assert json.loads(notices[0]) == {"derived": [answer], "total": 1}


def test_transcript_shows_the_asker_an_answer_with_sources_in_another_project(villa, asking):
    villa.scope(user="ana", project="farm").remember("The barn roof is tin", visibility="team")
    ana = asking.scope(user="ana")
    ana.ask("What is the barn roof?", projects="*")
    assert said(ana) == ["What is the barn roof?", "All is well."]

    villa.projects.put("farm", members=[])

    assert said(ana) == ["What is the barn roof?"]


def test_upgrade_ties_the_answers_that_had_no_ties(timed, model, clock):  # noqa: F811
    ana = timed.scope(user="ana")
    model.says = "Noted."
    ana.ask("I feel dizzy", session="health")
    ana.ask("My PIN is 4411", session="pin")
    note = ana.remember("I am pregnant")
    reply(ana, "As you're expecting a baby, avoid raw fish.", [note], session="baby")
    ana.forget(note.id)
    # As 0.1.0 left it: no ties, and the answer to a forgotten question still there.
    for statement in (
        "UPDATE reticent.memories SET tied_to = NULL WHERE tenant = %s",
        "UPDATE reticent.memories SET forgotten_at = reticent._now(), hidden_from = '-infinity'"
        " WHERE tenant = %s AND text = 'My PIN is 4411'",
    ):
        postgres.query(clock.url, statement, [timed.tenant])
    assert said(ana, "pin") == ["Noted."]

    [upgrade] = (Path(reticent.__file__).parent / "db" / "migrations").glob("*_answers.data.sql")
    only_ours = upgrade.read_text().replace("GROUP BY", f"AND tenant = '{timed.tenant}' GROUP BY")
    postgres.query(clock.url, f"SET search_path = reticent; {only_ours}")

    assert said(ana, "pin") == said(ana, "baby") == []
    question, answer = ana.messages("health")
    assert ana.forget(question.id).derived == [answer.id]
