"""How much of a conversation's prompts a provider could cache. Run: python -m benchmarks.prompt_cache"""

import json
from os.path import commonprefix
from pathlib import Path

from benchmarks.bench import scratch_server
from reticent import Reticent, Scope
from reticent.providers.tokenizer import get_tokenizer

_TURNS = 20
_STORIES = Path(__file__).parent / "stories" / "tuning.jsonl"
_SENTENCE = "Here is one more thing that may help with that. "


def repeated_share(scope: Scope, questions: list[str], reply: str) -> float:
    """Return the share of all the prompts' tokens that repeat the start of the prompt before."""
    count, before, repeated, total = get_tokenizer(None).count, "", 0, 0
    for question in questions:
        messages = scope.context(question, session="new").messages
        prompt = "".join(f"<|{message['role']}|>{message['content']}" for message in messages)
        repeated += count(commonprefix([before, prompt]))  # noqa: RUF071
        total += count(prompt)
        before = prompt
        scope.add_messages([{"content": question}, {"role": "assistant", "content": reply}], session="new")
    return repeated / total


def main() -> None:
    story = json.loads(_STORIES.read_text("utf-8").splitlines()[0])
    questions = [question["text"] for question in story["questions"]]
    questions = (questions * _TURNS)[:_TURNS]
    with scratch_server() as server, Reticent(server.database("cache")) as store:
        for sentences in (3, 20):
            scope = store.scope(user=f"user-{sentences}")
            scope.add_messages(
                {"content": m["text"], "role": m["role"], "session": m["session"], "at": m["at"]}
                for m in story["messages"]
            )
            share = repeated_share(scope, questions, _SENTENCE * sentences)
            print(f"Replies of {sentences} sentences: {share:.0%}")


if __name__ == "__main__":
    main()
