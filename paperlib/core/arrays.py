"""Array types, and the checks that inputs of those types must pass."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

Array: TypeAlias = NDArray[Any]
Counts: TypeAlias = sparse.csr_matrix  # documents by words
Seed: TypeAlias = int | np.random.Generator | None


def check_integer(name: str, value: Any, minimum: int = 1) -> int:
    """Return `value` if it is a whole number of at least `minimum`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be a whole number of at least {minimum}, not {value!r}.")
    return int(value)


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    """Return `value` if it is one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    return value


def resolve_seed(random_state: int | None) -> int:
    """Return `random_state`, or a fresh seed if it is None."""
    if random_state is None:
        return int(np.random.default_rng().integers(2**32))
    return check_integer("random_state", random_state, 0)


def generator(random_state: int | None) -> np.random.Generator:
    """Return a generator seeded with `random_state`, or a fresh one for None."""
    return np.random.default_rng(resolve_seed(random_state))


def check_positive(name: str, value: Any, *, or_zero: bool = False) -> float:
    """Return `value` if it is a finite number above zero, or zero itself where `or_zero` allows."""
    if not isinstance(value, Real) or not (0 < float(value) < np.inf or (or_zero and value == 0)):
        kind = "zero or a positive number" if or_zero else "a positive number"
        raise ValueError(f"{name} must be {kind}, not {value!r}.")
    return float(value)


def check_distributions(name: str, values: ArrayLike, part: str = "row") -> Array:
    """Return a float matrix in which each `part` ("row" or "column") is a probability distribution."""
    matrix = np.array(values, dtype=float)
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise ValueError(f"{name} must be a matrix, not an array of shape {matrix.shape}.")
    if not np.isfinite(matrix).all() or (matrix < 0).any():
        raise ValueError(f"{name} must be finite and not negative.")
    sums = matrix.sum(axis=1 if part == "row" else 0, keepdims=True)
    worst = int(np.abs(sums - 1).argmax())
    if abs(sums.flat[worst] - 1) > 1e-5:
        raise ValueError(f"Each {part} of {name} must sum to 1; {part} {worst} sums to {sums.flat[worst]:g}.")
    return matrix / sums


def check_counts(counts: Any, n_words: int | None = None) -> Counts:
    """Return `counts` as a CSR matrix of whole, non-negative numbers, with `n_words` columns if given."""
    counts = counts if sparse.issparse(counts) else np.asarray(counts)
    if counts.ndim != 2 or n_words not in (None, counts.shape[1]):
        raise ValueError(f"counts must have shape (documents, {n_words or 'words'}), not {counts.shape}.")
    if counts.dtype.kind not in "biuf":
        raise ValueError(f"counts must be numbers, not of type {counts.dtype}.")
    matrix = sparse.csr_matrix(counts)
    bad = np.flatnonzero(~np.isfinite(matrix.data) | (matrix.data < 0) | (matrix.data != matrix.data.round()))
    if bad.size:
        row = np.searchsorted(matrix.indptr, bad[0], side="right") - 1
        raise ValueError(f"counts must be whole and not negative; document {row} has {matrix.data[bad[0]]}.")
    matrix = matrix.astype(np.int64)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix


def count_tokens(tokens: Array, offsets: Array, n_words: int) -> Counts:
    """Count the words of documents stored end to end: document i is `tokens[offsets[i]:offsets[i + 1]]`."""
    ones = np.ones(len(tokens), dtype=np.int32)
    counts = sparse.csr_matrix((ones, tokens, offsets), shape=(len(offsets) - 1, n_words), copy=True)
    counts.sum_duplicates()
    return counts
