"""From probabilities to a class: the likeliest, or the positive one from a threshold."""

import numpy as np

from nanlearn.table.arrays import Floats, Ints


def decide(proba: Floats, positive: int | None = None, threshold: float | None = None) -> Ints:
    """Each row's class: the likeliest, or `positive` if its probability reaches `threshold`."""
    if threshold is None or positive is None:
        return proba.argmax(axis=1)
    others = np.where(np.arange(proba.shape[1]) == positive, -1.0, proba)
    return np.where(proba[:, positive] >= threshold, positive, others.argmax(axis=1))
