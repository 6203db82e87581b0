"""Inside the kernel that runs a notebook: what it reports to its runner, and how much it may print."""

import json
import os
import platform
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import paperlib
from paperlib.core.changes.inputs import is_newer, listen, name_of, state
from paperlib.core.changes.modules import PACKAGE
from paperlib.core.deadline import DEADLINE_VARIABLE
from paperlib.core.reports import REPORT_VARIABLE, tell

FLUSHED = 100_000  # characters that are sent a line at a time, so that a kernel which dies has shown them
PRINTED = 5_000_000  # characters of a stream that are kept whole
TAIL = 1000  # after those, the last this many of each second are kept


def start(folder: str, shell: Any) -> None:
    """Prepare a new kernel for a notebook in `folder`."""
    # As in Jupyter, the notebook's folder comes after the standard library and before installed packages.
    sys.path.insert([*sys.path, ""].index(""), folder)
    _report_inputs(shell)
    for valve in map(_Valve, (sys.stdout, sys.stderr)):
        shell.events.register("pre_execute", valve.fit)
        shell.events.register("post_execute", valve.release)
    if hasattr(os, "register_at_fork"):
        signal.signal(signal.SIGTERM, _terminate)
        os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))


def _terminate(*_: Any) -> None:
    os.environ[DEADLINE_VARIABLE] = str(time.time())  # so training saves its state after this epoch
    tell(terminated=True)


def _report_inputs(shell: Any) -> None:
    start, report = Path.cwd(), Path(os.environ[REPORT_VARIABLE])
    started = time.time()
    seen: set[tuple[Path, bool]] = set()

    def note(path: Path, writing: bool) -> None:
        if (path, writing) in seen or path.is_relative_to(report.parent):
            return
        seen.add((path, writing))
        name = name_of(path, start)
        if writing:
            tell(written=name)
        elif path.suffix == ".py" and path.is_relative_to(PACKAGE):
            tell(imported=name)
        else:
            tell(inputs={name: state(path)}, **({"new": name} if is_newer(path, started) else {}))

    shell.events.register("pre_execute", seen.clear)  # the runner goes by the cell that read a file
    listen(note)


class _Valve:
    """Limits what reaches the runner through a stream, before it can fill any memory."""

    def __init__(self, stream: Any) -> None:
        self._stream, self._write = stream, stream.write
        self._passed, self._held, self._tail, self._released = 0, 0, "", 0.0

    def fit(self) -> None:
        """Go in front of the stream, and of the copy of all output that IPython begins for each cell."""
        if self._stream.write != self.write:
            self._write, self._stream.write = self._stream.write, self.write

    def write(self, text: str) -> int:
        room = max(PRINTED - self._passed, 0)
        self._passed += len(text)
        if room:
            self._write(text[:room])
        on_main_thread = threading.current_thread() is threading.main_thread()
        if self._passed < FLUSHED and text.endswith("\n") and on_main_thread:
            self._stream.flush()
        if (rest := len(text) - room) > 0:
            self._held, self._tail = self._held + rest, (self._tail + text[-min(rest, TAIL) :])[-TAIL:]
            if time.monotonic() - self._released >= 1:
                self.release()
        return len(text)

    def release(self) -> None:
        """Pass on the end of what has been held back."""
        if left_out := self._held - len(self._tail):
            self._write(f"\n[{left_out:,} characters are left out]\n")
        if self._tail:
            self._write(self._tail)
        self._held, self._tail, self._released = 0, "", time.monotonic()


def finish(shell: Any) -> None:
    """Report the hardware, versions and commit. The runner calls this in a last cell of its own."""
    from joblib import cpu_count

    from paperlib.core.changes.objects import LIBRARIES

    torch = sys.modules.get("torch")
    gpu = None  # that the notebook's own code used. Starting CUDA, as an optimiser may, is not using it.
    if torch and torch.cuda.is_initialized() and torch.cuda.memory_allocated():
        gpu = torch.cuda.get_device_name()
    elif torch and torch.backends.mps.is_available() and torch.mps.current_allocated_memory():
        gpu = "Apple MPS"
    threads = torch.get_num_threads() if torch else int(os.environ.get("OMP_NUM_THREADS") or cpu_count())
    versions = {name: metadata.version(name) for module, name in LIBRARIES.items() if module in sys.modules}
    finished = {
        "hardware": {**_processor(), "threads": threads, "gpu": gpu, "system": platform.system()},
        "versions": {"paperlib": paperlib.__version__, "python": platform.python_version(), **versions},
        "commit": _commit(),
    }
    tell(finished=finished)
    shell.kernel.log.disabled = True  # shutting down interrupts the kernel, which may log an error


def _processor() -> dict[str, str]:
    """Return the processor's name, and the numbers that tell apart generations with one name."""
    facts = {}
    with suppress(OSError):
        lines = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
        facts = {name.strip(): value.strip() for name, _, value in lines}
    name = facts.get("model name") or platform.processor() or platform.machine()
    return {"cpu": name, "cpu_model": f"{facts.get('cpu family', '')}-{facts.get('model', '')}".strip("-")}


def _commit() -> str | None:
    root = Path(paperlib.__file__).parents[1]

    def git(*arguments: str) -> str:
        return subprocess.check_output(
            ["git", *arguments], cwd=root, text=True, stderr=subprocess.DEVNULL
        ).strip()

    with suppress(OSError, subprocess.CalledProcessError, metadata.PackageNotFoundError):
        if (root / ".git").exists():
            edited = git("--no-optional-locks", "status", "--porcelain", "--", "paperlib", "notebooks")
            return git("rev-parse", "HEAD") + ("+edits" if edited else "")
        origin = json.loads(metadata.distribution("paperlib").read_text("direct_url.json") or "{}")
        return origin.get("vcs_info", {}).get("commit_id")
    return None
