"""The API page: chapters and the guide import nothing else, and its names keep their parameters.

At a release, `python tests/publish/test_api.py` adds the new names and parameters to api.json.
"""

import ast
import inspect
import json
import pkgutil
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PROMISED = Path(__file__).with_name("api.json")
ENTRY = re.compile(r"\.\. (?:auto|py:)(\w+):: ([\w.]+).*(?:\n +:members: (.+))?")


def public_names():
    names = set()
    for kind, name, members in ENTRY.findall((ROOT / "book/api.md").read_text("utf-8")):
        names |= {f"{name}.{member}" for member in members.split(", ") if member}
        names |= set() if kind == "module" else {name}
    return names


def parameters(name):
    """Return the names of a callable's parameters, marked "*" if keyword-only and "=" if optional."""
    thing = pkgutil.resolve_name(name)
    is_ours = callable(thing) and thing.__module__.startswith("paperlib")
    if not is_ours or (inspect.isclass(thing) and issubclass(thing, Exception | str)):
        return []
    return [
        "*" * (each.kind >= each.KEYWORD_ONLY) + each.name + "=" * (each.default is not each.empty)
        for each in inspect.signature(thing).parameters.values()
    ]


def accepts(today, promised):
    """Say whether every call that the `promised` parameters allowed still works."""
    old, new = ({each.strip("*="): each for each in listed} for listed in (promised, today))
    positional = [[name for name, each in listed.items() if each[0] != "*"] for listed in (old, new)]
    required = {name for name, each in new.items() if each[-1] != "="}
    return (
        old.keys() <= new.keys()
        and positional[0] == positional[1][: len(positional[0])]
        and all(name in old and old[name][-1] != "=" for name in required)
    )


@pytest.mark.parametrize("today", [["a"], ["b=", "a"], ["a", "b"], ["a", "*b="], ["a", "b=", "c"]])
def test_a_breaking_change_is_noticed(today):
    assert accepts(["a=", "b=", "*c="], ["a", "b="])
    assert not accepts(today, ["a", "b="])


def test_the_names_keep_their_parameters():
    promised = json.loads(PROMISED.read_bytes())
    today = {name: parameters(name) for name in public_names()}
    assert promised.keys() - today.keys() == set()
    assert [name for name in promised if not accepts(today[name], promised[name].split())] == []


def imported(code):
    """Yield the dotted names that the code takes from paperlib, through a module or directly."""
    nodes = list(ast.walk(ast.parse(code)))
    for node in nodes:
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else []:
            name = f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
            if name.startswith("paperlib") and inspect.ismodule(pkgutil.resolve_name(name)):
                parts = (part for part in nodes if isinstance(part, ast.Attribute))
                bound = alias.asname or alias.name
                yield from (f"{name}.{part.attr}" for part in parts if ast.unparse(part.value) == bound)
            elif name.startswith("paperlib"):
                yield name


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*/*.py")), ids=lambda path: path.stem)
def test_a_chapter_imports_only_names_on_the_page(path):
    names = set(imported(path.read_text("utf-8")))
    assert names and names - public_names() == set()


def test_so_does_the_guide_to_building_on_it():
    page = (ROOT / "book/guide/build_on_it.md").read_text("utf-8")
    names = set(imported("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))))
    assert names and names - public_names() == set()


if __name__ == "__main__":
    listed = {name: " ".join(parameters(name)) for name in sorted(public_names())}
    PROMISED.write_text(json.dumps(listed, indent=0) + "\n")
