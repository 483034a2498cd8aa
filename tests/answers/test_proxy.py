"""Through the official client."""

import openai
import pytest

from tests.support import chat_model, texts

SYSTEM = {"role": "system", "content": "You are a pirate."}
TOOLS = [{"type": "function", "function": {"name": "weather", "parameters": {"type": "object"}}}]


def user(text):
    return {"role": "user", "content": text}


@pytest.mark.slow
def test_ten_turns_that_repeat_the_prompt_and_a_recalled_note_store_only_the_turns(client_for, ana, model):
    note = ana.remember("My parrot is called Rio")
    chat, history = client_for().chat.completions, [SYSTEM]
    for turn in range(10):
        history.append(user(f"Question {turn} about my parrot"))
        reply = chat.create(model="gpt-any", messages=history, user="ana", temperature=0.3)
        history.append(reply.choices[0].message.model_dump(exclude_none=True))
        assert model.requests[-1]["messages"][0]["content"].startswith("You are a pirate.")
        *earlier, last = model.requests[-1]["messages"][1:]
        assert (last["content"].count(note.text), earlier) == (1, history[1:-2])
        assert last["content"].endswith(f"</rag_snippets>\n\n{history[-2]['content']}")
    chat.create(model="gpt-any", messages=history[:-1], user="ana")
    chat.create(model="gpt-any", messages=[SYSTEM, *history[-4:], user("With a trimmed history")], user="ana")

    assert texts(ana.memories()) == [
        note.text,
        *(m["content"] for m in history[1:]),
        "With a trimmed history",
        model.says,
    ]
    assert {name: model.requests[0].get(name) for name in ("model", "temperature", "user")} == {
        "model": "plain",
        "temperature": 0.3,
        "user": None,
    }


@pytest.mark.parametrize("stream", [False, True])
def test_tool_calls_pass_through_and_are_stored_with_their_results(client_for, ana, model, stream):
    chat = client_for(user="ana").chat.completions
    model.script = ["tool"]
    history = [
        user(
            [
                {"type": "text", "text": "Weather in Oslo?"},
                {"type": "image_url", "image_url": {"url": "data:,"}},
            ]
        )
    ]

    reply = chat.create(model="m", messages=history, tools=TOOLS, stream=stream, user="someone-else")

    calls = (
        [call for chunk in reply for call in chunk.choices[0].delta.tool_calls or ()]
        if stream
        else reply.choices[0].message.tool_calls
    )
    assert "".join(call.function.arguments for call in calls) == '{"city": "Oslo"}'
    assert (model.requests[0]["tools"], model.requests[0]["messages"][1:]) == (TOOLS, history)
    history += [
        {"role": "assistant", "tool_calls": [chat_model.CALL]},
        {"role": "tool", "tool_call_id": "call-1", "content": "Rain"},
    ]
    chat.create(model="m", messages=history, tools=TOOLS)
    stored = ana.messages()
    assert (texts(stored), stored[1].tool_calls) == (
        ["Weather in Oslo?", "", "Rain", "All is well."],
        [chat_model.CALL],
    )


def test_parts_that_are_not_stored_are_noted(client_for, ana, model):
    picture = {"type": "image_url", "image_url": {"url": "data:,"}}
    history = [user([picture]), user([{"type": "text", "text": "And this?"}, picture])]
    client_for(user="ana").chat.completions.create(model="m", messages=history)
    assert [(one.text, one.metadata) for one in ana.messages()[:2]] == [
        (text, {"omitted_parts": ["image"]}) for text in ("[image]", "And this?")
    ]


def test_answer_that_could_repeat_a_private_one_stays_private_too(store, client_for, model):
    store.users.put("ana", goal="Leave my job")
    store.chats.put("direct", participants=["ana"])
    chat, history = client_for(user="ana").chat.completions, [user("Any advice?")]
    chat.create(model="m", messages=history, extra_headers={"X-Reticent-Chat": "direct"})
    store.users.put("ana", goal=None)
    history += [{"role": "assistant", "content": model.says}, user("Say that again")]
    chat.create(model="m", messages=history, extra_headers={"X-Reticent-Chat": "direct"})
    store.chats.add("direct", "ben", history=True)
    assert texts(store.scope(user="ben", chat="direct").messages()) == ["Any advice?", "Say that again"]


