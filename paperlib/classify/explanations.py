"""Reading a fitted model: each class's words, a text's deciding words, and how like its texts others are."""

import numpy as np
import regex
from scipy import sparse
from scipy.optimize import nnls

from paperlib.classify.collection import Collection
from paperlib.classify.confidence import Sorter
from paperlib.classify.terms import TOKENS, Reading, Terms
from paperlib.classify.views import tf_idf
from paperlib.core.arrays import Array
from paperlib.text.tokens import LINE_BREAK, UNSPACED

CANDIDATES = 15  # terms looked at for each word that is wanted
SAME_WORD = 0.15  # overlapping n-grams are one word if their log frequencies are this close
_KOREAN = regex.compile(r"\p{Hangul}+")
# Korean writes these particles onto the noun before them.
_PARTICLE = regex.compile(r"(?<=\p{Hangul}{2})(?:에서는|에서|에게|으로|에는|이나|[은는을를의에와])$")
# Korean words that only bind a clause, and the endings of its verbs.
_NO_NOUN = regex.compile(
    r"^(?:[수것그이등및더할될한된때두중안몇또은는로약새]|[대위인]한|같[은이]|라[는고]|다른|많은|비록|후에)$"
    r"|(?:니다|[있없않]\p{Hangul}?|[하되][는고며여게기지면]|[했됐었았왔]다|세요|시오)$"
)
_SIGN = regex.compile(r"[%\p{Currency_Symbol}]")

MOST_WORDS = 30_000  # the most widespread are scored

MOST_TEXTS = 2_000  # evenly spaced
UNLIKE = 0.3  # a resemblance below this deserves a warning
FEWEST_TEXTS = 10  # fewer say too little for one


def top_words(terms: Terms, topics: Array, idf: Array, telling: Array, n: int) -> list[list[str]]:
    """Return up to `n` words for each of the `topics`: common in it, and more so than in the others."""
    words = np.flatnonzero(terms.whole & telling)
    probabilities = topics[words]
    salience = probabilities * np.log(probabilities / probabilities.mean(axis=1, keepdims=True))
    ranked = np.argsort(-salience, axis=0, kind="stable")[: CANDIDATES * n]
    return [
        _readable({terms.words[word]: np.array([np.log(topic[word]), idf[word]]) for word in words[best]})[:n]
        for topic, best in zip(topics.T, ranked.T, strict=True)
    ]


def _readable(ranked: dict[str, Array]) -> list[str]:
    """Turn terms into words. They come best first, with their log frequencies in the class and the corpus."""
    pieces = {term: value for term, value in ranked.items() if len(term) > 1 and UNSPACED.match(term)}
    words: list[str] = []
    for term in ranked:
        if term in pieces:
            # An n-gram that overlaps a better word mostly straddles that word's edge.
            if not any(term in word or _overlaps(word, term) for word in words):
                words.append(_joined(term, pieces))
        elif _KOREAN.fullmatch(term):
            if not _NO_NOUN.search(term):
                words.append(_PARTICLE.sub("", term))
        elif not UNSPACED.match(term) and not _SIGN.match(term):
            words.append(term)
    return list(dict.fromkeys(words)) or list(ranked)


def _joined(start: str, pieces: dict[str, Array]) -> str:
    """Grow an n-gram at both ends by those that overlap it and are as common."""
    alike = [piece for piece, value in pieces.items() if np.abs(value - pieces[start]).max() < SAME_WORD]
    word = start
    while unused := [piece for piece in alike if piece not in word and _overlaps(word, piece)]:
        piece = unused[0]
        word = word + piece[-1] if word.endswith(piece[:-1]) else piece[0] + word
    return word


def _overlaps(word: str, piece: str) -> bool:
    return word.endswith(piece[:-1]) or word.startswith(piece[1:])


def deciding_words(
    collection: Collection,
    sorter: Sorter,
    best: Array,
    second: Array,
    n: int,
    verbose: bool,
) -> list[list[str]]:
    """Return each text's `n` strongest words for its `best` class against the `second`.

    Each word is scored as a text of its own, and that margin is weighted by its tf-idf in the text.
    """
    spread = collection.counted.words.getnnz(axis=0)
    spread[[word == LINE_BREAK for word in collection.words]] = 0
    scored = np.argsort(-spread, kind="stable")[: min(MOST_WORDS, np.count_nonzero(spread))]
    words = [collection.words[word] for word in scored]
    if not words:
        return [[] for _ in best]
    alone = Collection.read(words, collection.terms, collection.space, collection.encoding, verbose)
    scores = sorter.rule.scores(alone.features(np.arange(len(words))))
    numbers = collection.terms.numbers(words)
    idf = np.where(numbers >= 0, collection.space.idf[numbers], collection.space.idf.max())

    weights = tf_idf(collection.counted.words[:, scored], idf).tocoo()
    margins = weights.data * (
        scores[weights.col, best[weights.row]] - scores[weights.col, second[weights.row]]
    )
    found: list[list[str]] = [[] for _ in best]
    for entry in np.argsort(-margins, kind="stable")[: np.count_nonzero(margins > 0)]:
        if len(chosen := found[weights.row[entry]]) < n:
            chosen.append(words[weights.col[entry]])
    return found


def resemblance(texts: list[str], terms: Terms, idf: Array, topics: Array) -> float:
    """Return the share of the squared length of the texts' mean tf-idf that a mix of `topics` explains.

    Unknown words count as the rarest of terms, and stop words not at all. Each text's product with itself is
    left out of the length, or a few texts would seem unlike anything.
    """
    reading = Reading(texts[:: len(texts) // MOST_TEXTS + 1], terms.tokens)
    counted = terms.count(reading)
    is_new = (terms.numbers(reading.words) < 0) & np.array(
        [not word.isdecimal() and word not in TOKENS[terms.tokens][1] for word in reading.words], dtype=bool
    )
    counts = sparse.hstack([counted.terms[:, terms.topical], counted.words[:, is_new]], format="csr")
    weights = tf_idf(counts, np.concatenate([idf[terms.topical], np.full(is_new.sum(), idf.max())]))
    n_texts = np.count_nonzero(weights.getnnz(axis=1))
    if n_texts < 2:
        return float("nan")
    total = np.asarray(weights.sum(axis=0), dtype=float).ravel()
    known = total[: np.count_nonzero(terms.topical)]
    basis = topics[terms.topical].astype(float)
    # The same least squares, in as many dimensions as there are classes.
    products = basis.T @ basis
    root = np.linalg.cholesky(products + 1e-9 * np.diag(products.diagonal()))
    mix, _ = nnls(root.T, np.linalg.solve(root, basis.T @ known))
    explained = mix @ products @ mix / n_texts**2
    length = (total @ total - n_texts) / (n_texts * (n_texts - 1))
    usual_length = np.square(basis.sum(axis=1)).sum() / basis.sum() ** 2 * (known.sum() / n_texts) ** 2
    return float(min(1, explained / max(length, usual_length, 1e-12)))
