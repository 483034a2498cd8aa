"""Going back to the version of a document that the current one replaced."""

import io

import pytest

from reticent import Conflict, NotFound
from reticent.core.client import invoke
from reticent.documents.reverting import get_replaced_version, revert_document
from tests.support import texts


def ingest(scope, text, **options):
    scope.ingest(io.BytesIO(text.encode()), name="plan.md", **options)
    return next(scope.memories(document="plan.md")).id


def revert(scope, id):
    return invoke(scope, revert_document, id=id)


def test_versions_are_switched_back_and_forth(ana):
    first = ingest(ana, "# Figs\nFigs are ripe\n# Bees\nBees swarm")
    before = list(ana.memories())
    assert invoke(ana, get_replaced_version, id=first) is None
    second = ingest(ana, "Pears are late")
    assert invoke(ana, get_replaced_version, id=second).chunks == 2

    assert (revert(ana, second), list(ana.memories())) == (first, before)
    assert "Figs are ripe" in ana.recall("figs")[0].memory.text
    with pytest.raises(Conflict, match="current version"):
        revert(ana, second)
    assert (revert(ana, first), ana.read_document("plan.md")) == (second, "Pears are late")


def test_colleague_gets_their_own_document_back(villa):
    ana, eli = villa.scope(user="ana"), villa.scope(user="eli")
    ingest(ana, "Sales rose", visibility="public")
    id = ingest(eli, "Costs fell", visibility="public", replace=True)
    with pytest.raises(Conflict):
        revert(villa.scope(user="ben"), id)
    revert(eli, id)
    assert [(one.user, "Sales" in one.text) for one in eli.memories()] == [("ana", True)]


def test_narrowing_is_undone_and_logged_and_the_private_version_stays_private(villa):
    ana, eli = villa.scope(user="ana"), villa.scope(user="eli")
    ingest(ana, "Sales rose", visibility="team")
    private = ingest(ana, "My secret", visibility="private")
    revert(ana, private)
    assert eli.read_document("plan.md") == "Sales rose"
    assert len(villa.audit.compliance_log(action="memory.widen").items) == 1
    assert invoke(eli, get_replaced_version, id=next(eli.memories()).id) is None
    with pytest.raises(NotFound):
        eli.get(private)


def test_version_for_too_many_readers_is_closed_to_them(villa):
    ana, ben = villa.scope(user="ana"), villa.scope(user="ben")
    ingest(ana, "Our margin")
    revert(ana, public := ingest(ana, "Our new margin", visibility="public"))
    assert list(ben.memories()) == []
    with pytest.raises(NotFound):
        ben.get(public)


def test_forgotten_part_stays_forgotten(ana):
    ana.forget(ingest(ana, "# Figs\nFigs are ripe\n# Bees\nBees swarm"))
    left = texts(ana.memories())
    revert(ana, ingest(ana, "Pears are late"))
    assert texts(ana.memories()) == left


def test_version_does_not_come_back_beside_a_namesake(villa):
    ana = villa.scope(user="ana")
    ingest(ana, "Sales rose", visibility="team")
    private = ingest(ana, "My secret", visibility="private")
    ingest(villa.scope(user="eli"), "Costs fell", visibility="team")
    with pytest.raises(Conflict, match="Another document"):
        revert(ana, private)