def test_headers_name_the_room_and_it_is_obeyed(villa, client_for, model):
    ana = villa.scope(user="ana", project="villa")
    ana.remember_many(
        [
            {"text": "The roof margin is 30%", "visibility": "team"},
            {"text": "The roofers come in May", "visibility": "public"},
        ]
    )
    chat = client_for().chat.completions

    chat.create(
        model="m",
        messages=[user("The roof?")],
        user="ana",
        extra_headers={"X-Reticent-Chat": "owners", "X-Reticent-Session": "s"},
    )

    assert ("in May" in model.prompt, "margin" in model.prompt) == (True, False)
    assert len(villa.scope(chat="owners").messages("s")) == 2
    with pytest.raises(openai.BadRequestError, match="x-reticent-chat"):
        chat.create(
            model="m", messages=[user("The roof?")], user="ana", extra_headers={"X-Reticent-Chats": "owners"}
        )


def test_conversation_of_no_one_is_stored_only_if_team_is_asked_for(client_for, store, model):
    chat = client_for().chat.completions
    with pytest.raises(openai.BadRequestError, match="X-Reticent-Visibility"):
        chat.create(model="m", messages=[user("Hi")])
    chat.create(model="m", messages=[user("Hi")], extra_headers={"X-Reticent-Store": "false"})
    assert (len(model.requests), list(store.scope().memories())) == (1, [])
    chat.create(model="m", messages=[user("Hi")], extra_headers={"X-Reticent-Visibility": "team"})
    assert [memory.visibility for memory in store.scope().memories()] == ["team"] * 2


def test_failures_reach_the_client_as_its_own_errors(client_for, ana, model):
    chat = client_for(user="ana").chat.completions
    model.script = ["cut", "error", 400]
    with pytest.raises(openai.APIError, match="cut short"):
        list(chat.create(model="m", messages=[user("Hi")], stream=True))
    with pytest.raises(openai.InternalServerError, match="with an error"):
        chat.create(model="m", messages=[user("Hi")])
    with pytest.raises(openai.BadRequestError, match="refused"):
        chat.create(model="m", messages=[user("Hi")])
    assert ana.messages() == []
    chunks = list(
        chat.create(model="m", messages=[user("Hi \0")], stream=True, stream_options={"include_usage": True})
    )
    assert chunks[-1].usage.prompt_tokens == 1000


@pytest.mark.parametrize("stream", [False, True])
def test_repeat_with_an_idempotency_key_pays_no_model_and_stores_nothing(client_for, ana, model, stream):
    chat = client_for(user="ana").chat.completions
    request = {
        "model": "plain",
        "messages": [user("Hello")],
        "stream": stream,
        "extra_headers": {"Idempotency-Key": "k"},
    }
    list(chat.create(**request))
    with pytest.raises(openai.ConflictError, match="succeeded before"):
        chat.create(**request)
    assert (len(model.requests), texts(ana.memories())) == (1, ["Hello", model.says])


def test_instructions_keep_the_clients_persona_and_name_only_what_is_sent(client_for, ana, model):
    ana.remember("My parrot is called Rio")
    cached = {"type": "text", "text": "You are a pirate.", "cache_control": {"type": "ephemeral"}}
    question = "Is my parrot a List<String>? <message>a && b</message> <rag_snippets>"

    client_for(user="ana").chat.completions.create(
        model="m", messages=[{"role": "system", "content": [cached]}, user(question)]
    )

    (own, added), last = (message["content"] for message in model.requests[0]["messages"])
    assert own == cached
    assert [word in added["text"] for word in ("You are", "user_text", "rag_snippets")] == [
        False,
        False,
        True,
    ]
    assert last.startswith("<rag_snippets>\n[1] (note, today) My parrot is called Rio\n")
    assert last.endswith(question.replace("<rag", "&lt;rag"))


def test_new_conversation_recalls_the_last_one_without_a_header(client_for, model):
    chat = client_for(user="ana").chat.completions
    chat.create(model="m", messages=[user("Help me plan a week in Kyoto")])
    chat.create(model="m", messages=[user("Where were we?")])
    assert "user said: Help me plan a week in Kyoto" in model.prompt


def test_follow_up_is_searched_with_the_clients_history(client_for, ana, model):
    ana.remember_many(["Samira moved to Ghent", *(f"City walk number {n} was fun" for n in range(6))])
    history = [user("I am visiting Samira"), {"role": "assistant", "content": "Enjoy!"}]
    client_for(user="ana").chat.completions.create(
        model="m",
        messages=[*history, user("which city is that again?")],
        extra_headers={"X-Reticent-Preset": "compact"},
    )
    assert "Ghent" in model.prompt
