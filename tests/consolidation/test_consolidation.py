import pytest

from reticent import Conflict, Forbidden, InvalidInput, NotFound
from reticent.consolidation import similarity
from tests.support import interfaces, postgres, texts

TALK = [
    {"content": "The roof leaks above the kitchen. Can someone come?"},
    {"content": "A roofer will come on Tuesday.", "role": "assistant"},
    {"content": "The gate code is 4411."},
]


def consolidate(store, **options):
    counts = store.jobs.run("consolidate", **options)["consolidate"]
    return {name: count for name, count in counts.items() if count}


def summaries(scope):
    return list(scope.memories(kinds=["summary"]))


def test_quiet_session_gets_one_summary_for_its_audience_and_keeps_its_messages(store, ana, clock):
    said = ana.add_messages(TALK, session="s")
    clock.advance(days=29)
    assert consolidate(store) == {}
    clock.advance(days=2)
    assert (consolidate(store), consolidate(store)) == ({"summaries": 1}, {})
    (summary,) = summaries(ana)
    assert "ana: The gate code is 4411." in summary.text
    assert (len(ana.messages("s")), summaries(store.scope()), summaries(store.scope(user="ben"))) == (
        3,
        [],
        [],
    )

    ana.forget(said[2].id)
    assert summaries(ana) == []
    assert consolidate(store) == {"summaries": 1}
    assert "4411" not in summaries(ana)[0].text


def test_summary_does_not_repeat_what_was_edited_out(store, ana, clock):
    said = ana.add_messages(TALK, session="s")
    clock.advance(days=31)
    consolidate(store)
    ana.revise(said[2].id, "The gate code is secret.")
    consolidate(store)
    assert ["4411" in summary.text for summary in summaries(ana)] == [False]


def test_forgotten_summary_never_comes_back(store, ana, clock):
    ana.add_messages(TALK, session="s")
    clock.advance(days=31)
    consolidate(store)
    ana.forget(summaries(ana)[0].id)
    assert consolidate(store) == {}
    clock.advance(days=31)
    assert store.jobs.run("expire")["expire"]["purged"] == 1
    assert consolidate(store) == {}


def test_notes_that_differ_only_in_form_are_merged_reversibly(store, ana):
    both = ["The gate opens at 9.", "um, the  GATE opens at 9"]
    ana.remember_many(both)
    store.scope(user="ben").remember("the gate opens at 9")
    assert (consolidate(store, dry_run=True), texts(ana.memories())) == ({"merges": 1}, both)
    assert (consolidate(store), texts(ana.recall("gate"))) == ({"merges": 1}, both[:1])
    (review,) = ana.reviews().items
    assert (review.kind, texts(review.memories)) == ("merge", both)
    assert store.scope(user="ben").reviews().items == []
    ana.approve(review.id)
    ana.reject(review.id)
    assert (consolidate(store), sorted(texts(ana.recall("gate")))) == ({}, both)


def test_merge_keeps_the_note_of_the_higher_tier_and_spares_another_source(store, ana, use):
    ana.remember_many(["Gate at 9", {"text": "gate at 9", "source": "sign"}])
    use(ana.remember("GATE AT 9!"), 80)
    consolidate(store)
    assert texts(ana.memories()) == ["gate at 9", "GATE AT 9!"]


@pytest.mark.parametrize(
    "pair",
    [
        ("It is -5", "It is 5"),
        ("Use C++", "Use C"),
        ("1.5 mg", "15 mg"),
        ("a != b", "a = b"),
        ("It is open", "It is open?"),
        ("$5", "5%"),
        ("Ana pays Ben", "Ben pays Ana"),
    ],
)
def test_marks_that_carry_meaning_keep_notes_apart(pair):
    assert similarity.normalise(pair[0]) != similarity.normalise(pair[1])


def test_decision_superseded_long_ago_leaves_the_hot_index_and_is_found_as_of(store, ana, clock):
    old = ana.remember("Host DNS ourselves", type="decision", key="dns")
    ana.remember("Rent DNS from a provider", type="decision", key="dns")
    clock.advance(days=89)
    assert consolidate(store) == {}
    clock.advance(days=2)
    assert consolidate(store) == {"cooled": 1}
    hot = "SELECT e.space > 0 FROM reticent.entries e JOIN reticent.memories USING (entry) WHERE id = %s"
    assert postgres.value(clock.url, hot, [old.id]) is False
    for query in ("DNS", [1.0] * 384):
        assert texts(ana.recall(query, as_of=old.valid_from)) == [old.text]
    assert ana.changes("2000-01-01", query=old.text)[0].after == old.text


