"""The chat bots' webhooks. They are authenticated by a shared secret or a signature, not by an API key."""

import hmac
import json
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from fastapi import APIRouter, FastAPI, HTTPException, Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import SecretStr
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from reticent.bots.bot import Bot
from reticent.bots.platforms import Platforms
from reticent.bots.telegram.platform import Telegram
from reticent.bots.whatsapp import WhatsApp
from reticent.core.operations import Lane
from reticent.errors import Forbidden, InvalidInput, Unavailable
from reticent.http import problems
from reticent.http.admission import Admission, Overloaded
from reticent.http.guard import limit_body
from reticent.settings import Settings
from reticent.store import Reticent, application_of, with_caller

if TYPE_CHECKING:
    from reticent.bots.slack.app import SlackApp

log = logging.getLogger("reticent")


@asynccontextmanager
async def _run_slack_inbox(app: FastAPI) -> AsyncIterator[None]:
    """Events that were acknowledged before a restart must not wait for the next delivery."""
    if application_of(app.state.store).settings.slack_secret:
        try:
            _slack_app(app)
        except Unavailable as error:
            log.warning("The Slack bot cannot start. %s", error)
    yield
    if hasattr(app.state, "slack"):
        await run_in_threadpool(app.state.slack.close)


router = APIRouter(prefix="/webhooks", include_in_schema=False, lifespan=_run_slack_inbox)

# WhatsApp's deliveries reach 3 MB.
_BODY_BYTES = 4 * 2**20


@router.post("/telegram")
async def telegram_delivery(request: Request) -> Response:
    secret = _require_secret(_settings(request).telegram_secret)
    _require_match(request.headers.get("X-Telegram-Bot-Api-Secret-Token"), secret, "RETICENT_TELEGRAM_SECRET")
    return await _deliver(request, Telegram.name, await _read_body(request))


@router.post("/whatsapp")
async def whatsapp_delivery(request: Request) -> Response:
    secret = _require_secret(_settings(request).whatsapp_secret)
    body = await _read_body(request)
    signature = "sha256=" + hmac.digest(secret.encode(), body, "sha256").hex()
    _require_match(request.headers.get("X-Hub-Signature-256"), signature, "RETICENT_WHATSAPP_SECRET")
    return await _deliver(request, WhatsApp.name, body)


@router.get("/whatsapp")
async def whatsapp_handshake(request: Request) -> Response:
    settings, params = _settings(request), request.query_params
    _require_secret(settings.whatsapp_secret)
    token = params.get("hub.verify_token") if params.get("hub.mode") == "subscribe" else None
    _require_match(token, _require_secret(settings.whatsapp_verify_token), "RETICENT_WHATSAPP_VERIFY_TOKEN")
    return PlainTextResponse(params.get("hub.challenge", ""), headers={"X-Content-Type-Options": "nosniff"})


@router.post("/slack")
async def slack_delivery(request: Request) -> Response:
    secret = _require_secret(_settings(request).slack_secret)
    from reticent.bots.slack.app import is_signed

    body = await _read_body(request)
    if not is_signed(secret, body, request.headers):
        raise Forbidden(
            "The request does not match RETICENT_SLACK_SECRET, or is over five minutes old. Set the app's signing "
            "secret, and check the server's clock."
        )
    answer = await run_in_threadpool(_slack_app(request.app).dispatch, body, request.headers)
    return Response(answer.body, answer.status, answer.first_headers_without_set_cookie())


def create_app(store: Reticent) -> FastAPI:
    """Return an application that serves only the webhooks."""
    app = FastAPI(
        openapi_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.store, app.state.admission = store, Admission(application_of(store).settings)
    problems.install(app)
    app.include_router(router)
    return app


def _settings(request: Request) -> Settings:
    return application_of(request.app.state.store).settings


def _require_secret(setting: SecretStr | None) -> str:
    """A webhook whose secret is not set does not exist."""
    if setting is None or not setting.get_secret_value():
        raise HTTPException(404)
    return setting.get_secret_value()


def _require_match(actual: str | None, expected: str, setting: str) -> None:
    if not hmac.compare_digest((actual or "").encode(errors="replace"), expected.encode()):
        raise Forbidden(
            f"The request does not match {setting}. Set the same value on the platform and on the server."
        )


async def _read_body(request: Request) -> bytes:
    try:
        return await limit_body(request, _BODY_BYTES).body()
    except ClientDisconnect:
        raise InvalidInput("The body is incomplete. Send it again.") from None


async def _deliver(request: Request, platform: str, body: bytes) -> Response:
    try:
        delivery = json.loads(body)
    except (ValueError, RecursionError):
        raise InvalidInput("The body is not JSON. Send the delivery as the platform does.") from None
    admission: Admission = request.app.state.admission
    tenant = request.app.state.store.tenant
    lane: Lane = "quick" if _settings(request).llm_url is None else "model"
    try:
        # The request is counted only after its body is verified. Otherwise slow clients could fill the server.
        with admission.count_request():
            async with admission.count_for_tenant(tenant, lane), admission.wait_for_slot(tenant, lane):
                await run_in_threadpool(_receive, request, platform, delivery)
    except Overloaded as error:
        return problems.response_to(error)
    except Unavailable as error:
        log.warning("A delivery is not acknowledged. %s", error)
        return problems.response_to(Unavailable("Deliver this again later. The server's log says why."))
    except Exception as error:  # noqa: BLE001 - the error is logged without its message, and the platform will retry
        return problems.response_to(error)
    return Response()


def _platforms(app: FastAPI) -> Platforms:
    if not hasattr(app.state, "platforms"):
        app.state.platforms = Platforms(application_of(app.state.store).settings)
    platforms: Platforms = app.state.platforms
    return platforms


def _slack_app(app: FastAPI) -> "SlackApp":
    from reticent.bots.slack.app import SlackApp

    if not hasattr(app.state, "slack"):
        app.state.slack = SlackApp(app.state.admission.limit_connections(app.state.store), _platforms(app))
    slack: SlackApp = app.state.slack
    return slack


def _receive(request: Request, platform: str, delivery: object) -> None:
    state = request.app.state
    store = state.admission.limit_connections(with_caller(state.store, interface=platform, labels={}))
    Bot(store, _platforms(request.app), platform).receive(delivery)
