"""The statements of the first paper as functions that can be checked on tiny models."""
