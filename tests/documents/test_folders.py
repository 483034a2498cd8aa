import json
import signal
import subprocess
from pathlib import Path

import pytest

from reticent import InvalidInput
from reticent.documents import ingestion
from reticent.documents.watching import watch_folder
from tests.documents.test_ingesting import folder, names
from tests.support import interfaces

PAY = "papers/hr/pay.md"


def readers(store):
    return [user for user in ("ana", "eli", "ben") if PAY in names(store.scope(user=user), projects="*")]


@pytest.fixture
def papers(villa):
    papers = folder(hr__pay="Wages", open="Welcome")
    villa.scope().ingest(papers, visibility="public")
    return papers


@pytest.mark.parametrize("has_vanished", [False, True])
def test_skip_rule_closes_what_was_ingested(villa, papers, has_vanished):
    if has_vanished:
        Path(PAY).unlink()
    report = villa.scope().ingest(papers, visibility="public", rules=[{"path": "hr", "skip": True}])
    assert (readers(villa), report.forgotten) == ([], [PAY])
    assert "a rule skips it" in report.warnings[-1]


@pytest.mark.parametrize("rule", [{"visibility": "team"}, {"tags": ["payroll"]}, {"project": "farm"}])
def test_unreadable_file_does_not_keep_its_wider_audience(villa, papers, rule):
    Path(PAY).write_bytes(b"")
    report = villa.scope().ingest(papers, visibility="public", rules=[{"path": "hr", **rule}])
    assert (readers(villa), report.forgotten, list(report.failed)) == ([], [PAY], [PAY])
    assert all(words in report.warnings[0] for words in (PAY, "no new version", "restore the document"))
    villa.scope().restore_document(PAY)
    assert villa.scope().read_document(PAY) == "Wages"


def test_unreadable_file_stays_where_its_audience_is_no_narrower(villa):
    service, rules = villa.scope(), [{"path": "hr", "tags": ["payroll"]}]
    service.ingest(folder(hr__pay="Wages"), rules=rules)
    Path(PAY).write_bytes(b"")
    for wider in ({}, {"tags": ["2026"]}, {"visibility": "public"}):
        assert service.ingest("papers", rules=rules, **wider).forgotten == []
    assert readers(villa) == ["ana"]


def test_colleagues_copy_is_closed_only_by_a_run_that_would_replace_it(villa, papers):
    ana, rules = villa.scope(user="ana"), [{"path": "hr", "skip": True}]
    assert ana.ingest(papers, name="papers", rules=[*rules, {"path": "*", "skip": True}]).forgotten == []
    assert ana.ingest(papers, visibility="public", rules=rules, replace=True).forgotten == [PAY]
    assert readers(villa) == []


def test_copy_is_found_in_a_project_that_no_rule_names_any_more(villa):
    service = villa.scope()
    service.ingest(folder(hr__pay="Wages"), visibility="public", rules=[{"path": "hr", "project": "villa"}])
    villa.scope(project="villa").ingest(folder(open="Its own") / "open.md", name="papers/open.md")
    assert readers(villa) == ["ana", "eli", "ben"]
    report = service.ingest("papers", visibility="public", rules=[{"path": "hr", "project": "farm"}])
    assert (readers(villa), PAY in report.new, report.forgotten) == (["ana"], True, [])
    assert "no longer belongs in the project 'villa'" in report.warnings[0]
    assert [one.name for one in villa.scope(project="villa").documents() if one.project] == ["papers/open.md"]


def test_copy_in_a_project_that_its_writer_has_left_is_reported(villa):
    ana = villa.scope(user="ana")
    ana.ingest(folder(hr__pay="Wages"), visibility="team", rules=[{"path": "hr", "project": "villa"}])
    villa.projects.remove("villa", "ana")
    assert "in 'villa' is still there" in ana.ingest("papers").warnings[0]


