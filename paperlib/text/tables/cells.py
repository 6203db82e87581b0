"""What a cell can hold, and how it reads as text."""

import json
import math
import unicodedata
from dataclasses import dataclass
from datetime import datetime, time
from typing import Any


@dataclass(frozen=True, slots=True)
class Formatted:
    """A workbook's number or date, with the format that shows it as a percentage, a price and so on."""

    value: Any
    number_format: str


def plain(cell: Any) -> Any:
    """Return the cell's value without its format."""
    return cell.value if isinstance(cell, Formatted) else cell


def as_text(cell: Any) -> str:
    """Return the cell as a CSV file would hold it."""
    if isinstance(cell, str):
        return cell
    value = plain(cell)
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    if isinstance(cell, Formatted) and isinstance(value, int) and not cell.number_format.strip("0"):
        return str(value).zfill(len(cell.number_format))  # 7 in the format 000 is seen as 007
    return str(value)


def is_blank(cell: Any) -> bool:
    return not as_text(cell).strip()


def folded(cell: Any) -> str:
    """Return the cell's text without differences of case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", as_text(cell)).casefold().split())
