from datetime import UTC, datetime

import pytest

from reticent import Forbidden, InvalidInput, NotFound
from tests.support import texts

URL = "https://example.org/slate?a=1"


def test_dependents_are_found_at_any_remove_and_through_a_cycle(ana):
    a, b, c, d = ana.remember_many(list("abcd"))
    for source, target in ((b, a), (c, b), (a, c), (c, c)):
        ana.link(source.id, "depends_on", target.id)
    ana.link(d.id, "inspired_by", a.id)
    assert texts(ana.dependents(a.id)) == ["b", "c"]
    assert texts(ana.dependents(a.id, name="inspired_by")) == ["d"]
    ana.revise(b.id, "b again")
    assert texts(ana.dependents(a.id)) == ["b again", "c"]
    ana.unlink(c.id, "depends_on", b.id)
    assert texts(ana.dependents(a.id)) == ["b again"]


def test_dependents_never_pass_through_what_the_asker_may_not_read(villa):
    ana, ben = villa.scope(user="ana"), villa.scope(user="ben")
    a, b, c = (ana.remember(name, visibility=name.split()[0]) for name in ("public a", "team b", "public c"))
    ana.link(b.id, "depends_on", a.id)
    ana.link(c.id, "depends_on", b.id)
    assert ben.dependents(a.id) == ben.links(a.id) == ben.links(c.id) == []
    for call in (ben.dependents, ben.links, lambda id: ben.link(ben.remember("Mine").id, "cites", id)):
        with pytest.raises(NotFound):
            call(b.id)
    with pytest.raises(Forbidden):
        ben.link(a.id, "contradicts", c.id)
    ana.forget(b.id)
    assert ana.dependents(a.id) == []
    ana.restore(b.id)
    assert texts(ana.dependents(a.id)) == ["team b", "public c"]


def test_citation_keeps_its_url_and_when_it_was_read(ana):
    note = ana.remember("Slate lasts a century")
    assert ana.link(note.id, "cites", url=URL).read_at > note.recorded_at
    ana.link(note.id, "cites", url=URL, read_at="2020-05-01")
    assert [(link.url, link.read_at) for link in ana.links(note.id)] == [
        (URL, datetime(2020, 5, 1, tzinfo=UTC))
    ]
    for wrong in (
        {},
        {"url": "file:///x"},
        {"url": URL, "to": note.id},
        {"to": note.id, "read_at": "2020-05-01"},
    ):
        with pytest.raises(InvalidInput):
            ana.link(note.id, "cites", **wrong)
    with pytest.raises(NotFound, match="no such link"):
        ana.unlink(note.id, "depends_on", url=URL)


@pytest.mark.slow
def test_links_over_http_and_on_the_command_line(api, cli, store):
    roof, gutter = store.scope().remember_many(["The roof", "The gutter"])
    path, link = f"/v1/memories/{gutter.id}/links", {"name": "depends_on", "to": roof.id, "service": True}
    assert api.post(path, json=link).status_code == 201
    assert api.get(f"/v1/memories/{roof.id}/dependents?service=true").json()["items"][0]["id"] == gutter.id
    assert "The gutter" in cli("dependents", roof.id)
    cli("link", gutter.id, "cites", URL, "--read-at", "yesterday")
    assert api.delete(path, params=link).status_code == 204
    assert [one["url"] for one in api.get(f"{path}?service=true").json()["items"]] == [URL]
    assert "cites" in cli("links", gutter.id)
    cli("unlink", gutter.id, "cites", URL)
    assert api.get(f"{path}?service=true").json()["items"] == []
