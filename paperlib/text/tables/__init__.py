"""Tables as people save them: CSV, TSV, xlsx and JSON Lines."""

from paperlib.text.tables.reading import Texts, read_labelled, read_texts

__all__ = ["Texts", "read_labelled", "read_texts"]
