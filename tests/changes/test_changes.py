import json
from contextlib import contextmanager

import psycopg
import pytest
from psycopg.types.json import Jsonb

from reticent import InvalidInput
from tests.support import interfaces

EVER = "2000-01-01"


def told(events):
    return [(event.change, event.user, event.before, event.after) for event in events]


def test_each_change_is_told_with_who_made_it_and_its_texts(villa):
    ana, eli = villa.scope(user="ana"), villa.scope(user="eli")
    note = ana.remember("Use slate", visibility="team", valid_from="2020-01-01")
    revised = eli.revise(note.id, "Use tin")
    ana.revert(note.id)
    successor = eli.remember("Use tile", visibility="team", supersedes=note.id)
    events = ana.changes(EVER)
    assert told(events) == [
        ("created", "ana", None, "Use slate"),
        ("modified", "eli", "Use slate", "Use tin"),
        ("reverted", "ana", "Use tin", "Use slate"),
        ("created", "eli", None, "Use tile"),
        ("superseded", "eli", "Use slate", "Use tile"),
    ]
    assert (events[-1].memory_id, events[-1].successor) == (note.id, successor.id)
    assert ana.changes(note.recorded_at, revised.recorded_at) == events[:1]
    assert villa.scope(user="ben").changes(EVER) == ana.changes(EVER, kinds=["message"]) == []

    eli.forget(note.id)
    assert told(ana.changes(EVER))[-2:] == [
        ("superseded", "eli", None, None),
        ("forgotten", "eli", None, None),
    ]
    assert "slate" not in str(ana.changes(EVER))
    assert note.id not in {event.memory_id for event in ana.changes(EVER, query="slate")}
    ana.restore(note.id)
    assert told(ana.changes(EVER))[-1] == ("restored", "ana", None, "Use slate")


def test_period_that_ends_before_it_begins_is_refused(ana):
    with pytest.raises(InvalidInput, match="until"):
        ana.changes("2020-02-01", "2020-01-01")


def test_query_narrows_changes_to_a_subject(ana):
    dns = ana.remember("Our DNS is hosted on Route53")
    ana.remember_many(["Lunch is at noon", "The lift is out"])
    ana.revise(dns.id, "We moved it to Cloudflare")
    assert [event.change for event in ana.changes(EVER, query="DNS")] == ["created", "modified"]


def test_pages_of_changes_hold_each_event_once(ana):
    notes = ana.remember_many(f"Note {n}" for n in range(130))
    first = ana.changes(EVER, limit=110)
    rest = ana.changes(EVER, limit=110, cursor=first.next)
    assert [event.memory_id for event in first + rest] == [note.id for note in notes]
    assert (rest.next, ana.changes(EVER)) == (None, first + rest)
    stream = ana.follow(since=EVER)
    assert [next(stream).memory_id for _ in notes] == [note.id for note in notes]
    for call in (lambda: ana.changes(EVER, cursor="nonsense"), lambda: ana.follow(cursor="nonsense")):
        with pytest.raises(InvalidInput, match="cursor"):
            call()


@pytest.mark.slow
def test_changes_over_http_and_on_the_command_line(api, cli, ana):
    ana.revise(ana.remember("Use slate").id, "Use tin")
    page = api.get("/v1/changes", params={"user": "ana", "since": EVER, "limit": 1}).json()
    rest = api.get("/v1/changes", params={"user": "ana", "since": EVER, "cursor": page["next"]}).json()
    assert cli.json("changes", "--since", "monday", "--user", "ana")["items"] == page["items"] + rest["items"]
    assert "    - Use slate\n    + Use tin" in cli("changes", "--since", "monday", "--user", "ana")
    assert "is not a time" in cli.run("changes", "--since", "03/04").err
    assert "--since" in cli.run("changes").err
    assert api.get("/v1/changes?user=ana").status_code == 400


class Listener:
    def __init__(self, response):
        self._lines = response.iter_lines()
        self.last_id = None

    def next(self):
        """Return the next event's data, or None at the stream's end."""
        for line in self._lines:
            if line.startswith("id: "):
                self.last_id = line[4:]
            elif line.startswith("data: "):
                return json.loads(line[6:])
        return None


@contextmanager
def listening(api, last_id=None, **scope):
    headers = {"Last-Event-ID": last_id} if last_id else {}
    with api.stream("GET", "/v1/changes/stream", params=scope, headers=headers) as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        yield Listener(response)


@pytest.mark.slow
def test_stream_resumes_without_a_gap_past_a_slow_transaction(api, store, url, tenant):
    ana = store.scope(user="ana", agent="clerk")
    ana.remember("Before")
    with psycopg.connect(url) as slow:
        with listening(api, user="ana") as listener:
            message = {"kind": "message", "role": "user", "session": "s", "text": "Slow"}
            scope = {"tenant": tenant, "user": "ana"}
            slow.execute("SELECT 1 FROM reticent._write(%s, %s)", [Jsonb(scope), Jsonb([message])])
            ana.remember("Quick")
            assert listener.next()["after"] == "Quick"
        slow.commit()
    ana.remember("Meanwhile")
    with listening(api, listener.last_id, user="ana") as listener:
        assert [listener.next()["after"] for _ in range(2)] == ["Slow", "Meanwhile"]


@pytest.mark.slow
def test_stream_checks_the_room_for_each_event(api, villa):
    ana = villa.scope(user="ana")
    with listening(api, user="eli", chat="staff") as listener:
        ana.remember("For staff", visibility="team")
        assert listener.next()["after"] == "For staff"
        villa.chats.add("staff", "ben")
        ana.remember("For staff again", visibility="team")
        ana.remember("For all", visibility="public")
        assert listener.next()["after"] == "For all"
        villa.chats.remove("staff", "eli")
        assert (listener.next()["error"], listener.next()) == ("Forbidden", None)


@pytest.mark.slow
def test_stream_ends_when_its_key_is_revoked(server, store, ana):
    key = store.keys.create("listener", rights=["read"])
    with interfaces.client(server, key.secret) as api, listening(api, user="ana") as listener:
        store.keys.revoke(key.id)
        ana.remember("Too late")
        assert "revoked" in listener.next()["detail"]
        assert listener.next() is None


def test_stream_refuses_a_bad_scope_or_place_before_it_begins(api):
    assert api.get("/v1/changes/stream", params={"chat": "nowhere"}).status_code == 404
    assert api.get("/v1/changes/stream?user=ana", headers={"Last-Event-ID": "nonsense"}).status_code == 400
