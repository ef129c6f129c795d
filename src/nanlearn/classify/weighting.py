"""Class weights, and the probabilities that scores stand for."""

from dataclasses import replace
from typing import Any

import numpy as np

from nanlearn.errors import InputError, listing
from nanlearn.table.schema import Floats, level_text
from nanlearn.table.settings import Rule, number, one_of
from nanlearn.table.target import Target

CLASS_WEIGHT = one_of(None, "balanced") | Rule(
    lambda value: (
        isinstance(value, dict) and all(map(number(0, exclusive=True).accepts, value.values()))
    ),
    "a positive weight for each class",
)


def class_totals(target: Target) -> Floats:
    """The weight of each class's rows."""
    return np.bincount(target.codes, target.weights, target.n_classes).astype(np.float64)


def class_factors(class_weight: Any, target: Target) -> Floats:
    """What `class_weight` multiplies each class's rows by."""
    if class_weight == "balanced":
        totals = class_totals(target)
        present = totals > 0
        return np.divide(totals[present].mean(), totals, out=np.ones_like(totals), where=present)
    # Classes are matched as text, because JSON on a command line has no other kind of key.
    given = {level_text(label): weight for label, weight in (class_weight or {}).items()}
    names = [level_text(label) for label in target.classes.tolist()]
    if unknown := sorted(given.keys() - set(names)):
        raise InputError(
            f"class_weight names {listing(unknown)}, but the classes are {listing(names)}."
        )
    return np.array([given.get(name, 1.0) for name in names], dtype=np.float64)


def weigh_classes(class_weight: Any, target: Target) -> Target:
    """The target with `class_weight` multiplied into its rows' weights."""
    if class_weight is None:
        return target
    factors = class_factors(class_weight, target)[target.codes]
    return replace(target, weights=factors if target.weights is None else factors * target.weights)


def log_proba(scores: Floats) -> Floats:
    """Log probabilities from a score for each class, or from one column of log odds."""
    # NumPy is slow along a short last axis, so the classes go first.
    by_class = np.zeros((max(2, scores.shape[1]), len(scores)))
    by_class[-scores.shape[1] :] = scores.T
    by_class -= by_class.max(axis=0)
    by_class -= np.log(np.exp(by_class).sum(axis=0))
    return by_class.T
