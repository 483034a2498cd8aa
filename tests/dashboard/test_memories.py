import html
import re

import pytest

from reticent import NotFound
from reticent.dashboard.differences import word_diff
from tests.dashboard.forms import post_and_confirm, send, words

MARKUP = "<img src=x onerror=alert(1)>"
CHAT = b"13/01/2024, 09:00 - <i>Ben</i>: The key is under the mat\n13/01/2024, 09:01 - Ana: ok"


def pages(client, url):
    while url:
        response = client.get(url)
        assert response.status_code == 200, response.text
        yield response.text
        following = re.search(r'rel="next" href="([^"]+)"', response.text)
        url = following and html.unescape(following[1])


def listed(client, url, pattern):
    return [found for text in pages(client, url) for found in re.findall(pattern, text)]


def submit(client, path, **fields):
    return client.submit(path, **fields)


def upload(client, name, content, **fields):
    fields["csrf"] = client.csrf
    return post_and_confirm(client, "/ui/memories/upload", fields, files={"file": (name, content)})


def test_list_is_newest_first_across_projects_and_pages(villa, visit):
    for start, project in ((0, "villa"), (20, "farm"), (40, None)):
        villa.scope(user="ana", project=project).remember_many(f"Note {n}." for n in range(start, start + 20))
    client = visit("ana")
    assert listed(client, "/ui/memories", r"Note (\d+)\.") == [str(n) for n in reversed(range(60))]
    assert len(listed(client, "/ui/memories?project=farm", r"Note \d+\.")) == 40
    assert sorted(map(int, listed(client, "/ui/memories?q=note", r"Note (\d+)\."))) == list(range(60))
    assert "Nothing matches" in client.get("/ui/memories?kind=message").text


@pytest.mark.slow
def test_client_finds_no_trace_of_staff_notes(villa, visit):
    ana = villa.scope(user="ana", project="villa")
    secret = ana.remember("The roof margin is 30%", visibility="team")
    told = ana.remember("The roofers come in May", visibility="public")
    ana.link(told.id, "depends_on", secret.id)
    upload(visit("ana"), "margin.md", b"Our margin", step="store", place="project:villa", visibility="team")
    ana.forget(ana.remember("An old margin", visibility="team").id)
    ben = visit("ben")
    for path in ("", "?q=roof", "/documents", "/forgotten", f"/one?id={told.id}"):
        response = ben.get(f"/ui/memories{path}")
        assert (response.status_code, "margin is" in response.text, "margin." in response.text) == (
            200,
            False,
            False,
        )
        assert "old margin" not in response.text
    assert not re.search("Revise…|Forget…", response.text)
    assert {ben.get(f"/ui/memories/{part}?id={secret.id}").status_code for part in ("one", "session")} == {
        404
    }
    assert 'value="team"' not in ben.get("/ui/memories/add").text


def test_page_tells_audience_sources_links_and_readers(villa, visit):
    ana = villa.scope(user="ana", project="villa")
    source = ana.remember("Eli earns 3,000", visibility="team")
    memory = ana.remember(
        "Raise it",
        visibility="team",
        tags=["payroll", "x"],
        derived_from=[source.id],
        metadata={"a": {"b": [1]}},
    )
    ana.link(memory.id, "cites", url="https://example.com/pay")
    villa.scope(user="eli", project="villa").get(source.id)
    client = visit("ana")
    page = words(client.get(f"/ui/memories/one?id={memory.id}"))
    for said in (
        "no clients",
        "project villa",
        "clearance for payroll.",
        "Derived from Eli earns",
        "cites https:",
    ):
        assert said in page
    assert "<bdi>eli</bdi>" in client.get(f"/ui/memories/one?id={source.id}").text


def test_revision_after_someone_elses_is_refused_and_keeps_the_draft(ana, visit):
    memory = ana.remember("The gate code is 1")
    client = visit("ana")
    page = client.get(f"/ui/memories/one?id={memory.id}")
    ana.revise(memory.id, "The gate code is 2")
    response = send(client, page, "/ui/memories/revise", text="The gate code is 3")
    assert (response.status_code, ana.get(memory.id).text) == (409, "The gate code is 2")
    for shown in (
        "was not saved",
        "code is 3</textarea>",
        'name="version" value="2"',
        "<del>1</del><ins>2</ins>",
    ):
        assert shown in response.text