@pytest.mark.parametrize(
    ("kind", "other"),
    [
        ("contradiction", "The pool is not heated in winter"),
        ("lookalike", "In winter the pool is kept heated"),
    ],
)
def test_close_notes_are_flagged_and_both_stay_until_a_person_keeps_one(store, ana, kind, other):
    first, second = ana.remember_many(["The pool is heated in winter", other])
    assert (consolidate(store), consolidate(store)) == ({f"{kind}s": 1}, {})
    (review,) = ana.reviews().items
    assert (review.kind, len(list(ana.memories()))) == (kind, 2)
    with pytest.raises(InvalidInput, match="keep"):
        ana.approve(review.id)
    ana.approve(review.id, keep=second.id)
    assert (texts(ana.memories()), ana.get(first.id, as_of=first.valid_from).text) == ([other], first.text)
    with pytest.raises(Conflict, match="approved already"):
        ana.approve(review.id, keep=first.id)


def test_judging_takes_the_right_to_change_and_a_note_that_can_stand_for_both(villa):
    ana, ben = villa.scope(user="ana"), villa.scope(user="ben")
    _, second = (ana.remember(f"The pool is {state}", visibility="public") for state in ("open", "closed"))
    consolidate(villa)
    (review,) = ben.reviews().items
    with pytest.raises(Forbidden):
        ben.approve(review.id, keep=second.id)
    ana.revise(second.id, visibility="private")
    assert ben.reviews().items == []
    with pytest.raises(Conflict, match="audience has shrunk"):
        ana.approve(review.id, keep=second.id)


def test_pattern_in_three_projects_is_proposed_to_staff_who_may_read_them_all(villa):
    villa.projects.put("mill", members=["ana"])
    ana, eli = villa.scope(user="ana"), villa.scope(user="eli")

    def note(project, visibility):
        words = f"Always drain the outdoor pipes before the first frost ({project})"
        villa.scope(user="ana", project=project).remember(words, visibility=visibility)

    for project, visibility in (("villa", "team"), ("farm", "public"), ("mill", "private")):
        note(project, visibility)
    assert consolidate(villa) == {}
    note("mill", "team")
    assert (consolidate(villa), consolidate(villa)) == ({"patterns": 1}, {})
    (review,) = ana.reviews().items
    assert (eli.reviews().items, list(eli.memories())) == ([], [])
    for refusal, judge in ((NotFound, eli), (Forbidden, villa.scope())):
        with pytest.raises(refusal):
            judge.approve(review.id)

    pattern = ana.approve(review.id, text="Drain outdoor pipes before frost")
    assert (pattern.layer, texts(eli.recall([1.0] * 384))) == ("ecosystem", [pattern.text])
    cited = [eli.get(link.target, projects="*").project for link in eli.links(pattern.id, projects="*")]
    assert (cited, len(ana.links(pattern.id, projects="*"))) == (["villa"], 3)
    assert "farm" not in str(eli.get(pattern.id))


@pytest.mark.slow
def test_reviews_over_http_and_on_the_command_line(open_store, server, cli):
    store = open_store()
    store.scope().remember_many(["Gate at 9", "gate at 9!", "The pool is open", "The pool is closed"])
    with interfaces.client(server, store.keys.create("k", rights=["read", "write", "admin"]).secret) as api:
        assert api.post("/v1/jobs/run", json={"name": "consolidate"}).json()["consolidate"]["merges"] == 1
        page = api.get("/v1/reviews", params={"limit": 1, "service": True}).json()
        (pair,) = api.get("/v1/reviews", params={"cursor": page["next"], "service": True}).json()["items"]
        assert (
            api.post(f"/v1/reviews/{page['items'][0]['id']}/reject", json={"service": True}).status_code
            == 204
        )
    assert "contradiction" in cli("reviews", "list")
    cli("reviews", "approve", pair["id"], "--keep", pair["memories"][1]["id"])
    assert texts(store.scope().memories()) == ["Gate at 9", "gate at 9!", "The pool is closed"]
