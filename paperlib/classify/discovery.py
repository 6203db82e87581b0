"""Finding a corpus's themes with no labels: clusters start the classifier's EM in their place."""

from dataclasses import dataclass, field

import numpy as np
from sklearn.cluster import KMeans

from paperlib.classify.anchor import Labels
from paperlib.classify.collection import Collection
from paperlib.classify.em import Grown, anchored_em
from paperlib.classify.examples import MOST_UNLABELLED
from paperlib.classify.explanations import top_words
from paperlib.classify.given import MOST_CLASSES, batches, check_size, distinct_texts
from paperlib.classify.settings import TUNED
from paperlib.classify.suggestions import cover, likeness_between
from paperlib.classify.views import Features, unit
from paperlib.core.arrays import Array, check_integer, generator
from paperlib.text.encoders import Encoder
from paperlib.text.inputs import Texts

WORDS = 10
MOST_CLUSTERED = 20_000
CENTRES_TRIED = 200  # k-means starts again until it has tried this many centres,
MOST_STARTS = 10  # or has started this often
MOST_CANDIDATES = 500  # for a theme's typical texts
MOST_SAMPLED = 2_000


@dataclass(frozen=True)
class Themes:
    """Themes numbered from 0, the largest first. `assignments` has each row's, or -1 if it has no known word.

    For each theme there are its number of rows in `sizes`, its `words`, and up to five typical texts in
    `examples`, whose 0-based numbers are `example_rows`. `sample` has up to 2,000 rows, to plot by their
    `sample_vectors`.
    """

    assignments: Array = field(repr=False)
    sizes: Array
    words: list[list[str]]
    examples: list[list[str]] = field(repr=False)
    example_rows: list[list[int]] = field(repr=False)
    sample: Array = field(repr=False)
    sample_vectors: Array = field(repr=False)


def discover(
    texts: Texts,
    n_topics: int,
    encoder: Encoder | None = None,
    *,
    random_state: int | None = None,
    verbose: bool = True,
) -> Themes:
    """Share `texts` among `n_topics` themes. The other arguments are as for `TopicClassifier`."""
    if check_integer("n_topics", n_topics, 2) > MOST_CLASSES:
        raise ValueError(f"The limit is {MOST_CLASSES:,} themes, not {n_topics:,}.")
    rng = generator(random_state)
    distinct, copies = distinct_texts(texts)
    check_size(len(copies), n_topics)
    collection = Collection.learn(distinct, copies, rng, encoder, verbose)
    terms = collection.terms
    known = np.flatnonzero(collection.readable(terms.topical))
    learned_from = rng.permutation(np.intersect1d(known, collection.originals))[:MOST_UNLABELLED]
    features = collection.features(learned_from)
    grown, seeds = _grow(features, n_topics, rng, verbose)

    groups = np.full(len(distinct), -1)
    for batch in batches(known):
        groups[batch] = (grown.rule.scores(collection.features(batch)) + np.log(grown.shares)).argmax(axis=1)
    groups[learned_from[seeds]] = np.arange(n_topics)  # so that no theme is empty
    sizes = np.bincount(groups[copies] + 1)[1:]
    order = np.argsort(-sizes, kind="stable")
    first_rows = np.unique(copies, return_index=True)[1]
    typical = [learned_from[_typical(features.vectors, groups[learned_from] == theme)] for theme in order]
    return Themes(
        assignments=np.append(order.argsort(), -1)[groups[copies]],
        sizes=sizes[order],
        words=top_words(terms, grown.topics[:, order], collection.space.idf, terms.topical, WORDS),
        examples=[[distinct[text] for text in chosen] for chosen in typical],
        example_rows=[first_rows[chosen].tolist() for chosen in typical],
        sample=first_rows[learned_from[:MOST_SAMPLED]],
        sample_vectors=features.vectors[:MOST_SAMPLED].copy(),
    )


def _grow(texts: Features, n_topics: int, rng: np.random.Generator, verbose: bool) -> tuple[Grown, Array]:
    """Run EM with k-means as its anchor. Each cluster's most central text is its label, and is returned."""
    vectors = unit(texts.vectors)
    sample = vectors[:MOST_CLUSTERED]
    if (different := len(np.unique(sample.round(3), axis=0))) < n_topics:
        raise ValueError(
            f"There are only {different:,} different texts with known words, too few for {n_topics:,} themes."
        )
    starts = np.clip(CENTRES_TRIED // n_topics, 1, MOST_STARTS)
    clusters = KMeans(n_topics, n_init=starts, random_state=rng.integers(2**32)).fit(sample)
    cosines = vectors @ unit(clusters.cluster_centers_).T
    members = clusters.labels_[:, None] == np.arange(n_topics)
    seeds = np.where(members, cosines[: len(sample)], -np.inf).argmax(axis=0)
    labels = Labels(seeds, np.eye(n_topics, dtype=np.float32))
    shares = members.mean(axis=0, dtype=np.float32)
    return anchored_em(texts, labels, shares, verbose=verbose, anchor_scores=cosines), seeds


def _typical(vectors: Array, is_member: Array) -> Array:
    """Return a few texts that between them are like most of a theme's more central half."""
    members = np.flatnonzero(is_member)[: 2 * MOST_CANDIDATES]
    nearness = vectors[members] @ vectors[members].mean(axis=0)
    central = members[np.argsort(-nearness, kind="stable")[: max(TUNED.usual_labels, len(members) // 2)]]
    likeness = likeness_between(vectors[central], vectors[central])
    n = min(TUNED.usual_labels, len(central))
    return central[cover(likeness, np.zeros(len(central)), np.ones(len(central)), n)]
