import tracemalloc
from datetime import UTC, datetime

import pytest

from reticent.errors import InvalidInput
from reticent.imports.models import ImportRequest
from reticent.imports.readers import whatsapp
from tests.support.chat_exports import read_with, source_of

ANDROID = "15/08/2023, 21:04 - "
IOS = "[15/08/2023, 21:04:00] "


def read(*lines, **options):
    return read_with(whatsapp, "\n".join(lines) + "\n", **options)


def dated(*dates, **options):
    said, _ = read(*(f"{date}, 10:00 - Ana: hi" for date in dates), **options)
    return [each.at.date().isoformat() for each in said]


@pytest.mark.parametrize(
    "stamp",
    [
        "8/15/23, 9:04\u202fPM - ",
        "15/8/23 9:04 p.\xa0m. - ",
        "15.08.23, 21:04 - ",
        "15.08.23, 9:04 abends - ",
        "15-08-2023 21:04 - ",
        "15/08/23 21.04 - ",
        "15.8.2023 klo 21.04 - ",
        "15/08/2023 à 21:04 - ",
        "2023-08-15, 21 h 04 - ",
        "15.08.23 г., 21:04 - ",
        "15. 08. 23 21:04 - ",
        "2023. 8. 15. 오후 9:04 - ",
        "2023/8/15 晚上9:04 - ",
        "15.08.2023 ÖS 9:04 - ",
        "\u200f١٥\u200f/٨\u200f/٢٠٢٣، ٩:٠٤ م - ",
        "15/8/66 21:04 - ",
        "21:04, 15/08/2023 - ",
        "\u200e[8/15/23, 9:04:00\u202fPM] ",
        "[15.08.23, 21:04:00] ",
        "[2023/8/15 下午9:04:00] ",
        "15/08/23 21:04:00: ",
    ],
)
def test_each_locale_gives_the_same_message(stamp):
    content = f"{stamp}Ana: at 10:30: lunch"
    (said,), _ = read(content)
    assert whatsapp.recognises(source_of(content))
    assert (said.at, said.speaker, said.text) == (
        datetime(2023, 8, 15, 21, 4, tzinfo=UTC),
        "Ana",
        "at 10:30: lunch",
    )
    assert said.identity == read(f"{ANDROID}Ana: at 10:30: lunch", name="other.txt")[0][0].identity


@pytest.mark.parametrize(
    ("clock", "hour"), [("12:05 AM", 0), ("12:05 PM", 12), ("凌晨12:05", 0), ("中午12:05", 12)]
)
def test_twelve_is_midnight_or_noon(clock, hour):
    assert read(f"8/15/23, {clock} - Ana: hi")[0][0].at.hour == hour


@pytest.mark.parametrize(
    ("dates", "expected"),
    [
        (["01/02/23", "13/02/23"], ["2023-02-01", "2023-02-13"]),
        (["01/02/23", "01/13/23"], ["2023-01-02", "2023-01-13"]),
        (["11/01/23", "02/02/23"], ["2023-01-11", "2023-02-02"]),
        (["01/11/23", "02/02/23"], ["2023-01-11", "2023-02-02"]),
        (["05/05/2023"], ["2023-05-05"]),
    ],
)
def test_the_order_of_dates_comes_from_the_whole_chat(dates, expected):
    assert dated(*dates) == expected


