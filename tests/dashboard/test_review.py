import pytest

from tests.dashboard.forms import send, words
from tests.support import texts

MARKUP = "<img src=x onerror=alert(1)>"
PAIR = ["The inspection is on Monday.", "The inspection is not on Monday."]


def flag(store, notes, visibility="team"):
    scope = store.scope(user="ana", project="villa")
    scope.remember_many([{"text": text, "visibility": visibility} for text in notes])
    store.jobs.run("consolidate")
    return scope


@pytest.mark.slow
def test_client_sees_no_staff_review_and_gets_no_buttons_for_a_public_one(villa, visit):
    flag(villa, ["Our margin is 30.", "our margin is 30"])
    ana = flag(villa, PAIR, "public")
    (pair,) = villa.scope(user="ben").reviews().items
    for client in (visit("ben"), visit("ana", ["read"])):
        page = client.get("/ui/review").text
        assert (PAIR[1] in page, "Keep" in page) == (True, False)
        assert client.submit("/ui/review/reject", id=pair.id).status_code == 403
    assert "margin" not in visit("ben").get("/ui/review").text
    visit("eli").submit("/ui/review/reject", id=pair.id)
    assert set(PAIR) <= set(texts(ana.memories()))
    assert [one.id for one in ana.reviews(status="rejected").items] == [pair.id]


def test_pattern_is_shared_only_in_the_words_given(villa, visit):
    villa.projects.put("mill", members=["ana"])
    for project in ("villa", "farm", "mill"):
        words = f"Always drain the outdoor pipes before the first frost ({project})"
        villa.scope(user="ana", project=project).remember(words, visibility="team")
    villa.jobs.run("consolidate")
    (review,) = villa.scope(user="ana").reviews().items
    client = visit("ana")
    assert "Wording for all staff" in client.get("/ui/review").text
    assert client.submit("/ui/review/share", id=review.id, text=" ").status_code == 400
    client.submit("/ui/review/share", id=review.id, text="Drain pipes")
    assert texts(villa.scope(user="eli").memories()) == ["Drain pipes"]


def test_erasures_need_an_unbound_officer_who_did_not_ask(villa, visit):
    officer = visit(rights=["compliance"])
    asking = villa.authenticate(officer.key.secret).privacy
    id = asking.request(user="ben", older_than_days=3, reason="Asked", legal_basis="GDPR").id
    assert id in officer.get("/ui/review").text
    page = officer.get("/ui/review/erasures", params={"id": id}).text
    assert ("erasures/approve" in page, "a second person" in page) == (False, True)
    for client in (visit("ben", ["read", "write"]), visit(rights=["compliance"], project="villa")):
        assert client.get("/ui/review").status_code == 200
        assert id not in client.get("/ui/review/erasures").text
        assert client.submit("/ui/review/erasures/approve", id=id).status_code == 403
    officer.submit("/ui/review/erasures/reject", id=id)
    assert villa.privacy.get(id).status == "rejected"


def test_ticked_mentions_are_erased(store, ana, visit):
    ana.remember("I keep bees")
    ben = store.scope(user="ben")
    ticked, _ = ben.remember_many(["Ana was stung", "Ana sells honey"])
    id = store.privacy.erase(user="ana", immediately=True).id
    client = visit()
    assert "still name the user: 2" in client.get("/ui/audit/receipt", params={"id": id}).text
    assert "Ana was stung" not in client.get("/ui/review/erasures", params={"id": id}).text
    assert (
        f'{ticked.id}">Ana was stung</a>' in visit("ben").get("/ui/review/erasures", params={"id": id}).text
    )
    assert (
        "Erase some memories" in client.submit("/ui/review/erasures/mentions", id=id, memories=ticked.id).text
    )
    assert texts(ben.memories()) == ["Ana sells honey"]


def test_purged_erasure_links_to_its_receipt(store, ana, visit):
    ana.remember("I keep bees")
    id = store.privacy.request(user="ana", reason="Asked", legal_basis="GDPR").id
    client = visit()
    client.submit("/ui/review/erasures/approve", id=id)
    assert (
        f"/ui/audit/receipt?id={id}"
        in client.submit("/ui/review/erasures/execute", id=id, immediately="yes").text
    )
    receipt = client.get("/ui/audit/receipt", params={"id": f" {id} ", "download": "json"})
    assert ("attachment" in receipt.headers["content-disposition"], receipt.json()["complete"]) == (
        True,
        True,
    )


def test_officer_files_a_request_and_places_and_releases_a_hold(villa, visit):
    officer, ben = visit(rights=["compliance"]), {"kind": "user", "subject": "ben", "reason": "Case 7"}
    assert "a second person" in officer.submit("/ui/review/erasures", **ben, legal_basis="GDPR").text
    assert officer.submit("/ui/review/erasures", **ben, legal_basis="GDPR").status_code == 409
    assert "Did you mean" in officer.submit("/ui/review/holds", **ben | {"subject": "Ben"}).text
    page = officer.submit("/ui/review/holds", **ben)
    assert [hold.subject for hold in villa.privacy.holds()] == ["ben"]
    send(officer, page, "/ui/review/holds/release")
    assert villa.privacy.holds() == []


def test_kept_note_is_named_and_an_ended_rival_offers_no_choice(villa, visit):
    ana = flag(villa, [f"The gate code is {code}." for code in (4711, 4712, 4713)])
    first, *others = ana.reviews().items
    kept, ended = sorted(first.memories, key=lambda note: any(note in one.memories for one in others))
    page = visit("ana").submit("/ui/review/approve", id=first.id, keep=kept.id)
    assert f"You kept “{kept.text}”" in words(page)
    cards = page.text.split("<article")[1:]
    assert len(cards) == len(others) > 0
    assert {"Keep only this" in card for card in cards if ended.text in card} == {False}


@pytest.mark.slow
def test_one_note_is_kept_and_an_approved_merge_is_undone(villa, browse):
    twins = [f"Gate {MARKUP}", f"GATE {MARKUP}"]
    ana, page = flag(villa, PAIR + twins), browse("eli")
    page.goto("/ui/review")
    kept = page.locator(".memory").filter(has=page.get_by_role("link", name=PAIR[1]))
    kept.locator("summary").click()
    kept.get_by_role("button", name="Keep only this").click()
    page.get_by_text(f"You kept “{PAIR[1]}”").wait_for()
    page.get_by_role("button", name="Approve").click()
    page.get_by_text("Nothing to review").wait_for()
    assert texts(ana.memories()) == [PAIR[1], twins[0]]
    page.get_by_label("Status").select_option("approved")
    page.get_by_role("button", name="Show").click()
    page.get_by_role("button", name="Undo the merge").click()
    page.get_by_text("Each note stands").wait_for()
    assert texts(ana.memories()) == [PAIR[1], *twins]


@pytest.mark.slow
def test_erasure_is_previewed_approved_executed_and_restored(store, ana, browse):
    ana.remember_many(["I keep bees", "I like figs"])
    store.privacy.request(user="ana", reason=MARKUP, legal_basis="GDPR")
    page = browse(rights=["compliance"])
    page.get_by_role("link", name="Erase the user ana").click()
    page.get_by_role("button", name="Approve").click()
    page.get_by_text("Erase…").click()
    page.get_by_text("This hides 2 memories of ana").wait_for()
    page.get_by_role("button", name="Erase", exact=True).click()
    page.get_by_text("What it took").wait_for()
    assert texts(ana.memories()) == []
    page.get_by_role("button", name="Restore").click()
    page.get_by_text("The memories are back").wait_for()
    assert texts(ana.memories()) == ["I keep bees", "I like figs"]
