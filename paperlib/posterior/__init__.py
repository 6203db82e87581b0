"""Posteriors of the topic proportions, given the topic matrix and the prior."""

from paperlib.posterior.inference import ConvergenceWarning, Posterior

__all__ = ["ConvergenceWarning", "Posterior"]
