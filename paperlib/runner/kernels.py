"""The kernel that runs a notebook: this same Python, watched from its first line."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from paperlib.runner.reporting import LISTENING

MOST_WORKERS = 8  # each kernel takes about a gigabyte
# By default glibc returns each large tensor to the system, and a wide network then spends a quarter of
# its time on page faults. Dask makes that worse for its workers. Other C libraries ignore these.
REUSE_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**28), "MALLOC_TRIM_THRESHOLD_": str(2**31 - 1)}
_LONGEST_SOCKET_FOLDER = 90  # the system allows a socket's path about 100 characters
# As in Jupyter, the notebook's folder comes after the standard library and before installed packages.
_FIRST_LINE = (
    "import sys; from paperlib.runner.inputs import INPUTS; INPUTS.watch({folder!r}); "
    "sys.path.insert([*sys.path, ''].index(''), {folder!r}); del sys, INPUTS"
)
LAST_CELL = """
from paperlib.runner.reporting import report_machine

report_machine()
get_ipython().kernel.log.disabled = True  # shutting down interrupts the kernel, which may log an error
"""


def thread_limits(threads: int) -> dict[str, str]:
    """Return the environment variables that hold torch, BLAS and numba to `threads` threads."""
    return {f"{library}_NUM_THREADS": str(threads) for library in ("OMP", "MKL", "OPENBLAS", "NUMBA")}


@contextmanager
def kernel_manager(folder: Path, environment: Mapping[str, str]) -> Iterator[type]:
    """Yield a class of manager, whose kernel has the added `environment` and imports from `folder`."""
    from jupyter_client.kernelspec import KernelSpecManager
    from jupyter_client.manager import AsyncKernelManager

    variables = {**os.environ, LISTENING: "1", **REUSE_MEMORY, **environment}
    first_line = f"--IPKernelApp.exec_lines={_FIRST_LINE.format(folder=str(folder))}"

    with TemporaryDirectory(prefix="paperlib-") as sockets:

        class Manager(AsyncKernelManager):
            def __init__(self, **options: Any) -> None:
                # With no folders to search, "python3" is this interpreter, whatever the user installed.
                super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)
                if os.name == "posix" and len(sockets) < _LONGEST_SOCKET_FOLDER:  # no ports to race for
                    self.transport = "ipc"
                    self.ip = str(Path(sockets, "kernel"))

            async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
                arguments = [*options.pop("extra_arguments", []), first_line]
                await super().start_kernel(**options, extra_arguments=arguments, env=variables)

        yield Manager
