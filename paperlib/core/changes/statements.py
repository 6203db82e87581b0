"""A source file as a list of statements, without its comments, docstrings, layout and imports."""

import ast
import re
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.util import resolve_name
from typing import Any, Literal, NamedTuple

from paperlib.core.files import digest

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_ACTIONS = (ast.AugAssign, ast.Await, ast.Global, ast.Nonlocal, ast.With, ast.Yield, ast.YieldFrom)
_WRITING_KEYWORDS = {"buf", "file", "inplace", "out"}
_PARSING = threading.RLock()  # Python 3.11's parser fails if two threads are in it

Scope = Mapping[str, str | None]  # a function's own names, with the dotted name of each that it imports


class Use(NamedTuple):
    """A mention of a name such as `np.linalg.norm`. An `absolute` one needs no lookup in its file."""

    path: tuple[str, ...]
    action: Literal["read", "call", "write"]
    absolute: bool


@dataclass(eq=False)
class Statement:
    """A top-level statement. Its `shape` is a digest of all but its `uses`, which the file decides."""

    node: ast.stmt
    cell: int
    shape: str = ""
    uses: list[Use] = field(default_factory=list)
    imports: list[str] = field(default_factory=list)  # dotted names, at any depth
    methods: set[str] = field(default_factory=set)  # called on local values
    texts: set[str] = field(default_factory=set)  # its string literals
    acts: bool = False  # it may change something, other than by calling `uses` and `methods`

    @property
    def is_function(self) -> bool:
        return isinstance(self.node, _FUNCTIONS)

    @property
    def is_definition(self) -> bool:
        return self.is_function or isinstance(self.node, ast.ClassDef)


@dataclass(eq=False)
class Source:
    """A module's or a notebook's statements, and what each of its global names can stand for."""

    statements: list[Statement] = field(default_factory=list)
    bindings: dict[str, list[Statement]] = field(default_factory=lambda: defaultdict(list))
    imported: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # "*" for star imports


@lru_cache(maxsize=1024)
def parse(cells: tuple[str | bytes, ...], package: str = "") -> Source:
    """Read the cells of a notebook, or a module of `package` as one cell. Raises SyntaxError."""
    source = Source()
    for number, text in enumerate(cells):
        with _PARSING:
            nodes = ast.parse(text).body
        for node in filter(_is_code, nodes):
            statement = Statement(node, number)
            statement.shape = digest(_Reader(statement, package).shape(node, {}))
            source.statements.append(statement)
            for name, origin in _bound([node], package):
                if origin:
                    source.imported[name].append(origin)
                elif statement not in source.bindings[name]:
                    source.bindings[name].append(statement)
    return source


def is_import(node: ast.AST) -> bool:
    return isinstance(node, ast.Import | ast.ImportFrom)


def _is_code(node: Any) -> bool:
    """Leave out docstrings, `pass`, and the empty pieces that some Pythons put into an f-string."""
    match node:
        case ast.Expr(ast.Constant()) | ast.Pass() | ast.If(ast.Name("TYPE_CHECKING"), _, []):
            return False
        case ast.Constant(""):
            return hasattr(node, "lineno") and node.end_col_offset != node.col_offset
    return True


def _bound(nodes: Iterable[ast.AST], package: str) -> Iterator[tuple[str, str | None]]:
    """Yield the names that `nodes` bind in their own scope, with the dotted name of any that is imported."""
    for node in nodes:
        match node:
            case ast.Import(names):
                for alias in names:
                    first = alias.name.partition(".")[0]
                    yield (alias.asname, alias.name) if alias.asname else (first, first)
            case ast.ImportFrom():
                for alias, origin in zip(node.names, _origins(node, package), strict=True):
                    yield alias.asname or alias.name, origin
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                yield name, None
            case ast.Name(name, ast.Store() | ast.Del()) | ast.arg(name):
                yield name, None
            case ast.Lambda():
                pass
            case ast.comprehension(_, source, conditions):
                yield from _bound([source, *conditions], package)
            case _:
                if isinstance(captured := getattr(node, "name", None), str):  # by `except` or `case`
                    yield captured, None
                yield from _bound(ast.iter_child_nodes(node), package)


