"""Weighted multinomial logistic regression, quick enough to refit in every step of a chain."""

import numpy as np
from scipy.optimize import minimize

from nanlearn.table.arrays import Floats, Ints


def fit_logistic(
    features: Floats, classes: Ints, weights: Floats, ridge: float, start: Floats | None = None
) -> Floats:
    """A row of coefficients for each class, each of which must have rows.

    The first feature is the constant, which has no penalty.
    """
    shares = np.bincount(classes, weights) / weights.sum()
    slopes_only = np.arange(features.shape[1]) > 0
    origin = np.outer(np.log(shares), ~slopes_only) if start is None else start
    # L-BFGS works where the curvature at the start is about the identity, and so needs few steps.
    variances, axes = np.linalg.eigh((features.T * weights) @ features)
    unit = (np.outer(shares, np.abs(variances)) + ridge) ** -0.5
    narrow, narrow_weights = features.astype(np.float32), weights.astype(np.float32)
    own = classes * len(classes) + np.arange(len(classes))

    def coefficients(point: Floats) -> Floats:
        return origin + (point.reshape(unit.shape) * unit) @ axes.T

    def objective(point: Floats) -> tuple[float, Floats]:
        slopes = coefficients(point)
        odds = slopes.astype(np.float32) @ narrow.T
        odds -= odds.max(axis=0)
        chosen = odds.take(own)
        total = np.exp(np.maximum(odds, -40, out=odds), out=odds).sum(axis=0)
        odds *= narrow_weights / total
        odds.ravel()[own] -= narrow_weights
        pull = ridge * slopes_only * slopes
        loss = weights @ (np.log(total) - chosen) + np.vdot(pull, slopes) / 2
        return loss, ((odds @ narrow + pull) @ axes * unit).ravel()

    # In these units a gradient of 0.05 is about a twentieth of a standard error.
    options = {"gtol": 0.05, "ftol": 0.0, "maxiter": 40}
    point = np.zeros(unit.size)
    return coefficients(minimize(objective, point, jac=True, method="L-BFGS-B", options=options).x)
