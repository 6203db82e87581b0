"""A corpus as the classifier holds it: counted once, with all that was learned from it without labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np
from scipy import sparse

from paperlib.classify.encoding import Encoding
from paperlib.classify.repeats import find_passages, tell_classes
from paperlib.classify.settings import TUNED
from paperlib.classify.terms import Counted, Reading, Terms, either, holds_any, learn_terms, shared_grams
from paperlib.classify.views import Features, Space, learn_space
from paperlib.core.arrays import Array, Counts
from paperlib.text.encoders import Encoder

Labelled: TypeAlias = tuple[list[str], Array]  # some texts, and their class numbers


def set_aside(passages: Array, headings: Array, labelled: Labelled | None) -> Array:
    """Return the `passages` that are to count for little: those that do not tell the classes apart."""
    if not len(passages) or not labelled or not labelled[0]:
        return passages[~headings]
    texts, groups = labelled
    reading = Reading(texts)
    return passages[~tell_classes(passages, headings, reading.codes, reading.lines, groups)]


@dataclass(frozen=True)
class Collection:
    """Distinct texts, `counted` in `terms`. `originals` names the first text of each one's template.

    `words` names the columns of `counted.words`. If there is an `encoding`, `encoded` has the texts' vectors.
    """

    terms: Terms
    space: Space
    counted: Counted
    words: list[str]
    originals: Array
    key: int  # a hash of the texts
    encoding: Encoding | None = None
    encoded: Array | None = None
    recurring: tuple[Array, Array] | None = None  # what `find_passages` gave, if the terms were learned here

    @classmethod
    def learn(
        cls,
        texts: list[str],
        copies: Array,
        rng: np.random.Generator,
        encoder: Encoder | None = None,
        verbose: bool = False,
        *,
        labelled: Labelled | None = None,
        private: bool = False,
    ) -> Self:
        """Learn terms and word vectors from `texts`, of which row i holds number `copies[i]`.

        A template counts once. Only the choice of passages to set aside looks at the `labelled` texts.
        """
        reading = Reading(texts)
        originals = reading.originals()
        independent = np.unique(originals)
        recurring = find_passages(reading.codes, reading.lines, independent)
        stock = np.bincount(copies, minlength=len(texts)) >= TUNED.fewest_texts
        terms, counted = learn_terms(reading, set_aside(*recurring, labelled), stock, private)
        sample = counted if len(independent) == len(texts) else counted[independent]
        if private:
            sample = replace(sample, grams=shared_grams(counted, reading.words, terms))
        is_code = terms.numeric & (sample.terms.getnnz(axis=0) >= TUNED.code_share * len(sample))
        space = learn_space(sample, terms.whole | is_code, rng)
        collection = cls(
            terms, space, counted, reading.words, originals, hash(tuple(texts)), recurring=recurring
        )
        if encoder is None:
            return collection
        encoding, encoded = Encoding.learn(
            encoder, texts, rng.permutation(independent), list(terms.words), verbose
        )
        return replace(collection, encoding=encoding, encoded=encoded)

    @classmethod
    def read(
        cls,
        texts: list[str],
        terms: Terms,
        space: Space,
        encoding: Encoding | None = None,
        verbose: bool = False,
    ) -> Self:
        """Count `texts` in terms that were learned before."""
        reading = Reading(texts, terms.tokens)
        encoded = encoding.place(texts, verbose) if encoding else None
        counted = terms.count(reading)
        return cls(
            terms, space, counted, reading.words, reading.originals(), hash(tuple(texts)), encoding, encoded
        )

    def features(self, texts: Array, teaching: Array | None = None) -> Features:
        """Return the features of the texts with these numbers.

        The anchor keeps the spelling of the `teaching` ones, so private terms cut their rare words short.
        """
        counted = self.counted[texts]
        if teaching is not None and self.terms.private:
            taught = counted.words[teaching].getnnz(axis=0) > 0
            counted = replace(counted, grams=either(taught, self._shared_grams, ~taught, counted.grams))
        own = self.space.features(counted)
        return own if self.encoded is None else own.joined(self.encoded[texts])

    @cached_property
    def _shared_grams(self) -> Counts:
        return shared_grams(self.counted, self.words, self.terms)

    def readable(self, chosen: Array) -> Array:
        """Return which texts have an encoder's vector, or a term where the mask `chosen` is true."""
        known = holds_any(self.counted.terms, chosen)
        return known if self.encoded is None else known | self.encoded.any(axis=1)

    def followed_by(self, others: Sequence[Self]) -> Self:
        """Return these texts and then the `others`', each of which counts as an original."""
        parts = [self, *others]
        counted = Counted(
            sparse.vstack([part.counted.terms for part in parts], format="csr"),
            sparse.block_diag([part.counted.words for part in parts], format="csr"),
            sparse.vstack([part.counted.grams for part in parts], format="csr"),
        )
        encoded = [part.encoded for part in parts if part.encoded is not None]
        return replace(
            self,
            counted=counted,
            words=[word for part in parts for word in part.words],
            originals=np.append(self.originals, np.arange(len(self.counted), len(counted))),
            encoded=np.vstack(encoded) if encoded else None,
        )
