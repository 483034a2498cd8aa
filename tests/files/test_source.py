import io
import random

import pytest

from reticent import InvalidInput
from reticent.files.source import Source


def decoded(content, encoding=None):
    with Source("a.txt", io.BytesIO(content), encoding).text() as text:
        return text.read()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_marks_and_line_endings_make_no_difference(encoding, mark, ending):
    text = "José: Привет\nok 👍\n"
    assert decoded((mark + text.replace("\n", ending)).encode(encoding)) == text


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *[("cp1252", t) for t in ("Café", "£5", "¿Qué? ¡Sí!", "Grüße", "Ação não", "Ça a été créé", "“5 €”")],
        *[("cp1251", t) for t in ("да", "Привет", "name,text\nИван,Крыша течёт", "Дякую, їжак")],
        *[("cp1255", t) for t in ("שלום, מה שלומך?", "הגג דולף ומחר יגיעו הפועלים")],
        *[("cp1251", t) for t in ("крыша течет", "вот мой дом и сад", "он так устал")],
        ("cp1250", "Zażółć gęślą jaźń, proszę pana"),
        ("cp1253", "Καλημέρα, τι κάνεις σήμερα;"),
        ("cp1254", "Çatı akıyor, yarın işçiler gelecek değil mi"),
        ("cp932", "屋根の修理は来週です。"),
    ],
)
def test_windows_code_pages_are_told_from_short_texts(encoding, text):
    assert decoded(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_first_accent_may_come_after_megabytes(encoding):
    assert decoded(("plain words\n" * 300_000 + "Café").encode(encoding)).endswith("\nCafé")


def test_named_encoding_wins():
    assert decoded("Привет".encode("koi8-r"), "koi8-r") == "Привет"


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (b"Caf\xe9 noir", "utf-8"),
        ("Привет".encode()[:-1], None),
        ("Привет".encode() + b" \xff ok", None),
        ("hello".encode("utf-16")[:-1], None),
    ],
)
def test_undecodable_text_names_the_flag(content, encoding):
    with pytest.raises(InvalidInput, match="--encoding"):
        decoded(content, encoding)


@pytest.mark.parametrize(
    "content", [random.Random(1).randbytes(5_000), bytes(100), b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1"]
)
def test_binary_content_is_refused(content):
    with pytest.raises(InvalidInput, match="not text"):
        decoded(content)


def test_it_can_be_read_again_and_stays_open():
    source = Source("a.txt", io.BytesIO(b"one\ntwo\n"))
    for _ in range(2):
        with source.text() as text:
            assert text.readline() == "one\n"
    assert not source.file.closed
