"""Our recorded numbers beside the papers' printed ones."""

import pandas as pd

from paperlib.experiments.protocols import mean_interval
from paperlib.publish.display import PALETTE, formatted
from paperlib.publish.sources import installed_sources

PRIOR_NAMES = {"pure": "Pure", "lda": "LDA", "ctm": "CTM", "pam": "PAM"}
OURS, THEIRS = PALETTE[3], PALETTE[7]


def printed(table: str, **conditions: object) -> pd.DataFrame:
    """Return the rows of a table of the first paper, such as "1" or "C.4", that meet the `conditions`."""
    numbers = pd.read_csv(installed_sources() / "book/results/papers/one_objective.csv", dtype={"table": str})
    for name, value in {"table": table, **conditions}.items():
        numbers = numbers[numbers[name] == value]
    return numbers


def printed_kdstm(table: str) -> pd.DataFrame:
    """Return KDSTM's table "2" or "3" (items, corpora), its "section 4", or "WeSTClass" from Meng et al."""
    numbers = pd.read_csv(installed_sources() / "book/results/papers/kdstm.csv")
    return numbers[numbers["table"] == table].pivot_table("value", "item", "corpus")


def interval(values: pd.Series, form: str = ".1f") -> str:
    """Return the mean of `values` as text, with its 95% interval if there are several."""
    if values.isna().all():
        return ""
    mean, half = mean_interval(values.dropna())
    return formatted(mean, form) + ("" if pd.isna(half) else f" ± {half:{form.lstrip('+')}}")


def measured(runs: pd.DataFrame, metric: str, by: list[str]) -> pd.DataFrame:
    """Return a metric's `value` and `half_width` for each setting of `by`, from the lowest seed that has it.

    Intervals are over one run's test documents, as in the paper, so runs are not pooled.
    """
    if runs.empty:
        return pd.DataFrame(columns=[*by, "value", "half_width"])
    values = runs[runs["metric"] == metric].sort_values("seed").drop_duplicates(by)
    halves = runs[runs["metric"] == f"{metric} ±"].set_index("run")["value"]
    return values[[*by, "value"]].assign(half_width=values["run"].map(halves))


def by_network(runs: pd.DataFrame, metric: str, by: list[str]) -> dict[str, pd.DataFrame]:
    """Return `measured` for each network in runs of the synthetic chapter, named with its width×depth."""
    facts = runs.pivot_table("value", "run", "metric")
    sizes = facts["width"].map(" {:g}".format) + facts["depth"].map("×{:g}".format)
    names = runs["architecture"] + runs["run"].map(sizes)
    return {name: measured(runs[names == name], metric, by) for name in sorted(set(names), key=_ours_first)}


def _ours_first(name: str) -> tuple[bool, str]:
    return not name.startswith("mixture"), name


def side_by_side(
    sources: dict[str, pd.DataFrame], index: list[str], columns: str, digits: int = 3
) -> pd.DataFrame:
    """Lay out frames of `value` and `half_width` as one table of text, with a row for each source."""
    if not any(map(len, sources.values())):
        return pd.DataFrame()
    long = pd.concat([frame.assign(source=name) for name, frame in sources.items() if len(frame)])
    long["text"] = [
        f"{value:.{digits}f}" + ("" if pd.isna(half) else f" ± {half:.{digits}f}")
        for value, half in zip(long["value"], long["half_width"], strict=True)
    ]
    for name in [*index, columns, "source"]:
        if pd.api.types.is_numeric_dtype(long[name]):
            labels = {value: f"{value:g}" for value in sorted(set(long[name]))}
        else:
            priors = {key: label for key, label in PRIOR_NAMES.items() if key in set(long[name])}
            labels = priors | {value: value for value in long[name] if value not in priors}
        long[name] = pd.Categorical(long[name], list(labels)).rename_categories(labels)
    wide = long.pivot_table(
        "text", [*index, "source"], columns, aggfunc="first", observed=True, fill_value=""
    )
    names = {"alpha": "α", "source": None, "prior": "documents"}
    return wide.rename_axis(index=names, columns=names)
