"""From rows, labels and keywords to the examples that are learned from, and what to warn of."""

from collections.abc import Iterable, Mapping, Sized
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from paperlib.classify.confidence import Sorter
from paperlib.classify.em import spread
from paperlib.classify.settings import TUNED
from paperlib.classify.terms import TOKENS, Terms, holds_any
from paperlib.classify.views import Collection, Encoding, Features
from paperlib.core.arrays import Array, Counts
from paperlib.core.messages import listed
from paperlib.text.doubts import LabelWarning, RowError
from paperlib.text.inputs import check_labels, check_texts

MOST_TEXTS, MOST_CHARACTERS = 10_000_000, 2_000_000_000
MOST_CLASSES, MOST_CHANCES = 1_000, 200_000_000
BATCH = 50_000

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
class Descriptions:
    """One text for each of the classes with the numbers `groups`."""

    texts: Collection
    groups: Array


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


def all_classes(labels: Iterable[Any] | None, n_texts: int, keywords: Keywords) -> tuple[Array, Array]:
    """Return what `check_labels` does, with the classes that only `keywords` has too."""
    classes, groups = check_labels(
        [None] * n_texts if labels is None else labels, n_texts, 0 if keywords else 2
    )
    named = [*classes, *keywords]
    if len(set(named)) < 2:
        raise ValueError(f"Labels or keywords of 2 or more classes are needed; found only {named[0]!r}.")
    classes, places = check_labels(named, len(named))
    return classes, np.append(places, -1)[groups]


def describe_classes(
    collection: Collection, copies: Array, classes: Array, groups: Array, keywords: dict[Any, list[str]]
) -> Descriptions | None:
    """Return the classes' descriptions, if there are any.

    Our own views read a class's keywords, or its name if it has none. An encoder reads both, and also the
    names of classes that `keywords` lacks, if those help to tell the labelled texts apart.
    """
    if collection.encoding and _names_help(collection, copies, classes, groups):
        keywords = {name: [] for name in classes} | keywords
    if not keywords:
        return None
    own = [", ".join(words or [spelt(name)]) for name, words in keywords.items()]
    texts = Collection.read(own, collection.terms, collection.space)
    if collection.encoding:
        texts = replace(texts, encoded=collection.encoding.place_names(_in_full(keywords)))
    numbers = {name: number for number, name in enumerate(classes)}
    return Descriptions(texts, np.array([numbers[name] for name in keywords]))


