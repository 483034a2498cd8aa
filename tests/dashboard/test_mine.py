import json

import pytest

from tests.dashboard.test_memories import MARKUP, listed, submit

USUAL = ["read", "write"]


def test_only_the_users_own_memories_are_listed_newest_first(villa, visit):
    villa.scope(user="ana", project="villa").remember_many(f"Note {n}." for n in range(30))
    villa.scope(user="eli").remember("Note 99.", visibility="public")
    expected = [str(n) for n in reversed(range(30))]
    assert listed(visit("ana", USUAL), "/ui/mine?as=eli", r"Note (\d+)\.") == expected
    assert listed(visit(), "/ui/mine?as=ana", r"Note (\d+)\.") == expected


def test_without_a_user_each_part_says_how_to_choose_one(visit):
    client = visit()
    for part in ("", "/readers", "/export", "/erasure"):
        assert "Whose memory?" in client.get(f"/ui/mine{part}").text


def test_readers_are_paged(villa, visit):
    memory = villa.scope(user="ana").remember("Tea", visibility="public")
    for _ in range(27):
        villa.scope(user="ben").get(memory.id)
    assert len(listed(visit("ana", USUAL), "/ui/mine/readers", "<bdi>ben</bdi>")) == 27


@pytest.mark.parametrize("form", ["json", "jsonl", "csv"])
def test_export_is_a_download_of_ones_own(villa, visit, form):
    villa.scope(user="ben").remember("I like walnuts")
    villa.scope(user="ana").remember("Staff secret", visibility="team")
    response = submit(visit("ben", USUAL), "/ui/mine/export", format=form, with_access="yes")
    assert response.headers["content-disposition"] == f'attachment; filename="reticent-export.{form}"'
    assert ("I like walnuts" in response.text, "Staff secret" in response.text) == (True, False)


@pytest.mark.parametrize(
    ("rights", "bound"),
    [(["read"], {}), (["write"], {}), (USUAL, {"project": "villa"}), (USUAL, {"agent": "a"})],
)
def test_each_key_is_offered_only_what_it_may_do(villa, visit, rights, bound):
    client = visit("ben", rights, **bound)
    kept, erasure = client.get("/ui/mine"), client.get("/ui/mine/erasure")
    assert (kept.status_code, erasure.status_code) == (200, 200)
    assert ("Save the goal" in kept.text, "See what would go" in erasure.text) == ("write" in rights,) * 2
    assert ("Clearances" in kept.text) == ("read" in rights)


def test_readers_are_not_buried_by_the_owners_reads(villa, visit):
    ana = villa.scope(user="ana")
    memory = ana.remember("Green tea", visibility="public")
    villa.scope(user="ben").get(memory.id)
    for _ in range(30):
        ana.get(memory.id)
    page = visit("ana", USUAL).get("/ui/mine/readers").text
    assert (page.count('<li class="memory">'), "<bdi>ben</bdi>" in page, ">Green tea</a>" in page) == (
        1,
        True,
        True,
    )


def test_user_who_is_limited_to_groups_sees_forgets_and_restores_their_own(villa, visit):
    villa.users.put("ben", contexts=["group"])
    room = villa.scope(user="ben", chat="owners")
    note = room.remember("I come on Friday")
    client = visit("ben", USUAL)
    assert "I come on Friday" in client.get("/ui/mine").text
    assert ("Undo" in client.submit("/ui/memories/forget", id=note.id).text, list(room.memories())) == (
        True,
        [],
    )
    assert "Restored" in client.submit("/ui/memories/restore", id=note.id).text


def test_second_request_for_the_same_erasure_is_refused(ana, store, visit):
    ana.remember("Tea")
    client = visit("ana", USUAL)
    sent = [
        client.submit("/ui/mine/erasure", days=days, reason="A", legal_basis="B")
        for days in (30, 30, "", "", 60)
    ]
    assert [one.status_code for one in sent] == [200, 409, 200, 409, 409]


def test_request_keeps_the_age_that_was_previewed(ana, store, visit):
    ana.remember("Tea")
    client = visit("ana", USUAL)
    preview = client.get("/ui/mine/erasure?preview=yes&days=30").text
    assert ("0 memories of yours" in preview, 'type="hidden" name="days" value="30"' in preview) == (
        True,
        True,
    )
    assert (
        "Some memories" in submit(client, "/ui/mine/erasure", days=30, reason="Old", legal_basis="Wish").text
    )
    assert store.privacy.list().items[0].before is not None


@pytest.mark.slow
def test_client_corrects_exports_and_asks_for_erasure_in_a_browser(villa, browse):
    memory = villa.scope(user="ben").remember(f"I like tea {MARKUP}")
    villa.scope(user="ana").remember("Ben pays late", visibility="team")
    page = browse("ben", USUAL)
    page.goto("/ui/mine")
    assert "pays late" not in page.inner_text("main")
    page.get_by_label("What assistants should").fill(f"</textarea>{MARKUP}")
    page.get_by_role("button", name="Save the goal").click()
    page.get_by_text("Your goal is saved").wait_for()
    assert villa.users.get("ben").goal == f"</textarea>{MARKUP}"
    page.get_by_role("link", name="I like tea").click()
    page.get_by_text("Revise…").click()
    page.get_by_label("Text").fill("I like coffee")
    page.get_by_role("button", name="Save").click()
    page.get_by_text("Revised.").wait_for()
    assert villa.scope(user="ben").get(memory.id).text == "I like coffee"

    page.goto("/ui/mine/export")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download JSON", exact=True).click()
    assert len(json.loads(download.value.path().read_text())["memories"]) == 2

    page.get_by_role("link", name="Erasure").click()
    page.get_by_role("button", name="See what would go").click()
    page.get_by_text("This would remove 1 memory of yours").wait_for()
    page.get_by_text("Ask for erasure…").click()
    page.get_by_label("Reason").fill(MARKUP)
    page.get_by_label("Legal basis").fill("My wish")
    page.get_by_role("button", name="Ask for erasure", exact=True).click()
    page.get_by_text("Waiting for approval").wait_for()
    assert [(one.subject, one.status, one.reason) for one in villa.privacy.list().items] == [
        ("ben", "requested", MARKUP)
    ]


def test_user_sets_and_clears_their_own_time_zone(villa, visit):
    client = visit("ben", USUAL)
    for typed, stored in [("Asia/Tokyo", "Asia/Tokyo"), ("Mars/Olympus", "Asia/Tokyo"), ("", None)]:
        submit(client, "/ui/mine/timezone", timezone=typed)
        assert villa.users.get("ben").timezone == stored
        assert f'placeholder="UTC" value="{stored or ""}"' in client.get("/ui/mine").text
