"""What chat history and named audiences cost: the same messages in one audience, and spread over a thousand."""

from typing import Any

from benchmarks.bench import Server, in_turns, say, settle, summary
from reticent import Reticent, Scope
from reticent.evaluation.cases import Case

_CHANGES = 1_000
_GUESTS = [f"guest{number}" for number in range(_CHANGES)]
_QUESTIONS = 200
# Each shape, and the one that it is compared with.
_BASELINES = {
    "joins_and_leaves": "no_joins",
    "joins_read_alone": "no_joins",
    "joins_with_shared_history": "full_from_the_start",
    "many_audiences": "one_audience",
}


def run(server: Server, cases: list[Case]) -> dict[str, Any]:
    url, figures = server.database("audiences"), {}
    messages = [
        {"content": m.text, "speaker": m.speaker, "at": m.at, "session": f"{number}-{m.session}"}
        for number, case in enumerate(cases)
        for m in case.messages
    ]
    questions = list({q.text: q for case in cases for q in case.questions}.values())[:_QUESTIONS]
    for size in (_CHANGES, len(messages)):
        say(f"Loading {size:,} messages in each shape")
        # A tenant for each shape, so that no shape finds its query's embedding in the cache.
        stores = {name: Reticent(url, tenant=f"{name}{size}") for name in {*_BASELINES, *_BASELINES.values()}}
        scopes = {name: _load(store, name, messages[:size]) for name, store in stores.items()}
        settle(url)
        timed = in_turns({name: lambda q, s=s: s.recall(q.text) for name, s in scopes.items()}, questions)
        medians = {
            name: summary(seconds for seconds, _ in calls)["median_ms"] for name, calls in timed.items()
        }
        figures[size] = {"median_ms": medians} | {
            n: medians[n] / medians[base] for n, base in _BASELINES.items()
        }
        for store in stores.values():
            store.close()
    return figures


def _load(store: Reticent, shape: str, messages: list[dict[str, Any]]) -> Scope:
    store.groups.put("guests", members=_GUESTS)
    store.users.put("ana", role="employee")
    if shape.endswith(("audience", "audiences")):
        readers = _GUESTS if shape == "many_audiences" else _GUESTS[:1]
        scope = store.scope(user="ana")
        scope.add_messages(
            m | {"audience": {"users": [readers[n % len(readers)]]}} for n, m in enumerate(messages)
        )
        return scope

    store.chats.put("chat", participants=["ana", "eli", *(_GUESTS if shape == "full_from_the_start" else ())])
    room = store.scope(user="ana", chat="chat")
    if not shape.startswith("joins"):
        room.add_messages(messages)
        return room
    for number, guest in enumerate(_GUESTS):
        store.chats.add("chat", guest)
        room.add_messages(
            messages[number * len(messages) // _CHANGES : (number + 1) * len(messages) // _CHANGES]
        )
        if shape == "joins_and_leaves":
            store.chats.remove("chat", guest)
    if shape == "joins_with_shared_history":
        store.chats.put("chat", history="shared")
    return store.scope(user="ana") if shape == "joins_read_alone" else room
