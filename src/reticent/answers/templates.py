"""Operations on a tenant's prompt templates and their versions."""

from typing import TYPE_CHECKING

from pydantic import Field

from reticent.answers.models import Template
from reticent.answers.prompt_settings import DEFAULT_TEMPLATE
from reticent.core.call import Call
from reticent.core.caller import REPLAY_AS_DRY_RUN
from reticent.core.fields import Id, Text, Version
from reticent.core.operations import operation
from reticent.core.validation import Input
from reticent.db.database import Database
from reticent.errors import Conflict, NotFound

if TYPE_CHECKING:
    from reticent.answers.prompt_builder import PromptBuilder

# Version 0 of the default template.
BUILT_IN = """\
{{ agent_prompt or "You are a helpful assistant." }}
{% if chat_purpose %}
<chat_purpose>{{ chat_purpose }}</chat_purpose>
{% endif %}
{% if user_goal %}
<user_goal>{{ user_goal }}</user_goal>
{% endif %}
Today is {{ today }}.
"""


class OneTemplate(Input):
    name: Id = Field(description="The template's name.")


class PutTemplateRequest(OneTemplate):
    text: Text = Field(description="The instructions, as a Jinja template.")


class GetTemplateRequest(OneTemplate):
    version: Version | None = Field(None, description="By default, the version in use.")


class PinTemplateRequest(OneTemplate):
    version: Version | None = Field(
        None, description="The version to use. Without one, the latest is used again."
    )


@operation("GET /templates", right="admin", scoped=False, logged_as="templates.list")
def list_templates(call: Call) -> list[Template]:
    call.credential.require_whole_tenant()
    return [template for template in _all_versions(call.database, call.tenant) if template.in_use]


@operation("GET /templates/{name}", right="admin", scoped=False, logged_as="templates.get")
def get_template(call: Call, request: GetTemplateRequest) -> Template:
    _authorise(call, request)
    return _get(call.database, call.tenant, request.name, request.version)


@operation("GET /templates/{name}/history", right="admin", scoped=False, logged_as="templates.history")
def template_history(call: Call, request: OneTemplate) -> list[Template]:
    _authorise(call, request)
    return _history(call.database, call.tenant, request.name)


@operation(
    "PUT /templates/{name}", right="admin", scoped=False, logged_as="templates.put", replay=REPLAY_AS_DRY_RUN
)
def put_template(call: Call, request: PutTemplateRequest, prompts: "PromptBuilder") -> Template:
    _authorise(call, request)
    prompts.check_template(request.text)
    with call.database.transaction() as database:
        database.rows("lock_templates", tenant=call.tenant)
        versions = [
            template for template in _all_versions(database, call.tenant) if template.name == request.name
        ]
        if versions and versions[-1].text == request.text:
            return versions[-1]
        version = versions[-1].version + 1 if versions else 1
        database.rows(
            "add_template", tenant=call.tenant, name=request.name, version=version, text=request.text
        )
        return _get(database, call.tenant, request.name, version)


@operation(
    "PUT /templates/{name}/pin",
    right="admin",
    scoped=False,
    logged_as="templates.pin",
    replay=REPLAY_AS_DRY_RUN,
)
def pin_template(call: Call, request: PinTemplateRequest) -> Template:
    _authorise(call, request)
    with call.database.transaction() as database:
        return _pin(database, call.tenant, request.name, request.version)


@operation("POST /templates/{name}/roll-back", right="admin", scoped=False, logged_as="templates.roll_back")
def roll_back_template(call: Call, request: OneTemplate) -> Template:
    _authorise(call, request)
    with call.database.transaction() as database:
        database.rows("lock_templates", tenant=call.tenant)
        if _history(database, call.tenant, request.name)[0].in_use:
            raise Conflict(
                f"The template {request.name!r} is at its first version, so there is none to go back to."
            )
        in_use = _get(database, call.tenant, request.name, None)
        return _pin(database, call.tenant, request.name, in_use.version - 1)


def no_such_template(name: str) -> NotFound:
    return NotFound(f"There is no template {name!r}. Create it first.")


def _authorise(call: Call, request: OneTemplate) -> None:
    call.credential.require_whole_tenant()
    call.record.subject = request.name


def _all_versions(database: Database, tenant: str) -> list[Template]:
    rows = [(DEFAULT_TEMPLATE, 0, BUILT_IN, None), *database.rows("templates", tenant=tenant)]
    pins = {row[0]: row[1] for row in database.rows("pins", tenant=tenant)}
    in_use = {name: version for name, version, _, _ in rows} | pins
    return [
        Template(name, version, text, created_at, in_use[name] == version, pins.get(name) == version)
        for name, version, text, created_at in rows
    ]


def _history(database: Database, tenant: str, name: str) -> list[Template]:
    if not (versions := [template for template in _all_versions(database, tenant) if template.name == name]):
        raise no_such_template(name)
    return versions


def _get(database: Database, tenant: str, name: str, version: int | None) -> Template:
    for template in _history(database, tenant, name):
        if template.in_use if version is None else template.version == version:
            return template
    raise NotFound(f"The template {name!r} has no version {version}. Its history lists them.")


def _pin(database: Database, tenant: str, name: str, version: int | None) -> Template:
    if version is None:
        database.rows("unpin", tenant=tenant, name=name)
    else:
        _get(database, tenant, name, version)
        database.rows("pin", tenant=tenant, name=name, version=version)
    return _get(database, tenant, name, None)
