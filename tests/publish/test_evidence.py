"""Each verdict's numbers are in the tables that its "Evidence" link opens, which leave out its sentence."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from paperlib.publish import display
from paperlib.publish.results import Results
from paperlib.publish.site.rows import read_rows

ROOT = Path(__file__).parents[2]
ROWS = [row for paper in read_rows(ROOT).values() for part in paper.values() for row in part if row.chapter]
# A result, and not a setting such as "τ = 0.1" or a name such as "C.4".
RESULT = re.compile(r"(?<![\w.,])(?<!= )\d[\d,]*(?:\.\d+|e-\d+|(?=%| points| times))")
COUNT = re.compile(r"(\d+) of (\d+)\b(?! cases hold)")
# A badge's count of cases, which can span several tables.
TALLY = re.compile(r"(\d+) of (\d+) cases hold")


def cells_of(table):
    rows = [[cell.text for cell in row.select("td")] for row in table.select("tbody tr")]
    heads = [cell.text for cell in table.select_one("thead tr:not(:has([colspan]))").select("th")]
    return pd.DataFrame(rows, columns=heads[-len(rows[0]) :])


def counts_in(table):
    """Return each (n, rows) such that n of the rows have one outcome, or lack it, or have a gap above 0."""
    found = {(pd.to_numeric(table["gap"]) > 0).sum()} if "gap" in table else set()
    for word in ("lower", "level", "higher") if "outcome" in table else []:
        found |= {(table["outcome"] == word).sum(), (table["outcome"] != word).sum()}
    return {(n, len(table)) for n in found}


def missing(sentence, tables):
    """Return the numbers that are no cell, and no column's sum, mean or count of outcomes."""
    values, counts, tallies = [], set(), {(0, 0)}
    for table in tables:
        counts |= counts_in(table)
        tallies |= {(held + n, cases + rows) for held, cases in tallies for n, rows in counts_in(table)}
        for name, column in table.items():
            numbers = pd.to_numeric(column, errors="coerce").dropna()
            values += [*numbers, numbers.mean(), numbers.sum()]
            if name == "ratio":
                values.append(numbers.prod() ** (1 / len(numbers)))
    sizes = np.abs([*values, *(100 * value for value in values)])

    def is_there(text):
        digits, _, exponent = text.replace(",", "").partition("e")
        unit = 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2]))
        number = float(text.replace(",", ""))
        return (np.abs(sizes - number) <= unit / 2 + 5e-4 * number).any()  # the tables have four digits

    absent = [text for text in RESULT.findall(sentence) if not is_there(text)]
    for pattern, possible in (COUNT, counts), (TALLY, tallies):
        absent += [pair for pair in pattern.findall(sentence) if tuple(map(int, pair)) not in possible]
    return absent


def test_a_number_that_is_in_no_table_is_noticed():
    table = pd.DataFrame({"value": ["0.1234", "0.5"], "outcome": ["lower", "lower"]})
    assert missing("From 12.3% to 0.50, and lower in 2 of 2 at τ = 0.7.", [table]) == []
    assert missing("From 12.4% to 7 points, and lower in 1 of 2.", [table]) == ["12.4", "7", ("1", "2")]
    assert missing("2 of 4 cases hold, or 3 of 4 cases hold.", [table, table]) == [("3", "4")]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{Path(row.chapter).name}: {row.item}")
def test_the_evidence_holds_the_verdicts_numbers(row, monkeypatch):
    shown = []
    monkeypatch.setattr(display, "_show", lambda html, plain: shown.append(html))
    row.claim.show(Results(ROOT / "book/results"))
    page = BeautifulSoup(shown[0], "html.parser")
    sentence = page.select_one(".ruling").text.removeprefix(row.item)
    tables = page.find(id=row.evidence().partition("#")[2]).select("table")
    assert missing(sentence, list(map(cells_of, tables))) == [], sentence
