"""OAuth's consent page, and the list of the apps that a user has connected."""

from contextlib import suppress
from difflib import get_close_matches

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from reticent.core.client import invoke
from reticent.dashboard.guard import Handler, PageRoute, Visit, page_router
from reticent.errors import NotFound
from reticent.http.oauth import CONSENT_PAGE, client_hosts, own_issuer
from reticent.oauth import grants
from reticent.oauth.authorization import Authorization
from reticent.oauth.clients import is_loopback


class _ConsentRoute(PageRoute):
    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()

        async def handle_request(request: Request) -> Response:
            response = await handle(request)
            # Browsers apply form-action to every redirect after the form, and those lead to the app.
            policy = response.headers["Content-Security-Policy"]
            response.headers["Content-Security-Policy"] = policy.replace("form-action 'self'; ", "")
            return response

        return handle_request


consent_router = APIRouter(route_class=_ConsentRoute, include_in_schema=False)
router = page_router("mine")


@consent_router.get(CONSENT_PAGE)
def consent_page(visit: Visit) -> Response:
    authorization = _authorization(visit)
    scopes = [scope for scope in authorization.scopes if visit.has_right(scope)]
    uri = authorization.redirect_uri
    return visit.render(
        "consent.html",
        name=authorization.client.name,
        publisher=authorization.publisher,
        host=uri.host,
        is_local=is_loopback(uri),
        scopes=scopes,
        users=_users(visit),
    )


@consent_router.post(CONSENT_PAGE)
def answer_consent(visit: Visit) -> Response:
    authorization = _authorization(visit)
    # The button Confirm sends no answer, and follows Allow.
    if (visit.field("answer") or (visit.field("confirmed") and "allow")) != "allow":
        return RedirectResponse(authorization.deny(), 303)
    user = visit.credential.bound.get("user") or visit.required_field("user").strip()
    if (users := _users(visit)) and not _exists(visit, user):
        similar = "".join(f" Did you mean {name}?" for name in get_close_matches(user.casefold(), users, n=1))
        visit.confirm_that(
            f"There is no user {user}, so the app would act as a new client, with no memories.{similar}"
        )
    return RedirectResponse(authorization.allow(visit.store, user, visit.field_list("scopes")), 303)


@router.get("/apps")
def connected_apps(visit: Visit) -> Response:
    if visit.user is None:
        return RedirectResponse("/ui/mine", 303)
    return visit.render("mine/apps.html", grants=invoke(visit.store, grants.list_grants, user=visit.user))


@router.post("/apps/revoke")
def disconnect_app(visit: Visit) -> Response:
    invoke(visit.store, grants.revoke_grant, id=visit.required_field("id"), user=visit.user)
    return visit.redirect("The app is disconnected.", "/ui/mine/apps")


def _users(visit: Visit) -> list[str]:
    """Return those whom the app could act as, if the key leaves a choice and may list them."""
    may_list = not visit.credential.bound.keys() & {"user", "project"} and visit.has_right("read")
    return [user.id for user in visit.store.users] if may_list else []


def _exists(visit: Visit, user: str) -> bool:
    with suppress(NotFound):
        return bool(visit.store.users.get(user))
    return False


def _authorization(visit: Visit) -> Authorization:
    request = visit.request
    return Authorization.parse(request.query_params, own_issuer(request), client_hosts(request))
