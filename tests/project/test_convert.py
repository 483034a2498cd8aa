"""The converter of the public data sets, on small files written in their shapes."""

import json
import subprocess
import sys
from datetime import UTC, datetime

from reticent.evaluation.cases import read_cases
from tests.support import ROOT


def converted(original, folder):
    (folder / "original.json").write_text(json.dumps([original]))
    with (folder / "cases.jsonl").open("w") as cases:
        command = [sys.executable, "-m", "benchmarks.convert", folder / "original.json"]
        subprocess.run(command, cwd=ROOT, stdout=cases, check=True)
    [case] = read_cases(folder / "cases.jsonl")
    return case


def test_locomo_keeps_captions_and_answerable_questions(tmp_path):
    talk = {
        "speaker_a": "Ana",
        "session_1_date_time": "1:56 pm on 8 May, 2023",
        "session_1": [
            {"dia_id": "D1:1", "speaker": "Ana", "text": "Look!", "blip_caption": "a puppy"},
            {"dia_id": "D1:2", "speaker": "Ben", "text": "Sweet."},
        ],
    }
    questions = [
        {"question": "What did Ana show?", "answer": "a dog", "category": 4, "evidence": ["D1:1; D9:9"]},
        {"question": "What did Ben show?", "category": 5, "evidence": ["D1:2"]},
    ]
    case = converted({"sample_id": "c", "conversation": talk, "qa": questions}, tmp_path)
    assert [message.text for message in case.messages] == ["Look! [image: a puppy]", "Sweet."]
    assert case.messages[0].at == datetime(2023, 5, 8, 13, 56, tzinfo=UTC)
    assert [question.evidence for question in case.questions] == [["D1:1"]]


def test_longmemeval_marks_the_turn_that_has_the_answer(tmp_path):
    item = {
        "question_id": "q",
        "question": "How old is my dog?",
        "question_type": "single-session-user",
        "question_date": "2023/05/30 (Tue) 23:40",
        "answer": 3,
        "haystack_dates": ["2023/05/20 (Sat) 02:21"],
        "haystack_sessions": [
            [
                {"role": "assistant", "content": "Hi"},
                {"role": "user", "content": "Rex is 3", "has_answer": True},
            ]
        ],
    }
    case = converted(item, tmp_path)
    [question] = case.questions
    assert (question.evidence, question.answer) == ([case.messages[1].id], "3")
    assert question.at == datetime(2023, 5, 30, 23, 40, tzinfo=UTC)
