"""The store: where a program starts."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from types import EllipsisType
from typing import Any, Self

from reticent.access.api import Agents, Chats, Keys, Projects, Tags, Users
from reticent.access.setup import apply
from reticent.access.setup_models import Applied
from reticent.answers import costs as cost_ops
from reticent.answers.api import Layers, Prices, Templates
from reticent.answers.costs import Breakdown, Cost
from reticent.core.caller import Caller, LocalTransport
from reticent.core.client import Client, calls, invoke
from reticent.core.fields import Timestamp
from reticent.core.principal import missing_user, scope_arguments
from reticent.core.validation import own_arguments
from reticent.diagnostics.api import Debug
from reticent.embeddings import operations as embedding_ops
from reticent.errors import Unauthenticated
from reticent.files.paths import Progress
from reticent.jobs.api import Jobs
from reticent.privacy.api import Audit, Privacy
from reticent.providers.protocols import Embedder
from reticent.redaction.api import RedactionSetting
from reticent.scope import Scope
from reticent.search.policies import Policies
from reticent.services import Runtime
from reticent.settings import Settings


class Reticent(Client):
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
    audit: Audit
    privacy: Privacy
    redaction: RedactionSetting
    debug: Debug
    jobs: Jobs
    policies: Policies
    templates: Templates
    layers: Layers
    prices: Prices

    def __init__(
        self, database_url: str | None = None, *, tenant: str | None = None, **settings: Any
    ) -> None:
        runtime = Runtime(Settings.of({"database_url": database_url, "tenant": tenant, **settings}))
        try:
            runtime.open()
        except BaseException:
            runtime.close()
            raise
        self._attach(runtime.owner())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def tenant(self) -> str:
        return self._caller.credential.tenant

    @property
    def database_url(self) -> str:
        """A URL that `psql` accepts."""
        self._caller.credential.require_database()
        return self._runtime.database.url()

    def scope(
        self,
        *,
        user: str | EllipsisType | None = ...,
        agent: str | None = None,
        project: str | None = None,
        chat: str | EllipsisType | None = ...,
        area: str | None = None,
        branch: str | None = None,
        service: bool | None = None,
        workflow: str | None = None,
        feature: str | None = None,
        request_id: str | None = None,
        trace_id: str | None = None,
    ) -> Scope:
        """Say who is asking, and where. Without `user` and `chat`, it is a service that reads as staff.

        Passing None for them is refused, unless `service` is true. `area` is a part of your application,
        and `branch` an alternative plan in the project. The rest are labels for the log, and hide nothing.
        """
        given, is_service = scope_arguments(own_arguments(locals()))
        principal = self._caller.principal(**given)
        if not (is_service or principal.named("user") or principal.named("chat")):
            raise missing_user("The scope has no user and no chat")
        # While the scope lives, the logs hide its user's name.
        return Scope(
            LocalTransport(self._caller, principal, self._runtime.names.hide_in_logs(principal.named("user")))
        )

    def authenticate(self, bearer: str) -> "Reticent":
        """Return the store as an API key or a token may use it: in its tenant, with its rights and its bindings.

        The credential is checked now, so call this for each request. Both stores share their connections.
        """
        if not isinstance(bearer, str):
            raise Unauthenticated("Give an API key or a token, as text.")
        credential = self._runtime.authenticator.authenticate(bearer)
        self._runtime.keep_names_fresh(credential.tenant)
        return Reticent._on(replace(self._caller, credential=credential), is_view=True)

    @calls(apply)
    def apply(self, setup: Mapping[str, Any], *, dry_run: bool = False) -> list[Applied]:
        """Create or change the `users`, `agents`, `projects`, `chats`, `tags` and `keys` given, all or none.

        What is left out stays as it is, so this is safe to repeat.
        """

    @calls(cost_ops.costs)
    def costs(
        self,
        by: Breakdown = "model",
        *,
        since: Timestamp | None = None,
        until: Timestamp | None = None,
        agent: str | None = None,
        project: str | None = None,
    ) -> list[Cost]:
        """Return what outside models were paid, with embedding and language models apart."""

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
        return invoke(self, embedding_ops.reembed, embedder=embedder, settings=settings, progress=progress)

    def calibrate(self, pairs: Iterable[tuple[str, str]] | None = None) -> dict[str, float]:
        """Fit scores to the embedder, and return its usual cosines for `unrelated` and `related` texts.

        Give questions, each with a text that answers it, on different subjects. The default is the built-in
        pairs, which a new model's first recall also uses.
        """
        return invoke(self, embedding_ops.calibrate, pairs=pairs)

    def close(self) -> None:
        """Let go of the connections. The private server stays up until `reticent db stop`."""
        if not self._is_view:
            self._runtime.close()

    @classmethod
    def _on(cls, caller: Caller, *, is_view: bool = False) -> Self:
        """Return a store that shares the caller's runtime, which opens on first use."""
        store = cls.__new__(cls)
        store._attach(caller)
        store._is_view = is_view
        return store

    def _attach(self, caller: Caller) -> None:
        self._transport = LocalTransport(caller)
        self._caller = caller
        self._runtime = caller.runtime
        self._is_view = False
        self.users = Users(self._transport)
        self.agents = Agents(self._transport)
        self.projects = Projects(self._transport)
        self.chats = Chats(self._transport)
        self.tags = Tags(self._transport)
        self.keys = Keys(self._transport)
        self.audit = Audit(self._transport)
        self.privacy = Privacy(self._transport)
        self.redaction = RedactionSetting(self._transport)
        self.debug = Debug(self._transport)
        self.jobs = Jobs(self._transport)
        self.templates = Templates(self._transport)
        self.layers = Layers(self._transport)
        self.prices = Prices(self._transport)
        self.policies = caller.runtime.policies
