"""A file's texts with the class and confidence of each."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np
import pandas as pd

from paperlib.core.arrays import Array
from paperlib.text.tables.reading import TextFile
from paperlib.text.tables.table import Table, as_text


@dataclass(frozen=True)
class Sorting:
    """`groups[i]` is text i's place in `classes`, or -1 for none. `probabilities` is (texts, classes).

    A row that is `novel` or `unsure` is left for a person, and its class is only a best guess.
    """

    source: TextFile
    classes: list[Any]
    words: list[list[str]]
    probabilities: Array
    labelled: Array
    groups: Array
    confidence: Array
    calibrated: bool  # whether the confidence may be shown
    unknown: Array  # the rows that have no class for want of a known word
    novel: Array
    unsure: Array
    details: dict[str, Array]  # further columns
    most_novelty: float | None
    threshold: float | None

    @classmethod
    def from_model(
        cls,
        source: TextFile,
        model: Any,
        predicted: Any,
        probabilities: Array,
        explain: bool,
        most_novelty: float | None,
        sampled: Array | bool = False,
    ) -> Self:
        """Combine a model's answers with the file's own labels, which stand, with a confidence of 1.

        A `sampled` row gets no guess, which would sway its label.
        """
        words = model.top_words(10)
        classes = list(
            dict.fromkeys(chain(model.classes_.tolist(), *source.mentions))
        )  # it may have lost some
        if lost := len(classes) - len(model.classes_):
            probabilities = np.pad(probabilities, [(0, 0), (0, lost)])
        places = {name: place for place, name in enumerate(classes)}
        labelled = np.array([label is not None for label in source.labels])
        pairs = zip(source.labels, predicted, strict=True)
        groups = np.array([places.get(guess if label is None else label, -1) for label, guess in pairs])
        unknown = np.setdiff1d(np.flatnonzero(groups < 0), source.no_answers)
        groups[sampled & ~labelled] = -1
        guessed = ~labelled & (groups >= 0)
        confidence = np.where(labelled, 1.0, probabilities.max(axis=1))

        details = {}
        novel = np.zeros_like(guessed)
        if most_novelty is not None:
            details["novelty"] = model.novelty(source.texts).round(4)
            novel = guessed & (details["novelty"] > most_novelty)
        if explain:
            found = model.explain(source.texts)
            details["runner_up"] = np.where(guessed, found["runner-up"], np.array(None))
            details["deciding_words"] = np.where(guessed, found["words"].str.join(", "), np.array(None))
        threshold = getattr(model, "threshold_", None)
        return cls(
            source=source,
            classes=classes,
            words=[words.get(name, []) for name in classes],
            probabilities=probabilities,
            labelled=labelled,
            groups=groups,
            confidence=confidence,
            calibrated=getattr(model, "calibrated_", True),
            unknown=unknown,
            novel=novel,
            unsure=guessed & ~novel & (confidence < (threshold or 0)),
            details=details,
            most_novelty=most_novelty,
            threshold=threshold,
        )

    @cached_property
    def given(self) -> Array:
        """Which rows have a class in the column predicted."""
        return (self.groups >= 0) & ~self.novel & ~self.unsure

    def sizes(self, members: Array | bool = True) -> Array:
        """Return how many rows, of all or of the `members`, each class has in the column predicted."""
        return np.bincount(self.groups[self.given & members], minlength=len(self.classes))

    def largest_first(self, shares: pd.DataFrame | None) -> Array:
        """Return the classes' places in the order of their `shares`, or else of their predicted counts."""
        sizes = self.sizes() if shares is None else shares.loc[self.classes, "share"].to_numpy()
        return np.argsort(-sizes, kind="stable")

    def rival(self, row: int) -> int:
        """Return the likeliest class other than the row's own."""
        ranked = np.argsort(-self.probabilities[row], kind="stable")
        return int(ranked[ranked != self.groups[row]][0])

    def table(self, doubtful: Iterable[int] = ()) -> Table:
        """Return the file's table with the columns predicted and confidence.

        The class of a row that is left for a person moves to the column best_guess. The column doubtful marks
        the `doubtful` rows, if there are any.
        """
        names = np.array([*self.classes, None], dtype=object)  # so that the group -1 is no class
        rounded = self.confidence.astype(float).round(4).astype(object)
        rounded[(self.groups < 0) | (~self.labelled & (not self.calibrated))] = None
        columns = {"predicted": names[np.where(self.given, self.groups, -1)], "confidence": rounded}
        if self.threshold is not None or self.most_novelty is not None:
            columns["best_guess"] = names[np.where(self.given, -1, self.groups)]
        if rows := list(doubtful):
            columns["doubtful"] = np.full(len(self.groups), None)
            columns["doubtful"][rows] = [f"reads like {as_text(names[self.rival(row)])}" for row in rows]
        columns |= self.details
        return self.source.table.with_columns({name: cells.tolist() for name, cells in columns.items()})

    def summary(self, shares: pd.DataFrame | None = None) -> str:
        """Return each class's predicted count, its corrected share if known, and its top words."""
        names = [name if name.isprintable() else repr(name) for name in map(as_text, self.classes)]
        width = max(5, *map(len, names))
        sizes = self.sizes()
        heading = "" if shares is None else f"{'Share (95% interval)':24}"
        lines = [f"{'Class':{width}}  Predicted count  {heading}Top words"]
        for k in self.largest_first(shares):
            share = "" if shares is None else f"{with_interval(*shares.loc[self.classes[k]]):24}"
            lines.append(f"{names[k]:{width}}  {sizes[k]:15,}  {share}{', '.join(self.words[k][:8])}")
        if self.unknown.size:
            lines.append(f"\nNo class, for want of a known word: {self.source.table.where(self.unknown)}.")
        if (novel := np.flatnonzero(self.novel)).size:
            rows = self.source.table.where(novel)
            lines.append(
                f"\nNo class, for a novelty above {self.most_novelty:g}: {len(novel):,} in all, {rows}."
            )
        return "\n".join(lines)

    def about_confidence(self, precision: float | None = None) -> list[str]:
        """Say if no confidence is given, and how many rows the threshold leaves for a person."""
        lines = [] if self.calibrated else ["No confidence is given, since too few labels can check it."]
        if self.threshold is None:
            return lines
        unlabelled = ~self.labelled & np.array([bool(text.strip()) for text in self.source.texts])
        left = np.count_nonzero(unlabelled & ~self.given)
        wanted = f"{100 * precision:g}% right" if precision else "as right as the model's --precision asked"
        if self.threshold > 1:
            return [
                *lines,
                f"The sample supports no confidence at which rows are {wanted}, so all {left:,} unlabelled "
                "rows are left for a person. Label a larger sample, or ask for less.",
            ]
        promise = (
            f"are at least {wanted}, by the sample's interval"
            if precision
            else f"were {wanted}, in its own file"
        )
        return [
            *lines,
            f"Rows with a confidence of {self.threshold:.4f} or more {promise}. {left:,} of the "
            f"{unlabelled.sum():,} unlabelled rows are left for a person, with no class.",
        ]


def with_interval(value: float, low: float, high: float) -> str:
    """Return a share and its interval as "12.0% (9.1 to 15.6)"."""
    return f"{value:.1%} ({100 * low:.1f} to {100 * high:.1f})"
