from datetime import timedelta

import pytest

from reticent import Conflict, Forbidden, InvalidInput, NotFound, Unavailable
from reticent.jobs.runs import JobRun
from reticent.providers import o200k
from reticent.store import application_of
from tests.support import postgres, texts

GROUNDS = {"reason": "She asked", "legal_basis": "GDPR Art. 17"}


def purged(store, **subject):
    receipt = store.privacy.receipt(store.privacy.erase(immediately=True, **subject).id)
    assert receipt.complete, receipt.remaining
    assert store.debug.drift().findings == []
    return receipt


def test_erasing_one_of_two_users_takes_nothing_of_the_other(store, ana):
    ben = store.scope(user="ben")
    ana.remember("I like tea")
    kept = ben.remember("I like tea")
    receipt = purged(store, user="ana")
    assert (receipt.memories, receipt.derived, receipt.found["vectors"], receipt.found["users"]) == (
        1,
        0,
        1,
        1,
    )
    assert set(receipt.remaining.values()) == {0}
    assert (list(ana.memories()), [hit.memory.id for hit in ben.recall("tea")]) == ([], [kept.id])
    assert [user.id for user in store.users] == ["ben"]


@pytest.mark.parametrize(
    "subject", [{}, {"user": None}, {"user": ""}, {"user": "ana", "agent": "x"}, {"types": ["x"]}]
)
def test_erasure_without_one_subject_is_refused(store, ana, subject):
    ana.remember("I like tea")
    with pytest.raises(InvalidInput):
        store.privacy.erase(immediately=True, **subject)
    assert len(ana.recall("tea")) == 1


def test_request_needs_a_second_credential_and_hides_only_once_executed(ana, holder):
    ana.remember("I like tea")
    first, second = holder("compliance").privacy, holder("compliance").privacy
    id = first.request(user="ana", **GROUNDS).id
    with pytest.raises(Forbidden, match="second credential"):
        first.approve(id)
    with pytest.raises(Conflict, match="is requested"):
        first.execute(id)
    with pytest.raises(Forbidden, match="compliance"):
        holder("read", "write", "admin").privacy.approve(id)
    assert (second.approve(id).status, len(ana.recall("tea"))) == ("approved", 1)
    assert (first.execute(id).status, len(ana.recall("tea"))) == ("executed", 0)
    with pytest.raises(Conflict, match="only a purged one"):
        first.receipt(id)
    with pytest.raises(Forbidden):
        first.erase(user="ana")


def test_rejected_request_cannot_be_executed(store, ana, holder):
    ana.remember("I like tea")
    id = holder("write").privacy.request(user="ana", **GROUNDS).id
    store.privacy.reject(id)
    with pytest.raises(Conflict, match="is rejected"):
        store.privacy.execute(id, immediately=True)
    assert len(ana.recall("tea")) == 1


def test_users_ask_only_for_their_own_and_cannot_approve_it_with_another_key(store, ana, holder):
    ana.remember("I like tea")
    store.scope(user="ben").remember("Ana likes tea")
    own = holder("read", "write", user="ana").privacy
    assert (own.preview(user="ana").memories, own.preview(user="ana").mentions) == (1, None)
    for subject in ({"user": "ben"}, {"agent": "x"}):
        with pytest.raises(Forbidden):
            own.request(**subject, **GROUNDS)
    others = store.privacy.request(user="ben", **GROUNDS)
    request = own.request(user="ana", **GROUNDS)
    assert own.list().items == [request]
    with pytest.raises(NotFound):
        own.get(others.id)
    with pytest.raises(Forbidden, match="second credential"):
        holder("compliance", user="ana").privacy.approve(request.id)


