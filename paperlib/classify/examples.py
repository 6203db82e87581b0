"""The examples that are learned from, and what to warn of."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from paperlib.classify.collection import Collection
from paperlib.classify.given import Given
from paperlib.classify.settings import TUNED
from paperlib.classify.terms import Terms, holds_any
from paperlib.core.arrays import Array, Counts
from paperlib.core.messages import listed
from paperlib.text.doubts import LabelWarning, RowError

DISAGREEING = (
    "Some labels disagree with the topics found. Check them; if they are right, label more texts like them."
)
MOST_UNLABELLED = 100_000  # EM gains nothing from more, so it takes a sample


@dataclass(frozen=True)
class Examples:
    """The `entries` of a `Given` to learn from, and their class numbers in `groups`.

    Classes are numbered by first appearance, so that not even rounding depends on their names: the i-th
    of those `learned` has the number `places[i]`.
    """

    entries: Array
    groups: Array
    learned: Array  # the classes, by their places in sorted order, that have a label on a usable text
    places: Array
    telling: Array  # which terms say something of a text's class
    ignored: Array  # which entries have a label, and no such term
    pairs: Array  # for every entry, a number that its copies with the same label share
    contradicted: Array  # for every entry, whether a copy has another label

    def with_copies(self, doubted: Array) -> Array:
        """Return which entries are `doubted` examples, copies of them, or contradicted."""
        return np.isin(self.pairs, self.pairs[self.entries[doubted]]) | self.contradicted


def choose_examples(collection: Collection, given: Given, rng: np.random.Generator) -> Examples:
    """Keep one entry for each labelled pair of text and class, and one for each other text with a known word.

    Where copies of a text differ in their labels, one that most of them outvote is not learned from.
    """
    texts, groups = given.texts, given.groups
    telling = telling_terms(
        collection.terms, collection.counted.terms, texts[groups >= 0], groups[groups >= 0]
    )
    known = collection.readable(telling)[texts]
    labelled = known & (groups >= 0)
    learned, firsts = np.unique(groups[labelled], return_index=True)
    if len(learned) < 2:
        lost = np.setdiff1d(np.arange(len(given.classes)), learned)[0]
        raise RowError(
            f"No labelled text{' or keyword' * (-1 in given.rows)} of the class {given.classes[lost]!r} has "
            "a known word, and two classes are needed. Label another of its texts.",
            given.rows_of(groups == lost),
        )
    places = firsts.argsort().argsort()

    pairs = texts * (len(given.classes) + 1) + groups + 1
    templates = collection.originals[texts]
    table = pd.DataFrame({"pair": pairs, "text": texts, "template": templates, "group": groups})
    _, heads, votes = np.unique(pairs[labelled], return_index=True, return_counts=True)
    taught = table[labelled].iloc[heads].assign(votes=votes).sort_index()
    outvoted = 2 * taught["votes"] < taught.groupby("text")["votes"].transform("max")
    taught = taught[~outvoted | ~taught["group"].isin(taught["group"][~outvoted])]
    others = table[known & ~np.isin(templates, templates[labelled])].drop_duplicates("template")
    entries = np.union1d(
        taught.groupby(["template", "group"]).head(TUNED.per_template).index,
        rng.permutation(others.index)[:MOST_UNLABELLED],
    )
    single = labelled & ~given.fixed
    numbers = places.take(np.searchsorted(learned, groups[entries]), mode="clip")
    return Examples(
        entries=entries,
        groups=np.where(labelled[entries], numbers, -1),
        learned=learned,
        places=places,
        telling=telling,
        ignored=~known & (groups >= 0),
        pairs=pairs,
        contradicted=single
        & np.isin(texts, _recurring(np.unique(pairs[single]) // (len(given.classes) + 1))),
    )


def _recurring(ordered: Array) -> Array:
    return ordered[1:][np.diff(ordered) == 0]


def telling_terms(terms: Terms, counts: Counts, labelled: Array, groups: Array) -> Array:
    """Return which terms say something of a text's class, given the `labelled` texts and their `groups`.

    The words of an unlabelled text that shares none with any other do not. A number does if a labelled text
    has it. A stop word does if it marks a class, as "will" may: half of its labelled texts have it, and at
    least two, and no other class's.
    """
    needed = np.maximum(np.bincount(groups) / 2, 2)
    members = np.ones(len(groups), dtype=np.float32), (groups, np.arange(len(groups)))
    by_class = sparse.csr_matrix(members, (len(needed), len(groups))) @ counts[labelled].sign()
    in_classes = by_class.getnnz(axis=0)
    marks = (in_classes == 1) & ((1 / needed) @ by_class >= 1)
    shared = np.arange(len(terms)) < terms.n_shared
    isolated = ~holds_any(counts, terms.topical & shared)
    linked = terms.topical & (counts[isolated].getnnz(axis=0) == 0)
    return linked | marks | ((terms.topical | terms.numeric) & (in_classes > 0))


def about_label_values(given: Given) -> list[LabelWarning]:
    """Warn of classes that were probably not meant: -1 for no label, and a number beside its text."""
    found = []
    groups = given.groups
    counts = np.bincount(groups[groups >= 0], minlength=len(given.classes))
    numbers = {name: group for group, name in enumerate(given.classes)}
    for name, group in numbers.items():
        if name in (-1, "-1") and 2 * counts[group] > counts.sum():
            reason = "Most labels are -1, which counts as a class. For no label use None, or an empty cell."
            found.append(LabelWarning(reason, given.rows_of(groups == group)))
        if not isinstance(name, str):
            for twin in {str(name), f"{name:g}", str(float(name))} & numbers.keys():
                rarer = min(group, numbers[twin], key=lambda place: counts[place])
                reason = f"The number {name!r} and the text {twin!r} are two classes. Convert one of them."
                found.append(LabelWarning(reason, given.rows_of(groups == rarer)))
    return found


def about_examples(examples: Examples, given: Given, doubtful: Array) -> list[LabelWarning]:
    """Warn of the labels that could not be used, and of the `doubtful` rows."""
    found = []
    is_lost = ~np.isin(given.groups, examples.learned)
    lost = np.delete(np.arange(len(given.classes)), examples.learned)
    labelled = np.isin(lost, given.groups[given.rows >= 0])
    if labelled.any():
        names = listed(map(repr, given.classes[lost[labelled]]))
        reason = f"No text can be given the class {names}: no text with that label has a known word."
        found.append(LabelWarning(f"{reason} Label another.", given.rows_of(examples.ignored & is_lost)))
    if not labelled.all():
        names = listed(map(repr, given.classes[lost[~labelled]]))
        reason = (
            f"No text can be given the class {names}: it has no label, and its name or keywords are unknown."
        )
        found.append(LabelWarning(f"{reason} Give it words that several texts use.", []))
    if (ignored := given.rows_of(examples.ignored & ~is_lost)).size:
        found.append(LabelWarning("Labelled texts with no known word are ignored.", ignored))
    if doubtful.size:
        found.append(LabelWarning(DISAGREEING, doubtful))
    return found
