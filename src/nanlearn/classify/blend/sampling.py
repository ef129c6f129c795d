"""Samples of rows that bound a member's cost without losing the rare classes."""

from dataclasses import replace

import numpy as np

from nanlearn.table.schema import Floats, Ints
from nanlearn.table.target import Target

_LEAST_WEIGHT = 1e-15  # Its square is still a float32.


def row_weights(target: Target) -> Floats:
    """The rows' weights with a mean of 1, so that their units cannot outweigh a prior."""
    if target.weights is None:
        return np.ones(len(target))
    return np.maximum(target.weights / target.weights.mean(), _LEAST_WEIGHT)


def class_prior(target: Target) -> Floats:
    """Each class's share, with half a row added so that none is impossible."""
    totals = np.bincount(target.codes, row_weights(target), target.n_classes) + 0.5
    return totals / totals.sum()


def sample_rows(target: Target, most: int, rng: np.random.Generator) -> tuple[Ints, Target]:
    """About `most` rows, and their target with weights that undo the sampling.

    Each class is drawn at its own rate: half of the sample is shared by size and half equally.
    """
    if len(target) <= most:
        return np.arange(len(target)), target
    counts = np.maximum(np.bincount(target.codes), 1)
    rates = np.minimum(1.0, most / 2 * (1 / len(target) + 1 / (len(counts) * counts)))
    rates = np.minimum(1.0, rates * most / (rates @ counts))[target.codes]
    rows = np.flatnonzero(rng.random(len(target)) < rates)
    return rows, replace(target.take(rows), weights=(row_weights(target) / rates)[rows])
