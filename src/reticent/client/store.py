"""The store: where a program starts."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

from reticent.client.directory import Agents, Chats, Projects, Tags, Users
from reticent.client.jobs import Jobs
from reticent.client.keys import Keys
from reticent.client.runtime import Runtime
from reticent.client.scope import Scope
from reticent.model.embedder import Embedder
from reticent.model.policy import Policies
from reticent.model.scope import Asker, ScopeFields
from reticent.providers.embedding import Embedding
from reticent.recall import calibration
from reticent.settings import Settings
from reticent.upkeep.reembed import Progress, reembed


class Reticent:
    """Long-term memory in PostgreSQL. Threads may share one; close it, or use it in a `with` block.

    Without a `database_url`, a private server runs in the folder `home`. Each setting may also come from a
    RETICENT_* variable or a .env file. The tenant is "default" unless one of them names another.
    """

    users: Users
    agents: Agents
    projects: Projects
    chats: Chats
    tags: Tags
    keys: Keys
    jobs: Jobs
    policies: Policies

    def __init__(
        self, database_url: str | None = None, *, tenant: str | None = None, **settings: Any
    ) -> None:
        runtime = Runtime(Settings.of({"database_url": database_url, "tenant": tenant, **settings}))
        try:
            runtime.open()
        except BaseException:
            runtime.close()
            raise
        self._attach(runtime, runtime.settings.tenant)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def tenant(self) -> str:
        return self._tenant

    @property
    def database_url(self) -> str:
        """A URL that `psql` accepts."""
        return self._runtime.database.url()

    def scope(
        self,
        *,
        user: str | None = None,
        agent: str | None = None,
        project: str | None = None,
        chat: str | None = None,
    ) -> Scope:
        """Say who is asking, and where. With no user and no chat, it is a service that reads as staff."""
        fields = ScopeFields.of({"user": user, "agent": agent, "project": project, "chat": chat})
        return Scope(self._runtime, Asker(self._tenant, fields, self._runtime.settings.require_user))

    def reembed(
        self,
        /,
        embedder: str | Path | Embedder | None = None,
        *,
        progress: Progress | None = None,
        **settings: Any,
    ) -> int:
        """Move the tenant to another model, while recall goes on, and return how many texts were embedded.

        The other `embedder_*` settings may be given too. `progress` is called with the number done and the
        total. If this is interrupted, call it again to go on.
        """
        runtime = self._runtime
        embedding = runtime.embedding
        if embedder is not None or settings:
            embedding = Embedding(runtime.settings.with_embedder(embedder, settings))
        count = reembed(embedding, runtime.queue(self._tenant, embedding), progress)
        runtime.embedding = embedding
        return count

    def calibrate(self, pairs: Iterable[tuple[str, str]] | None = None) -> dict[str, float]:
        """Fit scores to the embedder, and return its usual cosines for `unrelated` and `related` texts.

        Give questions, each with a text that answers it, on different subjects. Without them, built-in pairs
        serve, as they do by themselves on a new model's first recall.
        """
        given = calibration.probes() if pairs is None else calibration.checked_pairs(pairs)
        self._runtime.embedding.prepare()
        scale = calibration.measured(self._runtime.embedding, given)
        self._runtime.queue(self._tenant).set_scale(scale, replace=True)
        return asdict(scale)

    def close(self) -> None:
        """Let go of the connections. The private server stays up until `reticent db stop`."""
        self._runtime.close()

    @classmethod
    def _on(cls, runtime: Runtime, tenant: str) -> Self:
        """Return a store that shares this runtime, which opens on first use."""
        store = cls.__new__(cls)
        store._attach(runtime, tenant)
        return store

    def _attach(self, runtime: Runtime, tenant: str) -> None:
        self._runtime = runtime
        self._tenant = tenant
        self.users = Users(runtime, tenant)
        self.agents = Agents(runtime, tenant)
        self.projects = Projects(runtime, tenant)
        self.chats = Chats(runtime, tenant)
        self.tags = Tags(runtime, tenant)
        self.keys = Keys(runtime, tenant)
        self.jobs = Jobs(runtime, tenant)
        self.policies = runtime.policies
