"""Derives a route from each operation that declares one."""

import inspect
from collections.abc import Callable, Iterable
from copy import copy
from typing import Annotated, Any, get_args, get_origin

from fastapi import APIRouter, Query, Response
from pydantic import BeforeValidator, Field, create_model
from pydantic.fields import FieldInfo
from pydantic_core import to_json
from typing_extensions import is_typeddict

from reticent.core import limits
from reticent.core.client import invoke
from reticent.core.fields import limit_error
from reticent.core.http_forms import Batch, WholeBody, has_query_string, path_fields, response_body
from reticent.core.operations import Operation
from reticent.core.principal import Reach
from reticent.core.validation import Input, parse_json
from reticent.http.guard import Store, guarded_router, serves
from reticent.http.request_fields import PathId, ScopedRequest, parse_query_list
from reticent.store import Reticent


def routers(operations: Iterable[Operation[Any]]) -> list[APIRouter]:
    """Return a router for each feature. Fixed paths come before those that an id could match."""
    by_feature: dict[str, APIRouter] = {}
    for operation in sorted(operations, key=lambda one: len(path_fields(one.route or ""))):
        if operation.route is not None:
            feature = operation.handler.__module__.split(".")[1]
            _add_route(by_feature.setdefault(feature, guarded_router(feature)), operation, operation.route)
    return list(by_feature.values())


def input_model(
    operation: Operation[Any], *, without: Iterable[str] = (), in_query: bool = False
) -> type[Input]:
    """Return the request's fields beside the scope's. The operation validates the whole request again."""
    declared = operation.request_type.model_fields if operation.request_type else {}
    fields: dict[str, Any] = {
        name: _query_field(name, field) if in_query else _body_field(field)
        for name, field in declared.items()
        if name not in without
    }
    title = operation.name.title().replace("_", "") + ("Query" if in_query else "Request")
    return create_model(title, __base__=ScopedRequest if operation.scoped else Input, **fields)


def _add_route(router: APIRouter, operation: Operation[Any], route: str) -> None:
    fields = operation.request_type.model_fields if operation.request_type else {}
    whole_body = {name: field.annotation for name, field in fields.items() if WholeBody in field.metadata}
    separate = dict.fromkeys(path_fields(route), PathId) | whole_body
    in_query, body = has_query_string(route) or bool(whole_body), response_body(operation)
    model = input_model(operation, without=separate, in_query=in_query)
    as_json = [name for name in model.model_fields if in_query and _is_json_in_query(operation, name)]

    def endpoint(store: Reticent, given: Input | None = None, **arguments: Any) -> Response:
        given = given or model.model_construct()
        arguments |= given.arguments() if isinstance(given, ScopedRequest) else given.set_fields()
        if in_query:
            arguments = _from_query_string(arguments, as_json)
        result = invoke(
            given.scope(store) if isinstance(given, ScopedRequest) else store, operation, **arguments
        )
        content = body.encode(result, (operation.request_type or Input).model_construct(**arguments))
        if content is None:
            return Response(status_code=204)
        return Response(to_json(content), operation.status, media_type="application/json")

    _set_parameters(endpoint, separate, model, in_query)
    method, path = route.split()
    may_be_empty = type(None) in get_args(body.schema)
    router.add_api_route(
        path,
        serves(operation)(endpoint),
        methods=[method],
        name=operation.name,
        description=operation.description,
        status_code=204 if body.schema is None else operation.status,
        response_model=get_args(body.schema)[0] if may_be_empty else body.schema,
        responses={204: {"description": "There is nothing to report."}} if may_be_empty else None,
    )


def _set_parameters(
    endpoint: Callable[..., Any], separate: dict[str, Any], model: type[Input], in_query: bool
) -> None:
    """FastAPI reads a route's inputs from its function's signature."""
    kind, required = inspect.Parameter.KEYWORD_ONLY, inspect.Parameter.empty
    parameters = {"store": (Store, required)} | {name: (hint, required) for name, hint in separate.items()}
    given: Any = None
    if in_query:
        given = (Annotated[model, Query()], required)
    elif any(field.is_required() for field in model.model_fields.values()):
        given = (model, required)
    else:
        given = (model | None, None)
    if model.model_fields:
        parameters["given"] = given
    vars(endpoint)["__signature__"] = inspect.Signature(
        [
            inspect.Parameter(name, kind, annotation=hint, default=default)
            for name, (hint, default) in parameters.items()
        ]
    )


def _body_field(field: FieldInfo) -> tuple[Any, FieldInfo]:
    field = copy(field)
    if Batch in field.metadata:
        field.metadata = [*field.metadata, BeforeValidator(_within_batch_limit)]
        field.json_schema_extra = {"maxItems": limits.HTTP_BATCH_ITEMS}
    return field.annotation, field


def _query_field(name: str, field: FieldInfo) -> tuple[Any, Any]:
    """A query string has only text: a list repeats its name, an object is JSON, and strict types would refuse it."""
    kind, default = base_type(field.annotation), ... if field.is_required() else field.default
    if kind is dict:
        return str | None, Field(default, description=f"{field.description or ''} As JSON.".strip())
    if kind in (bool, float):
        return kind | None, Field(default, description=field.description)
    if kind is list:
        hint = list[str] | None if name in Reach.model_fields else field.annotation
        return Annotated[hint, BeforeValidator(parse_query_list)], Field(
            default, description=field.description
        )
    return field.annotation, copy(field)


def _from_query_string(arguments: dict[str, Any], as_json: list[str]) -> dict[str, Any]:
    arguments |= {name: "*" for name in Reach.model_fields if arguments.get(name) == ["*"]}
    return {name: parse_json(value, name) if name in as_json else value for name, value in arguments.items()}


def _is_json_in_query(operation: Operation[Any], name: str) -> bool:
    field = operation.request_type.model_fields.get(name) if operation.request_type else None
    return field is not None and base_type(field.annotation) is dict


def base_type(hint: Any) -> Any:
    """Return `list` for `Annotated[list[str], ...] | None`, and likewise for other types."""
    while (origin := get_origin(hint)) not in (None, list, dict):
        hint = get_args(hint)[0]
    return dict if is_typeddict(hint) else origin or hint


def _within_batch_limit(items: object) -> object:
    if isinstance(items, list) and len(items) > limits.HTTP_BATCH_ITEMS:
        raise limit_error(
            f"has {len(items):,} items, and the limit is {limits.HTTP_BATCH_ITEMS:,}. Send fewer"
        )
    return items
