from pathlib import Path

import pytest

from reticent.evaluation.cases import read_cases
from reticent.evaluation.matching import Searchable

STORIES = Path(__file__).parents[2] / "benchmarks" / "stories"


@pytest.mark.parametrize("half", ["tuning", "held_out", "changes", "languages_tuning", "languages_held_out"])
def test_story_labels_agree_with_their_messages(half):
    cases = read_cases(STORIES / f"{half}.jsonl")

    assert len(cases) == 6
    for case in cases:
        assert not case.unknown_fields
        texts = {message.id: Searchable(message.text) for message in case.messages}
        for question in case.questions:
            assert question.is_labelled
            for value in question.values:
                assert any(value in texts[id] for id in question.evidence), value
            for value in question.outdated:
                assert any(value in text for id, text in texts.items() if id not in question.evidence), value
