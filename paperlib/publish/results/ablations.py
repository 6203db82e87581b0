"""The first paper's Tables C.5 to C.8, on the network's design."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from paperlib.publish.comparison import printed
from paperlib.publish.results.cells import cells, count, mean_ratio, paper_cells, span, split_metrics, versus
from paperlib.publish.results.records import NotRecorded, Results, where
from paperlib.publish.results.verdicts import Finding, Verdict, by_cases, by_table

DESIGN = ["prior", "alpha", "method", "depth", "width"]  # the method is the kind of layers
NETWORK = ["method", "width", "depth"]
SCORES = ["error", "error ±", "unclipped error", "unclipped error ±", "bfloat16"]  # older runs lack some
NARROW = "What follows is from networks of 1/32 the width, trained for a few epochs."
EPOCHS = 200
WELL_BELOW = {3: 0.12, 6: 0.6}  # by depth, an error well below that of Table C.5's plain network
OPEN_SETTINGS: dict[str, dict[str, Any]] = {  # of benchmarks/open_settings.py; each adds to the last
    "frequencies and random bias": {},
    "also batches of 512": {"batch_size": 512},
    "also a rate of 0.0001": {"batch_size": 512, "learning_rate": 0.0001},
}
TABLE_1_NETWORKS = pd.DataFrame(
    [(prior, "residual", 4096, 6) for prior in ("pure", "lda")]
    + [(prior, "attention", 768, 8) for prior in ("ctm", "pam")],
    columns=["prior", *NETWORK],
)
QUARTER_WIDTH = pd.DataFrame(  # of ablations_attention.yml
    [("attention", 192, 4, 50), ("residual", 1024, 3, 150)], columns=[*NETWORK, "epochs"]
)


def errors(results: Results) -> pd.DataFrame:
    """Return the error of each network that was trained."""
    runs = results.runs("ssl/ablations", profile=results.profile)
    if results.profile == "paper":
        runs = where(runs[_epochs(runs) == EPOCHS])
    return cells(runs.rename(columns={"layers": "method"}), "error", DESIGN)


def against_paper(results: Results, table: str) -> pd.DataFrame:
    """Compare the errors with one of the four tables."""
    return versus(errors(results), paper_cells(table, DESIGN))


def curves(results: Results) -> pd.DataFrame:
    """Return the error of each full-size network after each number of `epochs` at which it was scored."""
    runs = results.runs("ssl/ablations", profile="paper").drop(columns="epochs", errors="ignore")
    runs = runs.rename(columns={"layers": "method"})
    scores = split_metrics(runs, r"error at epoch (?P<epochs>\d+)(?P<metric>)").astype({"epochs": int})
    first_seed = scores.sort_values("seed").drop_duplicates([*DESIGN, "epochs"])
    half_widths = where(runs, metric="error ±").set_index("run")["value"]  # as at the run's last epoch
    return first_seed[[*DESIGN, "epochs", "value"]].assign(half_width=first_seed["run"].map(half_widths))


def open_settings(results: Results, depth: int) -> pd.DataFrame:
    """Return a plain network's error on LDA by epoch, under our settings and each of the `OPEN_SETTINGS`."""
    ours = where(curves(results), prior="lda", alpha=1, method="plain", width=1024, depth=depth)
    tried = where(results.benchmark(f"open_settings_{depth}"), layers="plain")
    others = {name: where(tried, setting=name).set_index("epoch")["error"] for name in OPEN_SETTINGS}
    return pd.DataFrame({"our settings": ours.set_index("epochs")["value"]} | others).sort_index()


def epochs_to_pass(results: Results, depth: int) -> pd.Series:
    """Return the first epoch with an error `WELL_BELOW` the paper's, for each of the `OPEN_SETTINGS`."""
    errors = open_settings(results, depth)[list(OPEN_SETTINGS)]
    return errors.apply(lambda curve: curve.index[curve < WELL_BELOW[depth]].min())


def table_1_networks(results: Results) -> pd.DataFrame:
    """Return the `curves` of Table 1's own networks, by prior and α."""
    return where(curves(results).merge(TABLE_1_NETWORKS))[["prior", "alpha", "epochs", "value", "half_width"]]


def printed_on_lda() -> pd.DataFrame:
    """Return the paper's errors on LDA documents at α = 1, by network and number of `epochs`."""
    widest = printed("C.4", prior="lda", alpha=1).drop(columns=["method", "width", "depth"])
    both = pd.concat([widest.merge(TABLE_1_NETWORKS), printed("C.5").assign(epochs=EPOCHS)])
    return both[[*NETWORK, "epochs", "value"]].drop_duplicates()


def full_size_on_lda(results: Results) -> pd.DataFrame:
    """Return the `SCORES` of each of those networks' longest run, and the `paper`'s error after as long."""
    both = where(_scores(results, "lda").merge(printed_on_lda().rename(columns={"value": "paper"})))
    longest = both.sort_values("epochs").drop_duplicates(NETWORK, keep="last").sort_values(NETWORK)
    return longest.set_index("network").reindex(columns=["epochs", "paper", *SCORES])


