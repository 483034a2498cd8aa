"""Documents under named audiences and chat history."""

import io
from pathlib import Path

import pytest

from reticent import Conflict, InvalidInput, NotFound
from tests.support import texts

CAT, BEN, BOTH = {"users": ["cat"]}, {"users": ["ben"]}, {"users": ["ben", "cat"]}
EVERYONE = ("ana", "ben", "cat", "eli", "max")


def put(scope, text="The rent is 800.", **options):
    return scope.ingest(io.BytesIO(text.encode()), name="offer.md", **options)


def readers(store, words="", **view):
    return {
        user
        for user in EVERYONE
        if any(words in text for text in texts(store.scope(user=user).memories(projects="*", **view)))
    }


def widenings(store):
    return [entry.details for entry in store.audit.compliance_log().items if entry.action == "memory.widen"]


@pytest.mark.parametrize("owner", ["ana", None])
def test_document_for_an_audience_is_stored_once_and_forgotten_by_its_writer(villa, owner):
    writer = villa.scope(user=owner) if owner else villa.scope()
    assert put(writer, audience=BOTH).new == put(writer, audience=BOTH).unchanged == ["offer.md"]
    assert readers(villa) == {"ben", "cat", owner} - {None}
    (listed,) = villa.scope(user="cat").documents()
    assert (listed.visibility, listed.audience["users"]) == ("shared", ["cat"])
    writer.forget_document("offer.md")
    assert put(writer, audience=BOTH).skipped == {"offer.md": 1}
    assert readers(villa) == set()


def test_upload_and_sql_take_an_audience(villa, open_remote, sql):
    put(open_remote(villa).scope(user="ana"), audience=CAT)
    assert readers(villa) == {"ana", "cat"}
    sql("add_document", name="terms", chunks=["No dogs"], user_id="eli", audience='{"users": ["ben"]}')
    assert readers(villa, "dogs") == {"eli", "ben"}


def test_name_does_not_cross_audiences(villa):
    ana, eli, admin = (villa.scope(user=user) for user in ("ana", "eli", "max"))
    put(villa.scope(), "For staff and Ben.", audience={"staff": True, **BEN})
    put(ana, "For Max.", audience={"users": ["max"]})
    with pytest.raises(Conflict, match="Several people"):
        admin.forget_document("offer.md")
    assert put(eli, "For the team.", visibility="team", replace=True).new == ["offer.md"]
    admin.forget_document("offer.md")
    assert [text.splitlines()[-1] for text in texts(admin.memories())] == ["For staff and Ben.", "For Max."]


def test_own_document_moves_to_another_audience_only_on_request(villa):
    service = villa.scope()
    put(service, audience=CAT)
    with pytest.raises(Conflict, match="another audience"):
        put(service, "The rent is 900.", audience=BEN)
    with pytest.raises(Conflict, match="whole team"):
        put(service)
    assert (readers(villa), widenings(villa)) == ({"cat"}, [])
    assert put(service, "The rent is 900.", audience=BEN, replace=True).changed == ["offer.md"]
    assert (readers(villa), len(widenings(villa))) == ({"ben"}, 1)


def test_widening_is_logged_and_narrowing_closes_earlier_versions(villa):
    ana = villa.scope(user="ana")
    put(ana, audience=CAT)
    first = ana.documents()[0].valid_from
    put(ana, "The rent is 900.", audience=BOTH)
    assert (readers(villa), readers(villa, as_of=first)) == ({"ana", "ben", "cat"}, {"ana", "cat"})
    put(ana, "The rent is 900.", audience=BEN)
    assert (readers(villa), readers(villa, as_of=first)) == ({"ana", "ben"}, {"ana"})
    assert [(entry["from"], entry["to"]) for entry in widenings(villa)] == [("shared", "shared")]


@pytest.mark.parametrize("first", [{}, {"visibility": "team"}])
def test_ingesting_again_after_a_join_opens_nothing(villa, first):
    room = villa.scope(user="ana", chat="staff")
    put(room, **first)
    villa.chats.add("staff", "ben")
    put(room)
    report = put(room)
    assert (report.unchanged, "stays hidden" in report.warnings[0]) == (["offer.md"], True)
    assert put(room, "The rent is 800.\n\n# Pets\n\nNo dogs.").changed == ["offer.md"]
    assert readers(villa, "dogs") == readers(villa) == {"ana", "eli"}
    assert len(villa.scope(user="eli").documents(projects="*")) == 1


@pytest.mark.parametrize("options", [{"visibility": "shared"}, {"visibility": "team", "audience": CAT}])
def test_visibility_and_audience_must_agree(ana, options):
    for arguments in (options, {"rules": [{"path": "*", **options}]}):
        with pytest.raises(InvalidInput, match="audience"):
            ana.ingest(".", **arguments)


def test_rules_move_files_between_audiences_and_fail_closed(villa):
    Path("docs/cases").mkdir(parents=True)
    Path("docs/cases/one.md").write_text("A complaint.")
    Path("docs/house.md").write_text("No dogs.")
    villa.groups.put("hr", members=["eli"])

    def sync(audience):
        rules = [{"path": "cases", "audience": audience}] if audience else []
        return villa.scope().ingest("docs", rules=rules)

    sync({"groups": ["hr"]})
    assert (readers(villa, "complaint"), readers(villa, "dogs")) == ({"eli"}, {"ana", "eli", "max"})
    with pytest.raises(NotFound, match="hrr"):
        sync({"groups": ["hrr"]})
    for _ in range(2):
        assert list(sync(None).failed) == ["docs/cases/one.md"]
    assert readers(villa, "complaint") == {"eli"}

    report = sync(BOTH)
    assert (report.changed, report.warnings) == (["docs/cases/one.md"], [])
    assert readers(villa, "complaint") == {"ben", "cat"}
    Path("docs/cases/one.md").write_text("")
    assert sync(CAT).forgotten == ["docs/cases/one.md"]
    assert readers(villa, "complaint") == set()