def with_descriptions(
    collection: Collection, copies: Array, groups: Array, descriptions: Descriptions | None
) -> tuple[Collection, Array, Array]:
    """Return the collection, `copies` and `groups` with further labelled rows for the descriptions."""
    if descriptions is None:
        return collection, copies, groups
    added = np.tile(descriptions.groups, TUNED.description_labels)
    copies = np.append(copies, len(collection.counted) + np.arange(len(added)))
    return (
        collection.followed_by([descriptions.texts] * TUNED.description_labels),
        copies,
        np.append(groups, added),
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


def _names_help(collection: Collection, copies: Array, classes: Array, groups: Array) -> bool:
    labelled = groups >= 0
    if collection.encoding is None or collection.encoded is None or not labelled.any():
        return False
    names = collection.encoding.place_names([spelt(name) for name in classes])
    nearest = (collection.encoded[copies[labelled]] @ names.T).argmax(axis=1)
    hits = np.bincount(groups[labelled], nearest == groups[labelled])
    counts = np.bincount(groups[labelled])
    recall = np.mean(hits[counts > 0] / counts[counts > 0])
    guessing = 1 / len(classes)
    return bool(recall > guessing + TUNED.useful_names * (1 - guessing))


@dataclass(frozen=True)
class Examples:
    """The `rows` to learn from, and their class numbers in `groups`.

    Classes are numbered by first appearance, so that not even rounding depends on their names: the i-th
    of those `learned` has the number `places[i]`.
    """

    rows: Array
    groups: Array
    learned: Array  # the classes, by their places in sorted order, that have a label on a usable text
    places: Array
    telling: Array  # which terms say something of a text's class
    ignored: Array  # the labelled rows that have no such term
    pairs: Array  # for every row, a number that its copies with the same label share
    contradicted: Array  # for every row, whether a copy has another label

    def with_copies(self, doubted: Array) -> Array:
        """Return the rows of the `doubted` examples and of their copies, and all contradicted rows."""
        return np.flatnonzero(np.isin(self.pairs, self.pairs[self.rows[doubted]]) | self.contradicted)


def choose_examples(
    collection: Collection,
    copies: Array,
    classes: Array,
    groups: Array,
    n_rows: int,
    rng: np.random.Generator,
) -> Examples:
    """Keep one row for each labelled pair of text and class, and one for each other text with a known word.

    Row i holds the text `copies[i]` of `collection`, and has the class number `groups[i]`, or -1. Those after
    the first `n_rows` are classes' descriptions.
    """
    counts = collection.counted.terms
    telling = telling_terms(collection.terms, counts, copies[groups >= 0], groups[groups >= 0])
    known = collection.readable(telling)[copies]
    labelled = known & (groups >= 0)
    learned, firsts = np.unique(groups[labelled], return_index=True)
    if len(learned) < 2:
        lost = np.setdiff1d(np.arange(len(classes)), learned)[0]
        raise RowError(
            f"No labelled text{' or keyword' * (len(groups) > n_rows)} of the class {classes[lost]!r} has a "
            "known word, and two classes are needed. Label another of its texts.",
            np.flatnonzero(groups[:n_rows] == lost),
        )
    places = firsts.argsort().argsort()

    pairs = copies * (len(classes) + 1) + groups + 1
    templates = collection.originals[copies]
    table = pd.DataFrame({"pair": pairs, "text": copies, "template": templates, "group": groups})
    given = table[labelled].drop_duplicates("pair")
    others = table[known & ~np.isin(templates, templates[labelled])].drop_duplicates("template")
    rows = np.union1d(
        given.groupby(["template", "group"]).head(TUNED.per_template).index,
        rng.permutation(others.index)[:MOST_UNLABELLED],
    )
    return Examples(
        rows=rows,
        groups=np.where(labelled[rows], places.take(np.searchsorted(learned, groups[rows]), mode="clip"), -1),
        learned=learned,
        places=places,
        telling=telling,
        ignored=np.flatnonzero((~known & (groups >= 0))[:n_rows]),
        pairs=pairs[:n_rows],
        contradicted=(labelled & np.isin(copies, given["text"][given["text"].duplicated()]))[:n_rows],
    )


def telling_terms(terms: Terms, counts: Counts, labelled: Array, groups: Array) -> Array:
    """Return which terms say something of a text's class, given the `labelled` texts and their `groups`.

    The words of an unlabelled text that shares none with any other do not. A number does if a labelled text
    has it. A stop word does if it marks a class, as "will" may: half of its labelled texts have it, and at
    least two, and no other class's.
    """
    ones = np.ones(len(groups), dtype=np.float32)
    by_class = sparse.csr_matrix((ones, (groups, np.arange(len(groups))))) @ counts[labelled].sign()
    needed = np.maximum(np.bincount(groups) / 2, 2)
    in_classes = by_class.getnnz(axis=0)
    marks = (in_classes == 1) & ((1 / needed) @ by_class >= 1)
    shared = np.arange(len(terms)) < terms.n_shared
    isolated = ~holds_any(counts, terms.topical & shared)
    linked = terms.topical & (counts[isolated].getnnz(axis=0) == 0)
    return linked | marks | ((terms.topical | terms.numeric) & (in_classes > 0))


def about_label_values(classes: Array, groups: Array) -> list[LabelWarning]:
    """Warn of classes that were probably not meant: -1 for no label, and a number beside its text."""
    found = []
    counts = np.bincount(groups[groups >= 0])
    numbers = {name: group for group, name in enumerate(classes)}
    for name, group in numbers.items():
        if name in (-1, "-1") and 2 * counts[group] > counts.sum():
            reason = "Most labels are -1, which counts as a class. For no label use None, or an empty cell."
            found.append(LabelWarning(reason, np.flatnonzero(groups == group)))
        if not isinstance(name, str):
            for twin in {str(name), f"{name:g}", str(float(name))} & numbers.keys():
                rarer = min(group, numbers[twin], key=lambda place: counts[place])
                reason = f"The number {name!r} and the text {twin!r} are two classes. Convert one of them."
                found.append(LabelWarning(reason, np.flatnonzero(groups == rarer)))
    return found


def about_examples(examples: Examples, classes: Array, groups: Array, doubtful: Array) -> list[LabelWarning]:
    """Warn of the labels that could not be used, and of the `doubtful` rows."""
    found = []
    is_lost = ~np.isin(groups[examples.ignored], examples.learned)
    lost = np.delete(np.arange(len(classes)), examples.learned)
    labelled = np.isin(lost, groups)
    if labelled.any():
        names = listed(map(repr, classes[lost[labelled]]))
        reason = f"No text can be given the class {names}: no text with that label has a known word."
        found.append(LabelWarning(f"{reason} Label another.", examples.ignored[is_lost]))
    if not labelled.all():
        names = listed(map(repr, classes[lost[~labelled]]))
        reason = (
            f"No text can be given the class {names}: it has no label, and its name or keywords are unknown."
        )
        found.append(LabelWarning(f"{reason} Give it words that several texts use.", []))
    if not is_lost.all():
        found.append(
            LabelWarning("Labelled texts with no known word are ignored.", examples.ignored[~is_lost])
        )
    if doubtful.size:
        reason = (
            "Some labels disagree with the topics found. "
            "Check them; if they are right, label more texts like them."
        )
        found.append(LabelWarning(reason, doubtful))
    return found
