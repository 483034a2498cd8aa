"""A server on loopback under many clients: its speed, its memory, its fairness between tenants, and its refusals."""

import asyncio
import itertools
import json
import os
import random
import re
import subprocess
import time
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from tempfile import TemporaryFile
from typing import Any

import psycopg

from benchmarks.bench import Server, say, settle
from benchmarks.peers import System, database_name, variables_of
from benchmarks.peers.environments import RELEASE, python_of
from reticent.evaluation.cases import Case, Entry
from reticent.settings import Settings

CLIENTS = 64
_FIRST_MESSAGES = 100
_IMPORTS = 4
_IMPORT_LINES = 1_000
_SAMPLES = 30
_TURNS = 4
_SIZES = {"resident": b"process_resident_memory_bytes", "cache": b"reticent_cache_bytes"}
_OWNER = re.compile(rb"owner(\d+)x")


class Connection:
    """HTTP/1.1 by hand: a library's client would take as much of two cores as the server does."""

    def __init__(self, port: int, key: str) -> None:
        self._port, self._key = port, key
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def send(self, route: str, body: Any = None, kind: str = "application/json") -> tuple[int, bytes]:
        """The status is 0 if the connection broke."""
        content = b"" if body is None else body if isinstance(body, bytes) else json.dumps(body).encode()
        head = f"{route} HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer {self._key}\r\n"
        if route in ("POST /v1/memories", "POST /v1/messages"):
            head += f"Idempotency-Key: {uuid.uuid4()}\r\n"
        head += f"Content-Type: {kind}\r\nContent-Length: {len(content)}\r\n\r\n"
        try:
            self._streams = self._streams or await asyncio.open_connection("127.0.0.1", self._port)
            reader, writer = self._streams
            writer.write(head.encode() + content)
            answer = await reader.readuntil(b"\r\n\r\n")
            length = int(answer.lower().partition(b"content-length: ")[2].partition(b"\r")[0] or 0)
            return int(answer[9:12]), await reader.readexactly(length)
        except (OSError, asyncio.IncompleteReadError):
            self.close()
            return 0, b""

    def close(self) -> None:
        if self._streams is not None:
            self._streams[1].close()
            self._streams = None


@dataclass
class Tally:
    seconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    errors: Counter[str] = field(default_factory=Counter)
    leaks: int = 0

    async def ask(self, connection: Connection, user: int, kind: str, route: str, body: Any = None) -> bytes:
        began = time.perf_counter()
        status, answer = await connection.send(route, body)
        self.seconds[kind].append(time.perf_counter() - began)
        owners = {int(owner) for owner in _OWNER.findall(answer)}
        self.leaks += bool(owners - {user})
        # Every answer holds some of the user's own text, so an empty one cannot pass for a clean one.
        if status not in (200, 201) or user not in owners:
            self.errors[f"{route.partition('?')[0]}: {status}"] += 1
        return answer

    async def forget(self, connection: Connection, user: int, written: Any) -> None:
        for memory in written.get("items", [written]):
            began = time.perf_counter()
            status, _ = await connection.send(f"DELETE /v1/memories/{memory.get('id')}?user=user{user}")
            self.seconds["forgets"].append(time.perf_counter() - began)
            if status != 204:
                self.errors[f"DELETE /v1/memories: {status}"] += 1

    def figures(self, elapsed: float) -> dict[str, Any]:
        return {
            "per_second": sum(map(len, self.seconds.values())) / elapsed,
            **{kind: percentiles(seconds) for kind, seconds in sorted(self.seconds.items())},
            "errors": dict(self.errors),
            "leaks": self.leaks,
        }


