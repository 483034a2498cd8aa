"""The memory sub-node and the tool, under n8n's own AI Agent."""

import json

import pytest

from tests.integrations.n8n.building import looping, node, workflow
from tests.support import chat_model

pytestmark = pytest.mark.slow

LANGCHAIN = "@n8n/n8n-nodes-langchain"


@pytest.fixture
def chat(n8n, openai):
    def run(items, in_a_loop=False, **attached):
        model = node("Model", f"{LANGCHAIN}.lmChatOpenAi", 1.2, openai)
        agent = node("Agent", f"{LANGCHAIN}.agent", 3.1, promptType="define", text="={{ $json.chatInput }}")
        return n8n.run(
            (looping if in_a_loop else workflow)(items, agent, ai_languageModel=model, **attached), "Start"
        )

    return run


@pytest.fixture
def model_calls(model, monkeypatch):
    def call(**arguments):
        monkeypatch.setitem(
            chat_model.CALL, "function", {"name": "Notes", "arguments": json.dumps(arguments)}
        )
        model.script.append("tool")

    return call


def memory(credential, **parameters):
    parameters = {"scope": {"user": "={{ $json.user }}"}, **parameters}
    return node("Memory", "n8n-nodes-reticent.reticentMemory", 1, credential, **parameters)


def tool(credential, operation, **parameters):
    return node("Notes", "n8n-nodes-reticent.reticentTool", 1, credential, operation=operation, **parameters)


def turn(text, user="ana", session="s1"):
    return {"chatInput": text, "user": user, "sessionId": session}


def said(scope, session="s1"):
    return [message.text for message in scope.messages(session)]


def test_the_agent_is_shown_its_session_and_what_bears_on_the_message(chat, reticent, model, store, ana):
    note = ana.remember("My bicycle is green")
    store.scope(user="ben").remember("My bicycle is purple")
    chat([turn("Good morning")], ai_memory=memory(reticent))
    chat([turn("What colour is my bicycle?")], ai_memory=memory(reticent))
    assert "Good morning" in model.prompt
    assert "green" in model.prompt
    assert "purple" not in model.prompt
    assert said(ana) == ["Good morning", model.says, "What colour is my bicycle?", model.says]
    greeting, reply, _, answer = ana.messages("s1")
    assert set(answer.derived_from) == {note.id, greeting.id, reply.id}


def test_in_a_group_the_agent_hears_who_spoke_and_nothing_private(chat, reticent, model, villa):
    villa.scope(user="ana").remember("My bicycle is green")
    villa.scope(user="ben", chat="owners").add_messages([{"content": "I drive"}], session="s1")
    chat(
        [turn("What colour is my bicycle?")],
        ai_memory=memory(reticent, scope={"user": "ana", "chat": "owners"}),
    )
    assert r"\"ben\": \"I drive\"" in model.prompt.replace(r"\\", "")
    assert "green" not in model.prompt


def test_two_conversations_in_one_run_never_mix(chat, reticent, model, store, ana):
    ana.add_messages([{"content": "My secret"}], session="s1")
    chat([turn("first"), turn("second", session="s2"), turn("third", user="ben")], ai_memory=memory(reticent))
    assert said(ana) == ["My secret", "first", model.says]
    assert said(ana, "s2") == ["second", model.says]
    assert said(store.scope(user="ben")) == ["third", model.says]
    assert "My secret" not in str(model.requests[1:])


def test_a_turn_that_could_be_either_users_is_not_stored(chat, n8n, reticent, store, ana):
    assert len(chat([turn("Hi"), turn("Hi", user="ben")], ai_memory=memory(reticent)).output("Agent")) == 2
    assert said(ana) == said(store.scope(user="ben")) == []
    assert "This turn was not stored" in n8n.log.read_text()


def test_the_sub_node_asks_for_a_user_or_a_chat(chat, reticent, store):
    execution = chat([turn("Hi")], ai_memory=memory(reticent, scope={"agent": "a"}, stopOnFailure=True))
    assert execution.status == "error"
    assert "needs a user or a chat" in str(execution.runs)
    assert list(store.scope().memories()) == []


