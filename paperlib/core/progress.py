"""Progress bars that appear only for long work."""

from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def progress(items: Iterable[Item], description: str, *, shown: bool = True) -> Iterable[Item]:
    """Yield `items`, with a bar on standard error once they have taken two seconds.

    Setting the environment variable TQDM_DISABLE hides every bar.
    """
    return tqdm(items, desc=description, delay=2, leave=False) if shown else items
