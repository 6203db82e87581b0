"""Sorting a corpus from a few labels, and choosing which texts to label."""

from paperlib.classify.doubts import LabelWarning
from paperlib.classify.estimator import TopicClassifier
from paperlib.classify.suggestions import suggest_rows

__all__ = ["LabelWarning", "TopicClassifier", "suggest_rows"]
