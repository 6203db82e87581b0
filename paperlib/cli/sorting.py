"""A file's texts with the class and confidence of each."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from paperlib.core.arrays import Array
from paperlib.text.tables import TextFile
from paperlib.text.tables.table import Table, as_text


@dataclass(frozen=True)
class Sorting:
    """`groups[i]` is text i's place in `classes`, or -1 for none. `probabilities` is (texts, classes)."""

    source: TextFile
    classes: list[Any]
    words: list[list[str]]
    probabilities: Array
    labelled: Array
    groups: Array
    confidence: Array
    details: dict[str, Array] = field(default_factory=dict)  # further columns
    most_novelty: float | None = None

    @classmethod
    def from_model(cls, source: TextFile, model: Any, predicted: Any, probabilities: Array) -> Self:
        """Combine a model's answers with the file's own labels, which stand, with a confidence of 1."""
        words = model.top_words(10)
        given = (label for label in source.labels if label is not None)
        classes = list(dict.fromkeys([*model.classes_.tolist(), *given]))  # the model may have lost some
        if lost := len(classes) - len(model.classes_):
            probabilities = np.pad(probabilities, [(0, 0), (0, lost)])
        places = {name: place for place, name in enumerate(classes)}
        labelled = np.array([label is not None for label in source.labels])
        pairs = zip(source.labels, predicted, strict=True)
        groups = np.array([places.get(guess if label is None else label, -1) for label, guess in pairs])
        confidence = np.where(labelled, 1.0, probabilities.max(axis=1))
        class_words = [words.get(name, []) for name in classes]
        return cls(source, classes, class_words, probabilities, labelled, groups, confidence)

    def detailed(self, model: Any, explain: bool, most_novelty: float | None) -> Self:
        """Add the columns of --explain and of --novelty. A row's own label needs no explaining."""
        details = {}
        if most_novelty is not None:
            details["novelty"] = model.novelty(self.source.texts).round(4)
        if explain:
            found = model.explain(self.source.texts)
            details["runner_up"] = np.where(self.labelled, np.array(None), found["runner-up"])
            details["deciding_words"] = np.where(self.labelled, np.array(None), found["words"].str.join(", "))
        return replace(self, details=details, most_novelty=most_novelty)

    @property
    def novel(self) -> Array:
        """Which unlabelled rows have a class that they fit too little to be given."""
        if self.most_novelty is None:
            return np.zeros(len(self.groups), dtype=bool)
        return ~self.labelled & (self.groups >= 0) & (self.details["novelty"] > self.most_novelty)

    @property
    def sizes(self) -> Array:
        return np.bincount(self.groups[(self.groups >= 0) & ~self.novel], minlength=len(self.classes))

    @property
    def largest_first(self) -> Array:
        return np.argsort(-self.sizes, kind="stable")

    def rival(self, row: int) -> int:
        """Return the likeliest class other than the row's own."""
        ranked = np.argsort(-self.probabilities[row], kind="stable")
        return int(ranked[ranked != self.groups[row]][0])

    def below(self, threshold: float) -> Array:
        """Return which unlabelled rows have a class, with less confidence than `threshold`."""
        return ~self.labelled & (self.groups >= 0) & (self.confidence < threshold)

    def table(self, doubtful: Iterable[int] = (), threshold: float | None = None) -> Table:
        """Return the file's table with the columns predicted and confidence.

        Below a `threshold` of confidence, or if the row is `novel`, a class moves to the column best_guess.
        The column doubtful marks the `doubtful` rows, if there are any.
        """
        names = np.array([*self.classes, None], dtype=object)  # so that the group -1 is no class
        left = self.below(threshold or 0) | self.novel
        rounded = self.confidence.astype(float).round(4).astype(object)
        rounded[self.groups < 0] = None
        columns = {"predicted": names[np.where(left, -1, self.groups)], "confidence": rounded}
        if threshold is not None or self.most_novelty is not None:
            columns["best_guess"] = names[np.where(left, self.groups, -1)]
        if rows := list(doubtful):
            columns["doubtful"] = np.full(len(self.groups), None)
            columns["doubtful"][rows] = [f"reads like {as_text(names[self.rival(row)])}" for row in rows]
        columns |= self.details
        return self.source.table.with_columns({name: cells.tolist() for name, cells in columns.items()})

    def summary(self, shares: pd.DataFrame | None = None) -> str:
        """Return each class's predicted count, its corrected share if known, and its top words."""
        names = [name if name.isprintable() else repr(name) for name in map(as_text, self.classes)]
        width = max(5, *map(len, names))
        sizes = self.sizes
        heading = "" if shares is None else f"{'Share (95% interval)':24}"
        lines = [f"{'Class':{width}}  Predicted count  {heading}Top words"]
        for k in self.largest_first:
            share = "" if shares is None else f"{with_interval(*shares.loc[self.classes[k]]):24}"
            lines.append(f"{names[k]:{width}}  {sizes[k]:15,}  {share}{', '.join(self.words[k][:8])}")
        if (unknown := np.flatnonzero(self.groups < 0)).size:
            lines.append(f"\nNo class, for want of a known word: {self.source.table.where(unknown)}.")
        if (novel := np.flatnonzero(self.novel)).size:
            rows = self.source.table.where(novel)
            lines.append(
                f"\nNo class, for a novelty above {self.most_novelty:g}: {len(novel):,} in all, {rows}."
            )
        return "\n".join(lines)


def with_interval(value: float, low: float, high: float) -> str:
    """Return a share and its interval as "12.0% (9.1 to 15.6)"."""
    return f"{value:.1%} ({100 * low:.1f} to {100 * high:.1f})"