@pytest.mark.slow
def test_executed_erasure_is_hidden_everywhere_and_comes_back_whole(villa, clock):
    ana, eli = (villa.scope(user=name, project="villa") for name in ("ana", "eli"))
    villa.users.put("ana", goal="Run a marathon")
    began = clock.now()
    note = ana.remember("The roof is red", visibility="team")
    ana.revise(note.id, "The roof is blue")
    gone = ana.remember("A slip")
    ana.forget(gone.id)
    eli.remember("So buy blue paint", visibility="team", derived_from=[note.id])
    before = (ana.history(note.id), list(ana.changes(began)), texts(eli.recall("roof")))

    erasure = villa.privacy.erase(user="ana")
    assert (erasure.memories, erasure.derived) == (2, 1)
    for scope in (ana, eli):
        assert [*scope.recall("roof"), *scope.recall("roof", known_at=note.recorded_at)] == []
        assert [*scope.memories(), *scope.changes(began)] == []
        for call, id in ((scope.history, note.id), (scope.restore, gone.id), (scope.restore, note.id)):
            with pytest.raises(NotFound):
                call(id)
    assert "marathon" not in ana.context("hello").text
    assert villa.debug.inspect(note.id).memory.status == "erased"
    assert villa.debug.drift().findings == []

    clock.advance(days=29)
    assert villa.jobs.run("erase")["erase"]["erasures"] == 0
    villa.privacy.restore(erasure.id)
    assert [one.text for one in ana.history(note.id)] == texts(before[0])
    assert (list(ana.changes(began)), texts(eli.recall("roof"))) == before[1:]
    assert villa.users.get("ana").goal == "Run a marathon"
    assert villa.debug.drift().findings == []


@pytest.mark.parametrize("change", ["restrict", "move", "edit"])
def test_events_of_an_executed_erasure_stay_hidden_when_their_memory_changes(villa, change):
    ana, eli = (villa.scope(user=name, chat="staff") for name in ("ana", "eli"))
    for name in ("ana", "eli"):
        villa.users.put(name, clearances=["legal"])
    ana.remember("The case is settled", tags=["legal"])
    ana.add_messages([{"content": "Hello", "ref": "1"}])
    erasure = villa.privacy.erase(user="ana")
    if change == "restrict":
        villa.tags.restrict("legal")
    elif change == "move":
        villa.projects.move("villa", "farm")
    else:
        with pytest.raises(Conflict, match="was erased"):
            ana.add_messages([{"content": "Hello again", "ref": "1"}])
    assert list(eli.changes("2000-01-01")) == []
    villa.privacy.restore(erasure.id)
    assert "Hello" in [event.after for event in eli.changes("2000-01-01")]


@pytest.mark.parametrize("subject", [{"user": "eli"}, {"agent": "clerk"}])
def test_purge_reaches_events_that_another_erasure_hides(villa, subject):
    note = villa.scope(user="ana").remember("The roof is red", visibility="team")
    villa.users.put("telegram:7", role="employee")
    villa.scope(user="telegram:7", agent="clerk").revise(note.id, "The roof is blue")
    hiding = villa.privacy.erase(user="ana")
    villa.users.merge("telegram:7", "eli")
    assert purged(villa, **subject).found["events"] == 1
    villa.privacy.restore(hiding.id)
    [(part, _)] = subject.items()
    assert getattr(villa.scope().changes("2000-01-01")[-1], part) is None


def test_purge_follows_after_30_days_and_keeps_what_was_written_meanwhile(store, ana, clock):
    ana.remember("I like tea")
    erasure = store.privacy.erase(user="ana")
    ana.remember("I like tea")
    assert len(ana.recall("tea")) == 1
    clock.advance(days=31)
    with pytest.raises(Conflict, match="no longer"):
        store.privacy.restore(erasure.id)
    assert store.jobs.run("erase") == {"erase": {"erasures": 1, "purged": 1}}
    assert store.privacy.receipt(erasure.id).complete
    assert (store.privacy.get(erasure.id).subject, len(ana.recall("tea"))) == (None, 1)


@pytest.mark.parametrize(
    ("narrowing", "left"),
    [
        ({"types": ["error"]}, ["old", "unsure"]),
        ({"older_than_days": 5}, ["wrong", "unsure"]),
        ({"confidence_below": 0.5}, ["old", "wrong"]),
        ({"types": ["error"], "older_than_days": 5}, ["old", "wrong", "unsure"]),
    ],
)
def test_narrowed_erasure_takes_only_what_matches(store, ana, clock, narrowing, left):
    ana.remember("old")
    clock.advance(days=10)
    ana.remember("wrong", type="error")
    ana.remember("unsure", confidence=0.2)
    assert store.privacy.preview(user="ana", **narrowing).memories == 3 - len(left)
    purged(store, user="ana", **narrowing)
    assert (texts(ana.memories()), store.users.get("ana").id) == (left, "ana")