def test_forgotten_list_has_only_what_restoring_would_show(villa, visit):
    ana, eli = (villa.scope(user=user, project="villa") for user in ("ana", "eli"))
    source = eli.remember("Gone source", visibility="team")
    derived = ana.remember("Gone derived", derived_from=[source.id])
    left = villa.scope(user="ana", project="farm").remember("Gone farm", visibility="team")
    for memory in (derived, left, *ana.remember_many(f"Gone {n}" for n in range(27))):
        ana.forget(memory.id)
    eli.forget(source.id)
    villa.projects.remove("farm", "ana")
    assert listed(visit("ana"), "/ui/memories/forgotten", r"Gone (\w+)<") == [
        str(n) for n in reversed(range(27))
    ]


def test_colleagues_note_is_listed_for_its_owner_and_for_whoever_forgot_it(villa, visit):
    note = villa.scope(user="ana").remember("The old rota", visibility="team")
    villa.scope(user="eli").forget(note.id)
    lists = [visit(user).get("/ui/memories/forgotten").text for user in ("ana", "eli", "max")]
    assert ["The old rota" in page for page in lists] == [True, True, False]


def test_note_with_a_future_date_is_listed_once_and_marked(ana, visit):
    ana.remember("The new rent", valid_from="2999-01-01")
    ana.revise(ana.remember("The old fee").id, "The new fee", valid_from="2999-01-01")
    client = visit("ana")
    for url in ("/ui/memories", "/ui/memories?kind=note", "/ui/mine"):
        page = words(client.get(url))
        assert (re.findall(r"The \w+ (?:rent|fee)", page), page.count("not true yet")) == (
            ["The old fee", "The new rent"],
            1,
        )
    assert "new rent" not in client.get("/ui/memories?kind=message").text


def test_search_for_nonsense_lists_nothing_unless_asked(ana, visit):
    ana.remember_many(["The roofers come in May", "I am allergic to walnuts", "The gate code is 4711"])
    client = visit("ana")
    for query, count in (
        ("xqzzy blorft", 0),
        ("when is the roof fixed?", 1),
        ("4711", 1),
        ("xqzzy&weaker=1", 3),
    ):
        assert client.get(f"/ui/memories?q={query}").text.count('<li class="memory">') == count, query


@pytest.mark.slow
def test_documents_are_paged_forgotten_and_restored(ana, visit):
    client, names = visit("ana"), [f"d{n:02}.md" for n in range(27)]
    for name in names:
        upload(client, name, b"# A\n\nOne\n\n# B\n\nTwo", step="store")
    assert listed(client, "/ui/memories/documents", r">(d\d+\.md)</a>") == names
    first = next(ana.memories(document="d00.md"))
    assert re.search("One.*Two", client.get(f"/ui/memories/document?id={first.id}").text, re.DOTALL)
    gone = submit(client, "/ui/memories/forget", document="d00.md").text
    assert (gone.count("d00.md</p>"), "Undo" in gone, len(ana.documents())) == (1, True, 26)
    submit(client, "/ui/memories/restore", document="d00.md")
    assert len(ana.documents()) == 27


@pytest.mark.slow
def test_session_reads_in_order_with_its_corrections(ana, visit):
    said = ana.add_messages([{"content": f"Line {n}.", "at": "2024-01-01"} for n in range(103)], session="s")
    ana.add_messages([{"content": "Line 999."}], session="other")
    ana.revise(said[1].id, "Line 500.")
    lines = listed(visit("ana"), f"/ui/memories/session?id={said[50].id}", r"Line (\d+)\.")
    assert list(map(int, lines)) == [0, 500, *range(2, 103)]


@pytest.mark.slow
def test_upload_works_without_scripts_and_says_what_is_wrong(ana, visit):
    client = visit("ana")
    assert "It has 1 part" in upload(client, "a.md", b"Hello", step="preview").text
    for name, content, holds in (
        ("a.md", b"", "document"),
        ("a.pdf", b"no", "document"),
        ("a", b"\0", "export"),
    ):
        for step in ("preview", "store"):
            response = upload(client, name, content, holds=holds, step=step)
            assert (response.status_code, 'role="alert"' in response.text) == (400, True)
    assert list(ana.memories()) == []


