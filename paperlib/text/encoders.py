"""Vectors of texts from a pretrained encoder: a sentence-transformers model, or a function of yours."""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from paperlib.core.arrays import Array
from paperlib.core.files import cache_folder, digest
from paperlib.core.progress import progress

Encoder: TypeAlias = str | os.PathLike[str] | Callable[[list[str]], Any]

BATCH = 256  # texts; an interrupted run keeps its finished batches
MOST_CHARACTERS = 20_000  # which is more than a model reads at once
PUBLISHER = "sentence-transformers"  # of a model whose name has no slash
MODEL_FILES = ["*.json", "*.txt", "*.model", "*.safetensors"]  # neither code nor pickles
PROBE = "The parcel came on Tuesday, two days late."  # its vector tells one encoder from another


def encode(encoder: Encoder, texts: Sequence[str], verbose: bool = False, whole: bool = True) -> Array:
    """Return the encoder's vectors (texts, dimensions). Those of a named model are cached on disk.

    Such a model reads a long text in pieces, whose vectors are averaged. Unless `whole`, it reads the start.
    """
    if callable(encoder):
        return _checked(encoder(list(texts)), len(texts))
    if not isinstance(encoder, str | os.PathLike) or not os.fspath(encoder).strip():
        raise ValueError(f"encoder must be a model's name, a folder or a function, not {encoder!r}.")
    name, version = _identify(os.fspath(encoder))
    path = cache_folder() / "encodings" / f"{digest(name, version, whole)}.sqlite"
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=60)) as cache:
            return _encode_new(name, version, whole, texts, cache, verbose)
    except sqlite3.Error as error:
        raise OSError(f"The cache of vectors cannot be used ({error}). You may delete {path}.") from error


def name_of(encoder: Encoder) -> str:
    """Return a model's full name, a folder's whole path, or a function's own name."""
    if callable(encoder):
        return getattr(encoder, "__name__", type(encoder).__name__)
    return _identify(os.fspath(encoder))[0]


def same_vector(first: Array, second: Array) -> bool:
    """Say whether two vectors differ by no more than devices and precisions do."""
    return first.shape == second.shape and bool(
        np.linalg.norm(first - second) <= 0.05 * np.linalg.norm(first)
    )


def _encode_new(
    name: str, version: str, whole: bool, texts: Sequence[str], cache: sqlite3.Connection, verbose: bool
) -> Array:
    """Return the vectors of `texts`. The model is loaded only if the cache lacks some."""

    def stored(text: str) -> Array | None:
        row = cache.execute("SELECT vector FROM vectors WHERE text = ?", [_key(text)]).fetchone()
        return row and np.frombuffer(row[0], dtype=np.float32)

    cache.execute("CREATE TABLE IF NOT EXISTS vectors (text BLOB PRIMARY KEY, vector BLOB)")
    vectors = {text: stored(text) for text in texts}
    if any(vector is None for vector in vectors.values()):
        run = partial(_run, _load(name, version), whole)
        if (probe := stored(PROBE)) is not None and not same_vector(probe, run([PROBE])[0]):
            with cache:  # the name has passed to another model
                cache.execute("DELETE FROM vectors")
            vectors = dict.fromkeys(texts)
        new = [PROBE, *sorted((text for text in vectors if vectors[text] is None), key=len, reverse=True)]
        for start in progress(range(0, len(new), BATCH), "Encoding", shown=verbose):
            batch = new[start : start + BATCH]
            vectors |= zip(batch, run(batch), strict=True)
            with cache:
                rows = [(_key(text), np.asarray(vectors[text]).tobytes()) for text in batch]
                cache.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
    return np.array([vectors[text] for text in texts])


def _key(text: str) -> bytes:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).digest()


