"""Figures with controls. Every view is computed in Python, so they work with no kernel and no network."""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape
from importlib.resources import files
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import to_hex

from paperlib.publish.sources import BUILDING_VARIABLE

#: Stands for the colour of the page's text, light or dark.
INK = "#010203"


class Control(NamedTuple):
    """Radio buttons or a slider. `start` is a position in `options`."""

    label: str
    options: Sequence[Any]
    start: int = 0
    slider: bool = False


class View(NamedTuple):
    """Plotly's traces and layout, and a sentence that gives their main numbers."""

    data: list[dict[str, Any]]
    layout: dict[str, Any]
    reading: str


@dataclass(frozen=True)
class Figure:
    """Shows as a cell's last expression. `view` takes one option of each control."""

    controls: Sequence[Control]
    view: Callable[..., View]
    caption: str
    alt: str
    height: int = 340

    def html(self) -> str:
        """Return the figure for a page that loads `assets`."""
        shared: dict[str, int] = {}
        options = product(*(control.options for control in self.controls))
        views = [_pack(self.view(*chosen)._asdict(), shared) for chosen in options]
        controls = [
            control._asdict() | {"options": list(map(str, control.options))} for control in self.controls
        ]
        stored = f'{{"controls":{_json(controls)},"views":{_json(views)},"shared":[{",".join(shared)}]}}'
        stored = stored.replace("<", "\\u003c")
        return (
            '<figure class="paperlib"><paperlib-figure class="tex2jax_ignore mathjax_ignore">'
            f'<div class="plot" role="img" aria-label="{escape(self.alt)}" style="height: {self.height}px">'
            f'</div><script type="application/json">{stored}</script></paperlib-figure>'
            f"<figcaption>{escape(self.caption)}</figcaption></figure>"
        )

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        html = self.html()
        if not os.environ.get(BUILDING_VARIABLE):  # the book's pages link the scripts; a notebook cannot
            for name, text in assets().items():
                tag = "style" if name.endswith(".css") else "script"
                html += f"<{tag}>{text}</{tag}>"
        return {"text/html": html, "text/plain": f"[Figure to explore] {self.caption}"}


def assets() -> dict[str, str]:
    """Return the files that draw a `Figure`, by name, in the order in which they must load."""
    from plotly.offline import get_plotlyjs

    ours = {name: files(__name__).joinpath(name).read_text("utf-8") for name in ("explore.css", "explore.js")}
    return {"plotly.min.js": get_plotlyjs()} | ours


def literal(text: object) -> str:
    """Escape text for Plotly, which reads tags in names, labels and hover text."""
    return escape(str(text), quote=False)


def points(xy: Any, colour: Any, name: str = "", **marker: Any) -> dict[str, Any]:
    """Return a trace of markers, which is in the legend if it has a `name`."""
    trace = {"type": "scatter", "mode": "markers", "x": xy[0], "y": xy[1], "name": literal(name)}
    return trace | {
        "showlegend": bool(name),
        "marker": {"color": to_hex(colour), "line": {"width": 0}} | marker,
    }


def outline(x: Any, y: Any) -> dict[str, Any]:
    """Return a faint line that guides the eye."""
    return points((x, y), INK) | {
        "mode": "lines",
        "line": {"color": "rgba(136, 136, 136, 0.53)", "width": 1},
        "hoverinfo": "skip",
    }


def axis(title: str, **settings: Any) -> dict[str, Any]:
    """Return the layout of one axis."""
    return {"title": {"text": title, "standoff": 8}} | settings


def plane(x: Sequence[float], y: Sequence[float]) -> dict[str, Any]:
    """Return the layout of a drawing that spans `x` and `y` at one scale, with no axes."""
    hidden = {"visible": False, "constrain": "domain"}
    return {"xaxis": hidden | {"range": x}, "yaxis": hidden | {"range": y, "scaleanchor": "x"}}


def _pack(value: Any, shared: dict[str, int]) -> Any:
    """Round to four digits, and replace each long part by its place in `shared`, where it is stored once."""
    if isinstance(value, np.ndarray) and value.dtype.kind == "i":
        value = value.tolist()
    elif isinstance(value, dict):
        value = {key: _pack(item, shared) for key, item in value.items()}
    elif isinstance(value, str):
        pass
    elif hasattr(value, "__len__"):
        value = [_pack(item, shared) for item in value]
    elif isinstance(value, float | np.floating):
        return float(f"{value:.4g}") if np.isfinite(value) else None
    else:
        return value.item() if isinstance(value, np.generic) else value
    return {"@": shared.setdefault(text, len(shared))} if len(text := _json(value)) > 30 else value


def _json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))