def test_reader_is_offered_no_change(ana, visit):
    memory, client = ana.remember("Tea"), visit("ana", ["read"])
    assert not re.search("Revise…|Rate…|Forget…", client.get(f"/ui/memories/one?id={memory.id}").text)
    assert "Add a memory" not in client.get("/ui/memories").text
    assert submit(client, "/ui/memories/forget", id=memory.id).status_code == 403


@pytest.mark.parametrize(
    ("old", "new"),
    [("a b c", "a x c d"), ("", "a"), ("a a", "a"), ("a b " * 9999, "b, a " * 9999)],
    ids=range(4),
)
def test_diff_loses_no_text(old, new):
    runs = word_diff(old, new)
    assert ["".join(text for kind, text in runs if kind != other) for other in ("added", "removed")] == [
        old,
        new,
    ]


@pytest.mark.slow
def test_add_find_revise_rate_forget_and_undo_in_a_browser(villa, browse):
    page, ana = browse("ana"), villa.scope(user="ana", project="villa")
    page.goto("/ui/memories/add")
    page.get_by_label("Text").fill(f"The roof costs 900 {MARKUP}")
    page.get_by_label("Where").select_option("project:villa")
    page.get_by_label("Who may read it").select_option("team")
    page.get_by_text("Staff who join the project later").wait_for()
    page.get_by_role("button", name="Remember").click()
    page.get_by_text("Remembered.").wait_for()
    [memory] = ana.memories()
    assert (memory.visibility, memory.project) == ("team", "villa")

    ben = browse("ben")
    ben.goto("/ui/memories?q=roof")
    assert "Nothing matches" in ben.inner_text("main")

    ana.remember("Tea is at five")
    page.goto("/ui/memories")
    page.get_by_role("searchbox").fill("roof")
    page.keyboard.press("Enter")
    assert "Matches by" in page.locator(".why").first.inner_text()
    page.get_by_role("link", name=MARKUP).click()
    page.get_by_text("Revise…").click()
    page.get_by_label("Text").fill(f"The roof costs 950 {MARKUP}")
    page.get_by_role("button", name="Save").click()
    assert (page.inner_text("del"), page.inner_text("ins")) == ("900", "950")
    page.get_by_text("Rate…").click()
    page.get_by_label("1 of 5").click()
    page.get_by_text("Rated.").wait_for()
    assert ana.get(memory.id).confidence < memory.confidence
    page.get_by_text("Forget…").click()
    page.get_by_role("button", name="Forget", exact=True).click()
    page.get_by_role("button", name="Undo").wait_for()
    with pytest.raises(NotFound):
        ana.get(memory.id)
    page.get_by_role("button", name="Undo").click()
    page.get_by_text("Restored.").wait_for()
    assert ana.get(memory.id).text == f"The roof costs 950 {MARKUP}"


@pytest.mark.slow
def test_preview_keeps_the_file_for_storing_in_a_browser(ana, browse):
    page = browse("ana")
    page.goto("/ui/memories/upload")
    for name, content, holds, stored in (
        (f"{MARKUP}.md", b"# Pool\n\nIt opens at 8.", "A document", "Stored:"),
        ("chat.txt", CHAT, "A chat export", "Imported"),
    ):
        before = list(ana.memories())
        page.set_input_files("[type=file]", {"name": name, "mimeType": "text/plain", "buffer": content})
        page.get_by_label(holds).check()
        page.get_by_role("button", name="Preview").click()
        page.get_by_text("is stored yet").wait_for()
        assert (list(ana.memories()), page.locator("#outcome img, #outcome i").count()) == (before, 0)
        page.get_by_role("button", name="Store").click()
        page.get_by_role("heading", name=stored).wait_for()
    assert [document.name for document in ana.documents()] == [f"{MARKUP}.md"]
    page.get_by_role("link", name="See the memories").click()
    page.get_by_role("link", name="under the mat").click()
    page.get_by_role("link", name="Read the conversation").click()
    page.wait_for_selector(".thread")
    assert page.locator(".thread b").all_inner_texts() == ["<i>Ben</i>", "Ana"]
