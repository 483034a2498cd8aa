"""Adjusts the OpenAPI document, so that generated clients accept the requests that the server accepts."""

import json
import re
from typing import Any

from fastapi import FastAPI


class DescribedApp(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        bodies = [
            route.get("requestBody") for routes in document["paths"].values() for route in routes.values()
        ]
        _describe_defaults(bodies, document["components"]["schemas"], set())
        return document


def _describe_defaults(node: object, schemas: dict[str, Any], seen: set[str]) -> None:
    """Move each default of a request into its description. openapi-typescript requires a field that has one."""
    for name in set(re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(node))) - seen:
        seen.add(name)
        _describe_defaults(schemas[name], schemas, seen)
    _move_defaults(node)


def _move_defaults(node: object) -> None:
    if isinstance(node, list):
        for item in node:
            _move_defaults(item)
    elif isinstance(node, dict):
        for field in node.get("properties", {}).values():
            if (default := field.pop("default", None)) is not None:
                field["description"] = (
                    f"{field.get('description', '')} Default: {json.dumps(default)}.".strip()
                )
        _move_defaults([value for key, value in node.items() if key != "properties"])
