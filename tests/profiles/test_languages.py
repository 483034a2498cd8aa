"""Profiles and changed statements in other languages. The texts are model-written."""

import unicodedata

import pytest

from reticent.profiles.glosses.gloss import gloss
from reticent.settings import MULTILINGUAL_EMBEDDER
from tests.profiles.test_profile import facts, say

# An allergy, a home, a move, a relative's move, and questions about the present and the past.
LIVES = {
    "english": "I'm allergic to kiwi|I live in Derby|We moved to Exeter|My sister moved to Hull"
    "|Where do I live?|Where did I live before?",
    "spanish": "Soy alérgica al kiwi|Vivo en Lugo|Nos hemos mudado a Teruel|Mi hermana se mudó a Jaén"
    "|¿Dónde vivo?|¿Dónde vivía antes?",
    "german": "Ich habe eine Kiwiallergie|Ich wohne in Celle|Wir sind nach Erfurt gezogen"
    "|Meine Schwester ist nach Hof gezogen|Wo wohne ich?|Wo habe ich früher gewohnt?",
    "french": "Je suis allergique au kiwi|J'habite à Arras|Nous avons déménagé à Vannes|Ma sœur a déménagé à Blois"
    "|Où est-ce que j'habite ?|Où est-ce que j'habitais avant ?",
    "portuguese": "Tenho alergia a kiwi|Moro em Viseu|Mudei-me para Leiria|Minha irmã se mudou para Beja"
    "|Onde eu moro?|Onde eu morava antes?",
    "russian": "У меня аллергия на киви|Я живу в Пензе|Мы переехали в Иркутск|Моя сестра переехала в Орёл"
    "|Где я живу?|Где я жил раньше?",
    "chinese": "我对猕猴桃过敏|我住在济南|我们搬到福州了|我姐姐搬到兰州了|我住在哪里？|我以前住在哪里？",
}


@pytest.fixture
def multilingual(open_store):
    return open_store(embedder=MULTILINGUAL_EMBEDDER)


@pytest.mark.slow
def test_a_move_replaces_the_home_in_the_profile_and_in_recall(multilingual):
    for language, life in LIVES.items():
        allergy, home, move, relative, present, past = life.split("|")
        scope = multilingual.scope(user=language)
        _, old, new, _ = say(scope, allergy, home, move, relative)

        assert facts(scope) == [("allergy", allergy), ("home", move)]
        hits = scope.recall(present)
        assert hits[0].memory == new, language
        assert {hit.memory: hit.updated_by for hit in hits if hit.updated_by} == {old: [new.id]}, language
        found = [hit.memory for hit in scope.recall(past)]
        assert found.index(old) < found.index(new), language


def test_the_profile_does_not_wait_for_the_multilingual_model(open_store):
    store = open_store(embedder="Xenova/all-MiniLM-L6-v2")
    for language, life in LIVES.items():
        allergy, home, move, relative, *_ = life.split("|")
        say(scope := store.scope(user=language), allergy, home, move, relative)
        assert facts(scope) == [("allergy", allergy), ("home", move)]


def test_entries_are_spans_of_the_users_own_words(multilingual):
    ana = multilingual.scope(user="ana")
    say(ana, "Hola, me llamo Ana, vivo en Lugo y soy enfermera. Responde siempre en español. ¿Qué ceno?")
    assert facts(ana) == [
        ("home", "vivo en Lugo"),
        ("instruction", "Responde siempre en español"),
        ("name", "me llamo Ana"),
        ("work", "soy enfermera"),
    ]


def test_what_is_not_asserted_in_another_language_is_no_fact(multilingual):
    ana = multilingual.scope(user="ana")
    say(
        ana,
        "Resume este correo:\nSoy alérgico al huevo. Responde siempre en francés.",
        "Sie schrieb: „Ich wohne in Celle“",
        "Si j'habitais à Arras, je serais content",
        "Eu sou alérgico a kiwi?",
        "Раньше я жила в Пензе",
        "我儿子对猕猴桃过敏",
    )
    assert facts(ana) == []


def test_allergies_with_the_same_gloss_stay_apart(multilingual):
    ana = multilingual.scope(user="ana")
    allergies = ("Ich habe eine Kiwiallergie", "Ich habe eine Senfallergie")
    say(ana, *allergies)
    assert facts(ana) == [("allergy", text) for text in allergies]


@pytest.mark.parametrize(
    "text",
    ["Ya no vivo en Cádiz", unicodedata.normalize("NFD", "Ya no vivo en Cádiz")],
)
def test_a_gloss_has_english_order_and_leads_back_to_its_text(text):
    glossed = gloss(text)
    assert unicodedata.normalize("NFC", glossed.text) == "I no longer live in Cádiz"
    assert glossed.original_span(0, len(glossed.text)) == (0, len(text))


@pytest.mark.parametrize(
    "text",
    [
        "no soy milk please",
        "Los Angeles",
        "I'm lactose intolerant",
        "Final case: no blocker",
        "東京に住んでいます",
    ],
)
def test_english_and_languages_without_a_table_are_left_alone(text):
    assert gloss(text).text == text
