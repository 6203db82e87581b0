"""The `paperlib` command. Each command has a module here, imported only when used, so `--help` is instant."""

import io
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module

from paperlib.cli.parser import parse
from paperlib.core.garbage import collect_seldom

# jsonschema, which nbformat and Jupyter Book import, would spend two seconds building this optional parser
# of addresses, which neither uses. Dask's local workers import this module too.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. Returns 0 on success, 1 if work failed, 2 for bad input and 130 after Ctrl-C."""
    options = parse(sys.argv[1:] if arguments is None else arguments)
    if arguments is None:  # not called by a program, which may want its own settings
        collect_seldom()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every terminal can show every script
    try:
        command = import_module(f"paperlib.cli.{options.pop('command')}")
        with _cleaning_up_on_sigterm():
            return command.main(**options) or 0
    except (ValueError, OSError, ModuleNotFoundError) as error:
        print(f"paperlib: {error}", file=sys.stderr)
        return 2
    except MemoryError:
        print("paperlib: there is not enough memory for this.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("paperlib: interrupted. What had finished is kept.", file=sys.stderr)
        return 130


@contextmanager
def _cleaning_up_on_sigterm() -> Iterator[None]:
    """Let SIGTERM unwind the command, which deletes its drafts. A command may set a handler of its own."""
    if threading.current_thread() is not threading.main_thread():  # the only one that gets signals
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
