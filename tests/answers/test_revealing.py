"""Both error rates of the rule that decides which answers go with a forgotten memory. Run with -s to see them."""

from pathlib import Path

import pytest

_TEXT = Path(__file__).with_name("revealing_pairs.txt").read_text(encoding="utf-8")
BLOCKS = [[(line[0], line[2:]) for line in block.splitlines()] for block in _TEXT.strip().split("\n\n")[1:]]


def errors(ana, blocks, kind):
    """Return the revealing answers that stay, and the unrelated ones that go."""
    stayed, went = [], []
    for (_, text), *answers in blocks:
        if kind == "note":
            memory = ana.remember(text)
        else:
            [memory] = ana.add_messages([{"content": text}], session="earlier")
        stored = ana.add_messages(
            {"content": answer, "role": "assistant", "derived_from": [memory.id]} for _, answer in answers
        )
        gone = ana.forget(memory.id).derived
        for (label, answer), one in zip(answers, stored, strict=True):
            if (label == "+") != (one.id in gone):
                (stayed if label == "+" else went).append(answer)
    return stayed, went


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["note", "message"])
@pytest.mark.parametrize("part", ["tuning", "held_out"])
def test_revealing_answers_go_and_unrelated_ones_stay(ana, part, kind):
    blocks = BLOCKS[part == "held_out" :: 2]
    each = 2 * len(blocks)

    stayed, went = errors(ana, blocks, kind)

    print(f"\n{part}, {kind}: {len(stayed)} of {each} revealing stayed, {len(went)} of {each} unrelated went")
    assert len(stayed) <= 0.03 * each, stayed
    assert len(went) <= 0.10 * each, went