@pytest.mark.parametrize(
    ("dates", "order", "first"),
    [(["01/02/23", "01/03/23"], "mdy", "2023-01-02"), (["23/08/15", "23/08/16"], "ymd", "2023-08-15")],
)
def test_an_order_that_cannot_be_told_asks_for_the_flag(dates, order, first):
    with pytest.raises(InvalidInput, match=f'"{dates[0]}" at line 1.*Give the date order'):
        dated(*dates)
    assert dated(*dates, date_order=order)[0] == first


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", {}, "No line starts with a date"),
        ("13/01/23, 10:00 - A: x\n01/14/23, 10:00 - A: x", {}, "more than one order.*line 2"),
        ("31/02/2023, 10:00 - A: x", {}, "line 1 is not a date"),
        ("13/01/23, 10:00 - A: x", {"date_order": "mdy"}, "line 1 is not a date in the order mdy"),
        ("13/01/23, 25:00 - A: x", {}, "line 1 is not a time"),
        ("13/01/23, 5:00 zz - A: x", {}, "24-hour clock"),
        ("1402/5/24, 10:00 - A: x", {}, "Gregorian"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(content, options, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(content, **options)


def test_the_hour_that_repeats_stays_in_order_with_distinct_messages():
    clocks = ["01:10", "01:50", "01:10", "01:55", "02:05"]
    said, _ = read(*(f"29/10/2023, {clock} - Ana: ok" for clock in clocks), timezone="Europe/Lisbon")
    assert [f"{each.at.astimezone(UTC):%H:%M}" for each in said] == [
        "00:10",
        "00:50",
        "01:10",
        "01:55",
        "02:05",
    ]
    assert len({each.identity for each in said}) == 5


def test_equal_messages_in_a_minute_stay_two_and_match_a_later_export():
    twice = [f"{ANDROID}Ana: ok"] * 2
    first = [each.identity for each in read("14/08/2023, 09:00 - Bo: hi", *twice)[0]]
    later = [each.identity for each in read(*twice, "16/08/2023, 09:00 - Bo: hi")[0]]
    assert len(set(first)) == 3
    assert first[1:] == later[:2]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (ANDROID + 'Ana changed the subject from "Trip" to "Trip: Rome"', "system"),
        (ANDROID + "Ana hat den Betreff zu „Plan: Rom“ geändert", "system"),
        (ANDROID + "Ana changed the subject to Trip: Rome", "system"),
        (ANDROID + "Learn more at https://example.com", "system"),
        (ANDROID + "Ana: Missed voice call", "system"),
        (IOS + "Trip: \u200eAna lisäsi henkilön Bo", "system"),
        (ANDROID + "Ana: <Multimedia omitido>", "media"),
        (ANDROID + "Ana: <Médias omis>", "media"),
        (ANDROID + "Ana: \u200eIMG-20230815-WA0001.jpg (Datei angehängt)", "media"),
        (ANDROID + "Ana: plan.pdf (file attached)\nplan.pdf", "media"),
        (IOS + "Ana: \u200e<attached: 00000012-PHOTO-2023-08-15.jpg>", "media"),
        (IOS + "Ana: plan.pdf • \u200e3 pages \u200edocument omitted", "media"),
        (IOS + "Ana: \u200eBild weggelassen", "media"),
        (IOS + "Ana: \u200eThis message was deleted.", "deleted"),
        (ANDROID + "Ana: Вы удалили данное сообщение", "deleted"),
    ],
)
def test_notices_are_not_speech(line, reason):
    assert read(line) == ([], {reason: 1})


@pytest.mark.parametrize(
    ("stamp", "body", "text"),
    [
        (ANDROID, "IMG-20230815-WA0001.jpg (file attached)\nthe roof", "the roof"),
        (ANDROID, "<Media omitted>\nthe roof", "the roof"),
        (IOS, "the roof \u200eimage omitted", "the roof"),
        (IOS, "the roof \u200e<attached: 00000012-PHOTO.jpg>", "the roof"),
        (ANDROID, "at six <This message was edited>", "at six"),
        (IOS, "at six \u200e<Viestiä muokattiin>", "at six"),
        (IOS, "\u200ePOLL:\nWhen?\n\u200eOPTION: Six (1 vote)", "POLL:\nWhen?\nOPTION: Six (1 vote)"),
        (ANDROID, "one\n\n  two", None),
        (ANDROID, "<div>", None),
        (ANDROID, "I added Bo and changed the subject: ok?", None),
        (ANDROID, "why was the image omitted", None),
        (ANDROID, "agenda\n16/08/2023, 10:00 sharp - Room: 4", None),
        (ANDROID, "agenda\n16.08.2023 10:00 - lunch", None),
        (ANDROID, "[1/20/23, 10:00] Bo: pasted\n[1/20/23, 10:01] Cy: too", None),
    ],
)
def test_speech_and_captions_are_kept(stamp, body, text):
    said, skipped = read(f"{stamp}Ana: {body}")
    assert ([each.text for each in said], skipped) == ([text or body], {})


