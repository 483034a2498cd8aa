"""python -m benchmarks.requests [--write] [CASES.jsonl ...]

Reports on the sets that were used for tuning, and on the held_out.txt files, which were not. `--write` first trains on
training.txt and the former, and saves the weights in the package. For each file of cases, as for `reticent eval`, it
counts the users' requests.
"""

import gzip
import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.profiles.training import EMBEDDING
from benchmarks.requests.training import ordinary_statements, read_examples, train
from reticent.requests.english.classifier import Embed
from reticent.requests.languages.lexicon import LANGUAGES
from reticent.requests.people import is_mention_of_another
from reticent.requests.request import Request, Turn
from reticent.requests.understanding import understand

HERE = Path(__file__).parent
TUNED_ON = ("plain.txt", "loose.txt", "typed.txt")


def kinds_in(text: str, embed: Embed | None) -> set[str]:
    return {
        one.kind for one in understand(text, embed=embed) if not is_mention_of_another(one.addressee, None)
    }


def measure(name: str, embed: Embed | None) -> Counter[str]:
    """Count the held-out requests and near misses, and how many of each are followed."""
    counts = Counter[str]()
    for text, kind in read_examples(HERE / name):
        kinds = kinds_in(text, embed)
        if kind == "none":
            counts.update({"near misses": 1, "near misses followed": int(bool(kinds))})
        else:
            counts.update({"requests": 1, "requests recognised": int(kinds == {kind})})
    return counts


def requests_in(messages: list[dict[str, str]]) -> Iterator[tuple[dict[str, str], list[Request]]]:
    for place, message in enumerate(messages):
        if message["role"] == "user":
            earlier = [
                Turn(
                    one["id"],
                    one["text"],
                    one["role"] == "user" and one.get("speaker") == message.get("speaker"),
                )
                for one in messages[max(place - 6, 0) : place]
            ]
            yield message, understand(message["text"], earlier, EMBEDDING.texts)


def main() -> None:
    if "--write" in sys.argv:
        examples = [one for name in ("training.txt", *TUNED_ON) for one in read_examples(HERE / name)]
        examples += ordinary_statements()
        train(examples)
        print(f"Trained on {len(examples)} sentences")
    for name in (*TUNED_ON, "held_out.txt"):
        print(f"{name}, default embedder:", dict(measure(name, EMBEDDING.texts)))
        print(f"{name}, another embedder:", dict(measure(name, None)))
    for language in LANGUAGES:
        print(f"{language}:", dict(measure(f"languages/{language}_held_out.txt", None)))
    for path in (argument for argument in sys.argv[1:] if argument != "--write"):
        counts = Counter[str]()
        with (gzip.open if path.endswith(".gz") else open)(path, "rt", encoding="utf-8") as lines:
            for line in lines:
                for _, requests in requests_in(json.loads(line).get("messages", [])):
                    counts.update(["messages", *{request.kind for request in requests}])
        print(f"{path}:", dict(counts))


if __name__ == "__main__":
    main()
