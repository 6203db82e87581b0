"""What records of formats 1 and 2 cannot say for themselves.

They do not identify their code well enough to show that an experiment was corrected. Three were, before
format 3. No more will be added here: a later record's digest shows any change.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from paperlib.runner.records import Record

_LONG_CTM = "CTM documents had 60 words on average, where they now have 30 and are as hard as the paper's"
_SMALL_MIXTURE = "the mixture network lacked today's correction for each topic"
_OUR_START = "KDSTM had our k-means start, where the paper profile now has a random one"


def corrections(record: "Record") -> Iterator[tuple[str, bool]]:
    """Yield each fault that the record's experiment once had, and whether this run of it has the fault."""
    name, given = record.notebook, record.parameters
    is_first = record.versions.get("paperlib", "").startswith("0.1.")
    if name in ("ssl/synthetic", "ssl/ablations", "ssl/posteriors") and given.get("prior") == "ctm":
        yield _LONG_CTM, is_first
    has_mixture = name in ("ssl/synthetic", "ssl/own_prior", "ssl/representations", "beyond/fitted_priors")
    if has_mixture and given.get("architecture", "mixture") == "mixture" and given.get("profile") != "quick":
        yield _SMALL_MIXTURE, is_first
    study = given.get("study")
    has_kdstm = study == "parts" or (study != "start" and "KDSTM" in given.get("methods", []))
    if name == "kdstm/experiments" and given.get("profile") == "paper" and has_kdstm:
        yield _OUR_START, not record.code_digest and "random start" not in record.metrics


def correction(record: "Record") -> str | None:
    """Return the fault of the record's experiment that has since been corrected, if it has one."""
    return next((fault for fault, has_it in corrections(record) if has_it), None)