@pytest.mark.parametrize(
    ("written", "speaker"),
    [
        ("\u202a+351\xa0912\u202c", "+351 912"),
        ("~\u202fAna", "~ Ana"),
        ('Rob "Bob" Li', 'Rob "Bob" Li'),
        ('Al 12"', 'Al 12"'),
    ],
)
def test_speakers_lose_only_their_invisible_marks(written, speaker):
    assert read(f"{IOS}{written}: hi")[0][0].speaker == speaker


@pytest.mark.parametrize(
    ("name", "chat"),
    [
        ("WhatsApp Chat with Dr. Li (2).TXT", "Dr. Li"),
        ("WhatsApp Chat - Trip.zip/_chat.txt", "Trip"),
        ("_chat.txt", "WhatsApp"),
    ],
)
def test_the_chat_is_named_after_its_file(name, chat):
    assert read(f"{ANDROID}Ana: hi", name=name)[0][0].conversation == chat


@pytest.mark.parametrize(
    "content", [b"", bytes(range(256)), "at,text\n15/08/2023 10:00,a - b: c", '{"a": 1}']
)
def test_other_files_are_not_recognised(content):
    assert not whatsapp.recognises(source_of(content))


@pytest.mark.slow
def test_memory_does_not_grow_with_the_chat():
    def peak(count):
        times = (datetime.fromtimestamp(1.7e9 + 60 * n, UTC) for n in range(count))
        source = source_of("".join(f"{at:%d/%m/%Y, %H:%M} - Ana: {at}\n" for at in times))
        tracemalloc.start()
        try:
            assert sum(1 for _ in whatsapp.read(source, ImportRequest())) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    small = peak(2_000)
    assert peak(20_000) < small * 1.5


def test_spacing_that_an_editor_changed_makes_no_new_message():
    (clean,), _ = read(f"{ANDROID}Ana: at six", "or seven")
    (saved,), _ = read(f"{ANDROID}Ana: at\xa0six  ", "or seven ")
    assert (saved.identity, saved.text) == (clean.identity, "at\xa0six\nor seven")


@pytest.mark.parametrize(
    "date",
    ["3/14/2567 BE", "14/3/67 BE", "14/3/พ.ศ. 2567", "3/14/R6", "R6/03/14", "令和6/03/14", "14/03/6 R"],
)
def test_year_of_another_era_is_converted(date):
    (said,), _ = read_with(whatsapp, f"[{date}, 09:00:00] Mo: R6 500 BE ok")
    assert (f"{said.at:%F %R}", said.text) == ("2024-03-14 09:00", "R6 500 BE ok")


@pytest.mark.parametrize(
    ("mark", "body", "kept"),
    [
        ("\u200f", "\u200fلم يتم إدراج الصورة", []),
        ("\u200f", "\u200fتصویر حذف شد", []),
        ("", "\u200fمرحبا", ["مرحبا"]),
        ("\u200e", "plan.docx \u200edocumento não revelado", []),
        ("\u200e", "katto \u200ekuva jätetty pois", ["katto"]),
    ],
)
def test_marked_header_shows_an_attachment_in_any_language(mark, body, kept):
    said, _ = read_with(whatsapp, f"[14/3/2024, 09:00:00] Mo: Hi\n{mark}[14/3/2024, 09:01:00] Mo: {body}")
    assert [one.text for one in said] == ["Hi", *kept]
