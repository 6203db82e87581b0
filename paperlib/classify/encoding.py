"""A pretrained encoder's view of texts, centred on a corpus and smoothed over its neighbours."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from paperlib.classify.settings import TUNED
from paperlib.classify.views import BLOCK, unit
from paperlib.core.arrays import Array
from paperlib.text.encoders import Encoder, encode, name_of, same_vector

PROBE_WORDS = 50
MOST_POOLED = 4_000  # texts that make up an encoder's references
SAME_TEXT = 0.999  # a cosine above this is a text's with itself
VERSION_2_NEIGHBOURS, VERSION_2_TEXTS_EACH = 10, 30  # such a model's references are single texts


@dataclass(frozen=True)
class Encoding:
    """An `encoder`, the corpus's `centre`, and as `references` the centred means of small groups of texts.

    The vector `probe` of the `probe_text` tells this encoder from any other. A model of format version 2 did
    not have the `whole` of a long text read.
    """

    encoder: Encoder
    probe_text: str
    probe: Array
    centre: Array
    references: Array
    neighbours: int
    whole: bool = True

    @classmethod
    def learn(
        cls, encoder: Encoder, texts: list[str], sample: Array, words: list[str], verbose: bool
    ) -> tuple[Self, Array]:
        """Return the encoding and the texts' `place`, given a shuffled `sample` and the common `words`."""
        probe_text = " ".join(words[:PROBE_WORDS])
        vectors, probe = _unit_vectors(encoder, texts, probe_text, verbose, whole=True)
        chosen = vectors[sample[np.isin(sample, np.flatnonzero(vectors.any(axis=1)))][:MOST_POOLED]]
        if not len(chosen):
            raise ValueError("The encoder returned nothing but zeros.")
        centre = chosen.mean(axis=0)
        references = _pooled(unit(chosen - centre)).astype(np.float16)
        neighbours = min(TUNED.neighbours, len(references) // TUNED.references_per_neighbour)
        encoding = cls(encoder, probe_text, probe, centre, references, neighbours)
        return encoding, encoding._smoothed(vectors)

    def place(self, texts: list[str], verbose: bool = False) -> Array:
        """Return each text's centred direction plus the mean of its nearest references, or 0 if blank."""
        return self._smoothed(self._encode(texts, verbose))

    def place_names(self, descriptions: list[str]) -> Array:
        """Return the directions of classes' descriptions, which are unlike texts, from their own centre."""
        vectors = self._encode(descriptions)
        return unit(vectors - (vectors.mean(axis=0) if len(vectors) > 1 else self.centre))

    def nearest_name(self, descriptions: list[str]) -> tuple[Array, Array]:
        """Return axes and biases that turn a text's `place` into about its cosine to each description."""
        vectors = self._encode(descriptions)
        radius = np.sqrt(max(0, 1 - self.centre @ self.centre))
        return radius * vectors.T, vectors @ self.centre

    def using(self, encoder: Encoder) -> Self:
        """Return the encoding with `encoder`, such as a copy in another folder. Any other is refused."""
        changed = replace(self, encoder=encoder)
        changed._encode([])
        return changed

    def arrays(self) -> dict[str, Array]:
        """Return the encoding as it is saved."""
        numbers = {"neighbours": np.array(self.neighbours), "whole": np.array(self.whole)}
        return {"probe": self.probe, "encoded_centre": self.centre, "references": self.references} | numbers

    @classmethod
    def from_arrays(cls, encoder: Encoder, probe_text: str, arrays: dict[str, Array]) -> Self:
        """Undo `arrays`, and refuse another encoder than the saved one."""
        probe, centre, references = arrays["probe"], arrays["encoded_centre"], arrays["references"]
        neighbours = arrays.get(
            "neighbours", min(VERSION_2_NEIGHBOURS, len(references) // VERSION_2_TEXTS_EACH)
        )
        whole = bool(arrays.get("whole", False))
        return cls(encoder, probe_text, probe, centre, references, int(neighbours), whole).using(encoder)

    def _encode(self, texts: list[str], verbose: bool = False) -> Array:
        vectors, probe = _unit_vectors(self.encoder, texts, self.probe_text, verbose, self.whole)
        if not same_vector(probe, self.probe):
            raise ValueError(f"The model was fitted with another encoder than {name_of(self.encoder)!r}.")
        return vectors

    def _smoothed(self, vectors: Array) -> Array:
        references = self.references.astype(np.float32)
        directions = unit(references)
        neighbours = self.neighbours
        smoothed = np.empty_like(vectors)
        for start in range(0, len(vectors), BLOCK):
            block = vectors[start : start + BLOCK]
            centred = unit(block - self.centre)
            if neighbours:
                cosines = centred @ directions.T
                cosines[cosines > SAME_TEXT] = -1
                nearest = np.argpartition(cosines, -neighbours, axis=1)[:, -neighbours:]
                centred += references[nearest].mean(axis=1)
            smoothed[start : start + BLOCK] = unit(centred) * block.any(axis=1, keepdims=True)
        return smoothed


def _pooled(vectors: Array) -> Array:
    """Return the means of groups of similar `vectors`, which share none. The few left over are dropped."""
    size = TUNED.pooled_texts
    cosines = vectors @ vectors.T
    barred = np.zeros(len(vectors), dtype=np.float32)  # minus infinity, for those that have a group
    means: list[Array] = []
    for first in range(len(vectors)):
        if not barred[first] and len(means) < len(vectors) // size:
            group = np.argpartition(cosines[first] + barred, -size)[-size:]
            barred[group] = -np.inf
            means.append(vectors[group].mean(axis=0))
    return np.reshape(means, (-1, vectors.shape[1]))


def _unit_vectors(
    encoder: Encoder, texts: list[str], probe_text: str, verbose: bool, whole: bool
) -> tuple[Array, Array]:
    """Return the vectors of `texts`, with zeros for blank ones, and that of the probe."""
    filled = [row for row, text in enumerate(texts) if text.strip()]
    found = unit(encode(encoder, [*(texts[row] for row in filled), probe_text], verbose, whole))
    vectors = np.zeros((len(texts), found.shape[1]), dtype=np.float32)
    vectors[filled] = found[:-1]
    return vectors, found[-1]
