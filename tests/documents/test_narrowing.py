import io

from tests.support import texts


def ingest(scope, text, **options):
    scope.ingest(io.BytesIO(text.encode()), name="prices.md", **options)
    return scope.documents()[0].valid_from


def test_narrowing_a_document_hides_the_past_that_colleagues_wrote(villa):
    ana, eli, ben = (villa.scope(user=user, project="villa") for user in ("ana", "eli", "ben"))
    first = ingest(ana, "The margin is 30%", visibility="public")
    ingest(eli, "The margin is 31%", visibility="public", replace=True)
    assert texts(ben.memories(as_of=first)) == ["prices\nThe margin is 30%"]

    ingest(eli, "The margin is 32%", visibility="team")

    assert texts(ben.memories(as_of=first)) == []
    assert texts(ana.memories(as_of=first)) == ["prices\nThe margin is 30%"]


def test_namesake_that_its_writer_cannot_read_keeps_its_past(villa):
    ana, eli = (villa.scope(user=user, project="villa") for user in ("ana", "eli"))
    first = ingest(ana, "Wages are 30", visibility="team", tags=["payroll"])
    ingest(ana, "Wages are 31", visibility="team", tags=["payroll"])
    ingest(eli, "Tiles are 5", visibility="team")
    ingest(eli, "Tiles are 6", visibility="public")

    eli.forget_document("prices.md")

    assert texts(ana.memories(as_of=first)) == ["prices\nWages are 30"]
