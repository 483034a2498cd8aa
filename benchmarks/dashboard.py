"""Each page of the dashboard, with 10,000 memories and with 100,000, all in the viewer's own scope."""

import itertools
import statistics
import time
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import numpy as np

from benchmarks.bench import Server, say, settle
from reticent import Reticent
from reticent.core.credentials import RIGHTS
from reticent.evaluation.cases import Case
from reticent.settings import DEFAULT_EMBEDDER
from tests.support import interfaces

SIZES = (10_000, 100_000)
PAGES = (
    "/ui/insights",
    "/ui/memories",
    "/ui/memories?q={query}",
    "/ui/memories/one?id={id}",
    "/ui/room?chat=owners&q={query}",
    "/ui/changes",
    "/ui/changes/past?project=villa",
    "/ui/review",
    "/ui/people",
    "/ui/audit",
    "/ui/mine",
    "/ui/mine/readers",
)
# A process builds its sketches of large spaces in the background, during its first searches.
_WARM_UP, _ROUNDS = 40, 41


class _Random:
    """The pages' time does not depend on what the vectors mean, and this loads in a minute."""

    name = DEFAULT_EMBEDDER

    def embed(self, texts: list[str]) -> np.ndarray:
        return np.random.default_rng().normal(size=(len(texts), 384))


def run(server: Server, cases: list[Case]) -> dict[str, dict[str, float]]:
    said = [message.text for case in cases for message in case.messages if message.text.strip()]
    queries = itertools.cycle(question.text for case in cases for question in case.questions)
    loaded = {size: _load(server.database(f"dashboard_{size}"), said, size) for size in SIZES}
    times = {page: {size: [] for size in SIZES} for page in PAGES}
    with ExitStack() as stack:
        clients = {}
        for size, (key, _) in loaded.items():
            running = stack.enter_context(interfaces.serving(server.database(f"dashboard_{size}")))
            clients[size] = stack.enter_context(interfaces.client(running))
            clients[size].post("/ui/sign-in", data={"key": key})
        for page, _ in itertools.product(PAGES, range(_WARM_UP + _ROUNDS)):
            query = next(queries).replace("&", "and").replace("#", "")
            for size, client in clients.items():
                began = time.perf_counter()
                client.get(page.format(query=query, id=loaded[size][1])).raise_for_status()
                times[page][size].append(1000 * (time.perf_counter() - began))
    figures = {}
    for page, by_size in times.items():
        small, large = (statistics.median(by_size[size][_WARM_UP:]) for size in SIZES)
        figures[page] = {
            "10k_ms": small,
            "100k_ms": large,
            "ratio": large / small,
            "first_100k_ms": by_size[SIZES[1]][0],
        }
    return figures


def _load(url: str, said: list[str], size: int) -> tuple[str, str]:
    """Half are team and public notes, and half are messages in a chat. Returns a key, and a memory's id."""
    say(f"Loading {size:,} for the dashboard")
    texts = (f"{text} ({number})" for number, text in enumerate(itertools.cycle(said)))
    with Reticent(url, tenant="default", embedder=_Random()) as store:
        store.users.put("ana", role="admin")
        store.projects.put("villa", members=["ana", "ben"])
        store.chats.put("owners", participants=["ana", "ben"], project="villa")
        for turn in range(size // 200):
            at = datetime.now(UTC) - timedelta(days=size // 200 - turn)
            notes = store.scope(user="ana", project="villa").remember_many(
                {"text": next(texts), "visibility": ("team", "public")[number % 2], "valid_from": at}
                for number in range(100)
            )
            messages = [
                {"content": next(texts), "user": ("ana", "ben")[number % 2], "at": at}
                for number in range(100)
            ]
            store.scope(chat="owners").add_messages(messages, session=f"day {turn}")
        key = store.keys.create("benchmark", user="ana", rights=RIGHTS).secret
    settle(url)
    return key, notes[0].id
