"""The store: where a program starts."""

from dataclasses import replace
from typing import Any, Self

from reticent.answers.api import Layers
from reticent.application import Application
from reticent.core.caller import Caller, LocalTransport
from reticent.core.principal import missing_user
from reticent.errors import Unauthenticated
from reticent.scope import Scope
from reticent.settings import Settings
from reticent.store_methods import StoreMethods


class Reticent(StoreMethods[Scope]):
    """Long-term memory in PostgreSQL. Threads may share one; close it, or use it in a `with` block.

    Without a `database_url`, a private server runs in the folder `home`. Each setting may also come from a
    RETICENT_* variable or a .env file. The tenant is "default" unless one of them names another.
    """

    def __init__(
        self, database_url: str | None = None, *, tenant: str | None = None, **settings: Any
    ) -> None:
        application = Application(Settings.of({"database_url": database_url, "tenant": tenant, **settings}))
        try:
            application.open()
        except BaseException:
            application.close()
            raise
        self._bind(application, application.owner(), owns_application=True)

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
        self._caller.credential.require_database_owner()
        self._application.open()
        return self._application.pool.url()

    def authenticate(self, bearer: str) -> "Reticent":
        """Return the store as an API key or a token may use it: in its tenant, with its rights and its bindings.

        The credential is checked now, so call this for each request. Both stores share their connections.
        """
        if not isinstance(bearer, str):
            raise Unauthenticated("Give an API key or a token, as text.")
        return with_bearer(self, bearer)

    def close(self) -> None:
        """Close the connections. The private server stays up until `reticent db stop`."""
        if self._owns_application:
            self._application.close()

    def _bind(self, application: Application, caller: Caller, *, owns_application: bool) -> Self:
        super().__init__(LocalTransport(caller))
        self._application = application
        self._caller = caller
        self._owns_application = owns_application
        self.layers = Layers(self._transport)
        self.policies = application.searcher.policies
        return self

    def _make_scope(self, fields: dict[str, Any], is_service: bool) -> Scope:
        principal = self._caller.principal(**fields)
        if not (is_service or principal.scope_value("user") or principal.scope_value("chat")):
            raise missing_user("The scope has no user and no chat")
        # While the scope lives, the logs hide its user's name.
        hidden_name = self._application.names.hide_in_logs(principal.scope_value("user"))
        return Scope(LocalTransport(self._caller, principal, hidden_name))


def create_unopened(interface: str, settings: dict[str, Any], *, any_model: bool = False) -> Reticent:
    """Return a store that connects on first use. The access log names `interface` as the source of its calls."""
    application = Application(Settings.of(settings), any_model=any_model)
    return Reticent.__new__(Reticent)._bind(application, application.owner(interface), owns_application=True)


def with_caller(store: Reticent, **changes: Any) -> Reticent:
    """Return a view of the store whose `Caller` has these fields changed. Closing a view does nothing."""
    caller = replace(store._caller, **changes)
    return Reticent.__new__(Reticent)._bind(store._application, caller, owns_application=False)


def with_bearer(store: Reticent, bearer: str, *, for_mcp: bool = False) -> Reticent:
    """Return a view of the store with this secret's credential. OAuth tokens are accepted only for MCP."""
    credential = store._application.authenticator.authenticate(bearer, for_mcp=for_mcp)
    store._application.refresh_names(credential.tenant)
    return with_caller(store, credential=credential)


def application_of(store: Reticent) -> Application:
    return store._application
