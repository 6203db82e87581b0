"""YAML read the way people mean it, with the line of every value at hand for error messages."""

import re
from typing import Any

import yaml

_INTEGER, _FLOAT, _BOOLEAN = (f"tag:yaml.org,2002:{kind}" for kind in ("int", "float", "bool"))


class _Loader(yaml.SafeLoader):
    """YAML 1.2's scalars: 1e-3 is a number, 010 is ten, and `no` and 2024-01-01 are text."""


_Loader.yaml_implicit_resolvers = {
    first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith(":null")]
    for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
}
for _tag, _pattern, _first in (
    (_BOOLEAN, "true|True|TRUE|false|False|FALSE", "tTfF"),
    (_INTEGER, r"[-+]?\d+(_\d+)*", "-+0123456789"),
    (_FLOAT, r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", "-+.0123456789"),
):
    _Loader.add_implicit_resolver(_tag, re.compile(f"({_pattern})$"), list(_first))
_Loader.add_constructor(_INTEGER, lambda _, node: int(node.value))


def compose(text: bytes) -> yaml.Node | None:
    """Return the tree of a YAML document, whose nodes know their lines."""
    return yaml.compose(text, _Loader)


def value_of(node: yaml.Node) -> Any:
    """Return the plain Python value of a node."""
    try:
        return _Loader("").construct_document(node)
    except yaml.YAMLError as error:
        raise ValueError(getattr(error, "problem", error)) from error


def parse_value(text: str) -> Any:
    """Return the value that `text` spells, or the text itself if it is not YAML."""
    try:
        return None if text == "None" else yaml.load(text, _Loader)
    except yaml.YAMLError:
        return text
