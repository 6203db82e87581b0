"""The files that a piece of work reads and the folders that it lists, as Python's audit hooks report them."""

import hashlib
import os
import site
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path
from types import FrameType
from typing import Any

from paperlib.core.changes.modules import PACKAGE
from paperlib.core.changes.statements import parse
from paperlib.core.files import cache_folder, digest
from paperlib.core.reports import AFRESH_VARIABLE

States = dict[str, str | None]
Listener = Callable[[Path, bool], None]  # is told a path, and whether it is being written

_SYSTEM = ("/dev", "/etc", "/lib", "/proc", "/run", "/sys", "/usr/bin", "/usr/lib", "/usr/share", "/System")
_FONTS = "matplotlib.font_manager"  # opens every font of a machine, the first time that it runs there
_listeners: list[Listener] = []


def state(path: Path) -> str | None:
    """Return a digest of a file's content or of a folder's names, or None if there is nothing to read."""
    try:
        if path.is_dir():
            names = (entry.name for entry in path.iterdir())
            return digest(sorted(name for name in names if not name.startswith((".", "__pycache__"))))
        if not path.is_file():
            return None
        if path.suffix == ".py":
            with suppress(SyntaxError, ValueError):
                source = parse((path.read_bytes(),))
                return digest(
                    [(each.shape, each.uses, each.imports) for each in source.statements], source.imported
                )
        found = path.stat()
        return _content(path, found.st_size, found.st_mtime_ns, found.st_ctime_ns)
    except (OSError, ValueError):
        return None


def states(names: Iterable[str]) -> States:
    """Return the `state` of each path that `name_of` named."""
    return {name: state(path_of(name)) for name in names}


def path_of(name: str) -> Path:
    """Return this machine's path for what `name_of` named."""
    first, _, rest = name.partition("/")
    return places[first] / rest if first in (places := _places()) else Path(name)


def name_of(path: Path, start: Path | None = None) -> str:
    """Name an absolute path so that another machine can find its own copy: from `start`, if below it."""
    places = _places()
    home = places.pop("~")
    for name, folder in [*places.items(), (".", start or Path.cwd()), ("~", home)]:
        if path.is_relative_to(folder):
            return Path(name, path.relative_to(folder)).as_posix()
    return path.as_posix()


def is_newer(path: Path, moment: float) -> bool:
    """Say whether `path` is a file that has been written since `moment`, in seconds since 1970."""
    with suppress(OSError, ValueError):
        return path.is_file() and path.stat().st_ctime >= moment
    return False


def is_library(path: str | Path) -> bool:
    """Say whether a file belongs to Python or to an installed library, which its version identifies."""
    return str(path).startswith(_libraries()) and not str(path).startswith(f"{PACKAGE}{os.sep}")


def listen(listener: Listener) -> None:
    """Call `listener` for each path that this process uses from now on, outside libraries and caches."""
    _install()
    _listeners.append(listener)


@contextmanager
def reading(found: States) -> Iterator[None]:
    """Add to `found` the state of each path that the block reads, as it is when first read."""
    written = set()

    def note(path: Path, writing: bool) -> None:
        name = name_of(path)
        if writing:
            written.add(name)
        elif name not in found and name not in written and not path.is_relative_to(PACKAGE):
            found[name] = None  # first, because `state` opens the file too
            found[name] = state(path)

    listen(note)
    try:
        yield
    finally:
        _listeners.remove(note)


@lru_cache(maxsize=4096)
def _content(path: Path, *_: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _places() -> dict[str, Path]:
    data = os.environ.get("PAPERLIB_DATA")
    corpora = {"$PAPERLIB_DATA": Path(os.path.normpath(Path(data).expanduser().absolute()))} if data else {}
    return {"$PAPERLIB": PACKAGE, **corpora, "~": Path("~").expanduser()}


@cache
def _libraries() -> tuple[str, ...]:
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    folders += [entry for entry in sys.path if entry.endswith(("site-packages", "dist-packages"))]
    zipped = [entry for entry in sys.path if entry.startswith(sys.base_prefix) and entry.endswith(".zip")]
    return ("<frozen", *zipped, *(f"{folder}{os.sep}" for folder in folders))


@cache
def _install() -> None:
    variables = ("NUMBA_CACHE_DIR", "HF_HOME", "MPLCONFIGDIR", AFRESH_VARIABLE)
    caches = [str(cache_folder()), *(os.environ[name] for name in variables if os.environ.get(name))]
    hidden = f"{Path('~').expanduser()}{os.sep}."  # programs' settings and caches
    others = [
        f"{Path(folder).absolute()}{os.sep}" for folder in (*_SYSTEM, f"{sys.base_prefix}/share", *caches)
    ]
    ignored = tuple(folder for folder in (hidden, *others) if not f"{Path.cwd()}{os.sep}".startswith(folder))

    def note(name: Any, writing: bool = False, unless: Iterable[str] = ()) -> None:
        if isinstance(name, str | bytes | os.PathLike):
            path = os.path.abspath(os.fsdecode(name))  # noqa: PTH100 (Path.resolve would follow links)
            if is_library(path) or f"{path}{os.sep}".startswith(ignored) or "__pycache__" in path:
                return
            if not _is_called_by(sys._getframe(1).f_back, _FONTS, *unless):
                for listener in _listeners:
                    listener(Path(path), writing)

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if not _listeners:
            return
        if event == "open":
            note(arguments[0], bool(arguments[2] & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL)))
        elif event == "os.rename":
            note(arguments[1], writing=True)
        elif event == "sqlite3.connect":
            note(arguments[0])
        elif event == "exec" and (file := getattr(arguments[0], "co_filename", "")).endswith(".py"):
            if Path(file).exists():  # a module, from its source or its bytecode, and not a cell
                note(file)
        elif event in ("os.listdir", "os.scandir"):
            note(arguments[0] or ".", unless=["importlib"])  # libraries search for modules and drivers

    sys.addaudithook(audit)


def _is_called_by(frame: FrameType | None, *modules: str) -> bool:
    """Say whether one of `modules` led to `frame`, through Python and its libraries alone."""
    while frame and is_library(frame.f_code.co_filename):
        if any(module in frame.f_globals.get("__name__", "") for module in modules):
            return True
        frame = frame.f_back
    return False