def quarter_width_on_ctm(results: Results) -> pd.DataFrame:
    """Return the `SCORES` of both `QUARTER_WIDTH` networks, by method, and the `paper`'s at full size."""
    theirs = pd.concat(paper_cells(table, DESIGN, alpha=1) for table in ("C.6", "C.7"))
    theirs = theirs.assign(width=theirs["width"] // 4, paper=theirs["value"])[[*NETWORK, "paper"]]
    pair = _scores(results, "ctm").merge(QUARTER_WIDTH).merge(theirs)
    if len(pair) < len(QUARTER_WIDTH):
        raise NotRecorded
    return pair.set_index("method")


def deeper(networks: pd.DataFrame, prior: str, method: str) -> pd.Series:
    """Return the error of each of the `networks` divided by that of its twin of half the depth."""
    chosen = where(networks, prior=prior, method=method)
    return versus(chosen, chosen.assign(depth=2 * chosen["depth"]))["ratio"]


def needs_attention(results: Results) -> Finding:
    with suppress(NotRecorded):
        connected, attention = (
            where(against_paper(replace(results, profile="paper"), table), alpha=1)["value"].min()
            for table in ("C.6", "C.7")
        )
        return by_cases(attention < connected), f"{_best_on_ctm(attention, connected)} That is at full size."
    with suppress(NotRecorded):
        pair = quarter_width_on_ctm(results)
        scores = " and ".join(
            f"{run['network']} has {run['error']:.3f} ± {run['error ±']:.3f} after {run['epochs']:g} epochs"
            for _, run in pair.iterrows()
        )
        return Verdict.REDUCED, (
            "No pair ran at full size. With the paper's recipe at a quarter of its widths, on CTM documents "
            f"at α = 1, {scores}. The paper's errors at full size are {pair['paper']['attention']:.3f} and "
            f"{pair['paper']['residual']:.3f}. We did not run the pair on PAM documents."
        )
    narrow = where(errors(replace(results, profile="cpu")), prior="ctm", alpha=1)
    attention = where(narrow, method="attention")["value"].min()
    connected = where(narrow, method=["plain", "residual"])["value"].min()
    return Verdict.REDUCED, f"No pair ran at full size. {NARROW} {_best_on_ctm(attention, connected)}"


def table_c5(results: Results) -> Finding:
    def describe(sized: Results) -> str:
        residual = where(errors(sized), prior="lda", depth=6, method="residual").drop(columns="method")
        helped = versus(residual, where(errors(sized), method="plain"))["lower"]
        return (
            f"Residual connections lower the error of six layers at {count(helped)} widths. "
            f"{_excess(against_paper(sized, 'C.5'))}"
        )

    return _judge_table(results, "C.5", describe)


def table_c6(results: Results) -> Finding:
    def describe(sized: Results) -> str:
        compared = against_paper(sized, "C.6")
        return (
            f"Our errors run from {span(compared['value'], '.2f')}, and the paper's in the same cells from "
            f"{span(compared['value_theirs'], '.2f')}."
        )

    return _judge_table(results, "C.6", describe)


def table_c7(results: Results) -> Finding:
    return _judge_table(results, "C.7", lambda sized: _excess(against_paper(sized, "C.7")))


def table_c8(results: Results) -> Finding:
    def describe(sized: Results) -> str:
        compared = against_paper(sized, "C.8")
        widest, narrowest = (where(compared, width=width)["value"].mean() for width in (2048, 768))
        return (
            f"Our errors are {mean_ratio(compared):.1f} times the paper's on average. At the widest they are "
            f"{widest:.2f}, and at 768 they are {narrowest:.2f}."
        )

    return _judge_table(results, "C.8", describe)


def at_full_size(compared: pd.DataFrame) -> str:
    """List the errors of some `compared` networks beside the paper's."""
    return "; ".join(
        f"{cell.method} {cell.width}×{cell.depth} has {cell.value:.3f} ± {cell.half_width:.3f}, against the "
        f"paper's {cell.value_theirs:.3f}"
        for cell in compared.sort_values(DESIGN).itertuples()
    )


def _judge_table(results: Results, table: str, describe: Callable[[Results], str]) -> Finding:
    """Judge a table if all of it ran at full size. Or list the cells that did, and `describe` narrow ones."""
    full_size, narrow = (replace(results, profile=profile) for profile in ("paper", "cpu"))
    try:
        compared = against_paper(full_size, table)
    except NotRecorded:
        return Verdict.REDUCED, f"No cell ran at full size. {NARROW} {describe(narrow)}"
    if not compared["missing"].any():
        return by_table(compared, "lower"), f"Every cell ran at full size. {describe(full_size)}"
    text = f"At full size, {at_full_size(compared)}."
    with suppress(NotRecorded):
        text += f" {NARROW} {describe(narrow)}"
    return Verdict.REDUCED, text


def _scores(results: Results, prior: str) -> pd.DataFrame:
    """Return a row for each named `network` and length of the `paper` runs at α = 1, from its first seed."""
    runs = results.runs("ssl/ablations", profile="paper", prior=prior, alpha=1)
    runs = runs.assign(method=runs["layers"], epochs=_epochs(runs), hours=runs["seconds"] / 3600)
    scores = runs.pivot_table("value", [*NETWORK, "epochs", "seed", "hours"], "metric").reset_index()
    scores = scores.sort_values("seed").drop_duplicates([*NETWORK, "epochs"]).sort_values(NETWORK)
    return scores.assign(network=[f"{run.method} {run.width:g}×{run.depth:g}" for run in scores.itertuples()])


def _best_on_ctm(attention: float, connected: float) -> str:
    return (
        f"On CTM documents at α = 1, the best error is {attention:.3f} with attention and {connected:.3f} "
        "without."
    )


def _epochs(runs: pd.DataFrame) -> pd.Series:
    """Return the length of `paper` runs. The first release had no parameter for it."""
    return runs.reindex(columns=["epochs"])["epochs"].fillna(EPOCHS)


def _excess(compared: pd.DataFrame) -> str:
    return (
        f"Our error is higher in {count(compared['higher'])} cells, and {mean_ratio(compared):.1f} times the "
        "paper's on average."
    )
