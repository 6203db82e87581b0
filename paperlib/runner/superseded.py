"""Experiments that were corrected after a release, so that the same parameters now mean another run."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from paperlib.runner.records import Record


class Correction(NamedTuple):
    """Which runs a correction `concerns`, which of those it `supersedes`, and what they had instead."""

    concerns: Callable[["Record"], bool]
    supersedes: Callable[["Record"], bool]
    reason: str


def _is_kdstm_as_printed(record: "Record") -> bool:
    given = record.parameters
    study = given.get("study")
    has_kdstm = study == "parts" or (study != "start" and "KDSTM" in given.get("methods", []))
    return record.notebook == "kdstm/experiments" and given.get("profile") == "paper" and has_kdstm


def _has_papers_ctm(record: "Record") -> bool:
    chapters = ("ssl/synthetic", "ssl/ablations", "ssl/posteriors")
    return record.notebook in chapters and record.parameters.get("prior") == "ctm"


def _scores_the_mixture(record: "Record") -> bool:
    chapters = ("ssl/synthetic", "ssl/own_prior", "ssl/representations", "beyond/fitted_priors")
    given = record.parameters
    is_mixture = given.get("architecture", "mixture") == "mixture"
    return record.notebook in chapters and is_mixture and given.get("profile") in ("cpu", "paper")


def _is_from_first_release(record: "Record") -> bool:
    return record.versions.get("paperlib", "").startswith("0.1.")


CORRECTIONS = [
    Correction(
        _has_papers_ctm,
        _is_from_first_release,
        "CTM documents had 60 words on average, where they now have 30 and are as hard as the paper's",
    ),
    Correction(
        _scores_the_mixture,
        _is_from_first_release,
        "the mixture network was release 0.1's, which lacks today's correction for each topic",
    ),
    Correction(
        _is_kdstm_as_printed,
        lambda record: "random start" not in record.metrics,
        "KDSTM had our k-means start, where the paper profile now has a random one",
    ),
]


def superseded(record: "Record") -> str | None:
    """Return what sets the record apart from today's run with its parameters, or None if nothing does."""
    found = (each.reason for each in CORRECTIONS if each.concerns(record) and each.supersedes(record))
    return next(found, None)


def replaced(records: list["Record"]) -> set[str]:
    """Return the reasons of those corrections for which `records` hold a corrected run."""
    return {
        each.reason
        for each in CORRECTIONS
        if any(each.concerns(record) and not each.supersedes(record) for record in records)
    }
