"""From rows, labels and keywords to the examples that are learned from, and what to warn of."""

from collections.abc import Iterable, Mapping, Sized
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from paperlib.classify.confidence import Sorter
from paperlib.classify.em import spread
from paperlib.classify.settings import TUNED
from paperlib.classify.terms import TOKENS, Terms, holds_any
from paperlib.classify.views import Collection, Encoding, Features, Labelled
from paperlib.core.arrays import Array, Counts
from paperlib.core.messages import listed
from paperlib.text.doubts import LabelWarning, RowError
from paperlib.text.inputs import Texts, check_labels, check_mentions, check_texts

MOST_TEXTS, MOST_CHARACTERS = 10_000_000, 2_000_000_000
MOST_CLASSES, MOST_CHANCES = 1_000, 200_000_000
BATCH = 50_000
MOST_READ = 2_000  # labelled texts by which passages are judged
DISAGREEING = (
    "Some labels disagree with the topics found. Check them; if they are right, label more texts like them."
)

Keywords: TypeAlias = Mapping[Any, Iterable[str]]

MOST_UNLABELLED = 100_000  # EM gains nothing from more, so it takes a sample


def distinct_texts(texts: Iterable[Any]) -> tuple[list[str], Array]:
    """Return the different texts in the order they first appear, and each row's number among them."""
    if isinstance(texts, Sized) and not isinstance(texts, str) and getattr(texts, "ndim", 1) == 1:
        _check_limit(len(texts), MOST_TEXTS, "texts")  # before any is looked at
    checked = check_texts(texts)
    _check_limit(len(checked), MOST_TEXTS, "texts")
    _check_limit(sum(map(len, checked)), MOST_CHARACTERS, "characters")
    numbers: dict[str, int] = {}
    copies = np.array([numbers.setdefault(text, len(numbers)) for text in checked], dtype=int)
    return list(numbers), copies


def batches(rows: Array) -> list[Array]:
    """Split `rows` into parts whose features fit in memory."""
    return [rows[start : start + BATCH] for start in range(0, len(rows), BATCH)]


def check_size(n_texts: int, n_classes: int) -> None:
    """Refuse a number of classes, or a table of chances, that would not fit in memory."""
    if n_classes > MOST_CLASSES:
        raise ValueError(
            f"There are {n_classes:,} different labels, and the limit is {MOST_CLASSES:,}. "
            "Are these the labels, and not names or identifiers?"
        )
    _check_limit(n_texts * n_classes, MOST_CHANCES, "texts times classes")


def _check_limit(found: int, most: int, what: str) -> None:
    if found > most:
        raise ValueError(
            f"There are {found:,} {what}, and the limit is {most:,}. Fit on a sample, and predict in batches."
        )


@dataclass(frozen=True)
class Given:
    """What a user gave, with an entry for each row and one for each further label of a row that has several.

    Entry i is on the row `rows[i]`, holds the distinct text `texts[i]`, and has the number `groups[i]` among
    the sorted `classes`, or -1. An entry on the row -1 is a class's description.
    """

    distinct: list[str]
    copies: Array  # each row's distinct text
    classes: Array
    keywords: dict[Any, list[str]]
    rows: Array
    texts: Array
    groups: Array

    @classmethod
    def check(cls, texts: Texts, labels: Iterable[Any] | None, keywords: Keywords | None) -> Self:
        """Read the arguments of `TopicClassifier.fit`."""
        distinct, copies = distinct_texts(texts)
        words = check_keywords(keywords)
        labels = [None] * len(copies) if labels is None else labels
        labelled, rows, groups = check_mentions(labels, len(copies), 0 if words else 2)
        named = [*labelled, *words]
        if len(set(named)) < 2:
            raise ValueError(f"Labels or keywords of 2 or more classes are needed; found only {named[0]!r}.")
        classes, places = check_labels(named, len(named))
        check_size(len(copies), len(classes))
        return cls(distinct, copies, classes, words, rows, copies[rows], np.append(places, -1)[groups])

    @property
    def labelled(self) -> Labelled:
        """Some of the labelled texts, and their class numbers."""
        return labelled_texts(self.distinct, self.texts, self.groups)

    @cached_property
    def fixed(self) -> Array:
        """Which entries are descriptions, or are on a row with several labels."""
        return (self.rows < 0) | (np.bincount(self.rows + 1)[self.rows + 1] > 1)

    def hiding(self, hidden: Array) -> Self:
        """Return the same without the labels of the rows where `hidden` is true."""
        return replace(self, groups=np.where(hidden[self.rows], -1, self.groups))

    def rows_of(self, entries: Array) -> Array:
        """Return the rows that have one of the `entries`."""
        return np.setdiff1d(self.rows[entries], [-1])


