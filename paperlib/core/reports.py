"""What a running notebook tells its runner. It goes through a file, since a cell's output can be lost."""

import json
import os
from pathlib import Path
from typing import Any

REPORT_VARIABLE = "PAPERLIB_REPORT"
AFRESH_VARIABLE = "PAPERLIB_AFRESH"  # an empty folder, in which `paperlib recheck` has all work done again


def tell(path: Path | None = None, /, **news: Any) -> None:
    """Add a line to the report at `path`, or to this run's. In JupyterLab there is none."""
    if report := path or os.environ.get(REPORT_VARIABLE):
        with Path(report).open("ab") as file:
            file.write(json.dumps(news).encode() + b"\n")