@pytest.mark.parametrize(("kind", "id"), [("agent", "bot"), ("project", "villa"), ("chat", "owners")])
def test_agent_project_and_chat_go_with_their_memories(villa, kind, id):
    villa.scope(user="ana", **{kind: id}).remember("The roof is red")
    villa.scope(user="ana").remember("The door is green")
    assert purged(villa, **{kind: id}).memories == 1
    assert texts(villa.scope(user="ana").memories(projects="*")) == ["The door is green"]
    assert id not in [record.id for record in getattr(villa, f"{kind}s")]


@pytest.mark.slow
def test_others_lose_only_what_was_derived_and_mentions_are_listed(villa):
    ana, eli = villa.scope(user="ana"), villa.scope(user="eli")
    source = ana.remember("The margin is 30%", visibility="team")
    first = eli.remember("So we can afford a discount", derived_from=[source.id])
    eli.remember("Offer the discount", derived_from=[first.id])
    mention = eli.remember("Lunch with Ana.")
    eli.remember("Buy a banana")
    preview = villa.privacy.preview(user="ana")
    assert (preview.memories, preview.derived, preview.mentions) == (1, 2, [mention.id])
    assert villa.privacy.get(purged(villa, user="ana").erasure).mentions == [mention.id]
    assert texts(eli.memories()) == ["Lunch with Ana.", "Buy a banana"]


def test_shared_summary_is_rebuilt_without_them_and_their_groups_get_strangers(villa, clock):
    room = villa.scope(chat="staff")
    room.add_messages(
        [
            {"user": "ana", "content": "The gate code is 4411, so keep it safe."},
            {"user": "eli", "content": "The plumber comes on Tuesday to mend the boiler."},
            {"user": "eli", "content": "We also need new tiles for the kitchen floor."},
        ]
    )
    clock.advance(days=31)
    villa.jobs.run("consolidate")
    assert ["4411" in text for text in texts(room.memories(kinds=["summary"]))] == [True]
    purged(villa, user="ana")
    assert [(chat.participants, chat.strangers) for chat in villa.chats] == [(["ben"], True), (["eli"], True)]
    villa.chats.put("staff", strangers=False)
    (summary,) = texts(room.memories(kinds=["summary"]))
    assert ("plumber" in summary, "4411" in summary) == (True, False)


def test_keys_aliases_and_the_link_to_the_pseudonym_go(store, ana):
    store.users.put("ana", aliases=["telegram:7"])
    key = store.keys.create("hers", user="ana")
    ana.remember("I like tea")
    pseudonym = store.audit.log(user="ana").items[0].user
    purged(store, user="telegram:7")
    with pytest.raises(Forbidden, match="unknown"):
        store.authenticate(key.secret)
    with pytest.raises(NotFound):
        store.audit.identify(pseudonym)
    assert [entry.operation for entry in store.audit.log(user=pseudonym).items] == ["remember"]
    assert store.audit.verify().ok


def test_hold_stops_expiry_and_purging_and_says_so(store, ana, clock):
    ana.remember("For today", expires_at=clock.now() + timedelta(days=1))
    slip = ana.remember("A slip")
    hold = store.privacy.hold(user="ana", reason="Case 7")
    ana.forget(slip.id)
    clock.advance(days=90)
    store.jobs.run("expire")
    assert (texts(ana.memories()), store.debug.inspect(slip.id).memory.status) == (["For today"], "forgotten")
    with pytest.raises(Conflict, match=f"legal hold {hold.id}"):
        store.privacy.erase(user="ana", immediately=True)
    assert (store.privacy.list().items, store.privacy.preview(user="ana").hold) == ([], hold.id)

    erasure = store.privacy.erase(user="ana")
    clock.advance(days=31)
    assert store.jobs.run("erase")["erase"]["erasures"] == 0
    store.privacy.release(hold.id)
    assert store.jobs.run("erase")["erase"]["erasures"] == 1
    assert store.privacy.receipt(erasure.id).complete


