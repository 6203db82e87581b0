"""The classifier for your own corpus."""

import copy
import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from paperlib.classify.anchor import Labels
from paperlib.classify.collection import Collection, set_aside
from paperlib.classify.confidence import Sorter, learn
from paperlib.classify.encoding import Encoding
from paperlib.classify.examples import about_examples, about_label_values, choose_examples
from paperlib.classify.explanations import deciding_words, resemblance, top_words
from paperlib.classify.given import Given, Keywords, batches, check_size, distinct_texts
from paperlib.classify.keywords import about_keywords, held_to_names, with_descriptions
from paperlib.classify.repeats import Repeat, find_repeats
from paperlib.classify.settings import TUNED, Steps
from paperlib.classify.terms import KEEP_RARE, Terms
from paperlib.classify.views import Space
from paperlib.core.arrays import Array, check_integer, generator
from paperlib.core.saving import OWN_FUNCTION, without_functions, write_archive
from paperlib.text.doubts import LabelWarning
from paperlib.text.encoders import Encoder, name_of
from paperlib.text.inputs import Texts, labelled_accuracy, likeliest_classes


class TopicClassifier(ClassifierMixin, BaseEstimator):
    """Sorts texts in any language from a few labels per class, or from keywords, with nothing to tune.

    It learns word vectors from all the texts, fits a logistic regression to the labelled ones, and lets EM
    grow one topic per class around that. Hidden labels then decide how far each part is trusted. Repeated
    texts count once, and repeated passages such as footers count for little. It takes up to 10 million
    texts, 2 billion characters, 1,000 classes, and 200 million for texts times classes.

    :param encoder: None, for nothing pretrained. Or a sentence-transformers name or folder, or a function
        from any list of strings to an array with a row for each, whose vectors join the classifier's own.
    :param abstain: whether a text with no known word gets None. With False it gets the largest class, which
        scikit-learn's metrics need.
    :param keep_rare_words: whether a saved model may hold words that only one text has, such as names. They
        help only a tiny corpus.
    :param random_state: seeds the word vectors and the samples. With one, results repeat.
    :param verbose: whether long work shows a progress bar.

    A fitted model has the sorted `classes_`, and `vocabulary_`: words, and stems that end in a hyphen.
    For the texts that it was given, `label_distributions_` is their `predict_proba` and `transduction_`
    their `predict`. `doubtful_rows_` are the labelled rows that read like another class, which a
    `LabelWarning` also names. These three are not saved. `text_columns_` names the columns that
    `paperlib classify` took the texts from, which `paperlib predict` then looks for. It gives no class below
    `threshold_`, the confidence that `--precision` asked for. `keywords_` are those of the last fit, and
    `calibrated_` is False if they came with too few labels to check the probabilities.
    """

    _steps = Steps()
    _collection: Collection | None = None  # the texts of the last fit, as counts
    _encoding: Encoding | None = None
    _given: Given | None = None  # of a tiny corpus, which is fitted again for `save`

    def __init__(
        self,
        *,
        encoder: Encoder | None = None,
        abstain: bool = True,
        keep_rare_words: bool = False,
        random_state: int | None = None,
        verbose: bool = True,
    ) -> None:
        self.encoder = encoder
        self.abstain = abstain
        self.keep_rare_words = keep_rare_words
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self, texts: Texts, labels: Iterable[Any] | None = None, keywords: Keywords | None = None
    ) -> Self:
        """Learn from all texts. `labels[i]` is None where text i is unlabelled, and a list if it has several.

        `keywords` maps classes to lists of words or phrases. With an empty list, the class's name serves.
        Such a class needs no label, and its keywords count for as much as two.
        """
        given = Given.check(texts, labels, keywords)
        return self._learn(self._read(given), given)

    def relabel(
        self, texts: Texts, labels: Iterable[Any] | None = None, keywords: Keywords | None = None
    ) -> Self:
        """Learn other labels or keywords with the stored terms and vectors. Earlier ones leave no trace."""
        check_is_fitted(self)
        given = Given.check(texts, labels, keywords)
        collection = self._collect(given.distinct)
        recurring = collection.recurring
        if recurring and not np.array_equal(set_aside(*recurring, given.labelled), collection.terms.passages):
            collection = self._read(given)  # these labels find other passages telling
        return self._learn(collection, given)

    def predict(self, texts: Texts) -> Array:
        """Return each text's class. Under `abstain`, that is None if the model knows none of its words."""
        probabilities, has_class = self._sort(texts)
        return likeliest_classes(self.classes_, probabilities, has_class)

    def predict_proba(self, texts: Texts) -> Array:
        """Return each class's probability (texts, classes).

        A text with no known word gets equal ones under `abstain`, and otherwise the classes' shares.
        """
        return self._sort(texts)[0]

    def score(self, texts: Texts, labels: Iterable[Any]) -> float:
        """Return the accuracy on the texts that have a label. A text that gets no class counts as wrong."""
        return labelled_accuracy(self.predict(texts), labels)

    def novelty(self, texts: Texts) -> Array:
        """Return how little each text fits any class, from 0 to 1. A text with no known word gets 1.

        With no encoder it is 1 less the confidence. It ranks the texts of one model. It is no probability,
        and another model has another scale.
        """
        distinct, copies = distinct_texts(texts)
        check_is_fitted(self)
        encoding = self._current_encoding()
        if encoding:  # its neighbours would make any text look usual
            encoding = replace(encoding, neighbours=0)
        collection = Collection.read(distinct, self.vocabulary_, self._space, encoding, self.verbose)
        novelty = np.ones(len(distinct))
        for batch in batches(np.flatnonzero(collection.readable(self._telling))):
            novelty[batch] = self._sorter.novelty(collection.features(batch))
        return novelty[copies]

    def explain(self, texts: Texts, n: int = 5) -> pd.DataFrame:
        """Return each text's "class", its "runner-up", and up to `n` "words" that decided between them."""
        check_integer("n", n)
        distinct, copies = distinct_texts(texts)
        collection = self._collect(distinct)
        check_size(len(copies), len(self.classes_))
        probabilities, has_class = self._sort_distinct(collection)
        best, second = np.argsort(-probabilities, axis=1, kind="stable")[:, :2].T
        words = deciding_words(collection, self._sorter, best, second, n, self.verbose)
        known = collection.readable(self._telling)
        columns = {
            "class": np.where(has_class, self.classes_[best], np.array(None)),
            "runner-up": np.where(known, self.classes_[second], np.array(None)),
            "words": [found if is_known else [] for found, is_known in zip(words, known, strict=True)],
        }
        return pd.DataFrame(columns, dtype=object).iloc[copies].reset_index(drop=True)

    def top_words(self, n: int = 10) -> dict[Any, list[str]]:
        """Return up to `n` words for each class: common in it, and more so than in the others."""
        check_is_fitted(self)
        words = top_words(
            self.vocabulary_, self._sorter.topics, self._space.idf, self._telling, check_integer("n", n)
        )
        return dict(zip(self.classes_, words, strict=True))

    def resemblance(self, texts: Texts) -> float:
        """Return how much `texts`, as a whole, use the words of those that the model learned from.

        More of the same scores from 0.5 to 1, in any mix of the classes. Below 0.3, expect poor results.
        """
        check_is_fitted(self)
        return resemblance(distinct_texts(texts)[0], self.vocabulary_, self._space.idf, self._sorter.topics)

    def repeats(self, texts: Texts) -> list[Repeat]:
        """Return the passages and templates of `texts` that count for little, the commonest first."""
        check_is_fitted(self)
        distinct, copies = distinct_texts(texts)
        collection = self._collect(distinct)
        return find_repeats(
            distinct, copies, collection.originals, collection.counted.words, collection.words
        )

    def save(self, path: str | Path | BinaryIO) -> None:
        """Write the model to one file, which `paperlib.load` opens.

        It holds no text, no text's vector and, unless `keep_rare_words`, no word that only one text has. A
        model of under 100 texts does use such words, so it is fitted again without them for the file.
        """
        check_is_fitted(self)
        model = self if self.keep_rare_words or self.vocabulary_.private else self._without_rare_words()
        terms = model.vocabulary_
        details: dict[str, Any] = {
            "parameters": without_functions(self.get_params(deep=False)),
            "tokens": terms.tokens,
            "terms": terms.words,
            "n_shared": terms.n_shared,
            "private": terms.private,
            "classes": self.classes_.tolist(),
            "keywords": list(self.keywords_.items()),
            "calibrated": self.calibrated_,
            "text_columns": self.text_columns_,
            "threshold": self.threshold_,
        }
        arrays = vars(model._space) | model._sorter.arrays()
        arrays |= {"telling": model._telling, "passages": terms.passages}
        if encoding := model._current_encoding():
            arrays |= encoding.arrays()
            details["probe_text"] = encoding.probe_text
            if not callable(encoding.encoder):
                details["parameters"]["encoder"] = name_of(encoding.encoder)
        write_archive(path, "TopicClassifier", details, arrays)

    @classmethod
    def _restore(cls, details: dict[str, Any], arrays: dict[str, Array], device: str) -> Self:
        gram_idf = arrays.get("gram_idf", np.zeros(0, dtype=np.float32))  # version 1 has no n-grams
        tokens, private = details.get("tokens", "letters"), details.get("private", False)
        model = cls(**{"keep_rare_words": True} | details["parameters"])._keep(  # as versions 1 and 2 did
            Terms(
                details["terms"], details["n_shared"], tokens, arrays.get("passages"), len(gram_idf), private
            ),
            Space(arrays["idf"], arrays["word_vectors"], arrays["centre"], gram_idf),
            Sorter.from_arrays(arrays),
            arrays["telling"],
            np.array(details["classes"], dtype=object),
        )
        model.text_columns_ = details.get("text_columns", [])
        model.threshold_ = details.get("threshold")
        model.keywords_ = dict(details.get("keywords", []))
        model.calibrated_ = details.get("calibrated", True)
        if model.encoder == OWN_FUNCTION:
            raise ValueError(
                "This model's encoder is a function of yours. Pass it: load(path, encoder=function)."
            )
        if model.encoder is not None:
            model._encoding = Encoding.from_arrays(model.encoder, details["probe_text"], arrays)
        return model

    def _read(self, given: Given, always_private: bool = False) -> Collection:
        private = not self.keep_rare_words and (always_private or len(given.distinct) >= TUNED.few_texts)
        rng = generator(self.random_state)
        return Collection.learn(
            given.distinct,
            given.copies,
            rng,
            self.encoder,
            self.verbose,
            labelled=given.labelled,
            private=private,
        )

    def _learn(self, collection: Collection, given: Given) -> Self:
        rng = generator(self.random_state)
        extended, described = with_descriptions(collection, given)
        examples = choose_examples(extended, described, rng)
        texts, is_text = described.texts[examples.entries], described.rows[examples.entries] >= 0
        features = extended.features(texts, teaching=is_text & (examples.groups >= 0))
        labels = Labels.from_groups(examples.groups, described.fixed[examples.entries])
        sorter, doubted = learn(features, labels, rng, self._steps, self.verbose)
        sorter = sorter.reordered(examples.places)
        classes = given.classes[examples.learned]

        doubtful_rows = described.rows_of(examples.with_copies(doubted))
        cautions = about_label_values(given) + about_keywords(collection, given.keywords)
        cautions += about_examples(examples, described, doubtful_rows)
        if collection.encoding and given.groups.max() < 0:
            named = {name: given.keywords[name] for name in classes}
            sorter, doubts = held_to_names(sorter, features, collection.encoding, named)
            cautions += doubts
        for warning in cautions:  # before any change, since they may be set to raise
            warnings.warn(warning, stacklevel=3)

        self._keep(collection.terms, collection.space, sorter, examples.telling, classes)
        self._collection, self._encoding = collection, collection.encoding
        self._given = None if self.keep_rare_words or collection.terms.private else given
        self.keywords_ = given.keywords
        self.calibrated_ = not given.keywords or bool(labels.can_be_hidden.sum() >= len(classes))
        self.doubtful_rows_ = doubtful_rows
        probabilities = np.empty((len(collection.counted), len(classes)))
        scored = texts[examples.groups < 0]
        probabilities[scored] = sorter.probabilities(features)[examples.groups < 0]
        has_class = self._fill(probabilities, collection, np.delete(np.arange(len(probabilities)), scored))
        self.label_distributions_ = probabilities[given.copies]
        self.transduction_ = likeliest_classes(classes, self.label_distributions_, has_class[given.copies])
        return self

    def _without_rare_words(self) -> Self:
        """Return the model that a tiny corpus gives without the words that only one of its texts has."""
        problem = (
            f"The texts are too few for a model without the words that only one of them has. {KEEP_RARE}"
        )
        if self._given is None:
            raise ValueError(f"This model was stored with the words that only one text has. {KEEP_RARE}")
        try:
            with warnings.catch_warnings(action="ignore", category=LabelWarning):
                model = copy.copy(self)._learn(self._read(self._given, always_private=True), self._given)
        except ValueError as error:
            raise ValueError(problem) from error
        if len(model.classes_) < len(self.classes_):
            raise ValueError(problem)
        return model

    def _keep(self, terms: Terms, space: Space, sorter: Sorter, telling: Array, classes: Array) -> Self:
        """Replace the fitted state all at once, so that a failed fit leaves the old model whole."""
        self.vocabulary_ = terms
        self.classes_ = classes
        self.text_columns_: list[str] = []
        self.threshold_: float | None = None
        self._space = space
        self._sorter = sorter
        self._telling = telling
        return self

    def _collect(self, distinct: list[str]) -> Collection:
        """Count the texts in the model's terms. Those that it was fitted on are not read again."""
        check_is_fitted(self)
        encoding = self._current_encoding()
        if self._collection and self._collection.key == hash(tuple(distinct)):
            return self._collection
        return Collection.read(distinct, self.vocabulary_, self._space, encoding, self.verbose)

    def _current_encoding(self) -> Encoding | None:
        """Return the fitted encoding. `encoder` may have been set since, but only to the same one."""
        if (self._encoding is None) != (self.encoder is None):
            raise ValueError("The model was fitted with another encoder, or with none. Call fit again.")
        if self._encoding and self.encoder is not None and self.encoder != self._encoding.encoder:
            return self._encoding.using(self.encoder)
        return self._encoding

    def _sort(self, texts: Texts) -> tuple[Array, Array]:
        """Return each text's probabilities, and whether it gets a class."""
        check_is_fitted(self)
        distinct, copies = distinct_texts(texts)
        check_size(len(copies), len(self.classes_))
        probabilities, has_class = self._sort_distinct(self._collect(distinct))
        return probabilities[copies], has_class[copies]

    def _sort_distinct(self, collection: Collection) -> tuple[Array, Array]:
        probabilities = np.empty((len(collection.counted), len(self.classes_)))
        return probabilities, self._fill(probabilities, collection, np.arange(len(probabilities)))

    def _fill(self, probabilities: Array, collection: Collection, missing: Array) -> Array:
        """Fill in the `missing` rows of `probabilities`, and return which texts get a class."""
        for batch in batches(missing):
            probabilities[batch] = self._sorter.probabilities(collection.features(batch))
        known = collection.readable(self._telling)
        shares = self._sorter.shares.astype(float)
        probabilities[~known] = 1 / len(shares) if self.abstain else shares / shares.sum()
        return known | (not self.abstain)
