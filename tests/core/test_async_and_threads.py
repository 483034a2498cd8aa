import asyncio
import inspect
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from reticent import AsyncReticent, Forbidden, Unavailable
from tests.support import texts
from tests.support.embedders import Wrapped


def public(thing):
    return {name for name in dir(thing) if not name.startswith("_")}


def test_async_store_has_the_same_methods_and_arguments(store, url):
    twin = AsyncReticent(url)
    pairs = [(store, twin), (store.scope(), twin.scope())]
    pairs += [(getattr(store, name), getattr(twin, name)) for name in vars(store) if not name.startswith("_")]
    for sync, other in pairs:
        assert public(sync) == public(other)
        for name in public(sync):
            if callable(getattr(sync, name)):
                ours, theirs = (inspect.signature(getattr(one, name)).parameters for one in (sync, other))
                assert ours == theirs


@pytest.mark.slow
def test_concurrent_tasks_each_see_their_own(url, tenant):
    async def use(store, user):
        scope = store.scope(user=user)
        await scope.remember(f"secret of {user}")
        return texts(await scope.recall("secret")), [memory.text async for memory in scope.memories()]

    async def main():
        async with AsyncReticent(url, tenant=tenant) as store:
            await store.users.put("ben")
            with pytest.raises(Forbidden):
                await store.scope(user="ben").remember("x", visibility="team")
            found = await asyncio.gather(*(use(store, f"user{number}") for number in range(40)))
        with pytest.raises(Unavailable, match="closed"):
            await store.users.list()
        return found

    assert asyncio.run(main()) == [([f"secret of user{number}"],) * 2 for number in range(40)]


def test_slow_call_does_not_block_the_loop(url, tenant):
    embedder, entered, released = Wrapped(), threading.Event(), threading.Event()
    embed = embedder.embed
    embedder.embed = lambda texts: (entered.set(), released.wait(60), embed(texts))[-1]

    async def main():
        async with AsyncReticent(url, tenant=tenant, embedder=embedder) as store:
            writing = asyncio.create_task(store.scope().remember("tea"))
            while not entered.is_set():
                await asyncio.sleep(0.01)
            was_waiting = not writing.done()
            released.set()
            return was_waiting, (await writing).text

    assert asyncio.run(main()) == (True, "tea")


@pytest.mark.slow
def test_threads_that_share_few_connections_never_swap_identities(open_store):
    store = open_store(pool_size=2)

    def use(number):
        scope = store.scope(user=f"user{number % 4}")
        note = scope.remember(f"note {number}")
        hits = scope.recall(note.text, limit=200)
        return note in [hit.memory for hit in hits] and {hit.memory.user for hit in hits} == {note.user}

    with ThreadPoolExecutor(8) as threads:
        assert all(threads.map(use, range(120)))
