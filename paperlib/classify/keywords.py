"""Teaching classes by their names and keywords."""

from dataclasses import replace
from typing import Any

import numpy as np

from paperlib.classify.collection import Collection
from paperlib.classify.confidence import Sorter
from paperlib.classify.em import spread
from paperlib.classify.encoding import Encoding
from paperlib.classify.given import Given
from paperlib.classify.settings import TUNED
from paperlib.classify.terms import TOKENS
from paperlib.classify.views import Features
from paperlib.core.messages import listed
from paperlib.text.doubts import LabelWarning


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
