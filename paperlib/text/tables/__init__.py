"""Tables as people save them: CSV, TSV, xlsx, JSON, Parquet, and folders of texts."""

from paperlib.text.tables.reading import TextFile, read_keywords, read_labelled, read_texts

__all__ = ["TextFile", "read_keywords", "read_labelled", "read_texts"]