@dataclass
class Bench:
    url: str
    port: int
    keys: dict[str, str]
    texts: list[str]
    questions: list[str]
    is_level: bool = False
    rounds: Iterator[int] = field(default_factory=itertools.count)

    def connect(self, tenant: str = "default") -> Connection:
        return Connection(self.port, self.keys[tenant])

    async def client(self, user: int, tally: Tally, until: float, *, only_recall: bool = False) -> None:
        """Of its calls, 60% recall, 10% list messages, 20% add a message and 10% a note. It never pauses."""
        connection, dice, who = (
            self.connect(),
            random.Random(f"{user} {next(self.rounds)}"),
            {"user": f"user{user}"},
        )
        while time.monotonic() < until:
            roll, text = 0 if only_recall else dice.random(), f"{dice.choice(self.texts)} owner{user}x"
            call: tuple[Any, ...]
            if roll < 0.6:
                call = ("reads", "POST /v1/recall", {**who, "query": dice.choice(self.questions)})
            elif roll < 0.7:
                call = ("reads", f"GET /v1/messages?user=user{user}&limit=20")
            elif roll < 0.9:
                call = ("writes", "POST /v1/messages", {**who, "messages": [{"content": text}]})
            else:
                call = ("writes", "POST /v1/memories", {**who, "text": text})
            answer = await tally.ask(connection, user, *call)
            if self.is_level and call[0] == "writes":
                await tally.forget(connection, user, json.loads(answer or "{}"))
        connection.close()

    async def clients(self, count: int, seconds: float, *, only_recall: bool = False) -> dict[str, Any]:
        tally = Tally()
        return tally.figures(await self.run_clients(tally, count, seconds, only_recall=only_recall))

    async def run_clients(
        self, tally: Tally, count: int, seconds: float, *, only_recall: bool = False
    ) -> float:
        """Return the seconds until the last client had its last answer."""
        began = time.monotonic()
        until = began + seconds
        await asyncio.gather(*(self.client(n, tally, until, only_recall=only_recall) for n in range(count)))
        return time.monotonic() - began

    async def memory(self, seconds: float) -> dict[int, dict[str, float]]:
        """The users' vectors grow with their writes, so the cache that keeps them is shown too."""
        connection, began, samples = self.connect(), time.monotonic(), {}
        for number in range(1, _SAMPLES + 1):
            await asyncio.sleep(began + seconds * number / _SAMPLES - time.monotonic())
            _, metrics = await connection.send("GET /metrics")
            sizes = dict(re.findall(rb"^(\w+_bytes) (\S+)", metrics, re.MULTILINE))
            samples[round(time.monotonic() - began)] = {
                name: round(float(sizes.get(metric, "nan")) / 2**20, 1) for name, metric in _SIZES.items()
            }
        connection.close()
        return samples

    async def beside_imports(self, seconds: float) -> dict[str, Any]:
        alone = await self.clients(1, seconds, only_recall=True)
        numbers, statuses, began = itertools.count(), Counter[int](), time.monotonic()

        async def importer() -> None:
            connection = self.connect("bulk")
            while time.monotonic() < began + seconds:
                form = self._upload(next(numbers))
                status, _ = await connection.send(
                    "POST /v1/imports", form, "multipart/form-data; boundary=cut"
                )
                statuses[status] += 1
            connection.close()

        beside, *_ = await asyncio.gather(
            self.clients(1, seconds, only_recall=True), *(importer() for _ in range(_IMPORTS))
        )
        rate = statuses[200] * _IMPORT_LINES / (time.monotonic() - began)
        return {"alone": alone, "beside": beside, "import_statuses": statuses, "imported_per_second": rate}

    async def refusals(self) -> dict[str, Any]:
        """Fill the server with writes that wait for a lock, and time the answers to more of them."""
        most, note, figures = Settings.of({}).max_requests, {"user": "waiting", "text": "Held up"}, {}
        connections, held = [], []
        with psycopg.connect(self.url) as locking:
            for tenant in self.keys:
                locking.execute("SELECT reticent._lock_tenant(%s, true)", [tenant])
            for tenant in self.keys:
                batch = [self.connect(tenant) for _ in range(most)]
                sending = [asyncio.create_task(one.send("POST /v1/memories", note)) for one in batch]
                # The first refusal shows that the server is full.
                await asyncio.wait(sending, return_when=asyncio.FIRST_COMPLETED)
                await asyncio.sleep(2)
                connections += [*batch, probe := self.connect(tenant)]
                held += sending
                seconds = defaultdict(list)
                for _ in range(100):
                    began = time.perf_counter()
                    status, _ = await probe.send("POST /v1/memories", note)
                    seconds[status].append(time.perf_counter() - began)
                figures |= {str(status): percentiles(some) for status, some in seconds.items()}
            ready, _ = await probe.send("GET /readyz")
        statuses = Counter(status for status, _ in await asyncio.gather(*held))
        for connection in connections:
            connection.close()
        return {**figures, "readyz_meanwhile": ready, "statuses_of_the_flood": statuses}

    def _upload(self, number: int) -> bytes:
        texts = random.Random(number).choices(self.texts, k=_IMPORT_LINES)
        lines = "\n".join(json.dumps({"text": f"{text} ({n})"}) for n, text in enumerate(texts))
        part = "--cut\r\nContent-Disposition: form-data; name="
        return (
            f'{part}"user"\r\n\r\nimporter{number}\r\n{part}"file"; filename="a.jsonl"\r\n\r\n{lines}\r\n--cut--\r\n'
        ).encode()


