"""`previous_response_id`, through the official client and the Agents SDK."""

import asyncio

import agents
import openai
import pytest

from tests.support import chat_model, texts

both = pytest.mark.parametrize("stream", [False, True])
RESULT = {"type": "function_call_output", "call_id": "call-1", "output": "Rain"}


class Conversation:
    def __init__(self, client, **options):
        self.client, self.options, self.last = client, options, None

    def say(self, given, **options):
        request = (
            {"model": "auto", "input": given, "previous_response_id": self.last} | self.options | options
        )
        response = self.client.responses.create(**request)
        response = list(response)[-1].response if request.get("stream") else response
        assert response.previous_response_id == self.last
        self.last = response.id
        return self


@pytest.fixture
def talk(client_for):
    return Conversation(client_for(user="ana"))


def history(model):
    return [message.get("content") for message in model.requests[-1]["messages"][1:-1]]


@both
def test_each_conversation_gets_its_own_history_and_is_stored_once(client_for, ana, model, stream):
    client = client_for(user="ana")
    trip, work = Conversation(client, stream=stream), Conversation(client, stream=stream)
    trip.say("Plan a trip", instructions="You are a pirate.")
    work.say("Draft a memo")
    fork = trip.say("To Kyoto").last
    trip.say("In May")
    trip.last = fork
    trip.say("In June", temperature=0.3)

    assert history(model) == ["Plan a trip", model.says, "To Kyoto", model.says]
    assert ("pirate" in model.prompt, model.requests[-1]["temperature"]) == (False, 0.3)
    assert texts(ana.messages())[::2] == ["Plan a trip", "Draft a memo", "To Kyoto", "In May", "In June"]


@both
def test_agent_runs_its_tool_loop_by_id(client_for, ana, model, stream):
    @agents.function_tool
    def weather(city: str) -> str:
        return f"Rain in {city}"

    async def talk(known):
        async with openai.AsyncOpenAI(base_url=known.base_url, api_key=known.api_key) as client:
            agent = agents.Agent("Guide", model=agents.OpenAIResponsesModel("auto", client), tools=[weather])
            options = {
                "run_config": agents.RunConfig(tracing_disabled=True),
                "auto_previous_response_id": True,
            }
            if stream:
                first = agents.Runner.run_streamed(agent, "Weather in Oslo?", **options)
                async for _ in first.stream_events():
                    pass
            else:
                first = await agents.Runner.run(agent, "Weather in Oslo?", **options)
            await agents.Runner.run(agent, "Thanks", previous_response_id=first.last_response_id, **options)

    model.script = ["tool"]
    asyncio.run(talk(client_for(user="ana")))

    assert (
        model.requests[1]["messages"][2:]
        == model.requests[2]["messages"][2:4]
        == [
            {"role": "assistant", "tool_calls": [chat_model.CALL]},
            {"role": "tool", "tool_call_id": "call-1", "content": "Rain in Oslo"},
        ]
    )
    assert texts(ana.messages()) == ["Weather in Oslo?", "", "Rain in Oslo", model.says, "Thanks", model.says]


def test_id_works_only_for_its_user_room_and_session(villa, client_for, talk, model):
    last = talk.say("My PIN is 4411").last
    others = [(client_for(user="ben"), {})]
    others += [
        (talk.client, {f"X-Reticent-{name}": value}) for name, value in (("Chat", "owners"), ("Session", "s"))
    ]
    for client, headers in others:
        with pytest.raises(openai.BadRequestError, match="names no response"):
            client.responses.create(
                model="auto", input="Hi", previous_response_id=last, extra_headers=headers
            )
    assert len(model.requests) == 1


def test_newcomer_to_the_chat_hides_the_history(villa, talk, model):
    talk.options = {"extra_headers": {"X-Reticent-Chat": "owners"}}
    talk.say("The offer is 410,000")
    villa.chats.add("owners", "eli")
    talk.say("What was the offer?")
    assert "410" not in model.prompt


@pytest.mark.parametrize("request_text", ["Forget what I said about Oslo.", None])
def test_forgotten_turn_leaves_the_history_with_its_tool_use_and_is_not_stored_again(
    talk, ana, model, request_text
):
    model.script = ["tool"]
    talk.say("I am moving to Oslo").say([RESULT | {"output": "Norway is wet"}])
    if request_text:
        talk.say(request_text)
    else:
        ana.forget(ana.messages()[0].id)
    for question in ("Any plans?", "And then?"):
        talk.say(question)
        assert "Oslo" not in model.prompt
        assert "Norway" not in str(history(model))
    call, result = model.requests[-1]["messages"][2:4]
    assert call["tool_calls"][0]["id"] == result["tool_call_id"]
    assert history(model)[-2:] == ["Any plans?", model.says]
    assert "[forgotten]" not in texts(ana.messages())


@pytest.mark.slow
def test_value_is_removed_and_an_undo_brings_it_back(talk, model):
    talk.say("My gate code is 48213, and I like tea").say("Forget 48213").say("What do I like?")
    assert ("48213" in model.prompt, "I like tea" in history(model)[0]) == (False, True)
    talk.say("Undo that").say("And the code?")
    assert "48213" in history(model)[0]


def test_tool_loop_goes_on_after_a_request_to_forget(talk, ana, model):
    talk.say("My medication is sertraline.")
    model.script = ["tool"]
    talk.say("Forget what I said about my medication.").say([RESULT])
    assert [message["role"] for message in model.requests[-1]["messages"][-2:]] == ["assistant", "tool"]
    assert "sertraline" not in model.prompt


def test_history_that_the_client_sent_is_continued_if_it_is_stored(talk, model):
    earlier = [{"role": "user", "content": "Plan a trip"}, {"role": "assistant", "content": model.says}]
    talk.say([*earlier, {"role": "user", "content": "To Kyoto"}]).say("In May")
    talk.last = None
    talk.say([*earlier, {"role": "user", "content": "To Nara"}]).say("In June")
    assert history(model) == ["Plan a trip", model.says, "To Nara", model.says]

    talk.last = None
    talk.say([{"role": "assistant", "content": "Never stored"}, {"role": "user", "content": "Go on"}])
    with pytest.raises(openai.BadRequestError, match="history that is not stored"):
        talk.say("And?")


def test_what_is_not_stored_is_never_left_out_silently(talk, model):
    rule = {"role": "developer", "content": "Talk like a pirate."}
    picture = [{"type": "input_text", "text": "Where?"}, {"type": "input_image", "image_url": "data:,"}]
    talk.say([rule, {"role": "user", "content": picture}])
    with pytest.raises(openai.BadRequestError, match="system or developer message"):
        talk.say("And?")
    talk.say([rule, {"role": "user", "content": "And?"}])
    assert history(model)[1:] == ["Where?", model.says]
    assert "no longer available" in history(model)[0]

    talk.say([rule, {"role": "user", "content": "So?"}], extra_headers={"X-Reticent-Store": "false"})
    with pytest.raises(openai.BadRequestError, match="names no response"):
        talk.say("And?")


def test_same_opening_in_two_projects_is_stored_in_both(store, client_for, model):
    for project in ("shop", "blog"):
        store.projects.put(project, members=["ana"])
        Conversation(client_for(user="ana"), extra_headers={"X-Reticent-Project": project}).say("Hi").say(
            "Go on"
        )
        assert history(model) == ["Hi", model.says]
        assert len(store.scope(user="ana", project=project).messages()) == 4
