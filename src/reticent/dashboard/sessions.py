"""The dashboard's sessions. Each stands for an API key, which is checked again at every request."""

from dataclasses import replace

from reticent.access import keyring, sign_ins
from reticent.core.credentials import Credential
from reticent.errors import Unauthenticated
from reticent.store import Reticent

SESSION_SECONDS = sign_ins.SESSION_SECONDS


def link_for(store: Reticent, key_id: str) -> str:
    """Return the path of a link that signs in once."""
    store._caller.credential.require_database()
    return f"/ui/sign-in?code={sign_ins.begin(store._runtime.database, store.tenant, key_id, is_link=True)}"


def with_link(store: Reticent, code: str) -> str:
    if (session := sign_ins.follow_link(store._runtime.database, code)) is None:
        raise Unauthenticated(
            "This link was used, or is over an hour old. Get another with: reticent dashboard"
        )
    return session


def with_key(store: Reticent, secret: str) -> str:
    if (credential := keyring.credential_of(store._runtime.database, secret)) is None:
        raise Unauthenticated("That key is unknown, expired or revoked.")
    return sign_ins.begin(store._runtime.database, credential.tenant, credential.id)


def resumed(store: Reticent, session: str) -> Reticent | None:
    """Return the store as the session's key may use it."""
    if (credential := sign_ins.credential_of(store._runtime.database, session)) is None:
        return None
    return Reticent._on(replace(store._caller, credential=credential, face="dashboard"), is_view=True)


def credential_of(store: Reticent) -> Credential:
    return store._caller.credential


def sign_out(store: Reticent, session: str) -> None:
    sign_ins.end(store._runtime.database, session)
