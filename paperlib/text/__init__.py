"""From texts to counts, and the named corpora."""

from paperlib.text.corpora import Corpus, load_corpus
from paperlib.text.tokens import tokenize
from paperlib.text.vocabulary import Vocabulary

__all__ = ["Corpus", "Vocabulary", "load_corpus", "tokenize"]