def test_hold_on_a_project_stops_the_purge_of_its_members(villa):
    villa.scope(user="ana", project="villa").remember("The roof is red")
    villa.privacy.hold(project="villa", reason="Case 7")
    with pytest.raises(Conflict, match="legal hold"):
        villa.privacy.erase(user="ana", immediately=True)


def test_hold_on_one_erasures_memories_holds_up_no_other_purge(villa, clock):
    villa.scope(user="ana", project="farm").remember("The barn is red")
    held, other = (villa.privacy.erase(user=user) for user in ("ana", "eli"))
    hold = villa.privacy.hold(project="farm", reason="Case 7")
    clock.advance(days=31)
    villa.jobs.run("erase")
    assert [villa.privacy.get(one.id).status for one in (held, other)] == ["executed", "purged"]
    villa.privacy.release(hold.id)
    villa.jobs.run("erase")
    assert villa.privacy.receipt(held.id).complete


def test_hold_covers_both_users_once_they_are_merged(store, ana, clock):
    ana.remember("For today", expires_at=clock.now() + timedelta(days=1))
    store.users.put("telegram:7")
    store.privacy.hold(user="telegram:7", reason="Case 7")
    store.users.merge("telegram:7", "ana")
    clock.advance(days=2)
    assert texts(ana.memories()) == ["For today"]


@pytest.mark.slow
def test_purge_that_is_cut_off_half_way_stays_hidden_and_is_finished_by_the_job(
    store, ana, clock, monkeypatch
):
    ana.remember_many(f"note {number}" for number in range(600))
    count = JobRun.count

    def dying(run, name, **arguments):
        if name == "continue_purge" and count(run, name, **arguments):
            raise Unavailable("Killed")
        return count(run, name, **arguments)

    with monkeypatch.context() as patch:
        patch.setattr(JobRun, "count", dying)
        with pytest.raises(Unavailable, match="Killed"):
            store.privacy.erase(user="ana", immediately=True)
    rows = "SELECT count(*) FROM reticent.memories WHERE tenant = %s"
    (erasure,) = store.privacy.list().items
    assert (erasure.status, postgres.value(clock.url, rows, [store.tenant])) == ("purging", 100)
    assert len(ana.recall("note")) == 0
    with pytest.raises(Conflict):
        store.privacy.restore(erasure.id)
    store.jobs.run("erase")
    receipt = store.privacy.receipt(erasure.id)
    assert (receipt.complete, receipt.memories, receipt.found["memories"]) == (True, 600, 600)


def test_another_process_drops_its_caches(store, ana, open_store, clock):
    ana.remember("I like tea")
    other = open_store(clock.url, result_cache=True)
    assert len(other.scope(user="ana").recall("tea")) == 1
    purged(store, user="ana")
    other.users.list()
    assert "tea" not in repr(application_of(other)._results._cache.items())
    assert len(other.scope(user="ana").recall("tea")) == 0


def test_token_counter_keeps_no_word_of_an_erased_user(store, ana):
    ana.remember("My safe word is quillabrax")
    assert "quillabrax" in ana.context("What is my safe word?").text
    purged(store, user="ana")
    assert "quillabrax" not in repr([o200k._word_counts, o200k._piece_counts])


@pytest.mark.slow
def test_command_line_goes_from_request_to_receipt(cli, open_store):
    store = open_store()
    store.scope(user="ana").remember("I like tea")
    assert "It would take 1 memories" in cli("privacy", "preview", "--user", "ana")
    id = cli("privacy", "request", "--user", "ana", "--reason", "Asked", "--legal-basis", "Art. 17").strip()
    assert "second credential" in cli.run("privacy", "approve", id).err
    cli("privacy", "approve", id, "--key", store.keys.create("officer", rights=["compliance"]).secret)
    assert f"privacy restore {id}" in cli("privacy", "execute", id)
    assert "Nothing remains" in cli("privacy", "execute", id, "--immediately")
    assert cli.json("privacy", "receipt", id)["found"]["memories"] == 1
