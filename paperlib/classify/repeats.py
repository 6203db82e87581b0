"""What many texts repeat: footers and signatures, and messages made from one template.

A run of words is known by the sum of its words' codes, so a saved model holds no passage as text.
"""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Self

import numpy as np
import pandas as pd
import regex
from scipy.ndimage import maximum_filter1d
from scipy.special import gammaln

from paperlib.classify.settings import TUNED
from paperlib.core.arrays import Array, Counts
from paperlib.text.tokens import LINE_BREAK, tokenize_fully
from paperlib.text.vocabulary import Documents

BLOCK = 1_000_000  # words looked at together; passages are sought in a sample of this size
_NUMBER_CODE = np.uint64(0x9E3779B97F4A7C15)

MOST_PASSAGES = 20  # that are quoted
SAME_PASSAGE = 0.8  # of a passage's words, in a text that is said to have it
END = 1_000  # words at each end of a text in which a passage is sought for quoting
_WORD = regex.compile(r"(?:[^\W_\p{Han}]+|\p{Han})[\W_]*")  # with the signs after it


@dataclass(frozen=True)
class Lines:
    """Text i is the word numbers `tokens[offsets[i]:offsets[i + 1]]`. `opens` marks the first of a line."""

    tokens: Array
    offsets: Array
    opens: Array

    @classmethod
    def from_documents(cls, words: Sequence[str], documents: Documents) -> Self:
        """Take the line breaks out of `documents`."""
        is_break = documents.tokens == (words.index(LINE_BREAK) if LINE_BREAK in words else -1)
        breaks = np.flatnonzero(is_break)
        offsets = documents.offsets - np.searchsorted(breaks, documents.offsets)
        opens = np.zeros(offsets[-1] + 1, dtype=bool)
        opens[offsets] = True
        opens[breaks - np.arange(len(breaks))] = True
        return cls(documents.tokens[~is_break], offsets, opens[:-1])

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, texts: Array) -> Self:
        lengths = self.offsets[texts + 1] - self.offsets[texts]
        offsets = np.concatenate([[0], lengths.cumsum()])
        places = np.arange(offsets[-1]) + np.repeat(self.offsets[texts] - offsets[:-1], lengths)
        return type(self)(self.tokens[places], offsets, self.opens[places])

    def blocks(self) -> Iterator[Self]:
        """Yield the texts in order, about `BLOCK` words at a time."""
        for texts in np.array_split(np.arange(len(self)), len(self.tokens) // BLOCK + 1):
            yield self[texts]

    def owners(self) -> Array:
        """Return the number of each token's text."""
        return np.repeat(np.arange(len(self)), np.diff(self.offsets))


def word_codes(words: Sequence[str]) -> Array:
    """Return a 64-bit code for each word. All numbers have the same."""
    digests = b"".join(hashlib.blake2b(word.encode(), digest_size=8).digest() for word in words)
    is_number = np.array([word.isdecimal() for word in words], dtype=bool)
    return np.where(is_number, _NUMBER_CODE, np.frombuffer(digests, dtype="<u8"))


def find_templates(words: Sequence[str], codes: Array, lines: Lines) -> Array:
    """Return, for each text, the first of its template, or itself.

    A few texts make a template if they differ only in numbers and identifiers. Many do even if they also
    differ in rare words and words with digits, such as names of people and machines.
    """
    seldom = np.bincount(lines.tokens, minlength=len(words)) < TUNED.fewest_texts
    has_digit = np.array([not word.isalpha() and any(map(str.isdecimal, word)) for word in words], dtype=bool)
    is_number = (codes == _NUMBER_CODE) | (seldom & has_digit)
    is_name = (seldom | has_digit) & ~is_number
    is_form = (_sums(~is_number & ~is_name, lines) >= TUNED.fixed_words) & (
        _sums(is_name, lines) <= TUNED.most_names
    )
    # Rare words at the very start are more likely someone's own, before a footer.
    is_form[is_form] = ~is_name[lines.tokens[lines.offsets[:-1][is_form]]]

    strict = _firsts(_sums(codes * ~is_number, lines), _fewest(len(lines)))
    loose = _firsts(_sums(codes * ~(is_number | is_name), lines) * is_form, TUNED.many_texts)
    return np.minimum(strict, loose)


def _sums(values: Array, lines: Lines) -> Array:
    """Return the sum over each text of its words' `values`."""
    values = values.astype(np.uint64)
    return np.concatenate(
        [np.diff(_running_sums(values[part.tokens])[part.offsets]) for part in lines.blocks()]
    )


def _firsts(keys: Array, fewest: float) -> Array:
    """Return each key's first place, if it is not 0 and `fewest` have it, or else its own place."""
    _, firsts, families, sizes = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    return np.where((sizes[families] >= fewest) & (keys != 0), firsts[families], np.arange(len(keys)))


def find_passages(codes: Array, lines: Lines, chosen: Array) -> tuple[Array, Array]:
    """Return the sorted codes of the runs and lines that many of the `chosen` texts share.

    Also returns which of them are headings: short lines that mostly open their texts, as a subject does.
    """
    stride = np.diff(lines.offsets)[chosen].sum() // BLOCK + 1
    # The same sample for every seed, but not every nth text: a file's rows may follow a pattern.
    sample = lines[np.random.default_rng(0).permutation(chosen)[::stride]]
    sums, starts, ends = _spans(codes, sample)
    numbers, _ = pd.factorize(sums)
    counts = np.bincount(numbers)[numbers]
    # A text's own last word, with a footer's first seven, also recurs. But it is rarer than the footer.
    is_run = ends - starts == TUNED.run
    by_place = np.zeros(len(sample.tokens), dtype=counts.dtype)
    by_place[starts[is_run]] = counts[is_run]
    overlapping = maximum_filter1d(by_place, 2 * TUNED.run - 1)[starts] * is_run
    common = (counts >= _fewest(len(sample))) & (2 * counts >= overlapping)
    pairs = np.column_stack([sums[common], sample.owners()[starts[common]].astype(np.uint64)])
    found, counts = np.unique(np.unique(pairs, axis=0)[:, 0], return_counts=True)
    found, counts = found[counts >= _fewest(len(sample))], counts[counts >= _fewest(len(sample))]
    opening = np.sort(sums[common & (ends - starts < TUNED.run) & np.isin(starts, sample.offsets)])
    return found, 2 * (np.searchsorted(opening, found, "right") - np.searchsorted(opening, found)) > counts


def tell_classes(passages: Array, headings: Array, codes: Array, lines: Lines, groups: Array) -> Array:
    """Return which `passages` say something of the class, given labelled texts and their class numbers.

    A passage's labelled texts are either mostly of one class, as from Pólya's urn, or a fair draw from all.
    Few labels meet any one passage, so the odds start high for `headings`, and for all if several tell.
    """
    sums, starts, _ = _spans(codes, lines)
    places = pd.Index(passages).get_indexer(sums)
    holders = np.zeros((len(passages), len(lines)), dtype=bool)
    holders[places[places >= 0], lines.owners()[starts[places >= 0]]] = True
    given = (groups[:, None] == np.unique(groups)).astype(int)
    kinds, kind_of = np.unique(holders, axis=0, return_inverse=True)  # a long passage is many runs
    counts, sizes = kinds @ given, given.sum(axis=0)
    met = counts.sum(axis=1)
    prior = TUNED.passage_mixing * sizes / sizes.sum()
    log_ratios = (_log_rising(prior, counts) - _log_rising(sizes - counts + 1, counts)).sum(axis=1)
    log_ratios += _log_rising(len(groups) - met + 1, met) - _log_rising(prior.sum(), met)

    low, high = TUNED.telling_odds
    mostly_telling = np.clip(log_ratios, -1, 1).sum() > TUNED.telling_passages
    return (
        np.log(np.where(headings, TUNED.heading_odds, high if mostly_telling else low)) + log_ratios[kind_of]
        > 0
    )


def _log_rising(start: Array, n: Array) -> Array:
    """Return the logarithm of start (start + 1) ... (start + n - 1)."""
    return gammaln(start + n) - gammaln(start)


def token_weights(codes: Array, lines: Lines, passages: Array) -> Array:
    """Return what each token counts for: 1, or little if it is in one of the `passages`."""
    if not len(passages):
        return np.ones(len(lines.tokens), dtype=np.float32)
    return np.concatenate([_weights(codes, part, passages) for part in lines.blocks()])


def _weights(codes: Array, lines: Lines, passages: Array) -> Array:
    sums, starts, ends = _spans(codes, lines)
    found = pd.Series(sums).isin(passages).to_numpy()  # by hashing; NumPy would sort
    size = len(lines.tokens) + 1
    edges = np.bincount(starts[found], minlength=size) - np.bincount(ends[found], minlength=size)
    covered = edges.cumsum()[:-1] > 0
    texts = lines.owners()[covered]
    lengths = np.bincount(texts)[texts]
    is_whole_text = lengths == np.diff(lines.offsets)[texts]
    weights = np.ones(len(lines.tokens), dtype=np.float32)
    weights[covered] = np.where(is_whole_text, 1, TUNED.passage_weight / lengths)
    return weights


def _spans(codes: Array, lines: Lines) -> tuple[Array, Array, Array]:
    """Return the code, start and end of each run of words, and of each line of a text that has several."""
    owners = lines.owners()
    runs = np.flatnonzero(owners[TUNED.run - 1 :] == owners[: max(len(owners) - TUNED.run + 1, 0)])
    edges = np.append(np.flatnonzero(lines.opens), len(owners))
    is_part = np.diff(edges) < np.diff(lines.offsets)[owners[edges[:-1]]]
    starts = np.concatenate([runs, edges[:-1][is_part]])
    ends = np.concatenate([runs + TUNED.run, edges[1:][is_part]])
    running = _running_sums(codes[lines.tokens])
    return running[ends] - running[starts], starts, ends


def _running_sums(codes: Array) -> Array:
    """Unsigned sums wrap around, and their differences are still exact."""
    return np.concatenate([np.zeros(1, dtype=np.uint64), codes.cumsum()])


def _fewest(n_texts: int) -> float:
    return max(TUNED.fewest_texts, TUNED.smallest_share * n_texts)


@dataclass(frozen=True)
class Repeat:
    """A "passage" that the 0-based `rows` share, or a "template" that they follow, with its `text`."""

    kind: str
    text: str
    rows: Array


def find_repeats(
    texts: list[str], copies: Array, originals: Array, counts: Counts, names: list[str]
) -> list[Repeat]:
    """Return the repeats among the distinct `texts`, the commonest first.

    Row i holds the text `copies[i]`, and `names` are the words whose `counts` these are.
    """
    repeats = []
    sizes = np.bincount(originals)
    for first in np.flatnonzero(sizes > 1):
        has_number = any(map(str.isdecimal, texts[first]))  # not just "Fine" and "fine."
        if has_number or sizes[first] >= TUNED.many_texts:
            repeats.append(Repeat("template", texts[first], np.flatnonzero(originals[copies] == first)))

    in_passages = counts.copy()
    in_passages.data = np.sign(in_passages.data % 1)  # only the words of a passage count for a fraction
    in_passages.eliminate_zeros()
    left = np.flatnonzero(in_passages.getnnz(axis=1))
    for _ in range(MOST_PASSAGES):
        part = in_passages[left]
        lists = Counter(words.tobytes() for words in np.split(part.indices, part.indptr[1:-1]))
        best = max(lists, key=lambda words: (lists[words] - 1) * len(words))
        words = np.frombuffer(best, dtype=part.indices.dtype)
        shared = part[:, words].getnnz(axis=1)
        holders = left[shared >= SAME_PASSAGE * len(words)]
        if len(holders) >= TUNED.fewest_texts:
            whole = left[(shared == len(words)) & (part.getnnz(axis=1) == len(words))]
            alike = whole if len(whole) > 1 else holders
            quoted = _quote(
                [texts[text] for text in alike[:: len(alike) // 4 + 1]], {names[word] for word in words}
            )
            repeats.append(Repeat("passage", quoted, np.flatnonzero(np.isin(copies, holders))))
        left = np.setdiff1d(left, holders)
    return sorted(repeats, key=lambda repeat: -len(repeat.rows))


def _quote(texts: list[str], passage: set[str]) -> str:
    """Return the longest run of the `passage`'s words that the `texts` share, as the first has it."""

    def bare(word: str) -> frozenset[str]:
        return frozenset(tokenize_fully(word)) - {LINE_BREAK}

    common, *others = (words[:END] + words[END:][-END:] for words in map(_WORD.findall, texts))
    for other in others:
        shared = [bare(word) if bare(word) <= passage else None for word in common]
        match = SequenceMatcher(None, shared, [*map(bare, other)], autojunk=False).find_longest_match()
        common = common[match.a : match.a + match.size] or common
    return "".join(common).strip()
