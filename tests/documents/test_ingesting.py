import io
import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from reticent import Conflict, Forbidden, InvalidInput, LimitExceeded, NotFound
from reticent.core import limits
from reticent.core.caller import caller_of
from reticent.documents import watching
from reticent.embeddings.pipeline import Pipeline
from reticent.store import application_of
from tests.support import texts

RULES = "# House rules\n\n## Pool\n\nThe pool opens at 8.\n\n## Pets\n\nNo dogs on the sofa.\n"


def folder(**files):
    for name, text in files.items():
        path = Path("papers", name.replace("__", "/") + ".md")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return Path("papers")


def names(scope, **view):
    return [document.name for document in scope.documents(**view)]


def test_hit_can_be_cited_and_the_document_is_read_back(ana):
    report = ana.ingest(folder(rules=RULES) / "rules.md", tags=["house"], metadata={"year": 2026})
    assert (report.added, report.embedded, report.new) == (2, 2, ["rules.md"])
    chunk = ana.recall("when can I swim?")[0].memory
    assert (chunk.kind, chunk.document, chunk.visibility, chunk.tags) == (
        "chunk",
        "rules.md",
        "private",
        ["house"],
    )
    assert chunk.metadata == {"title": "House rules", "headings": ["House rules", "Pool"], "year": 2026}
    assert "rules.md" in ana.context("when can I swim?").text
    assert ana.read_document("rules.md") == RULES.strip()
    assert [(one.title, one.chunks) for one in ana.documents()] == [("House rules", 2)]


def test_change_embeds_only_what_changed_and_keeps_the_old_version(store, ana):
    ana.ingest(folder(rules=RULES))
    again = ana.ingest("papers")
    assert (again.added, again.embedded, again.unchanged) == (0, 0, ["papers/rules.md"])
    before = datetime.now(UTC)
    changed = ana.ingest(folder(rules=RULES.replace("at 8", "at 9")))
    assert (changed.added, changed.embedded, changed.changed) == (2, 1, ["papers/rules.md"])
    assert [["at 8" in text for text in texts(ana.recall("pool", as_of=at))] for at in (None, before)] == [
        [False, False],
        [True, False],
    ]
    assert ana.read_document("papers/rules.md", as_of=before) == RULES.strip()
    assert store.debug.drift(full=True).findings == []


def test_document_is_forgotten_and_restored_as_one_with_its_past(store, ana):
    ana.ingest(folder(rules=RULES))
    before = datetime.now(UTC)
    ana.ingest(folder(rules="# New\n\nThe pool is shut."))
    with pytest.raises(NotFound):
        store.scope(user="ben").forget_document("papers/rules.md")
    ana.forget_document("papers/rules.md")
    assert [*ana.documents(), *ana.recall("pool"), *ana.recall("pool", as_of=before)] == []
    ana.restore_document("papers/rules.md")
    assert (len(ana.recall("pool")), len(ana.recall("pool", as_of=before))) == (1, 2)
    ana.forget_document("papers/rules.md")
    ana.ingest("papers", bring_back="forgotten")
    with pytest.raises(Conflict, match="ingested again"):
        ana.restore_document("papers/rules.md")
    assert store.debug.drift().findings == []


def test_own_document_and_the_teams_may_share_a_name(villa):
    ana, eli = villa.scope(user="ana"), villa.scope(user="eli")
    eli.ingest(io.BytesIO(b"The team's words"), name="a.txt", visibility="team")
    ana.ingest(io.BytesIO(b"My words"), name="a.txt")
    assert (ana.read_document("a.txt"), eli.read_document("a.txt")) == ("My words", "The team's words")
    ana.forget_document("a.txt")
    assert ana.read_document("a.txt") == "The team's words"
    with pytest.raises(NotFound):
        villa.scope(user="ben").read_document("a.txt")


def test_vanished_file_is_forgotten_only_with_prune_and_a_broken_one_never(ana):
    ana.ingest(folder(a="Alpha", b="Beta", c="Gamma"))
    ana.ingest(io.BytesIO(b"Elsewhere"), name="other/d.md")
    Path("papers/a.md").unlink()
    Path("papers/b.md").write_bytes(b"")
    assert (ana.ingest("papers").forgotten, len(names(ana))) == ([], 4)
    report = ana.ingest("papers", prune=True)
    assert (report.forgotten, report.failed) == (["papers/a.md"], {"papers/b.md": "It is empty."})
    assert names(ana) == ["other/d.md", "papers/b.md", "papers/c.md"]


def test_rules_give_parts_of_a_folder_their_own_audience(villa):
    rules = [
        {"path": "*", "visibility": "public"},
        {"path": "hr", "visibility": "team", "tags": ["payroll"]},
        {"path": "farm/**/*.md", "project": "farm"},
        {"path": "*draft*", "skip": True},
        {"path": "legal"},
    ]
    papers = folder(open="Welcome", HR__pay="Wages", farm__hens="Eggs", hr__draft="Maybe")
    report = villa.scope().ingest(papers, rules=rules)
    assert report.warnings == ["The rule for 'legal' matches no file."]
    assert {user: names(villa.scope(user=user), projects="*") for user in ("ana", "eli")} == {
        "ana": ["papers/HR/pay.md", "papers/farm/hens.md", "papers/open.md"],
        "eli": ["papers/open.md"],
    }
    assert len(villa.scope().ingest(papers, rules=rules).unchanged) == 3
    villa.scope().ingest(papers, rules=[*rules, {"path": "open.md", "project": "farm"}])
    assert names(villa.scope(user="eli"), projects="*") == []


