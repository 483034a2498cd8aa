"""The typed methods of a store. The same ones run locally and over HTTP, and sync and async."""

# mypy: disable-error-code="empty-body"
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import EllipsisType
from typing import Any, Generic, TypeVar

from reticent.access.api import Agents, Chats, Groups, Keys, Projects, Tags, Users
from reticent.access.setup import apply
from reticent.access.setup_models import Applied
from reticent.answers import costs as cost_ops
from reticent.answers.api import Prices, Templates
from reticent.answers.costs import Breakdown, Cost
from reticent.core.client import Client, Transport, calls, invoke, method
from reticent.core.fields import Timestamp
from reticent.core.principal import scope_arguments
from reticent.diagnostics.api import Debug
from reticent.embeddings import operations as embedding_ops
from reticent.files.paths import Progress
from reticent.jobs.api import Jobs
from reticent.privacy.api import Audit, Privacy
from reticent.providers.protocols import Embedder
from reticent.redaction.api import RedactionSetting

S = TypeVar("S")


class StoreMethods(Client, ABC, Generic[S]):
    """`S` is the class of its scopes."""

    def __init__(self, transport: Transport) -> None:
        super().__init__(transport)
        self.users = Users(transport)
        self.agents = Agents(transport)
        self.projects = Projects(transport)
        self.groups = Groups(transport)
        self.chats = Chats(transport)
        self.tags = Tags(transport)
        self.keys = Keys(transport)
        self.audit = Audit(transport)
        self.privacy = Privacy(transport)
        self.redaction = RedactionSetting(transport)
        self.debug = Debug(transport)
        self.jobs = Jobs(transport)
        self.templates = Templates(transport)
        self.prices = Prices(transport)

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
    ) -> S:
        """Say who is asking, and where. Without `user` and `chat`, it is a service that reads as staff.

        Passing None for them is refused, unless `service` is true. `area` is a part of your application,
        and `branch` an alternative plan in the project. The rest are labels for the log, and hide nothing.
        """
        where = {
            "user": user,
            "agent": agent,
            "project": project,
            "chat": chat,
            "area": area,
            "branch": branch,
        }
        labels = {"workflow": workflow, "feature": feature, "request_id": request_id, "trace_id": trace_id}
        return self._make_scope(*scope_arguments(where | labels, service))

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

    @method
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

    @method
    def calibrate(self, pairs: Iterable[tuple[str, str]] | None = None) -> dict[str, float]:
        """Fit scores to the embedder, and return its usual cosines for `unrelated` and `related` texts.

        Give questions, each with a text that answers it, on different subjects. The default is the built-in
        pairs, which a new model's first recall also uses.
        """
        return invoke(self, embedding_ops.calibrate, pairs=pairs)

    @abstractmethod
    def _make_scope(self, fields: dict[str, Any], is_service: bool) -> S: ...
