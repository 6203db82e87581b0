"""Posteriors of the topic proportions, given the topic matrix and the prior."""