def _origins(node: Any, package: str) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    module = node.module or ""
    if node.level and package:
        module = resolve_name("." * min(node.level, package.count(".") + 1) + module, package)
    return [f"{module}.{alias.name}".removesuffix(".*") for alias in node.names]


class _Reader:
    """Turns a statement into nested lists, and notes on the way what it uses and does."""

    def __init__(self, statement: Statement, package: str) -> None:
        self._statement, self._package = statement, package
        self._called: set[ast.AST] = set()
        self._written: set[ast.AST] = set()

    def shape(self, node: Any, scope: Scope) -> Any:
        if isinstance(node, list):
            shapes = [self.shape(item, scope) for item in node if _is_code(item)]
            return [shape for shape in shapes if shape]
        if not isinstance(node, ast.AST):
            return repr(node)
        if is_import(node):
            self._statement.imports += _origins(node, self._package)
            return None
        if use := self._use(node, scope):
            self._statement.uses.append(use)
            return "use"
        self._note(node)
        inner = self._inner_scope(node, scope)
        # A function's decorators and defaults, and a comprehension's first source, are evaluated outside it.
        outside = {"decorator_list", "args"}
        parts = {
            name: self.shape(value, scope if name in outside else inner)
            for name, value in ast.iter_fields(node)
            if value not in (None, []) and not _is_remark(node, name)
        }
        if isinstance(node, _COMPREHENSIONS):
            self.shape(node.generators[0].iter, scope)
        return [type(node).__name__, {name: part for name, part in parts.items() if part}]

    def _use(self, node: ast.AST, scope: Scope) -> Use | None:
        root = node
        attributes: list[str] = []
        while isinstance(root, ast.Attribute):
            attributes.insert(0, root.attr)
            root = root.value
        if not isinstance(root, ast.Name) or (root.id in scope and not scope[root.id]):
            return None
        stored = not isinstance(getattr(node, "ctx", None), ast.Load)
        if stored and not attributes and node not in self._written:
            return None
        action: Any = "write" if stored or node in self._written else "read"
        path = (*(scope.get(root.id) or root.id).split("."), *attributes)
        return Use(path, "call" if node in self._called else action, root.id in scope)

    def _note(self, node: ast.AST) -> None:
        statement = self._statement
        statement.acts |= isinstance(node, _ACTIONS)
        if node in self._called and isinstance(node, ast.Attribute):
            statement.methods.add(node.attr)
        elif node in self._called or node in self._written:
            statement.acts = True
        match node:
            case ast.Call(function):
                self._called.add(function)
            case ast.Subscript(value, _, ast.Store() | ast.Del()) | ast.AugAssign(value):
                self._written.add(value)
            case ast.Attribute(_, _, ast.Store() | ast.Del()):
                statement.acts = True
            case ast.keyword(name) if name in _WRITING_KEYWORDS:
                statement.acts = True
            case ast.Constant(str(text)):
                statement.texts.add(text)
                if re.fullmatch(r"paperlib([.:]\w+)+", text):  # for pkgutil.resolve_name, or import_module
                    statement.uses.append(Use(tuple(re.split("[.:]", text)), "read", True))

    def _inner_scope(self, node: ast.AST, scope: Scope) -> Scope:
        if isinstance(node, _COMPREHENSIONS):
            return {**scope, **dict(_bound([part.target for part in node.generators], self._package))}
        if not isinstance(node, _FUNCTIONS):
            return scope
        body = node.body if isinstance(node.body, list) else [node.body]
        shared = {name for part in ast.walk(node) if isinstance(part, ast.Global) for name in part.names}
        names = sorted(_bound([node.args, *body], self._package), key=lambda pair: pair[1] or "")
        return {name: origin for name, origin in [*scope.items(), *names] if origin or name not in shared}


def _is_remark(node: ast.AST, part: str) -> bool:
    """Say whether a part of `node` is there only for readers: a function's types, or a string's `u`."""
    return part in ("returns", "kind") or (part == "annotation" and isinstance(node, ast.arg))
