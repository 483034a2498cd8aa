import io
from pathlib import Path

import psycopg
import pytest

from reticent import Conflict


def ingest(scope, text, **options):
    return scope.ingest(io.BytesIO(text.encode()), name="report.md", **options)


@pytest.mark.parametrize(
    ("first", "second"), [({"user": "ana"}, {"user": "eli"}), ({"user": "ana"}, {}), ({}, {"user": "eli"})]
)
def test_colleagues_document_is_replaced_only_on_request(villa, first, second):
    owner, colleague = villa.scope(**first), villa.scope(**second)
    ingest(owner, "Sales rose", visibility="team")
    with pytest.raises(Conflict, match=r"Someone else.*replace"):
        ingest(colleague, "Costs fell", visibility="team")
    assert ingest(owner, "Sales rose again", visibility="team").changed == ["report.md"]

    assert ingest(colleague, "Costs fell", visibility="team", replace=True).changed == ["report.md"]
    assert owner.read_document("report.md") == "Costs fell"


def test_private_namesake_replaces_nothing(villa):
    ana, eli = villa.scope(user="ana"), villa.scope(user="eli")
    ingest(ana, "Sales rose", visibility="team")
    assert ingest(eli, "Costs fell", replace=True).new == ["report.md"]
    assert ana.read_document("report.md") == "Sales rose"


@pytest.mark.parametrize("narrower", [{"visibility": "private"}, {"visibility": "team", "tags": ["payroll"]}])
def test_same_file_with_a_narrower_audience_narrows_the_document(villa, narrower):
    ana, eli = villa.scope(user="ana"), villa.scope(user="eli")
    ingest(ana, "Sales rose", visibility="team")
    then = eli.documents()[0].valid_from
    assert ingest(ana, "Sales rose", **narrower).changed == ["report.md"]
    assert (eli.documents(), eli.documents(as_of=then)) == ([], [])


def test_folder_neither_replaces_nor_forgets_a_colleagues_document(villa, cli):
    Path("papers").mkdir()
    Path("papers/report.md").write_text("Sales rose")
    villa.scope(user="ana").ingest("papers", visibility="public")
    Path("papers/report.md").write_text("Costs fell")
    Path("papers/plan.md").write_text("Sell more")
    command = ("ingest", "papers", "--user", "eli", "--visibility", "team")

    assert "Failed: papers/report.md: Someone else" in cli.run(*command).err
    assert villa.scope(user="ben").read_document("papers/report.md") == "Sales rose"
    assert cli.json(*command, "--replace")["changed"] == ["papers/report.md"]


def test_sql_replaces_a_colleagues_document_only_on_request(villa, sql):
    shared = {"name": "rules", "visibility": "team"}
    sql("add_document", chunks=["No dogs"], user_id="ana", **shared)
    with pytest.raises(psycopg.Error, match="Someone else") as refusal:
        sql("add_document", chunks=["No cats"], user_id="eli", **shared)
    assert refusal.value.sqlstate == "RT004"
    sql("add_document", chunks=["No cats"], user_id="eli", replace=True, **shared)
    assert villa.scope(user="ana").read_document("rules") == "No cats"
