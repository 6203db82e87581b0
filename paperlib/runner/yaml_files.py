"""YAML 1.2 as sweep files use it: 1e-3 and 010 are decimal numbers, and `no`, 0x1F and dates are text."""

import ast
import re
from contextlib import suppress
from functools import cache
from itertools import chain
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.constructor import RoundTripConstructor
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode
from ruamel.yaml.resolver import VersionedResolver
from ruamel.yaml.tag import Tag

MAX_ALIASED = 100_000  # characters that aliases may add to a document

# What a value with no quotation marks means. All else is text.
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?\d+(_\d+)*",
    "float": r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?",
}


def _kind(text: str) -> str:
    return next((kind for kind, pattern in _SCALARS.items() if re.fullmatch(pattern, text)), "str")


class _Resolver(VersionedResolver):
    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        if kind is ScalarNode and implicit[0]:
            return Tag(suffix=f"tag:yaml.org,2002:{_kind(value)}")
        return super().resolve(kind, value, implicit)


class _Constructor(RoundTripConstructor):
    """Makes Python's own numbers, where ruamel's would remember their spelling."""


_Constructor.add_constructor("tag:yaml.org,2002:int", lambda _, node: int(node.value))
_Constructor.add_constructor("tag:yaml.org,2002:float", lambda _, node: float(node.value))
_Constructor.add_constructor("tag:yaml.org,2002:bool", lambda _, node: node.value.lower() == "true")


def load_yaml(content: bytes | str) -> Any:
    """Return a document's value. Its mappings and lists know their items' lines, as `lc`."""
    reader = YAML()
    reader.Resolver = _Resolver
    reader.Constructor = _Constructor
    try:
        root = reader.compose(content)
        if root is None:
            return None
        if _expanded_size(root) > len(content) + MAX_ALIASED:
            raise ValueError(f"Its aliases stand for over {MAX_ALIASED:,} characters, which is the limit.")
        return reader.constructor.construct_document(root)
    except RecursionError:
        raise ValueError("It is nested too deeply, or an alias stands inside its own anchor.") from None


def _expanded_size(root: Node) -> int:
    """Return the least number of characters that the document would have with its aliases written out."""

    @cache
    def size(node: Node) -> int:
        if isinstance(node, ScalarNode):
            return max(len(node.value), 1)
        children = chain(*node.value) if isinstance(node, MappingNode) else node.value
        return 1 + sum(map(size, children))

    return size(root)


def parse_value(text: str) -> Any:
    """Return the value typed on a command line: a scalar, or one in brackets or quotes. All else is text."""
    value = text.strip()
    if value == "None" or value.startswith(("(", "'", '"')):
        with suppress(SyntaxError, ValueError):
            return ast.literal_eval(value)
    elif _kind(value) != "str" or (value.startswith(("[", "{")) and value.endswith(("]", "}"))):
        with suppress(YAMLError):
            return load_yaml(value)
    return text
