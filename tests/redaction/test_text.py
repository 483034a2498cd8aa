"""The redactor by itself."""

from collections import namedtuple
from dataclasses import dataclass
from datetime import date

import pytest

from benchmarks.redaction import accuracy
from reticent import InvalidInput
from reticent.redaction import Redactor

redactor = Redactor(accuracy.USERS)


@pytest.mark.parametrize(("label", "text"), list(accuracy.lines("tuning")))
def test_just_what_is_labelled_is_hidden_and_a_second_pass_changes_nothing(label, text):
    before, *rest = text.replace("»", "«").split("«")
    hidden = redactor.text(text.replace("«", "").replace("»", ""))
    assert hidden == (f"{before}[{label}]{rest[1]}" if rest else text)
    assert redactor.text(hidden) == hidden


def test_nested_values_keep_their_shape_and_lose_no_entry():
    pair = namedtuple("pair", "who when")

    @dataclass
    class Row:
        ana: str

    given = {
        "a@example.com": [pair("ana", date(2026, 5, 3)), (42, 0.5, None)],
        "b@example.com": {"password": ["x"], "tokens": 12345, "phone": 5550132, "n": 4111111111111111},
        "row": Row("Ana"),
        "raw": b"ana",
    }
    assert redactor.value(given) == {
        "[email]": [pair("[name]", date(2026, 5, 3)), (42, 0.5, None)],
        "[email] 2": {"password": ["[secret]"], "tokens": 12345, "phone": "[phone]", "n": "[card]"},
        "row": {"ana": "[name]"},
        "raw": "[name]",
    }
    assert given["raw"] == b"ana"


def test_exception_becomes_text_with_its_notes_members_and_cause():
    error = ExceptionGroup("for ana", [KeyError("a@example.com")])
    error.add_note("ssn 219099999")
    error.__cause__ = OSError("postgresql://app:pw@db/x")
    assert redactor.value([error]) == [
        "ExceptionGroup: for [name] (1 sub-exception) ssn [ssn] [KeyError: '[email]'] "
        "(from OSError: postgresql://app:[secret]@db/x)"
    ]


def test_circular_deep_and_shared_values_end():
    circle, deep = ["ana"], "ana"
    circle.append(circle)
    for _ in range(5000):
        deep = [deep, deep]
    assert redactor.value(circle) == ["[name]", "[circular]"]
    copy = redactor.value(deep)
    while isinstance(copy, list):
        copy = copy[0]
    assert copy == "[too deep]"


def test_long_overlapping_and_odd_names_are_hidden_whole():
    long = "a b c d e f g h i j k"
    hiding = Redactor([long, "mary ann", "ann lee", "🦊", "email", "x\ty"])
    assert (
        hiding.text(f"{long}; Mary Ann Lee; '🦊'; [email]; 'x\\ty'")
        == "[name]; [name]; '[name]'; [email]; '[name]'"
    )


def test_kinds_are_chosen_and_checked():
    assert (
        Redactor(["ana"], kinds=["email"]).text("ana, a@example.com, +14155550132")
        == "ana, [email], +14155550132"
    )
    with pytest.raises(InvalidInput, match="no kind 'mail'"):
        Redactor(kinds=["mail"])
    with pytest.raises(InvalidInput, match="not one string"):
        Redactor("ana")
