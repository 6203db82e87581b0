"""A labelled corpus that needs no download: SciPy's docstrings, by subpackage."""

import inspect
import re
from importlib import import_module

import pandas as pd

SUBPACKAGES = ("linalg", "ndimage", "optimize", "signal", "special", "stats")

# Examples import the subpackage by name, and cross-references spell it out: both would give the label away.
_CUT = re.compile(r"^\s*(See Also|References|Examples)\n\s*-{3,}.*?(?=^\s*Notes\n\s*-{3,}|\Z)", re.M | re.S)
_QUALIFIER = re.compile(rf"\b(scipy\.)?({'|'.join(SUBPACKAGES)})\.(?=\w)|\bscipy\.\w+|>>> .*|:ref:`[^`]*`")
_SUPPORT_TABLE = re.compile(r"\*\*Array API Standard Support\*\*.*", re.S)
# SciPy prints Python sets into some docstrings, in an order that changes from process to process.
_SET = re.compile(r"(?<=\{)'\w+'(, '\w+')+(?=\})")


def scipy_docstrings() -> pd.DataFrame:
    """Return the `text` and `label` of each distinct docstring of 20 words or more."""
    rows = []
    for name in SUBPACKAGES:
        module = import_module(f"scipy.{name}")
        for attribute in sorted(module.__all__):
            value = getattr(module, attribute)
            if inspect.ismodule(value):
                continue
            text = _SUPPORT_TABLE.sub("", _CUT.sub("", inspect.getdoc(value) or ""))
            text = _QUALIFIER.sub("", text).strip()
            text = _SET.sub(lambda items: ", ".join(sorted(items[0].split(", "))), text)
            if len(text.split()) >= 20:
                rows.append((text, name))
    return pd.DataFrame(rows, columns=["text", "label"]).drop_duplicates("text")
