"""A description of a topic takes the messages on it, and leaves the others."""

from pathlib import Path

import pytest

from reticent import InvalidInput, NotFound
from reticent.settings import DEFAULT_EMBEDDER, MULTILINGUAL_EMBEDDER


def say(scope, *texts, session="s"):
    roles = ["user", "assistant"] * len(texts)
    return scope.add_messages(
        [{"role": roles[i], "content": text} for i, text in enumerate(texts)], session=session
    )


def texts(memories):
    return [memory.text for memory in memories]


@pytest.mark.slow
@pytest.mark.parametrize("cases", ["topics.txt", "more_topics.txt"])
@pytest.mark.parametrize("embedder", [DEFAULT_EMBEDDER, MULTILINGUAL_EMBEDDER])
def test_labelled_descriptions_take_their_messages_and_few_others(open_store, cases, embedder):
    ana, labels, descriptions = open_store(embedder=embedder).scope(user="ana"), {}, []
    for number, block in enumerate(Path(__file__).with_name(cases).read_text().split("\n\n")):
        for line in block.splitlines():
            label, *said = (part.strip() for part in line.split("|"))
            if label.startswith("?"):
                descriptions.append((label.split()[1:], said[0]))
            elif said and not label.startswith("#"):
                labels |= {memory.id: (label, memory.text) for memory in say(ana, *said, session=str(number))}
    wanted, missed, wrong = 0, [], []
    for topics, description in descriptions:
        report = ana.forget_about(description, dry_run=True)
        taken = {memory.id for memory in report.memories}
        expected = {id for id, (label, _) in labels.items() if label in topics}
        wanted += len(expected)
        missed += [(description, labels[id][1]) for id in expected - taken]
        wrong += [(description, labels[id][1]) for id in taken - expected]
    print(
        f"{len(descriptions)} descriptions, {wanted} to take, {len(missed)} missed, {len(wrong)} wrong",
        *missed,
        "wrong",
        *wrong,
        sep="\n",
    )
    assert len(missed) <= 0.35 * wanted
    assert len(wrong) <= (0.03 if embedder == DEFAULT_EMBEDDER else 0.08) * wanted


def test_a_topic_takes_follow_ups_replies_and_derived_notes_and_one_restore_undoes_it(ana):
    said = say(
        ana,
        "I'm seeing a therapist, and started fluoxetine 20mg",
        "I hope that it helps.",
        "can I drink coffee with it",
        "In moderation.",
        "ok",
        "Take care.",
    )
    fact = ana.remember("Has an appointment on Tuesdays", derived_from=[said[0].id])
    ana.remember("My bike is blue")
    before = texts(ana.memories())

    preview = ana.forget_about("the therapist and my medication", dry_run=True)
    assert (preview.id, texts(ana.memories())) == (None, before)
    report = ana.forget_about("the therapist and my medication")

    assert texts(report.memories) == texts(preview.memories) == texts([*said[:4], fact])
    assert texts(ana.memories()) == ["ok", "Take care.", "My bike is blue"]
    ana.restore(report.id)
    assert texts(ana.memories()) == before
    with pytest.raises(NotFound):
        ana.restore(report.id)


@pytest.mark.slow
def test_a_topic_reaches_every_match_and_earlier_versions(ana):
    ana.remember_many([f"Insulin dose {number}" for number in range(210)])
    ana.revise(ana.remember("I need insulin daily").id, "I am fine")
    assert len(ana.forget_about("insulin").memories) == 211
    assert list(ana.memories()) == []


@pytest.mark.parametrize("description", ["that", "everything", "what I told you", "my yacht", "?"])
def test_an_unclear_description_forgets_nothing(ana, description):
    ana.remember("I told you that everything is fine")
    report = ana.forget_about(description)
    assert (report.is_unclear, report.id, len(list(ana.memories()))) == (True, None, 1)


def test_a_room_learns_only_of_what_it_may_read(villa):
    ana, ben = (villa.scope(user=user, chat="owners") for user in ("ana", "ben"))
    villa.scope(user="ana").remember("My migraine is worse at night")
    assert ana.forget_about("migraine").is_unclear
    say(ana, "I have a migraine")
    say(ben, "Ana's migraine is back")

    report = ana.forget_about("migraine")

    assert (texts(report.memories), report.others_remain) == (["I have a migraine"], True)
    with pytest.raises(NotFound):
        ben.restore(report.id)


def test_my_topic_is_not_a_colleagues(villa):
    villa.scope(user="eli").remember("My asthma is bad", visibility="team")
    report = villa.scope(user="ana").forget_about("my asthma")
    assert (report.is_unclear, report.others_remain) == (True, True)


def test_a_blank_description_is_refused(ana):
    with pytest.raises(InvalidInput):
        ana.forget_about(" ")
