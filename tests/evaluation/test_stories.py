from pathlib import Path

import pytest

from reticent.evaluation.cases import read_cases
from reticent.evaluation.matching import Searchable

STORIES = Path(__file__).parents[2] / "benchmarks" / "stories"


@pytest.mark.parametrize("path", sorted(STORIES.iterdir()), ids=lambda path: path.stem)
def test_story_labels_agree_with_their_messages(path):
    cases = read_cases(path)

    assert len(cases) >= 4
    for case in cases:
        assert not case.unknown_fields
        texts = {message.id: Searchable(message.text) for message in case.messages}
        for question in case.questions:
            assert question.is_labelled
            assert texts.keys() >= set(question.evidence)
            for value in question.values:
                assert any(value in texts[id] for id in question.evidence), value
            for value in question.outdated:
                assert any(value in text for id, text in texts.items() if id not in question.evidence), value