def test_each_project_has_its_own_row_in_the_log(villa):
    villa.scope().ingest(folder(hr__pay="Wages", open="Welcome"), rules=[{"path": "hr", "project": "farm"}])
    logged = {row.project: row.memory_ids for row in villa.audit.log(operation="ingest").items}
    assert logged == {one.project: [one.id] for one in villa.scope(project="farm").memories()}
    assert len(logged) == 2


def test_progress_counts_chunks_that_kept_their_vectors(ana, monkeypatch):
    monkeypatch.setattr(ingestion, "_BATCH_CHUNKS", 2)
    text, told = "".join(f"## Part {n}\n\nWords {n}\n\n" for n in range(5)), []
    ana.ingest(folder(a=text) / "a.md")
    report = ana.ingest(folder(a=text + "More") / "a.md", progress=lambda *pair: told.append(pair))
    assert (report.embedded, told) == (1, [(2, 5), (4, 5), (5, 5)])


def test_subfolder_called_tilde_is_not_the_home_folder(ana, monkeypatch):
    papers = folder(**{"~__a": "Meant", ".home__a": "Secret"})
    monkeypatch.setenv("HOME", str(papers.absolute() / ".home"))
    monkeypatch.chdir(papers)
    ana.ingest(".")
    assert ana.read_document("papers/~/a.md") == "Meant"


def test_what_cannot_be_opened_is_refused_by_name(ana):
    with Path("a.md").open("wb") as for_writing:
        for wrong in ("~$plan.docx", "a\0.md", "a" * 256, for_writing):
            with pytest.raises(InvalidInput):
                ana.ingest(wrong)
    with pytest.raises(InvalidInput, match="open for reading"):
        ana.ingest(for_writing)


def test_guessed_encoding_is_told_and_can_be_named(ana):
    Path("a.txt").write_bytes("שלום".encode("cp1255"))
    Path("a.html").write_bytes("<meta charset=windows-1255><p>שלום".encode("cp1255"))
    assert "name its encoding" in ana.ingest("a.txt").warnings[0]
    assert ana.ingest("a.txt", encoding="cp1255").warnings == ana.ingest("a.html").warnings == []
    assert ana.read_document("a.txt") == "שלום"


@pytest.mark.slow
@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 0)])
def test_watch_command_follows_a_folder_until_it_is_stopped(cli, ana, stop, status):
    def told(kind):
        lines = Path("out").read_text().split("}\n")[:-1]
        return [name for line in lines for name in json.loads(line + "}")[kind]]

    papers = folder(a="Alpha", b="Beta")
    command = [*interfaces.RETICENT, "ingest", papers, "--user", "ana", "--watch", "--prune", "--json"]
    with (
        Path("out").open("w") as out,
        subprocess.Popen(
            command,
            stdout=out,
            stderr=subprocess.PIPE,
            # A shell starts background jobs with SIGINT ignored.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process,
    ):
        try:
            interfaces.wait_for(lambda: told("new"))
            folder(a="Alpha again", c="Gamma").joinpath("b.md").unlink()
            interfaces.wait_for(lambda: told("forgotten"))
            process.send_signal(stop)
            assert (process.wait(60), process.stderr.read().strip()) == (status, b"")
        finally:
            process.kill()
    assert (names(ana), ana.read_document("papers/a.md")) == (["papers/a.md", "papers/c.md"], "Alpha again")


@pytest.mark.slow
def test_watch_applies_changed_rules_and_leaves_forgotten_documents_out(villa):
    rules, ana = Path("rules.json"), villa.scope(user="ana")
    rules.write_text('[{"path": "*", "visibility": "team"}]')
    papers, options = folder(a="Alpha", b="Beta"), {"bring_back": "forgotten"}
    reports = watch_folder(ana, papers, options, rules, lambda file: json.loads(file.read_text()))
    next(reports)
    assert names(villa.scope(user="eli")) == ["papers/a.md", "papers/b.md"]
    ana.forget_document("papers/b.md")
    rules.write_text('[{"path": "*", "visibility": "private"}]')
    assert next(reports).skipped == {"papers/b.md": 1}
    assert (names(villa.scope(user="eli")), names(ana)) == ([], ["papers/a.md"])
