"""Which files a kernel uses: the modules that it runs, the files and folders that it reads or looks for.

Python's audit hooks report them, so a file that only a C library or a subprocess opens is not seen.
"""

import os
import sys
import sysconfig
from pathlib import Path
from typing import Any

from paperlib.core.files import cache_folder, digest

PACKAGE = Path(__file__).parents[1]


class Inputs:
    """`states` holds the `state` of each path at the moment when it was first used."""

    def __init__(self) -> None:
        self.states: dict[str, str | None] = {}
        self._written: set[str] = set()
        self._folder = ""
        # Libraries are identified by their versions, and cached work by the keys in its files' names.
        folders = [
            sysconfig.get_path("stdlib"),
            cache_folder() / "work",
            Path.home() / ".pytensor",
            "/proc",
            "/sys",
        ]
        self._ignored = tuple(f"{folder}{os.sep}" for folder in folders)

    def watch(self, folder: str) -> None:
        """Note every use from now until the process ends. Modules may be imported from `folder`."""
        self._folder = folder
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] == "paperlib":
                self._note(module.__file__)
        sys.addaudithook(self._audit)
        real_stat = os.stat

        def stat(path: Any, **options: Any) -> os.stat_result:  # `exists` has no audit event
            try:
                return real_stat(path, **options)
            except FileNotFoundError:
                self._note(path)
                raise

        os.stat = stat

    def used(self) -> dict[str, str | None]:
        """Return the `states`, without those of temporary files."""
        states = list(self.states.items())
        return {path: first for path, first in states if first is None or Path(path).exists()}

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            path, _, flags = arguments
            self._note(path, written=bool(flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL)))
        elif event == "exec":  # a module, from its source or its bytecode
            self._note(getattr(arguments[0], "co_filename", None))
        elif event == "import" and "." not in arguments[0]:  # a new file there would be imported instead
            self._note(f"{self._folder}{os.sep}{arguments[0]}.py")
        elif event in ("os.listdir", "os.scandir"):
            caller = sys._getframe(1).f_globals.get("__name__", "")
            if "importlib" not in caller:  # which lists every folder on the path
                self._note(arguments[0] or ".")

    def _note(self, name: Any, written: bool = False) -> None:
        if not name or not isinstance(name, str | bytes | os.PathLike):
            return
        path = os.path.abspath(os.fsdecode(name))  # noqa: PTH100 (Path.resolve would call `stat`)
        if path in self.states or path in self._written or "__pycache__" in path:
            return
        is_library = f"site-packages{os.sep}" in path or f"dist-packages{os.sep}" in path
        if (is_library or path.startswith(self._ignored)) and not path.startswith(f"{PACKAGE}{os.sep}"):
            return
        if written:
            self._written.add(path)
        else:
            self.states[path] = None  # first, because `state` opens the file too
            self.states[path] = state(Path(path))


def state(path: Path) -> str | None:
    """Return a digest of a file's content or a folder's names, or None if there is nothing to read."""
    try:
        if path.is_dir():
            names = (entry.name for entry in path.iterdir())
            return digest(sorted(name for name in names if not name.startswith((".", "__pycache__"))))
        if not path.is_file():
            return None
        content = path.read_bytes()
        return digest(content.replace(b"\r\n", b"\n") if path.suffix == ".py" else content)
    except (OSError, ValueError):
        return None


INPUTS = Inputs()
