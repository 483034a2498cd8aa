"""Where providers differ: the length field, reasoning, and the shape of a reply."""

import pytest

from reticent import InvalidInput, Unavailable
from reticent.providers import breaker
from reticent.providers.chat import ChatModels
from reticent.settings import Settings
from tests.support.chat_model import Refuses, Sends

HI = [{"role": "user", "content": "Hi"}]
ONLY_REASONS = Sends({"reasoning": "Hmm", "content": "\n"}, finish_reason="length")
both = pytest.mark.parametrize("stream", [False, True])


def ask(scope, stream):
    answer = scope.ask("Hi", stream=stream)
    if not stream:
        return answer
    assert "".join(answer) == answer.answer.text
    return answer.answer


@pytest.mark.parametrize(
    ("host", "field"),
    [
        ("api.openai.com", "max_completion_tokens"),
        ("eu.api.openai.com", "max_completion_tokens"),
        ("mine.openai.azure.com", "max_completion_tokens"),
        ("mine.services.ai.azure.com", "max_completion_tokens"),
        ("api.mistral.ai", "max_tokens"),
    ],
)
def test_length_field_follows_from_the_host(host, field):
    """Nothing is sent."""
    assert ChatModels(Settings(llm_url=f"https://{host}/v1")).length_field == field


def test_settings_name_the_length_field_and_the_effort(open_asking, model):
    open_asking(llm_length_field="max_completion_tokens", llm_reasoning_effort="low").scope(user="ana").ask(
        "Hi"
    )
    sent = model.requests[0]
    assert (sent["max_completion_tokens"], sent["reasoning_effort"], "max_tokens" in sent) == (
        1024,
        "low",
        False,
    )


@both
def test_refused_length_field_is_replaced_once(asking, model, stream):
    model.script = [Refuses("max_tokens")]
    assert ask(asking.scope(user="ana"), stream).text == model.says
    assert [request.get("max_completion_tokens") for request in model.requests] == [None, 1024]
    model.script = [Refuses("max_tokens")] * 2
    with pytest.raises(InvalidInput, match="because of `max_tokens`"):
        ask(asking.scope(user="ana"), stream)


def test_tools_go_without_reasoning_if_they_must_unless_the_client_asked_for_it(client_for, model):
    chat, tools = client_for(user="ana").chat.completions, [{"type": "function", "function": {"name": "f"}}]
    model.script = [Refuses("reasoning_effort"), None, Refuses("reasoning_effort")]
    chat.create(model="auto", messages=HI, tools=tools)
    with pytest.raises(Exception, match="because of `reasoning_effort`"):
        chat.create(model="auto", messages=HI, tools=tools, reasoning_effort="high")
    assert [request.get("reasoning_effort") for request in model.requests] == [None, "none", "high"]


@both
def test_model_that_only_reasons_is_paid_for_and_the_next_is_tried(open_asking, model, stream):
    store = open_asking(llm_tiers={"standard": ["thinker"]})
    for name in ("thinker", "plain"):
        store.prices.put(name, input=1)
    model.by_model["thinker"] = ONLY_REASONS
    answer = ask(store.scope(user="ana"), stream)
    assert (answer.text, answer.model, answer.cost) == (model.says, "plain", pytest.approx(0.002))


@both
def test_empty_answer_is_an_error_that_says_why(asking, model, stream):
    ana = asking.scope(user="ana")
    model.script = [ONLY_REASONS, Sends({"content": ""}, finish_reason="content_filter")]
    for cause in ("used up its output tokens.*max_output_tokens", "filter"):
        with pytest.raises(Unavailable, match=cause):
            ask(ana, stream)
    assert ana.messages() == []


def test_reasoning_is_passed_on_before_the_answer_begins(client_for, model):
    model.script = [Sends({"reasoning_content": "Hmm"}, stalls=True)]
    with client_for(user="ana").chat.completions.create(model="auto", messages=HI, stream=True) as chunks:
        assert next(chunks).choices[0].delta.reasoning_content == "Hmm"


@both
def test_content_may_be_a_list_of_parts(asking, model, stream):
    parts = [
        {"type": "thinking", "thinking": [{"type": "text", "text": "Hmm"}]},
        {"type": "text", "text": "Yes"},
    ]
    model.script = [Sends({"content": parts}, [{"content": [part]} for part in parts])]
    ana = asking.scope(user="ana")
    assert ask(ana, stream).text == ana.messages()[-1].text == "Yes"


@both
def test_custom_tool_call_is_stored_whole(client_for, ana, model, stream):
    call = {"id": "c", "type": "custom", "custom": {"name": "sql", "input": "SELECT 1"}}
    pieces = [{**call, "custom": {"name": "sql", "input": "SELECT"}}, {"custom": {"input": " 1"}}]
    model.script = [Sends({"tool_calls": [call]}, [{"tool_calls": [{"index": 0, **one}]} for one in pieces])]
    list(client_for(user="ana").chat.completions.create(model="auto", messages=HI, stream=stream))
    assert ana.messages()[-1].tool_calls == [call]


def test_cache_marks_stay_also_on_a_message_that_was_forgotten(client_for, ana, model):
    chat, mark = client_for(user="ana").chat.completions, {"cache_control": {"type": "ephemeral"}}
    history = [{"role": "user", "content": [{"type": "text", "text": "My PIN is 4411", **mark}]}]
    chat.create(model="auto", messages=history, extra_body=mark)
    assert (
        model.requests[0]["cache_control"]
        == model.requests[0]["messages"][-1]["content"][-1]["cache_control"]
    )
    ana.forget(ana.messages()[0].id)
    chat.create(model="auto", messages=[*history, {"role": "assistant", "content": "Noted"}, *HI])
    assert ("4411" in model.prompt, "ephemeral" in model.prompt) == (False, True)


def test_input_that_a_provider_flags_opens_no_breaker(asking, model):
    model.script = [403, 404] * breaker.FAILURE_THRESHOLD
    while model.script:
        with pytest.raises(Unavailable, match="answered 40"):
            asking.scope(user="ana").ask("Hi")
    assert asking.scope(user="ben").ask("Hi").text == model.says


def test_cost_comes_from_the_list_price_and_counts_cached_tokens(open_asking, model):
    store = open_asking(llm_model="gpt-6-luna")
    [price] = [price for price in store.prices.list() if price.model == "gpt-6-luna"]
    ana = store.scope(user="ana")
    full = ana.ask("Hi", budget=0.01).cost
    assert full == pytest.approx((1000 * price.input + 100 * price.output) / 1e6)
    model.usage = {**model.usage, "prompt_tokens_details": {"cached_tokens": 900}}
    assert 0 < ana.ask("Hi").cost < full
    store.prices.put("gpt-6-luna", input=1000)
    assert ana.ask("Hi").cost == pytest.approx(1)
