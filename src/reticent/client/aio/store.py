"""The store for asyncio."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

from reticent.client.aio.debug import AsyncDebug
from reticent.client.aio.scope import scoped
from reticent.client.aio.twins import Twin, awaited, streamed
from reticent.client.audit import Audit
from reticent.client.caller import Caller
from reticent.client.directory import Agents, Chats, Projects, Tags, Users
from reticent.client.jobs import Jobs
from reticent.client.keys import Keys
from reticent.client.privacy import Privacy
from reticent.client.prompts import Prices, Templates
from reticent.client.redaction import Redaction
from reticent.client.runtime import Runtime
from reticent.client.store import Reticent
from reticent.settings import Settings

_THREADS = 32


class AsyncUsers(Twin[Users]):
    put = awaited(Users.put)
    get = awaited(Users.get)
    list = awaited(Users.list)
    add_alias = awaited(Users.add_alias)
    remove_alias = awaited(Users.remove_alias)
    add_clearance = awaited(Users.add_clearance)
    remove_clearance = awaited(Users.remove_clearance)
    merge = awaited(Users.merge)


class AsyncAgents(Twin[Agents]):
    put = awaited(Agents.put)
    get = awaited(Agents.get)
    list = awaited(Agents.list)


class AsyncProjects(Twin[Projects]):
    put = awaited(Projects.put)
    get = awaited(Projects.get)
    list = awaited(Projects.list)
    add = awaited(Projects.add)
    remove = awaited(Projects.remove)
    move = awaited(Projects.move)


class AsyncChats(Twin[Chats]):
    put = awaited(Chats.put)
    get = awaited(Chats.get)
    list = awaited(Chats.list)
    add = awaited(Chats.add)
    remove = awaited(Chats.remove)


class AsyncTags(Twin[Tags]):
    put = awaited(Tags.put)
    get = awaited(Tags.get)
    list = awaited(Tags.list)
    restrict = awaited(Tags.restrict)
    unrestrict = awaited(Tags.unrestrict)


class AsyncKeys(Twin[Keys]):
    create = awaited(Keys.create)
    create_login = awaited(Keys.create_login)
    trust_postgrest = awaited(Keys.trust_postgrest)
    list = awaited(Keys.list)
    revoke = awaited(Keys.revoke)


class AsyncAudit(Twin[Audit]):
    log = awaited(Audit.log)
    identify = awaited(Audit.identify)
    compliance_log = awaited(Audit.compliance_log)
    verify = awaited(Audit.verify)
    report = awaited(Audit.report)


class AsyncPrivacy(Twin[Privacy]):
    preview = awaited(Privacy.preview)
    request = awaited(Privacy.request)
    approve = awaited(Privacy.approve)
    reject = awaited(Privacy.reject)
    execute = awaited(Privacy.execute)
    restore = awaited(Privacy.restore)
    erase = awaited(Privacy.erase)
    erase_mentions = awaited(Privacy.erase_mentions)
    get = awaited(Privacy.get)
    list = awaited(Privacy.list)
    receipt = awaited(Privacy.receipt)
    hold = awaited(Privacy.hold)
    release = awaited(Privacy.release)
    holds = awaited(Privacy.holds)
    export_link = awaited(Privacy.export_link)
    export = streamed(Privacy.export)


class AsyncTemplates(Twin[Templates]):
    put = awaited(Templates.put)
    get = awaited(Templates.get)
    list = awaited(Templates.list)
    history = awaited(Templates.history)
    pin = awaited(Templates.pin)
    roll_back = awaited(Templates.roll_back)


class AsyncPrices(Twin[Prices]):
    put = awaited(Prices.put)
    remove = awaited(Prices.remove)
    list = awaited(Prices.list)


class AsyncRedaction(Twin[Redaction]):
    get = awaited(Redaction.get)
    set = awaited(Redaction.set)


class AsyncJobs(Twin[Jobs]):
    run = awaited(Jobs.run)
    list = awaited(Jobs.list)


class AsyncReticent(Twin[Reticent]):
    """A `Reticent` whose methods are awaited. It connects in `async with`, or on first use.

    A write whose task is cancelled may still be stored.
    """

    def __init__(
        self, database_url: str | None = None, *, tenant: str | None = None, **settings: Any
    ) -> None:
        runtime = Runtime(Settings.of({"database_url": database_url, "tenant": tenant, **settings}))
        # Threads of its own, so that a slow call never starves the loop's default ones.
        self._attach(Reticent._on(Caller.owning(runtime)), ThreadPoolExecutor(_THREADS, "reticent"))

    async def __aenter__(self) -> Self:
        try:
            await self._run(self._sync._runtime.open)
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def tenant(self) -> str:
        return self._sync.tenant

    @property
    def database_url(self) -> str:
        """A URL that `psql` accepts."""
        return self._sync.database_url

    async def authenticate(self, bearer: str) -> "AsyncReticent":
        """Return the store as an API key or a token may use it."""
        view = AsyncReticent.__new__(AsyncReticent)
        view._attach(await self._run(lambda: self._sync.authenticate(bearer)), self._threads)
        return view

    scope = scoped(Reticent.scope)
    apply = awaited(Reticent.apply)
    reembed = awaited(Reticent.reembed)
    costs = awaited(Reticent.costs)
    calibrate = awaited(Reticent.calibrate)
    close = awaited(Reticent.close)

    def _attach(self, store: Reticent, threads: ThreadPoolExecutor) -> None:
        super().__init__(store, threads)
        self.users = AsyncUsers(store.users, threads)
        self.agents = AsyncAgents(store.agents, threads)
        self.projects = AsyncProjects(store.projects, threads)
        self.chats = AsyncChats(store.chats, threads)
        self.tags = AsyncTags(store.tags, threads)
        self.keys = AsyncKeys(store.keys, threads)
        self.audit = AsyncAudit(store.audit, threads)
        self.privacy = AsyncPrivacy(store.privacy, threads)
        self.redaction = AsyncRedaction(store.redaction, threads)
        self.debug = AsyncDebug(store.debug, threads)
        self.jobs = AsyncJobs(store.jobs, threads)
        self.templates = AsyncTemplates(store.templates, threads)
        self.prices = AsyncPrices(store.prices, threads)
        self.layers = store.layers
        self.policies = store.policies
