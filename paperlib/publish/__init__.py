"""Turning results into pages: what chapters display, and the book's build."""