def test_scope_that_may_not_write_there_stores_nothing(villa):
    with pytest.raises(NotFound):
        villa.scope().ingest(folder(a="Alpha"), rules=[{"path": "z", "project": "nowhere"}])
    with pytest.raises(Forbidden, match="client"):
        villa.scope(user="ben").ingest("papers/a.md", visibility="team")
    assert names(villa.scope()) == []


@pytest.mark.slow
def test_walk_skips_hidden_files_and_links_and_goes_on_after_a_bad_file(cli):
    papers = folder(good="Fine", **{".git__config": "Hidden", "~$lock": "Hidden"})
    Path("outside.md").write_text("Secret")
    (papers / "link.md").symlink_to(Path("outside.md").resolve())
    (papers / "up").symlink_to(Path.cwd())
    (papers / "photo.JPG").write_bytes(b"\xff\xd8\xff\0\0")
    (papers / "cut.pdf").write_bytes(b"%PDF-1.7\n1 0 obj")
    ran = cli.run("ingest", papers, "--user", "ana")
    assert (ran.status, ran.out) == (1, "Documents: 1 new, 2 failed. Chunks: 1 stored, 1 embedded.\n")
    assert all(words in ran.err for words in ("papers/photo.JPG: ", "papers/cut.pdf: ", "link.md is a link"))
    assert [one["name"] for one in cli.json("documents", "list", "--user", "ana")["items"]] == [
        "papers/good.md"
    ]
    assert "papers/good.md]" in cli("recall", "fine", "--user", "ana")


def test_one_bad_file_is_an_error_that_names_it(ana, monkeypatch):
    with pytest.raises(InvalidInput, match=r"missing\.md: It cannot be read"):
        ana.ingest("missing.md")
    monkeypatch.setattr(limits, "DOCUMENT_CHUNKS", 1)
    with pytest.raises(LimitExceeded, match=r"rules\.md: It has more than 1 chunks"):
        ana.ingest(folder(rules=RULES) / "rules.md")
    assert names(ana) == []


def test_interrupted_run_leaves_whole_documents_and_is_finished_by_the_next(store, ana, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Pipeline, "finish", interrupted)
        with pytest.raises(KeyboardInterrupt):
            ana.ingest(folder(a=RULES, b="Beta"))
    assert [(one.name, one.chunks) for one in ana.documents()] == [("papers/a.md", 2)]
    assert (
        ana.ingest("papers").new,
        application_of(store).embeddings.queue(caller_of(store).database, store.tenant).count(),
    ) == (["papers/b.md"], 0)


def test_watch_follows_a_folder(ana, monkeypatch):
    monkeypatch.setattr(watching, "_POLL_SECONDS", 0.01)
    reports = watching.watch_folder(
        ana, folder(a="Alpha", b="Beta", c="Gamma"), {"prune": True}, None, Path.read_text
    )
    assert len(next(reports).new) == 3
    folder(a="Alpha again", d="Delta").joinpath("b.md").unlink()
    report = next(reports)
    assert [report.changed, report.new, report.forgotten] == [[f"papers/{name}.md"] for name in "adb"]


def test_server_reads_uploads_and_no_path(api, ana):
    Path("secret.md").write_text("Secret")
    path = str(Path("secret.md").resolve())
    for given in ({"json": {"path": path}}, {"files": {"file": (None, path)}}, {"data": {"file": path}}):
        assert api.post("/v1/documents", **given).status_code == 400
    form = {"user": "ana", "tags": ["a", "b"], "name": "house/rules", "metadata": json.dumps({"year": 1})}
    made = api.post("/v1/documents", data=form, files={"file": ("../../RULES.MD", RULES.encode("utf-16"))})
    assert (made.status_code, made.json()["new"], ana.documents()[0].tags) == (
        201,
        ["house/rules"],
        ["a", "b"],
    )
    assert api.get("/v1/documents/house%2Frules", params={"user": "ana"}).json()["text"] == RULES.strip()
    for wrong in ({"usr": "ana"}, {"user": ["ana", "ben"]}, {"prune": "true"}):
        assert api.post("/v1/documents", data=wrong, files={"file": ("a.md", b"x")}).status_code == 400
    assert (api.delete("/v1/documents/house%2Frules", params={"user": "ana"}).status_code, names(ana)) == (
        204,
        [],
    )


@pytest.mark.slow
def test_upload_may_pass_the_limit_of_other_bodies_but_not_its_own(api):
    padded = b"Words" + b"\n" * (limits.HTTP_BODY_BYTES + 1)
    assert (
        api.post("/v1/documents", data={"user": "ana"}, files={"file": ("a.jpg", b"\0" + padded)}).status_code
        == 400
    )
    too_large = api.post("/v1/imports", files={"file": ("a.txt", b"x" * (limits.UPLOAD_BYTES + 1))})
    assert (too_large.status_code, "100 MB" in too_large.text) == (413, True)
