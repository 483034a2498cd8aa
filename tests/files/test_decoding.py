import io
import random
import tracemalloc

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


@pytest.mark.parametrize("copies", [1, 5_000])
@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "Die Tür klemmt, und das Dach muss übermorgen geprüft werden. Grüße aus Köln."),
        (
            "cp1252",
            "¿Cuándo llega el técnico? Mañana por la mañana, según José. ¡Qué bien! El baño está dañado.",
        ),
        ("cp1250", "Zażółć gęślą jaźń, proszę pana"),
        ("cp1251", "Крыша течёт, и завтра приедут рабочие, чтобы её починить."),
        ("koi8-r", "Крыша течёт, и завтра приедут рабочие, чтобы её починить."),
        ("cp1253", "Καλημέρα, τι κάνεις σήμερα;"),
        ("cp1254", "Çatı akıyor, yarın işçiler gelecek değil mi"),
        ("cp1255", "הגג דולף כבר שבוע, ומחר בבוקר יגיעו הפועלים כדי לתקן אותו. אני אהיה בבית עד הצהריים."),
        *[(name, "屋根の修理は来週です。明日、職人が見に来ます。") for name in ("cp932", "euc_jp")],
    ],
)
def test_legacy_encodings_are_detected_with_a_warning(encoding, text, copies):
    source = Source("a.txt", io.BytesIO(f"{text}\n".encode(encoding) * copies))
    with source.text() as stream:
        assert set(stream) == {f"{text}\n"}
    assert "guess" in source.warnings.pop()


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *[("cp1252", t) for t in ("Café", "£5", "¿Qué? ¡Sí!", "Grüße", "Ação não", "Ça a été créé", "“5 €”")],
        ("cp1252", "Le toit fuit à côté de la cheminée, et l'été dernier déjà."),
        *[("cp1251", t) for t in ("да", "Привет", "name,text\nИван,Крыша течёт", "Дякую, їжак")],
        *[("cp1251", t) for t in ("крыша течет", "вот мой дом и сад", "он так устал")],
        *[("cp1255", t) for t in ("שלום, מה שלומך?", "הגג דולף ומחר יגיעו הפועלים")],
        ("cp932", "屋根の修理は来週です。"),
    ],
)
def test_windows_code_pages_are_detected_in_short_texts(encoding, text):
    assert decoded(text.encode(encoding)) == text


def test_utf8_with_a_stray_byte_is_never_read_without_a_warning():
    source = Source("a.txt", io.BytesIO("Привет, как дела? ".encode() * 20 + b" \xff ok"))
    with source.text() as stream:
        stream.read()
    assert "not UTF-8" in source.warnings.pop()


@pytest.mark.parametrize("text", ["«да»", "€5 ok", "😂😂😂 \u200e 火山", "ß می\u200cخواهم", "\n\\:10+{ "])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_valid_utf8_is_never_taken_for_a_code_page(text, mark):
    assert decoded((mark + text).encode()) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_first_accent_may_come_after_megabytes(encoding):
    ending = "\nCafé"
    assert decoded(("plain words\n" * 300_000 + ending).encode(encoding)).endswith(ending)


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "euc_jp"])
def test_large_file_is_read_in_bounded_memory(encoding):
    file = io.BytesIO(("屋根の修理は来週です。明日、職人が見に来ます。\n" * 400_000).encode(encoding))
    tracemalloc.start()
    with Source("a.txt", file).text() as text:
        assert len(set(text)) == 1
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < file.tell() / 4


def test_named_encoding_wins():
    assert decoded("Привет".encode("koi8-r"), "koi8-r") == "Привет"


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (b"Caf\xe9 noir", "utf-8"),
        ("Привет".encode()[:-1], None),
        ("hello".encode("utf-16")[:-1], None),
    ],
)
def test_undecodable_text_asks_for_the_encoding(content, encoding):
    with pytest.raises(InvalidInput, match="Name its encoding"):
        decoded(content, encoding)


@pytest.mark.parametrize(
    "content",
    [random.Random(1).randbytes(5_000), bytes(range(256)), b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1"],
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
