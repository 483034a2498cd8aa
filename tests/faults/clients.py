"""HTTP clients that write through faults, and keep a record of what they were told."""

import itertools
import random
import threading
import time
import uuid
from collections import Counter
from dataclasses import dataclass, field

import httpx2
import psycopg

from tests.support import interfaces, postgres

STEPS = ("batch", "messages", "revise", "rate", "import", "ingest", "use", "erase")
MARK = r"p\d+x\d+[a-z]+\d+"
_WORDS = [
    "roof",
    "gate",
    "pool",
    "oven",
    "piano",
    "ferry",
    "tulip",
    "ledger",
    "violin",
    "cellar",
    "orchard",
    "anchor",
    "saddle",
    "lantern",
]
_STORED = """
    SELECT count(DISTINCT mark) FROM reticent.memories, regexp_matches(text, %s, 'g') mark
    WHERE user_id = %s AND kind <> 'summary'
"""


@dataclass
class Person:
    """What the store has acknowledged of one user. Each text carries a mark that no other has."""

    id: str
    marks: set[str] = field(default_factory=set)
    histories: dict[str, list[str]] = field(default_factory=dict)
    confidences: dict[str, float] = field(default_factory=dict)
    erasure: str | None = None


@dataclass
class Traffic:
    """What the clients share with whoever causes the faults."""

    url: str
    keys: dict[str, str]
    address: str | None = None
    people: list[Person] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    events: list[str] = field(default_factory=list)
    begun: dict[str, float] = field(default_factory=dict)
    took: dict[str, float] = field(default_factory=dict)
    stopping: threading.Event = field(default_factory=threading.Event)

    def counts(self):
        return Counter(self.events)


class Client:
    def __init__(self, traffic, number, seed):
        self._traffic = traffic
        self._number = number
        self._random = random.Random(f"{seed} {number}")
        self._http = httpx2.Client(timeout=120, trust_env=False)

    def run(self):
        with self._http:
            for turn in itertools.count():
                self._traffic.people.append(person := Person(f"p{self._number}x{turn}"))
                for _ in self._life(person, is_erased=(self._number + turn) % 2):
                    if self._traffic.stopping.is_set():
                        return

    def _life(self, person, is_erased):
        user = {"user": person.id}
        texts = self._texts(person, "n", 2, 48)
        body = {**user, "notes": [{"text": text, "confidence": 0.5} for text in texts.values()]}
        notes = self._send("batch", "/memories/batch", whole=(person, "n", texts), json=body)["items"]
        person.marks |= set(texts)
        yield

        first = next(iter(texts))
        ((mark, text),) = self._texts(person, "r", 1, 1).items()
        self._send("revise", f"/memories/{notes[0]['id']}", method="PATCH", json={**user, "text": text})
        person.marks ^= {first, mark}
        person.histories[notes[0]["id"]] = [texts[first], text]
        self._send("rate", f"/memories/{notes[1]['id']}/rate", json={**user, "stars": 5})
        person.confidences[notes[1]["id"]] = 0.55
        yield

        # They have no `ref`, so only the Idempotency-Key keeps a retry from doubling them.
        texts = self._texts(person, "m", 2, 48)
        body = {**user, "session": "talk", "messages": [{"content": text} for text in texts.values()]}
        self._send("messages", "/messages", whole=(person, "m", texts), json=body)
        person.marks |= set(texts)
        self._send("use", "/recall", json={**user, "query": "roof", "kinds": ["message"], "use": True})
        yield

        texts = self._texts(person, "i", 5, 30)
        chat = "\n".join(f"13/01/2024, 09:{at:02} - Ben: {text}" for at, text in enumerate(texts.values()))
        self._send("import", "/imports", data=user, files={"file": ("chat.txt", chat.encode())})
        person.marks |= set(texts)
        yield

        earlier = set()
        for edition in "de":
            texts = self._texts(person, edition, 2, 10)
            pages = "\n\n".join(f"# Part {at}\n\n{text}" for at, text in enumerate(texts.values()))
            files = {"file": (f"{self._number}.md", pages.encode())}
            self._send("ingest", "/documents", whole=(person, edition, texts), data=user, files=files)
            person.marks = person.marks - earlier | set(texts)
            earlier = set(texts)
            yield

        if is_erased:
            self._erase(person)
            yield

    def _erase(self, person):
        body = {"user": person.id, "reason": "Asked for it", "legal_basis": "consent"}
        id = self._send("request", "/erasures", json=body)["id"]
        self._send("approve", f"/erasures/{id}/approve", key="officer")

        def is_cut_off():
            """Such a purge is not asked for again, so that the job has to finish it."""
            status = self._value("SELECT status FROM reticent.erasures WHERE id = %s", id)
            return status in ("executed", "purging")

        body = {"immediately": True}
        if not self._send("erase", f"/erasures/{id}/execute", key="officer", unless=is_cut_off, json=body):
            self._traffic.events.append("purges cut off")
        person.erasure = id

    def _texts(self, person, letter, least, most):
        marks = [f"{person.id}{letter}{at}" for at in range(self._random.randint(least, most))]
        return {mark: f"{' '.join(self._random.sample(_WORDS, 4))} {mark}" for mark in marks}

    def _send(self, step, path, *, method="POST", key="writer", whole=None, unless=None, **content):
        """Repeat the request until it is acknowledged."""
        traffic, deadline = self._traffic, time.monotonic() + 600
        headers = {"Authorization": f"Bearer {traffic.keys[key]}", "Idempotency-Key": str(uuid.uuid4())}
        for attempt in itertools.count():
            address = interfaces.wait_for(lambda: traffic.address, 300)
            traffic.begun[step] = began = time.monotonic()
            try:
                answer = self._http.request(method, f"{address}/v1{path}", headers=headers, **content)
            except httpx2.TransportError as error:
                failure = repr(error)
            else:
                if answer.is_success:
                    break
                if step == "import" and answer.status_code == 409 and "new key" in answer.text:
                    # Another client's erasure ran between the attempts, so the import is not resumed by itself.
                    headers["Idempotency-Key"] = str(uuid.uuid4())
                else:
                    assert answer.status_code == 503, f"{step}: {answer.text}"
                failure = answer.text
            assert time.monotonic() < deadline, f"{step} never got through: {failure}"
            if attempt == 0:
                traffic.events.append("requests failed")
            if whole:
                self._check_whole(step, *whole)
            if unless and unless():
                return None
            time.sleep(0.1)
        if attempt == 0 and answer.elapsed.total_seconds() < 2:
            traffic.took[step] = time.monotonic() - began
        traffic.events.append("requests acknowledged")
        if answer.headers.get("Idempotent-Replayed"):
            traffic.events.append("retries of what had been applied")
        return answer.json()

    def _check_whole(self, step, person, letter, texts):
        """Before the retry, which would cover up a half."""
        stored = self._value(_STORED, rf"{person.id}{letter}\d+", person.id)
        self._traffic.events.append("failed batches and documents looked at")
        if stored not in (0, len(texts)):
            self._traffic.problems.append(f"{step} of {person.id} is half there: {stored} of {len(texts)}")

    def _value(self, statement, *arguments):
        def answered():
            try:
                return postgres.query(self._traffic.url, statement, arguments)
            except psycopg.OperationalError:
                time.sleep(0.2)

        return interfaces.wait_for(answered, 300)[0][0]
