"""Numbers as the book writes them."""

import re

import numpy as np
import pandas as pd

from paperlib.experiments.protocols import mean_interval


def formatted(value: object, form: str) -> str:
    """Return a float in the format `form`, with no minus sign on a zero, and anything else as it is."""
    return format(value, re.sub(r"^\+?", r"\g<0>z", form)) if isinstance(value, float) else str(value)


def plus_minus(value: float, half_width: float, form: str = ".3f") -> str:
    """Return a number with the half-width of its interval, leaving out what is NaN."""
    if pd.isna(value):
        return ""
    return formatted(value, form) + ("" if pd.isna(half_width) else f" ± {half_width:{form.lstrip('+')}}")


def interval(values: pd.Series, form: str = ".1f") -> str:
    """Return the mean of `values` as text, with its 95% interval if there are several."""
    return "" if values.isna().all() else plus_minus(*mean_interval(values.dropna()), form)


def span(values: pd.Series, form: str) -> str:
    """Return the range of `values` as text, such as "0.1 to 0.3", or one number if both ends read alike."""
    low, high = format(values.min(), form), format(values.max(), form)
    return low if low == high else f"{low} to {high}"


def how_many(cases: pd.Series) -> str:
    """Say how many of the `cases` are true, as in "3 of 4"."""
    return f"{cases.sum()} of {len(cases)}"


def two_digits(value: float) -> str:
    """Return two significant digits of a number that is not negative, with an exponent if it is extreme."""
    if not 1e-3 <= value < 1e9:
        return f"{value:.0e}" if value > 1e-9 else "0"
    rounded = float(f"{value:.2g}")
    return f"{rounded:,.{max(1 - int(np.floor(np.log10(rounded))), 0)}f}"
