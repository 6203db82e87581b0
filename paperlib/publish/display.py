"""Figures, tables and checks that look the same in the book and in JupyterLab. All text is escaped."""

import base64
import io
import re
from collections.abc import Sequence
from html import escape
from itertools import pairwise
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from IPython.display import display
from matplotlib.text import Text
from matplotlib.typing import ColorType

from paperlib.publish.numbers import formatted

DOUBTED = "These runs do not bear out the book's sentence:"
#: Ten colours that survive colour-blindness.
PALETTE = sns.color_palette("colorblind")
_PLACES = {"Pure": 0, "LDA": 1, "CTM": 2, "PAM": 4, "ours": 3, "paper": 7}
#: The colour of each prior, of "ours", of the "paper", and of a diagram's "ink".
COLOURS: dict[str, Any] = {name: PALETTE[place] for name, place in _PLACES.items()} | {"ink": "0.25"}


def set_style() -> None:
    """Give every later figure the book's look."""
    settings = {"figure.figsize": (7, 3.2), "figure.constrained_layout.use": True, "legend.frameon": False}
    sns.set_theme(style="ticks", palette=PALETTE, font_scale=0.9, rc=settings)
    plt.rcParams.update({"axes.spines.top": False, "axes.spines.right": False})


def figure(caption: str, alt: str) -> None:
    """Show and close the current figure. `caption` says what to see; `alt` is for screen readers."""
    image, width = io.BytesIO(), round(plt.gcf().get_figwidth() * 100)
    with plt.rc_context({"figure.constrained_layout.use": False}):  # or saving gives a diagram that layout
        plt.savefig(image, format="png", dpi=160, bbox_inches="tight")
    plt.close()
    source = f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"
    _show(
        f'<figure class="paperlib"><div class="scrolls"><img src="{source}" alt="{escape(alt)}" '
        f'width="{width}" style="min-width: {0.7 * width:.0f}px"></div>'  # any smaller is illegible
        f"<figcaption>{escape(caption)}</figcaption></figure>",
        f"[Figure] {caption}",
    )


class Diagram:
    """Starts a figure of boxes and arrows on its `axis`. Positions are in inches from the bottom left."""

    def __init__(self, width: float, height: float) -> None:
        self.axis = plt.figure(figsize=(width, height), layout="none").add_axes((0, 0, 1, 1))
        self.axis.set(xlim=(0, width), ylim=(0, height))
        self.axis.set_axis_off()

    def box(self, x: float, y: float, text: str, colour: ColorType = "0.6", shape: str = "round") -> Text:
        """Draw `text` centred in a tinted box, or with `shape="circle"` in a circle."""
        frame = {"boxstyle": f"{shape},pad=0.45", "facecolor": (colour, 0.2), "edgecolor": colour}
        return self.axis.text(x, y, text, ha="center", va="center", bbox=frame)

    def arrow(self, *boxes: Text, label: str = "", bend: float = 0, dashed: bool = False) -> None:
        """Join each of the `boxes` to the next. The `label` stands just above the middle of each arrow."""
        ink = COLOURS["ink"]
        style = {"arrowstyle": "-|>", "color": ink, "linestyle": "--" if dashed else "-"}
        for start, end in pairwise(boxes):
            path = {"patchA": start.get_bbox_patch(), "patchB": end.get_bbox_patch()}
            (x0, y0), (x1, y1) = start.get_position(), end.get_position()
            curve = {"connectionstyle": f"arc3,rad={bend}"}
            self.axis.annotate("", (x1, y1), (x0, y0), arrowprops=style | path | curve)
            middle = (x0 + x1) / 2, (y0 + y1) / 2 + 0.06
            self.axis.text(*middle, label, ha="center", va="bottom", size="small", color=ink)


def table(frame: pd.DataFrame, caption: str, numbers: str = ".3g") -> None:
    """Show `frame` under `caption`, with floats in the format `numbers` and NaN left blank."""
    _show(table_html(frame, caption, numbers), f"{caption}\n{_as_text(frame, numbers).to_string()}")


def matrix_table(matrix: Any, rows: Sequence[str], columns: Sequence[str], caption: str) -> None:
    """Show a SymPy matrix, or a list of rows, with its exact numbers as they are."""
    entries = matrix.tolist() if hasattr(matrix, "tolist") else list(map(list, matrix))
    table(pd.DataFrame(entries, list(rows), list(columns)), caption)


def table_html(frame: pd.DataFrame, caption: str, numbers: str) -> str:
    html = unbroken(_as_text(frame, numbers).to_html(border=0)).replace("± ", "±&nbsp;")
    return (
        f'<figure class="paperlib"><figcaption>{escape(caption)}</figcaption>'
        f'<div class="scrolls">{html}</div></figure>'
    )


def _as_text(frame: pd.DataFrame, numbers: str) -> pd.DataFrame:
    text = frame.map(lambda value: formatted(value, numbers)).mask(frame.isna(), "")
    if text.columns.name is not None:  # pandas would put it over the rows' labels
        text = pd.concat({text.columns.name: text}, axis=1)
    return text.rename_axis(columns=[None] * text.columns.nlevels)


def unbroken(html: str) -> str:
    """Keep numbers such as 1e-06 on one line."""
    return re.sub(r"(?<![\w.])[\d.]+e-\d+", r'<span class="text-nowrap">\g<0></span>', html)


def note(title: str, text: str) -> None:
    """Show one line with a bold opening."""
    html = f'<p class="paperlib"><strong>{escape(title)}</strong> {unbroken(escape(text))}</p>'
    _show(html, f"{title} {text}")


def ruling(title: str, text: str, anchor: str, tables: list[str]) -> None:
    """Show a verdict. The `tables` of its evidence, as HTML, are folded below it under the id `anchor`."""
    html = f'<p class="paperlib ruling"><strong>{escape(title)}</strong> {unbroken(escape(text))}</p>'
    summary = "<summary>The numbers behind this verdict</summary>"
    html += f'<details class="evidence" id="{anchor}">{summary}{"".join(tables)}</details>' if tables else ""
    _show(html, f"{title} {text}")


def say(text: str) -> None:
    """Show a paragraph of prose, so that the numbers in its sentences can come from results."""
    _show(f'<p class="paperlib prose">{unbroken(escape(text))}</p>', text)


def caution(title: str, text: str) -> None:
    """Show a `note` that stands out as a warning."""
    _show(caution_html(title, text), f"⚠ {title} {text}")


def caution_html(title: str, text: str) -> str:
    """Return a warning as HTML. The build finds a page's warnings by this markup."""
    return f'<p class="paperlib caution" role="alert"><strong>⚠ {escape(title)}</strong> {escape(text)}</p>'


def _show(html: str, plain: str) -> None:
    display({"text/html": html, "text/plain": plain}, raw=True)
