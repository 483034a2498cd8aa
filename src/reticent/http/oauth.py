"""OAuth's discovery, registration, token and revocation routes. The consent page is in the dashboard."""

from collections.abc import Awaitable, Callable

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from mcp.server.auth.handlers.register import RegistrationHandler
from mcp.server.auth.handlers.revoke import RevocationHandler
from mcp.server.auth.handlers.token import TokenHandler
from mcp.server.auth.middleware.client_auth import ClientAuthenticator
from mcp.server.auth.settings import ClientRegistrationOptions
from pydantic import AnyUrl
from starlette.requests import ClientDisconnect

from reticent.core.credentials import USUAL_RIGHTS
from reticent.errors import InvalidInput, NotFound
from reticent.http.guard import limit_body
from reticent.oauth.authorization import check_resource
from reticent.oauth.clients import is_secure
from reticent.oauth.provider import Provider
from reticent.store import application_of

CONSENT_PAGE = "/ui/connect"
_RESOURCE_METADATA = "/.well-known/oauth-protected-resource"
_BODY_BYTES = 2**20

router = APIRouter(include_in_schema=False)


def challenge(request: Request) -> str:
    """Return the WWW-Authenticate header that tells an MCP client where to sign in."""
    fields = {"error": "invalid_token"} if "authorization" in request.headers else {}
    fields["resource_metadata"] = f"{request.url.scheme}://{request.url.netloc}{_RESOURCE_METADATA}/mcp"
    if _outside_issuer(request) is None:
        fields["scope"] = " ".join(USUAL_RIGHTS)
    return "Bearer " + ", ".join(f'{name}="{value}"' for name, value in fields.items())


def own_issuer(request: Request) -> str:
    """Return this server's address, provided that it issues tokens itself."""
    if issuer := _outside_issuer(request):
        raise NotFound(f"This server issues no tokens. Clients sign in at {issuer}.")
    return _origin(request)


def client_hosts(request: Request) -> list[str]:
    return application_of(request.app.state.store).settings.oauth_client_hosts


@router.get(_RESOURCE_METADATA)
@router.get(f"{_RESOURCE_METADATA}/mcp")
async def resource_metadata(request: Request) -> dict[str, object]:
    origin, issuer = _origin(request), _outside_issuer(request)
    return {
        "resource": f"{origin}/mcp",
        "resource_name": "Reticent",
        "authorization_servers": [issuer or origin],
        "bearer_methods_supported": ["header"],
        **({} if issuer else {"scopes_supported": USUAL_RIGHTS}),
    }


@router.get("/.well-known/oauth-authorization-server")
async def server_metadata(request: Request) -> dict[str, object]:
    issuer, methods = own_issuer(request), ["client_secret_post", "client_secret_basic", "none"]
    return {
        "issuer": issuer,
        "authorization_endpoint": f"{issuer}{CONSENT_PAGE}",
        "registration_endpoint": f"{issuer}/oauth/register",
        "token_endpoint": f"{issuer}/oauth/token",
        "revocation_endpoint": f"{issuer}/oauth/revoke",
        "scopes_supported": [*USUAL_RIGHTS, "offline_access"],
        "response_types_supported": ["code"],
        "grant_types_supported": ["authorization_code", "refresh_token"],
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": methods,
        "revocation_endpoint_auth_methods_supported": methods,
        "authorization_response_iss_parameter_supported": True,
        "client_id_metadata_document_supported": bool(client_hosts(request)),
    }


@router.post("/oauth/register")
async def register(request: Request) -> Response:
    handler = RegistrationHandler(Provider(request.app.state.store), ClientRegistrationOptions(enabled=True))
    return await _admit(request, handler.handle)


@router.post("/oauth/token")
async def token(request: Request) -> Response:
    provider = Provider(request.app.state.store)

    async def handle(request: Request) -> Response:
        # The SDK does not pass `resource` on to the provider.
        resource = (await request.form()).get("resource", "")
        try:
            check_resource(str(resource), _origin(request))
        except InvalidInput as error:
            return JSONResponse({"error": "invalid_target", "error_description": str(error)}, 400)
        response: Response = await TokenHandler(provider, ClientAuthenticator(provider)).handle(request)
        return response

    return await _admit(request, handle)


@router.post("/oauth/revoke")
async def revoke(request: Request) -> Response:
    provider = Provider(request.app.state.store)
    return await _admit(request, RevocationHandler(provider, ClientAuthenticator(provider)).handle)


async def _admit(request: Request, handle: Callable[[Request], Awaitable[Response]]) -> Response:
    own_issuer(request)
    request = limit_body(request, _BODY_BYTES)
    try:
        # The request is counted only after its body has been read. Otherwise slow clients could fill the server.
        await request.body()
        with request.app.state.admission.count_request():
            response = await handle(request)
    except ClientDisconnect:
        return Response(status_code=400)
    finally:
        await request.close()
    response.headers["Cache-Control"] = "no-store"
    return response


def _origin(request: Request) -> str:
    try:
        origin = AnyUrl(f"{request.url.scheme}://{request.url.netloc}")
    except ValueError:
        raise InvalidInput("The Host header is not a host name or an address.") from None
    if not is_secure(origin):
        raise InvalidInput(
            "OAuth needs HTTPS, except on localhost. Behind a proxy, have it send X-Forwarded-Proto, and list it in "
            "RETICENT_TRUSTED_PROXIES."
        )
    return str(origin).rstrip("/")


def _outside_issuer(request: Request) -> str | None:
    """MCP requires the audience to be checked, so an issuer without one is not offered to clients."""
    settings = application_of(request.app.state.store).settings
    is_usable = settings.jwt_audience and (settings.jwt_jwks_url or settings.jwt_secret)
    issuer = settings.jwt_issuer or ""
    return issuer if is_usable and issuer.startswith(("https://", "http://")) else None
