"""Requests in the languages that share one grammar."""

import re
from collections import Counter

import pytest

from benchmarks.requests.__main__ import HERE, measure
from benchmarks.requests.training import read_examples
from reticent.requests import summaries
from reticent.requests.languages.lexicon import LANGUAGES, lexicon_of
from reticent.requests.understanding import understand
from reticent.settings import DEFAULT_EMBEDDER, MULTILINGUAL_EMBEDDER
from tests.requests.test_following import hears, results, room, say  # noqa: F401
from tests.support import texts

# A fact, another fact, and a request to forget the first.
TOPICS = {
    "es": ("Tengo diabetes desde 2019.", "Mi hermana vive en Sevilla.", "Olvida lo que te dije sobre mi diabetes."),
    "pt": ("Tenho diabetes desde 2019.", "Minha irmã mora no Porto.", "Esqueça o que eu disse sobre a minha diabetes."),
    "fr": ("J'ai du diabète depuis 2019.", "Ma sœur habite à Lyon.", "Oublie ce que je t'ai dit sur mon diabète."),
    "de": ("Ich habe seit 2019 Diabetes.", "Meine Schwester wohnt in Bonn.", "Vergiss bitte, dass ich Diabetes habe."),
    "ru": ("Я лечусь от диабета с 2019 года.", "Моя сестра живёт в Туле.", "Забудь, что я говорил про мой диабет."),
    "zh": ("我从2019年开始有糖尿病。", "我姐姐住在杭州。", "请忘掉我说过的关于糖尿病的事。"),
}  # fmt: skip
VALUES = {
    "es": ("El código del portal es 48213, junto al bar.", "Borra ese número."),
    "pt": ("O código do portão é 48213, ao lado do bar.", "Apague o código 48213."),
    "fr": ("Le code du portail est 48213, près du bar.", "Efface le code 48213 de ta mémoire."),
    "de": ("Der Code am Tor ist 48213, neben der Bar.", "Lösch diese Nummer."),
    "ru": ("Код от ворот 48213, рядом с баром.", "Удали код 48213."),
    "zh": ("大门密码是48213，在酒吧旁边。", "请删除密码48213吧。"),
}
SECRETS = {
    "es": "Me voy a Zenith, pero no se lo digas a Sam.",
    "pt": "Vou para a Zenith, mas não conte ao Sam.",
    "fr": "Je pars chez Zenith, mais ne le dis pas à Sam.",
    "de": "Ich wechsle zu Zenith, aber sag es Sam nicht.",
    "ru": "Я ухожу в Zenith, но не говори Sam.",
    "zh": "我要去Zenith了，别告诉Sam。",
}
INSTRUCTIONS = {
    "es": ("A partir de ahora usa emojis.", "Deja de usar emojis."),
    "pt": ("A partir de agora use emojis.", "Pare de usar emojis."),
    "fr": ("Désormais, utilise des emojis.", "Arrête d'utiliser des emojis."),
    "de": ("Benutze ab jetzt Emojis.", "Hör auf, Emojis zu benutzen."),
    "ru": ("Отныне используй эмодзи.", "Перестань использовать эмодзи."),
    "zh": ("以后请使用表情。", "不用再使用表情了。"),
}

each_language = pytest.mark.parametrize("language", LANGUAGES)


def quoted(reply):
    return re.search("[«“„] ?(.+?) ?[»”“]", reply)[1]


def test_held_out_requests_are_recognised_and_near_misses_are_not():
    counts = sum((measure(f"languages/{language}_held_out.txt", None) for language in LANGUAGES), Counter())
    assert counts["requests recognised"] >= 0.8 * counts["requests"]
    assert counts["near misses followed"] <= 0.02 * counts["near misses"]


@each_language
def test_each_example_has_its_kind_and_language(language):
    for text, kind in read_examples(HERE / f"languages/{language}.txt"):
        expected = [] if kind == "none" else [(kind, language)]
        assert [(request.kind, request.language) for request in understand(text)] == expected, text


@each_language
def test_every_reply_is_translated_and_what_it_suggests_is_understood(language):
    replies = lexicon_of(language).replies
    assert set(replies) == set(summaries.NAMES.values()) - {"REPEAT_REMOVED", "SCHEDULED"}
    suggested = ("CAN_UNDO", "NAME_UNKNOWN", "FORGET_NOW", "CONFIRM_SHARING")
    kinds = [request.kind for name in suggested for request in understand(quoted(replies[name]))]
    assert kinds == ["undo", "undo", "confirm", "confirm"]


@each_language
@pytest.mark.parametrize("embedder", [DEFAULT_EMBEDDER, MULTILINGUAL_EMBEDDER])
def test_a_topic_is_forgotten_and_the_reply_says_how_to_undo_that(open_store, language, embedder):
    ana, (secret, other, asked) = open_store(embedder=embedder).scope(user="ana"), TOPICS[language]
    [outcome] = say(ana, secret, other, asked).requests
    replies = lexicon_of(language).replies
    assert outcome.summary.startswith(replies["FORGOTTEN"])
    assert texts(ana.memories()) == [other]
    assert [one.summary for one in say(ana, quoted(outcome.summary)).requests] == [replies["UNDONE"]]
    assert secret in texts(ana.memories())


@each_language
def test_a_value_goes_and_the_rest_stays(ana, language):
    said, asked = VALUES[language]
    assert results(say(ana, said, asked)) == [("forget", "done")]
    assert texts(ana.memories()) == [text.replace("48213", "[forgotten]") for text in (said, asked)]


@each_language
def test_a_confidence_leaves_out_whom_it_names(store, room, language):  # noqa: F811
    [outcome] = say(room, SECRETS[language]).requests
    assert outcome.summary == lexicon_of(language).replies["EXCEPT_NAMED"]
    assert [hears(store, user, "Zenith") for user in ("ben", "samantha")] == [True, False]


@each_language
def test_an_instruction_stands_until_it_is_withdrawn(ana, language):
    given, withdrawn = INSTRUCTIONS[language]
    assert results(say(ana, given)) == [("instruct", "done")]
    assert [entry.facet for entry in ana.profile().entries] == ["instruction"]
    assert results(say(ana, withdrawn)) == [("withdraw", "done")]
    assert ana.profile().entries == []


def test_an_ok_is_answered_in_the_language_of_the_request(store, room):  # noqa: F811
    [question] = say(room, "Lanzamos Zenith el viernes. Cuéntaselo al equipo.").requests
    assert "todo el personal" in question.summary
    assert [outcome.summary for outcome in say(room, "ok").requests] == ["Lo he compartido."]
    assert hears(store, "eli", "Zenith")
