"""Reads the YAML or JSON file of `reticent apply`, or of `ingest --rules`."""

import io
import json
import re
from pathlib import Path
from typing import Any, ClassVar

import yaml

from reticent.errors import InvalidInput
from reticent.files.decoding import read_lines


class _Loader(yaml.SafeLoader):
    """Plain values stay text, except true, false and null. YAML would make numbers of 007, +44123 and 12:30."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        _unique_mapping([(name.value, None) for name, _ in node.value if isinstance(name.value, str)])
        return super().construct_mapping(node, deep)


for _tag, _pattern in {"bool": "true|True|TRUE|false|False|FALSE", "null": "~|null|", "merge": "<<"}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"(?:{_pattern})$"), None)


def read(path: Path, expected: str = "users, agents, projects, groups, chats, tags or keys") -> Any:
    try:
        content = "".join(read_lines(io.BytesIO(path.read_bytes()), str(path)))
        try:
            setup = json.loads(content, object_pairs_hook=_unique_mapping)
        except json.JSONDecodeError:
            if path.suffix.lower() == ".json" and content.strip():
                raise
            setup = yaml.load(content, _Loader)
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        cause = " ".join(str(error).replace('in "<unicode string>",', "at").split())
        raise InvalidInput(f"{path} is not valid YAML or JSON: {cause}") from None
    if not setup:
        raise InvalidInput(f"{path} is empty. It should list {expected}.")
    return setup


def _unique_mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Both parsers would silently keep the last of two equal keys."""
    mapping: dict[str, Any] = {}
    for name, value in pairs:
        if name in mapping:
            raise ValueError(f"{name!r} is given twice in one mapping")
        mapping[name] = value
    return mapping