def labelled_texts(distinct: list[str], texts: Array, groups: Array) -> Labelled:
    """Return up to `MOST_READ` of the `texts` that have a class number in `groups`, and those numbers."""
    pairs = np.unique(np.column_stack([texts, groups])[groups >= 0], axis=0)
    pairs = pairs[:: len(pairs) // MOST_READ + 1]
    return [distinct[text] for text in pairs[:, 0]], pairs[:, 1]


def check_keywords(keywords: Keywords | None) -> dict[Any, list[str]]:
    """Return each class's list of words and phrases, without blank ones."""
    if keywords is None:
        return {}
    if not isinstance(keywords, Mapping):
        raise TypeError(
            f"keywords must map each class to a list of words, not be a {type(keywords).__name__}."
        )
    checked = {}
    for name, given in keywords.items():
        words = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        if not all(isinstance(word, str) for word in words):
            raise TypeError(f"The keywords of {name!r} must be a list of strings, not {given!r}.")
        plain = name.item() if isinstance(name, np.generic) else name
        if not isinstance(plain, str | int | float) or check_labels([plain], 1, min_classes=0)[1][0] < 0:
            raise ValueError(f"Each class in keywords needs a name or a number, not {name!r}.")
        checked[plain] = [word.strip() for word in words if word.strip()]
    return checked


def with_descriptions(collection: Collection, given: Given) -> tuple[Collection, Given]:
    """Return both with a short labelled text for each class that has a description.

    Our own views read a class's keywords, or its name if it has none. An encoder reads both, and also the
    names of classes that have no keywords, if those help to tell the labelled texts apart.
    """
    keywords = given.keywords
    if _names_help(collection, given):
        keywords = {name: [] for name in given.classes} | keywords
    if not keywords:
        return collection, given
    own = [", ".join(words or [spelt(name)]) for name, words in keywords.items()]
    descriptions = Collection.read(own, collection.terms, collection.space)
    if collection.encoding:
        descriptions = replace(descriptions, encoded=collection.encoding.place_names(_in_full(keywords)))
    numbers = {name: number for number, name in enumerate(given.classes)}
    added = np.tile([numbers[name] for name in keywords], TUNED.description_labels)
    return collection.followed_by([descriptions] * TUNED.description_labels), replace(
        given,
        rows=np.append(given.rows, np.full(len(added), -1)),
        texts=np.append(given.texts, len(collection.counted) + np.arange(len(added))),
        groups=np.append(given.groups, added),
    )


def held_to_names(
    sorter: Sorter, texts: Features, encoding: Encoding, keywords: dict[Any, list[str]]
) -> tuple[Sorter, list[LabelWarning]]:
    """Blend a sorter that had no label with the nearest description, which prevails if they often differ.

    With no label to check it, EM can give a large subject's texts to several classes whose names say little.
    """
    encoded_axes, bias = encoding.nearest_name(_in_full(keywords))
    axes = np.zeros_like(sorter.rule.axes)
    axes[-texts.n_encoded :] = encoded_axes / TUNED.encoder_share**0.5
    nearest = texts.vectors @ axes + bias
    grown = sorter.rule.scores(texts) + sorter.bias
    agreement = np.mean(nearest.argmax(axis=1) == grown.argmax(axis=1))
    trust = float(np.interp(agreement, TUNED.agreements, [0, 1 - TUNED.nearest_share]))
    scale = TUNED.nearest_share * spread(grown) / spread(nearest)
    rule = sorter.rule.weighted(np.full(3, trust, dtype=np.float32))
    blended = replace(
        sorter, rule=replace(rule, axes=rule.axes + scale * axes), bias=trust * sorter.bias + scale * bias
    )
    reason = "The names and keywords fit the texts' subjects poorly. Expect many mistakes, and add labels."
    return blended, [LabelWarning(reason, [])] if agreement < TUNED.agreements[1] else []


def about_keywords(collection: Collection, keywords: dict[Any, list[str]]) -> list[LabelWarning]:
    """Warn of the keywords that occur in no text."""
    if not keywords:
        return []
    split = TOKENS[collection.terms.tokens][0]
    present = set(collection.words)
    absent = [
        f"{word!r} ({name})"
        for name, words in keywords.items()
        for word in words
        if not split(word) or not present.issuperset(split(word))
    ]
    return [LabelWarning(f"These keywords occur in no text: {listed(absent, 100)}.", [])] if absent else []


def _in_full(keywords: dict[Any, list[str]]) -> list[str]:
    return [", ".join([spelt(name), *words]) for name, words in keywords.items()]


def spelt(name: Any) -> str:
    return str(name).replace("_", " ")


def _names_help(collection: Collection, given: Given) -> bool:
    classes, groups, labelled = given.classes, given.groups, given.groups >= 0
    if collection.encoding is None or collection.encoded is None or not labelled.any():
        return False
    names = collection.encoding.place_names([spelt(name) for name in classes])
    nearest = (collection.encoded[given.texts[labelled]] @ names.T).argmax(axis=1)
    hits = np.bincount(groups[labelled], nearest == groups[labelled])
    counts = np.bincount(groups[labelled])
    recall = np.mean(hits[counts > 0] / counts[counts > 0])
    guessing = 1 / len(classes)
    return bool(recall > guessing + TUNED.useful_names * (1 - guessing))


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
