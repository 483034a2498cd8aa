"""Load a folder of architecture decision records, and answer a question about them."""

import argparse
import re
import sys
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from reticent import Reticent, ReticentError

STATUSES = {
    "accepted": ("accepted", "approved", "amended", "amends", "partly", "superseded", "supersedes"),
    "proposed": ("proposed", "pending", "draft"),
    "rejected": ("rejected",),
    "deprecated": ("deprecated",),
}


@dataclass
class Record:
    name: str
    text: str
    day: date
    status: str
    superseded_by: int | None


def read(path: Path) -> Record:
    raw = path.read_bytes()
    try:
        text = raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeError:
        sys.exit(f"{path} is not in UTF-8. Save it as that.")
    text = "\n".join(line.rstrip() for line in text.strip().splitlines())
    dated = re.search(r"(?im)^\W*date\W*:\W*(\d{4}-\d\d-\d\d)", text)
    section = re.search(r"(?ims)^(?:#+\s*|\W*?)status\b\W*?(\w.*?)(?=^#|\Z)", text)
    words = section[1].lower() if section else ""
    status = next((status for status, firsts in STATUSES.items() if words.startswith(firsts)), None)
    try:
        day = date.fromisoformat(dated[1] if dated else "")
    except ValueError:
        sys.exit(f"{path} needs a line with its date, such as 'Date: 2024-05-31'.")
    if status is None:
        sys.exit(f"{path} needs a '## Status' that begins with one of: {', '.join(STATUSES)}, superseded by.")
    # The number in a link's file name, or else the first one given.
    later = re.search(r"(?m)^superseded\s+by\b(?:.*?\]\((?:[^)]*/)?(\d+)|\D*(\d+))", words)
    if later is None and words.startswith("superseded"):
        sys.exit(f"{path} is superseded, but not by a numbered record. Write 'Superseded by 15'.")
    return Record(path.name, text, day, status, int(later[1] or later[2]) if later else None)


def read_all(folder: Path) -> dict[int, Record]:
    records: dict[int, Record] = {}
    for path in sorted(folder.glob("[0-9]*.md")):
        number = int(re.split(r"\D", path.name)[0])
        if number in records:
            sys.exit(f"{path.name} and {records[number].name} have the same number. Renumber one.")
        records[number] = read(path)
    for record in records.values():
        if record.superseded_by is not None and record.superseded_by not in records:
            sys.exit(f"{record.name} is superseded by record {record.superseded_by}, which is not there.")
    return records or sys.exit(f"{folder} holds no records with names such as 0001-title.md.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("question")
    parser.add_argument("--as-of", metavar="DAY", help="answer as of this day, such as 2018-01-31")
    given = parser.parse_args()
    records = read_all(given.folder)

    with Reticent() as store:
        team = store.scope(project=store.projects.put(str(given.folder.resolve())).id)

        def remember(record: Record, supersedes: str | None = None) -> str:
            # With its key and its date, a record that is loaded again changes nothing, or corrects itself.
            return team.remember(
                record.text,
                key=record.name,
                source=record.name,
                status=record.status,
                valid_from=record.day.isoformat(),
                supersedes=supersedes,
            ).id

        ids = {number: remember(record) for number, record in records.items()}
        for number, record in records.items():
            if record.superseded_by is not None:
                remember(records[record.superseded_by], supersedes=ids[number])

        for hit in team.recall(given.question, as_of=given.as_of, types=["decision"], limit=3):
            print(f"{hit.memory.valid_from:%Y-%m-%d}  {hit.memory.status:10}  {hit.memory.source}")


if __name__ == "__main__":
    try:
        main()
    except ReticentError as error:
        sys.exit(str(error))
