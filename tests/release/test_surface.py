"""What a release made public stays. `scripts/snapshot` records additions."""

from typing import TypedDict, Unpack

import pytest

from tests.release import surface


class Options(TypedDict, total=False):
    tags: list[str]


def promised(text, limit=10, **options: Unpack[Options]): ...


@pytest.mark.slow
def test_nothing_public_was_removed_or_made_required(url):
    recorded = surface.from_text(surface.PROMISED.read_text())
    assert {thing.split()[0] for thing in recorded} == {"python", "settings", "cli", "http", "sql", "mcp"}
    assert surface.broken(recorded, surface.current(url)) == []


@pytest.mark.parametrize(
    ("later", "problem"),
    [
        (lambda text, limit=10, *, tags=(), more=None: 0, None),
        (lambda text="", limit=10, tags=(): 0, None),
        (lambda text, limit=10: 0, "f has lost tags"),
        (lambda text, *, limit=10, tags=(): 0, "f has lost 2:limit"),
        (lambda text, limit, *, tags=(): 0, "f now requires limit"),
        (lambda text, limit=10, *, tags=(), more: 0, "f now requires more"),
    ],
)
def test_signature_may_only_gain_what_is_optional(later, problem):
    before = surface.from_text(surface.as_text({"f": set(surface.of_function(promised))}))
    after = {"f": set(surface.of_function(later)), "new": {"argument*"}}
    assert surface.broken(before, after) == ([problem] if problem else [])
    assert surface.broken(before, {}) == ["f is gone"]


@pytest.mark.parametrize(("is_input", "problems"), [(True, ["body.notes now requires text"]), (False, [])])
def test_nested_field_may_become_required_only_in_an_answer(is_input, problems):
    def described(**note):
        schema = {"properties": {"notes": {"items": {"$ref": "#/$defs/Note"}}}}
        document = {"$defs": {"Note": {"properties": {"text": {}}, **note}}}
        return {thing: set(names) for thing, names in surface.of_schema("body", schema, document, is_input)}

    assert surface.broken(described(), described(required=["text"])) == problems


def test_only_what_the_docs_show_is_promised(tmp_path):
    (tmp_path / "README.md").write_text(
        "Unquoted: hidden, Secret.\n```python\nreticent.find(limit=3)\n```\n`hit.score`"
    )
    found = {
        "python reticent.find()": {"1:query", "query*", "2:limit", "limit", "hidden"},
        "python reticent.Hit": {"score", "hidden"},
        "python reticent.Secret": {"hidden"},
        "python reticent.Hit.hidden()": {"limit"},
        "cli reticent find": {"--hidden"},
    }
    assert surface.documented(found, surface.words_in_docs(tmp_path)) == {
        "python reticent.find()": {"1:query", "query*", "2:limit", "limit"},
        "python reticent.Hit": {"score"},
        "cli reticent find": {"--hidden"},
    }
