"""An executed notebook as plain text."""

from typing import Any

from paperlib.experiments.runs import outputs


def summary(notebook: Any) -> str:
    """Return the printed text, tables, checks and captions of the cells that ran live."""
    shown = (
        output["text"] if output.get("name") == "stdout" else output.get("data", {}).get("text/plain", "")
        for output in outputs(notebook)
    )
    return "".join(f"\n{text}\n" for parts in shown if (text := "".join(parts).rstrip()))