def percentiles(seconds: list[float]) -> dict[str, float]:
    ordered = sorted(seconds)
    ranks = {f"p{rank}_ms": round(1000 * ordered[len(ordered) * rank // 100], 1) for rank in (50, 95, 99)}
    return {"count": len(ordered), **ranks}


@contextmanager
def serving(url: str, name: str, *flags: str) -> Iterator[int]:
    quiet = {"RETICENT_LOG_LEVEL": "warning", "RETICENT_SERVE_JOBS": "false"}
    env = {**variables_of(name), **quiet, "RETICENT_DATABASE_URL": url}
    command = [python_of(name), "-m", "reticent", "serve", "--port", "0", *flags]
    with TemporaryFile("w+") as log, subprocess.Popen(command, stderr=log, env=env) as process:
        try:
            while not (found := re.search(rb"listening on \S+:(\d+)\D", os.pread(log.fileno(), 2**16, 0))):
                if process.poll() is not None:
                    raise SystemExit(os.pread(log.fileno(), 2**16, 0).decode())
                time.sleep(0.1)
            yield int(found[1])
        finally:
            process.terminate()


@contextmanager
def _bench(
    server: Server, cases: list[Case], name: str, part: str, is_level: bool, *flags: str
) -> Iterator[Bench]:
    """Fill a database with the system's own code, so that it has that version's schema, and serve it."""
    say(f"Load: storing {_FIRST_MESSAGES} messages for each of {CLIENTS} users of {name}")
    url = server.database(database_name(name, part))
    texts = [message.text for case in cases for message in case.messages]
    questions = [question.text for case in cases for question in case.questions]
    with System(name, url, server.folder) as system:
        keys = {tenant: system.each("create_key", [[tenant]])[0][1] for tenant in ("bulk", "default")}
        for user in range(CLIENTS):
            chosen = random.Random(user).choices(texts, k=_FIRST_MESSAGES)
            messages = [Entry(id=str(n), text=f"{text} owner{user}x") for n, text in enumerate(chosen)]
            system.each("load", [[f"user{user}", [message.model_dump() for message in messages]]])
    settle(url)
    with serving(url, name, *flags) as port:
        yield Bench(url, port, keys, texts, questions, is_level)


def beside_release(
    server: Server, cases: list[Case], seconds: float, *, is_level: bool = False
) -> dict[str, Any]:
    """Today's server, with one process and with two, and the release's take turns, for `seconds` each in all."""

    async def measured(benches: dict[str, Bench]) -> dict[str, Any]:
        tallies, elapsed = {name: Tally() for name in benches}, dict.fromkeys(benches, 0.0)
        for bench in benches.values():
            await bench.clients(CLIENTS, 1)
        say(f"Load: {CLIENTS} clients for {seconds:g} seconds on each server")
        for name in [*benches, *reversed(benches)] * (_TURNS // 2):
            elapsed[name] += await benches[name].run_clients(tallies[name], CLIENTS, seconds / _TURNS)
        figures = {name: tally.figures(elapsed[name]) for name, tally in tallies.items()}
        rates = {name: figures[name]["per_second"] for name in benches}
        return {**figures, "ratios": {name: rate / rates[RELEASE] for name, rate in rates.items()}}

    with (
        _bench(server, cases, "reticent", "beside", is_level) as today,
        _bench(server, cases, "reticent", "two", is_level, "--processes", "2") as two,
        _bench(server, cases, RELEASE, "beside", is_level) as release,
    ):
        return asyncio.run(measured({"reticent": today, "two_processes": two, RELEASE: release}))


def run(server: Server, cases: list[Case], seconds: float, *, is_level: bool = False) -> dict[str, Any]:
    """With `is_level`, clients forget what they write, so memory can only grow with the number of calls."""

    async def measured(bench: Bench) -> dict[str, Any]:
        brief = min(30, seconds / 3)
        await bench.clients(1, 1)
        say("Load: one client")
        single = await bench.clients(1, brief)
        say(f"Load: {CLIENTS} clients for {seconds:g} seconds")
        many, memory = await asyncio.gather(bench.clients(CLIENTS, seconds), bench.memory(seconds))
        say("Load: recall beside another tenant's imports, and then overload")
        return {
            "single": single,
            "concurrent": many,
            "memory_mb_at_s": memory,
            "recall_and_imports": await bench.beside_imports(brief),
            "overload": await bench.refusals(),
        }

    with _bench(server, cases, "reticent", "load", is_level) as bench:
        return asyncio.run(measured(bench))