def test_the_agent_answers_while_reticent_is_stopped(chat, stopped, model, model_calls):
    model_calls(query="anything")
    read = tool(stopped, "read", query="={{ $fromAI('query') }}")
    execution = chat([turn("Hi")], ai_memory=memory(stopped), ai_tool=read)
    assert execution.output("Agent") == [{"output": model.says}]
    assert "cannot be reached" in model.prompt


def test_the_memory_manager_clears_one_session(n8n, reticent, ana):
    for session in ("s1", "s2"):
        ana.add_messages([{"content": "One"}, {"content": "Two"}], session=session)
    manager = node("Clear", f"{LANGCHAIN}.memoryManager", 1.1, mode="delete", deleteMode="all")
    n8n.run(workflow([turn("")], manager, ai_memory=memory(reticent)), "Start").output("Clear")
    assert (said(ana), said(ana, "s2")) == ([], ["One", "Two"])


def bicycle_search(store, credential, user):
    for owner, colour in [("ana", "green"), ("ben", "purple"), ("cat", "orange")]:
        store.scope(user=owner).remember(f"My bicycle is {colour}")
    return tool(credential, "search", query="={{ $fromAI('query') }}", scope={"user": f"={{{{ {user} }}}}"})


def test_in_a_loop_each_user_has_their_own_tool_and_history_whatever_the_model_adds(
    chat, reticent, model, model_calls, store, ana
):
    search = bicycle_search(store, reticent, "$('Turn').first().json.user")
    store.scope(user="ben").add_messages([{"content": "earlier"}], session="s1")
    for _ in range(2):
        model_calls(query="bicycle", user="cat")
        model.script.append(None)
    items = [turn("first"), turn("second", user="ben")]
    chat(items, in_a_loop=True, ai_tool=search, ai_memory=memory(reticent, recall=0)).output("Agent")
    assert list(model.requests[0]["tools"][0]["function"]["parameters"]["properties"]) == ["query"]
    words = ("first", "second", "earlier", "green", "purple", "orange")
    heard = [[word for word in words if word in str(request["messages"])] for request in model.requests]
    assert heard == [["first"], ["first", "green"], ["second", "earlier"], ["second", "earlier", "purple"]]
    assert said(ana) == ["first", model.says]
    assert said(store.scope(user="ben")) == ["earlier", "second", model.says]


@pytest.mark.parametrize(
    ("user", "cause"),
    [("$('Start').item.json.user", "from another item"), ("$('Start').first().json.user", "has 2 items")],
)
def test_a_tool_never_searches_as_another_items_user(chat, reticent, model, model_calls, store, user, cause):
    for _ in range(2):
        model_calls(query="bicycle")
    chat([turn("first"), turn("second", user="ben")], ai_tool=bicycle_search(store, reticent, user))
    assert cause in model.prompt
    assert "green" not in str(model.requests)


def test_a_model_adds_tags_and_removes_none(chat, reticent, model_calls, villa):
    model_calls(text="Eli earns 50,000", tags="people")
    options = {"visibility": "team", "tags": "payroll", "extraTags": "={{ $fromAI('tags') }}"}
    chat(
        [turn("Hi")],
        ai_tool=tool(
            reticent, "write", text="={{ $fromAI('text') }}", scope={"user": "ana"}, options=options
        ),
    )
    assert [sorted(note.tags) for note in villa.scope(user="ana").memories()] == [["payroll", "people"]]
    assert list(villa.scope(user="eli").memories()) == []


@pytest.mark.parametrize(
    ("operation", "collection", "field", "expression"),
    [
        ("write", "scope", "user", "$fromAI('user')"),
        ("write", "scope", "user", "$json.user"),
        ("write", "options", "visibility", "$fromAI('visibility')"),
        ("write", "options", "tags", "$fromai('tags')"),
        ("search", "options", "projects", "$fromAI('projects')"),
    ],
)
def test_a_model_may_not_choose_who_is_listening(
    chat, reticent, model, model_calls, store, operation, collection, field, expression
):
    model_calls(text="A note", user="ben", visibility="public", tags="none", projects="*")
    parameters = {"text" if operation == "write" else "query": "={{ $fromAI('text') }}"}
    parameters[collection] = {field: f"={{{{ {expression} }}}}"}
    chat([turn("Hi")], ai_tool=tool(reticent, operation, **parameters))
    assert f"A model could fill {collection}.{field}" in model.prompt
    assert list(store.scope().memories()) == list(store.scope(user="ben").memories()) == []
