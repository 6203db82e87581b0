"""Figures with controls. Every view is computed in Python, so they work with no kernel and no network."""
