"""python -m benchmarks.profiles [--write] [--errors]

Trains on four fifths of sentences.txt and languages.txt, and reports on the rest. Then it trains on all of them, and
reports on the other files, which are never trained on. `--write` saves those weights in the package.
"""

import sys
import zlib
from collections import Counter
from pathlib import Path

from benchmarks.profiles.training import MODELS, Example, read_examples, save, train
from reticent.profiles.classifier import Weights
from reticent.profiles.models import FACETS
from reticent.profiles.statements import Utterance, find_spans

HERE = Path(__file__).parent


def report(title: str, examples: list[Example], weights: Weights) -> None:
    for family, model in (*MODELS.items(), ("words alone", None)):
        print(f"\n{title}, {len(examples)} messages, {family}\n{'facet':12} stated precision recall")
        right, found, stated = Counter[str](), Counter[str](), Counter[str]()
        results = find_spans([Utterance(example.text) for example in examples], model, weights)
        for example, spans in zip(examples, results, strict=True):
            facets = spans.keys() & set(FACETS)
            right.update(facets & example.stated)
            found.update(facets)
            stated.update(example.stated)
            if "--errors" in sys.argv and model and facets != example.stated:
                print(f"  {sorted(example.stated)} -> {sorted(facets)}: {example.text}")
        rows = [(facet, right[facet], found[facet], stated[facet]) for facet in FACETS]
        for name, hits, guesses, total in [*rows, ("all", right.total(), found.total(), stated.total())]:
            print(f"{name:12} {total:6} {hits / max(guesses, 1):9.2f} {hits / max(total, 1):6.2f}")


def is_held_out(example: Example) -> bool:
    return zlib.crc32(example.text.encode()) % 5 == 0


def main() -> None:
    examples = read_examples(HERE / "sentences.txt") + read_examples(HERE / "languages.txt")
    print(f"{len(examples)} sentences, of which {sum(bool(one.stated) for one in examples)} state a facet")
    held_out = [example for example in examples if is_held_out(example)]
    report("Held-out fifth", held_out, train([one for one in examples if not is_held_out(one)]))
    weights = train(examples)
    for name in ("messages.txt", "indirect.txt", "languages_held_out.txt"):
        report(name, read_examples(HERE / name), weights)
    if "--write" in sys.argv:
        save(weights)


if __name__ == "__main__":
    main()
