"""Facts, prompts and stored answers under chat history and named audiences."""

import pytest

from tests.answers.test_extraction import by_pattern, extracting  # noqa: F401
from tests.support import texts

OSLO = [{"content": "I live in Oslo"}]


def facts(store, user):
    return texts(store.scope(user=user).memories(types=["fact"], projects="*"))


@pytest.mark.parametrize("participants", [["ana", "eli", "ben"], ["eli", "ben"]])
def test_fact_keeps_its_messages_period_if_the_chat_changes_meanwhile(villa, extracting, model, participants):  # noqa: F811
    def change_the_chat(request):
        villa.chats.put("staff", participants=participants)
        return by_pattern(request)

    model.says = change_the_chat
    extracting.scope(user="ana", chat="staff").add_messages(OSLO)
    extracting.jobs.run("extract")
    assert (facts(villa, "eli"), facts(villa, "ben")) == (["Ana lives in Oslo"], [])

    extracting.scope(user="eli", chat="staff").add_messages([{"content": "I live in Rome"}])
    extracting.jobs.run("extract")
    assert facts(villa, "ben") == ["Ana lives in Rome"]
    assert "ana.city" not in model.prompt
    assert not villa.debug.drift().findings


@pytest.mark.parametrize(
    ("readers", "expected"),
    [
        ({"audience": {"users": ["max"]}}, {"ana", "max"}),
        ({"visibility": "private"}, {"ana"}),
        ({"tags": ["payroll"]}, {"ana"}),
    ],
)
def test_fact_has_its_messages_audience_and_ends_no_other_audiences_fact(
    villa, extracting, readers, expected
):
    room = extracting.scope(user="ana", chat="staff")
    room.add_messages([{"content": "I live in Rome"}])
    extracting.jobs.run("extract")
    room.add_messages(OSLO, **readers)
    extracting.jobs.run("extract")
    assert {
        user for user in ("ana", "eli", "max", "ben") if "Ana lives in Oslo" in facts(villa, user)
    } == expected
    assert facts(villa, "eli") == ["Ana lives in Rome"]
