"""Stemming and date words in other languages, without the embedder's help. The texts are model-written."""

from datetime import UTC, date, datetime

import pytest

from reticent.search.ranking.periods import read_days
from tests.support import texts
from tests.support.embedders import Wrapped

WEDNESDAY = datetime(2024, 5, 15, 12, tzinfo=UTC)
INFLECTED = {
    "Las niñas cantaron en el colegio": ["cantar", "¿Quién cantaba?"],
    "Die Kinder spielen in den Häusern": ["Haus", "Was macht das Kind?"],
    "Nous avons acheté des chevaux": ["cheval", "Qu'est-ce que je dois acheter ?"],
    "Ela pediu as informações dos voos": ["informação"],
    "Ho comprato dei libri per la scuola": ["libro"],
    "Мы купили новую машину": ["машина", "Что с новыми машинами?"],
}
PERIODS = {
    ("2024-05-14", "2024-05-14"): "¿Qué pasó ayer?|Was war gestern?|Qu'ai-je fait hier ?|O que fiz ontem?"
    "|Что было вчера?|我昨天做了什么？",
    (
        "2024-05-13",
        "2024-05-13",
    ): "¿Y anteayer?|Was war vorgestern?|Et avant-hier ?|Позавчера|前天|el lunes pasado"
    "|am Montag|lundi dernier|na segunda-feira|в прошлый понедельник|星期一",
    ("2024-05-16", "2024-05-16"): "¿Qué hay mañana por la mañana?|Was ist morgen?|demain|amanhã|завтра|明天",
    (
        "2024-05-12",
        "2024-05-12",
    ): "hace tres días|vor drei Tagen|il y a 3 jours|há três dias|три дня назад|三天前",
    ("2024-05-05", "2024-05-11"): "hace una semana|vor einer Woche|неделю назад|一周前",
    ("2024-05-06", "2024-05-12"): "la semana pasada|letzte Woche|la semaine dernière|na semana passada"
    "|на прошлой неделе|上周",
    (
        "2024-05-11",
        "2024-05-12",
    ): "el fin de semana pasado|am Wochenende|le week-end dernier|на выходных|上个周末",
    (
        "2024-06-01",
        "2024-06-30",
    ): "el mes que viene|nächsten Monat|le mois prochain|в следующем месяце|下个月",
    (
        "2023-01-01",
        "2023-12-31",
    ): "el año pasado|letztes Jahr|l'année dernière|no ano passado|в прошлом году|去年"
    "|en 2023|в 2023 году|2023年",
    ("2024-03-01", "2024-03-31"): "en marzo|im März|en mars|em março|в марте|三月",
    (
        "2023-04-03",
        "2023-04-03",
    ): "el 3 de abril de 2023|am 3. April 2023 war|le 3 avril 2023|3 апреля 2023 года"
    "|2023年4月3日|Was war am 03.04.2023?",
    None: "Guten Morgen, wer ist hier?|Corro por la mañana|Mars rover|¿En qué año nació?|Vivo en Rio de Janeiro",
}


@pytest.fixture
def without_meaning(open_store):
    embedder = Wrapped()
    embedder.embed = lambda parts: 1 / 0
    return open_store(embedder=embedder).scope(user="ana")


def test_inflected_words_match_their_stem(without_meaning):
    without_meaning.remember_many([*INFLECTED, "We plan to sing in the garden"])
    for text, queries in INFLECTED.items():
        for query in queries:
            assert texts(without_meaning.recall(query)) == [text], query


def test_text_of_unrecognised_language_still_matches_word_for_word(without_meaning):
    without_meaning.remember_many(["Alergia: cacahuetes", "Los cacahuetes son caros"])
    assert len(without_meaning.recall("¿Qué sabes de los cacahuetes?")) == 2


def test_stop_words_match_nothing_unless_they_are_english_words(without_meaning):
    without_meaning.remember_many(["La casa de los abuelos", "My son is ill"])
    assert without_meaning.recall("¿Cuál es la alergia de los niños?") == []
    assert texts(without_meaning.recall("son")) == ["My son is ill"]


def test_date_words_name_their_days(url, connect):
    database = connect(url)
    database.execute("SET search_path = reticent")
    found, expected = {}, {}
    for period, queries in PERIODS.items():
        for query in queries.split("|"):
            [(english,)] = database.execute("SELECT english FROM _translated_dates(%s)", [query])
            days, _ = read_days(english or "", WEDNESDAY.date())
            found[query], expected[query] = (
                days and days[:2],
                period and tuple(map(date.fromisoformat, period)),
            )
    assert found == expected


@pytest.mark.parametrize(
    ("query", "told_later"),
    [
        ("¿Qué pasó la semana pasada?", "Hace cinco días vi una película"),
        ("上周发生了什么？", "五天前看电影"),
    ],
)
def test_question_finds_what_was_said_then_and_what_refers_to_then(without_meaning, query, told_later):
    said = {"Compré pan": "2024-01-08", "Pinté la cocina": "2024-05-08", told_later: "2024-05-14"}
    without_meaning.add_messages(
        {"content": text, "at": f"{day}T12:00:00Z", "session": day} for text, day in said.items()
    )
    assert set(texts(without_meaning.recall(query, now=WEDNESDAY))) == {"Pinté la cocina", told_later}
