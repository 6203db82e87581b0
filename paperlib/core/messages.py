"""Parts of error messages and notices."""

import difflib
from collections.abc import Iterable
from typing import Any


def listed(items: Iterable[Any], most: int = 10) -> str:
    """Return the first `most` items with commas between them, and how many more there are."""
    texts = list(map(str, items))
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def unknown(name: Any, known: Iterable[str]) -> str:
    """Return the end of an error message: the wrong name, a guess at the right one, and all the known."""
    known = list(known)
    guess = "".join(f" Did you mean {close!r}?" for close in difflib.get_close_matches(str(name), known, 1))
    return f"{name!r}.{guess} Known: {', '.join(known) or 'none'}."
