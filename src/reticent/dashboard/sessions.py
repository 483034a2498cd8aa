"""The dashboard's sessions. Each stands for an API key, which is checked again at every request."""

from urllib.parse import urlencode

from reticent.access import sign_ins
from reticent.core.client import invoke
from reticent.core.validation import without_nulls
from reticent.store import Reticent, with_caller


def link_for(store: Reticent, key_id: str, page: str | None = None) -> str:
    """Return the path of a link that signs in once, with this key, and then opens `page`."""
    query = {"code": invoke(store, sign_ins.create_sign_in_code, key_id=key_id), "next": page}
    return f"/ui/sign-in?{urlencode(without_nulls(query), safe='/')}"


def resume(store: Reticent, session: str) -> Reticent | None:
    """Return a view of the store with the credential of the session's key, or None if the session has ended."""
    if (credential := invoke(store, sign_ins.find_session, secret=session)) is None:
        return None
    return with_caller(store, credential=credential, interface="dashboard")
