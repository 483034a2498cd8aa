"""Converts LoCoMo's locomo10.json or LongMemEval's longmemeval_s.json into cases for `reticent eval`.

Usage: python -m benchmarks.convert ORIGINAL > cases.jsonl
"""

import json
import re
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

_UNANSWERABLE = 5


def locomo(sample: dict[str, Any]) -> dict[str, Any]:
    talk = sample["conversation"]
    messages = [
        {
            "id": turn["dia_id"],
            "session": session,
            "at": _moment(talk[f"{session}_date_time"], "%I:%M %p on %d %B, %Y"),
            "speaker": turn["speaker"],
            "role": "user",
            "text": turn["text"] + (f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""),
        }
        for session in talk
        if re.fullmatch(r"session_\d+", session)
        for turn in talk[session]
    ]
    known = {message["id"] for message in messages}
    questions = [
        {
            "text": question["question"],
            "type": str(question["category"]),
            "answer": str(question.get("answer", "")),
            # A few labels hold several ids in one string, or one that is in no session.
            "evidence": [id for id in re.findall(r"D\d+:\d+", " ".join(question["evidence"])) if id in known],
        }
        for question in sample["qa"]
        if question["category"] != _UNANSWERABLE
    ]
    return {"case": sample["sample_id"], "messages": messages, "questions": questions}


def longmemeval(item: dict[str, Any]) -> dict[str, Any]:
    layout = "%Y/%m/%d (%a) %H:%M"
    messages, evidence = [], []
    for number, (session, date) in enumerate(
        zip(item["haystack_sessions"], item["haystack_dates"], strict=True)
    ):
        for place, turn in enumerate(session):
            said = {
                "session": f"s{number}",
                "at": _moment(date, layout),
                "role": turn["role"],
                "text": turn["content"],
            }
            messages.append({"id": f"{number}:{place}", **said})
            evidence += [f"{number}:{place}"] if turn.get("has_answer") else []
    question = {
        "text": item["question"],
        "at": _moment(item["question_date"], layout),
        "type": item["question_type"],
        "answer": str(item["answer"]),
        "evidence": evidence,
    }
    return {"case": item["question_id"], "messages": messages, "questions": [question]}


def _moment(text: str, layout: str) -> str:
    return datetime.strptime(text, layout).replace(tzinfo=UTC).isoformat()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    for original in json.loads(Path(sys.argv[1]).read_bytes()):
        print(json.dumps(locomo(original) if "conversation" in original else longmemeval(original)))