def _identify(name: str) -> tuple[str, str]:
    """Return a model's full name or folder, and for a folder a digest that changes when its files do."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        files = {str(path): path.stat() for path in folder.resolve().rglob("*") if path.is_file()}
        return str(folder.resolve()), digest({path: [s.st_size, s.st_mtime_ns] for path, s in files.items()})
    if folder.is_absolute() or folder.exists() or name.startswith("."):
        raise FileNotFoundError(f"There is no folder with an encoder at {name}.")
    return name if "/" in name else f"{PUBLISHER}/{name}", ""


@lru_cache(maxsize=1)
def _load(name: str, version: str) -> Any:
    """Return the model. It runs on a GPU if there is one."""
    try:
        from sentence_transformers import SentenceTransformer
    except ModuleNotFoundError as error:
        message = f"The encoder {name!r} needs sentence-transformers. Install paperlib's extra `encoder`."
        raise ModuleNotFoundError(message) from error
    folder = Path(name) if version else _download(name)
    weights = {path.parent for path in folder.rglob("*.safetensors")}
    if not weights or any(path.parent not in weights for path in folder.rglob("pytorch_model.bin")):
        raise ValueError(
            f"The encoder {name!r} lacks weights in safetensors files. paperlib loads no pickle."
        )
    try:
        return SentenceTransformer(
            str(folder), trust_remote_code=False, model_kwargs={"use_safetensors": True}
        )
    except Exception as error:  # its loaders raise a dozen kinds
        raise ValueError(f"The encoder {name!r} cannot be loaded: {error}") from error


def _run(model: Any, whole: bool, texts: list[str]) -> Array:
    readable = [text.encode("utf-8", "replace").decode() for text in texts]
    split = [_pieces(model, text) if whole else [text[:MOST_CHARACTERS]] for text in readable]
    pieces = [piece for parts in split for piece in parts]
    vectors = _checked(model.encode(pieces, show_progress_bar=False), len(pieces))
    sizes = np.array([len(parts) for parts in split])
    return np.add.reduceat(vectors, sizes.cumsum() - sizes) / sizes[:, None].astype(np.float32)


def _pieces(model: Any, text: str) -> list[str]:
    """Halve `text`, between words where it has spaces, until the model reads each piece to its end."""
    limit = model.max_seq_length or np.inf
    if len(text.encode()) < limit - 2 or len(text) < 2:  # too short to count; two tokens mark the ends
        return [text]
    if len(text) <= MOST_CHARACTERS and len(model.tokenizer.encode(text, verbose=False)) <= limit:
        return [text]
    middle = len(text) // 2
    cut = max(text.find(" ", middle, middle + len(text) // 8), middle)
    return _pieces(model, text[:cut]) + _pieces(model, text[cut:])


def _download(name: str) -> Path:
    """Return the folder of the model in Hugging Face's cache. With no network, an earlier download serves."""
    from huggingface_hub import errors, snapshot_download

    try:
        return Path(snapshot_download(name, allow_patterns=MODEL_FILES))
    except Exception as error:  # the hub, its HTTP client and its storage each raise their own kinds
        refusal = error if isinstance(error, errors.HfHubHTTPError) else error.__cause__
        if isinstance(error, errors.HFValidationError) or (
            isinstance(refusal, errors.HfHubHTTPError) and not refusal.response.is_server_error
        ):
            raise ValueError(
                f"{name!r} is no folder, and no open model on Hugging Face. Is it misspelt?"
            ) from error
        raise OSError(
            f"The encoder {name!r} could not be downloaded. With no network, give the folder of a copy. "
            f"({error})"
        ) from error


def _checked(vectors: Any, n_texts: int) -> Array:
    try:
        found = np.asarray(vectors, dtype=np.float32)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"The encoder must return an array of numbers, not a {type(vectors).__name__}."
        ) from error
    if found.ndim != 2 or len(found) != n_texts or not found.shape[1]:
        raise ValueError(
            f"The encoder must return a row for each of {n_texts:,} texts, not the shape {found.shape}."
        )
    if not np.isfinite(found).all():
        raise ValueError("The encoder returned numbers that are not finite.")
    return found
