"""A topic model for real text that assumes no prior on a document's proportions."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from paperlib.core.arrays import Array, Counts, check_integer, check_positive, resolve_seed
from paperlib.core.checkpoints import set_weights, weights_of
from paperlib.core.devices import resolve_device, training_device
from paperlib.core.estimators import CountsEstimator, rare_words, without_rare
from paperlib.core.saving import write_archive
from paperlib.selfsupervised.bags import lengths_of, whole_documents
from paperlib.selfsupervised.halves import halves, log_chance
from paperlib.text.vocabulary import Documents, Vocabulary, prune
from paperlib.topics.documents import Corpus, read_documents, without
from paperlib.topics.reader import Reader, deviations
from paperlib.topics.settings import Settings
from paperlib.topics.training import fit_topics
from paperlib.topics.words import column_names, headings, in_order_of, unwanted_words

MOST_TOPICS = 1000
MOST_NUMBERS = 200_000_000  # in the topics
FEWEST_DOCUMENTS = 2


class HiddenWordTopics(ClassNamePrefixFeaturesOutMixin, TransformerMixin, CountsEstimator):
    """Topics, and a network that reads their proportions, both trained to predict hidden words.

    `documents` may be texts in any script, lists of tokens, a count matrix or DataFrame (documents, words),
    or a gensim corpus. A stream is read once.

    :param n_topics: from 2 to 1,000, and fewer than there are different words.
    :param stop_words: "english", a list of words, or None. This and the next three choose the words of texts
        and lists of tokens. Texts also lose words of one Latin letter. Counts are taken as they are.
    :param min_documents: a word must be in at least so many documents.
    :param max_share: a word may be in at most this share of the documents.
    :param max_words: only so many of the commonest words are kept.
    :param effort: how long to train, as a multiple of the usual.
    :param device: where the network runs: "auto", "cpu", "cuda" or "mps". Words are counted on the CPU.

    A fitted model has the topics in `components_` (topics, words), with rows that sum to
    1. `words_` names its columns, by their numbers if the words are unknown. `word_counts_` says how often
    each was seen, and `topic_shares_` which share of all words each topic has. `text_columns_` names the
    columns that `paperlib topics` took the texts from, which `paperlib predict` then looks for.
    """

    def __init__(
        self,
        n_topics: int = 20,
        *,
        stop_words: Collection[str] | None = "english",
        min_documents: int = 3,
        max_share: float = 0.5,
        max_words: int = 30_000,
        effort: float = 1.0,
        device: str = "auto",
        random_state: int | None = None,
        verbose: bool = True,
    ) -> None:
        self.n_topics = n_topics
        self.stop_words = stop_words
        self.min_documents = min_documents
        self.max_share = max_share
        self.max_words = max_words
        self.effort = effort
        self.device = device
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, documents: Any, y: None = None, *, words: Any = None) -> Self:
        """Find the topics. `words` names the columns of counts: a list, or a gensim Dictionary."""
        self._fit(documents, words)
        return self

    def fit_transform(self, documents: Any, y: None = None, *, words: Any = None) -> Array:
        """Fit, and return the proportions of the same documents."""
        return self._read(self._fit(documents, words))

    def transform(self, documents: Any) -> Array:
        """Return the proportions' posterior means, (documents, topics), with rows that sum to 1.

        A document with no known word gets `topic_shares_`.
        """
        return self._read(self.counts(documents))

    def uncertainty(self, documents: Any) -> Array:
        """Return the proportions' posterior standard deviations, (documents, topics).

        They are learned from pairs of hidden words (Theorem 3), and take the topics as given.
        """
        return self._read(self.counts(documents), spread=True)

    def score(self, documents: Any, y: None = None) -> float:
        """Return the mean log-probability of a random half of each document's known words, given the other.

        Use documents that the model was not fitted to. Every call hides the same words.
        """
        shown, hidden = halves(self.counts(documents), np.random.default_rng(0))
        if not hidden.nnz:
            raise ValueError("No document has two known words, so none can be hidden.")
        return log_chance(hidden, self.components_, self._read(shown))

    def perplexity(self, documents: Any) -> float:
        """Return exp(-`score`): among how many equally likely words the model seems to guess."""
        return float(np.exp(-self.score(documents)))

    def top_words(self, n: int = 10) -> list[list[Any]]:
        """Return each topic's `n` likeliest words, the likeliest first."""
        check_is_fitted(self)
        top = np.argsort(-self.components_, axis=1, kind="stable")[:, : check_integer("n", n)]
        return [[self.words_[number] for number in numbers] for numbers in top]

    def counts(self, documents: Any) -> Counts:
        """Return the sparse counts of `words_` in `documents`. Other words are skipped.

        A DataFrame's columns are found by their names. If the model was fitted to one, they must be its own.
        """
        check_is_fitted(self)
        found, knows_words = read_documents(documents), isinstance(self.words_[0], str)
        if isinstance(found, tuple):
            if not knows_words and len(found[0]):
                raise ValueError(
                    "This model knows its words by number only. Pass counts, or fit with `words`."
                )
            return found[1].renumbered(self._vocabulary.numbers(found[0].words), len(self.words_)).counts()
        if knows_words and not hasattr(self, "feature_names_in_") and (names := headings(documents)):
            return in_order_of(self._vocabulary, found, names)
        if isinstance(found, Corpus):
            found.resize(found.shape[0], len(self.words_))
        elif found.shape[1] != len(self.words_):
            raise ValueError(
                f"The counts have {found.shape[1]} columns, but the model has {len(self.words_)} words."
            )
        elif hasattr(documents, "columns"):
            self._check_names(documents)
        return found

    def save(self, path: str | Path) -> None:
        """Write the model to one file, which `paperlib.load` opens on any device.

        It holds no text. A word that only one document has is saved under a name such as "<rare word 7>".
        """
        check_is_fitted(self)
        parameters = self.get_params()
        if not isinstance(self.stop_words, str | None):
            parameters["stop_words"] = sorted(self.stop_words)
        details = {
            "parameters": parameters,
            "shape": self._reader.shape,
            "words": self._saved_words,
            "columns": self._saved_columns,
            "text_columns": self.text_columns_,
        }
        arrays = {"topics": self.components_, "word_counts": self.word_counts_}
        write_archive(path, type(self).__name__, details, weights_of(self._reader) | arrays)

    @classmethod
    def _restore(cls, details: dict[str, Any], arrays: dict[str, Array], device: str) -> Self:
        model = cls(**details["parameters"] | {"device": device})
        with torch.random.fork_rng([]):
            reader = Reader(*details["shape"])
        set_weights(reader, arrays)
        model._keep(
            arrays["topics"], reader.to(resolve_device(device)), details["words"], arrays["word_counts"]
        )
        model._name_columns(details["columns"])
        model.text_columns_ = details["text_columns"]
        return model

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.string = tags.input_tags.positive_only = True
        return tags

    def _fit(self, documents: Any, words: Any) -> Counts:
        if check_integer("n_topics", self.n_topics, 2) > MOST_TOPICS:
            raise ValueError(f"n_topics can be at most {MOST_TOPICS:,}, not {self.n_topics:,}.")
        settings = Settings().times(check_positive("effort", self.effort))
        device, seed = training_device(self.device), resolve_seed(self.random_state)
        found = read_documents(documents, letters=False)
        if isinstance(found, tuple):
            if words is not None:
                raise ValueError("`words` names the columns of counts. Texts and tokens bring their own.")
            counts, names = self._choose_words(*found)
        else:
            if not isinstance(self.stop_words, str | None):
                raise ValueError("stop_words is for texts and tokens. Take those columns out of the counts.")
            if found.shape[1] * self.n_topics > MOST_NUMBERS:
                raise ValueError(
                    f"{found.shape[1]:,} words by {self.n_topics} topics is too large. Drop rare words."
                )
            counts, names = found, column_names(found, headings(documents) if words is None else words)
        if (usable := np.count_nonzero(lengths_of(counts) >= 2)) < FEWEST_DOCUMENTS:
            raise ValueError(
                f"Topics need documents of two words or more. Here are {usable} among {counts.shape[0]}."
            )
        topics, reader = fit_topics(counts, self.n_topics, settings, seed, device, self.verbose)
        self._keep(topics, reader, names, np.asarray(counts.sum(axis=0)).ravel())
        self._name_columns(getattr(documents, "columns", None), counts)
        if isinstance(names[0], str):
            self._saved_words = without_rare(names, rare_words(counts))
        return counts

    def _choose_words(self, found: Vocabulary, documents: Documents) -> tuple[Counts, list[Any]]:
        stops = unwanted_words(self.stop_words)
        documents = without(found, documents, lambda word: word in stops or word.lower() in stops)
        vocabulary, kept = prune(
            found,
            documents,
            min_count=1,
            min_documents=self.min_documents,
            max_share=self.max_share,
            stop_words=None,
        )
        size = check_integer("max_words", self.max_words)
        return kept.counts()[:, :size], vocabulary.words[:size]

    def _keep(self, topics: Array, reader: Reader, words: list[Any], word_counts: Array) -> None:
        self.components_, self.words_, self.word_counts_ = topics, words, word_counts
        self._saved_words = words
        self.text_columns_: list[str] = []
        shares = reader.usual.cpu().numpy().astype(float)
        self.topic_shares_ = shares / shares.sum()
        self._n_features_out, self.n_features_in_ = topics.shape
        self._reader, self._vocabulary = reader.eval(), Vocabulary(words)
        self._rows = np.ascontiguousarray((topics / topics.sum(axis=0)).T, dtype=np.float32)

    @torch.no_grad()
    def _read(self, counts: Counts, spread: bool = False) -> Array:
        reader, result = self._reader, np.empty((counts.shape[0], len(self.components_)))
        if not self.word_counts_.all():  # a word that training never met says nothing
            counts = counts.multiply(self.word_counts_ > 0).tocsr()
            counts.eliminate_zeros()
        for documents, bags in whole_documents(counts, torch.device("cpu")):
            evidence = reader.evidence(self._rows.take(bags.words.numpy(), axis=0), bags.counts.numpy())
            w = reader(evidence)
            result[documents] = (deviations(reader.variances(evidence, w)[0]) if spread else w).cpu().numpy()
        return result if spread else result / result.sum(axis=1, keepdims=True)
