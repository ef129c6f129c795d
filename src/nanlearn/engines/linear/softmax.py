"""Between class scores and probabilities."""

import numpy as np

from nanlearn.table.arrays import Floats


def prior_scores(prior: Floats) -> Floats:
    """The scores that give these probabilities: one for each class, or of two, the log odds."""
    return np.diff(np.log(prior)) if len(prior) == 2 else np.log(prior)


def log_proba(scores: Floats) -> Floats:
    """Log probabilities from a score for each class, or from one column of log odds."""
    # NumPy is slow along a short last axis, so the classes go first.
    by_class = np.zeros((max(2, scores.shape[1]), len(scores)))
    by_class[-scores.shape[1] :] = scores.T
    by_class -= by_class.max(axis=0)
    by_class -= np.log(np.exp(by_class).sum(axis=0))
    return by_class.T
