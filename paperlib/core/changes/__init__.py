"""Has anything changed that could move a result? Records, cached work, checkpoints and the build ask here.

A result depends on code and on files. `reach.code_of` identifies the code from a notebook's source, before it
runs, and `objects.identity` from the objects that are about to do a piece of work. `inputs` notes the files.
"""

from collections.abc import Mapping

# These parts of the package show results or keep track of them, and compute none.
BOOKKEEPING = (
    "paperlib.__version__",
    "paperlib.core.changes",
    "paperlib.core.progress",
    "paperlib.core.reports",
    "paperlib.publish.display",
    "paperlib.publish.sources",
    "paperlib.runner",
)


def is_within(name: str, *packages: str) -> bool:
    """Say whether the dotted `name` is one of `packages`, or something inside one."""
    return f"{name}.".startswith(tuple(f"{package}." for package in packages))


def changed(then: Mapping[str, str | None], now: Mapping[str, str | None]) -> list[str]:
    """Return the names whose digests differ."""
    return sorted(name for name in {*then, *now} if then.get(name) != now.get(name))
