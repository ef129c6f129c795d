"""Logistic regression along a path of ever weaker ridge penalties."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from scipy.optimize import minimize

from nanlearn.engines.labelled import Labelled
from nanlearn.engines.linear.softmax import log_proba, prior_scores
from nanlearn.table.arrays import Floats

# A typical second derivative of a row's loss. It only sets the scale of the solver's steps.
_CURVATURE = 0.1
# Holds the intercept of a class without rows at a finite value.
_INTERCEPT_PENALTY = 0.1
_SOLVER = {"maxiter": 40, "ftol": 1e-4}
# With this many rows for each column, turning to uncorrelated columns pays for itself.
_TALL = 4


def ridge_path(
    basis: Any, labelled: Labelled, penalties: Iterable[float]
) -> Iterator[tuple[Floats, Floats]]:
    """Coefficients and intercepts for each penalty, each solved from the one before.

    `basis` is float32. Two classes have one column of coefficients, for the second's log odds.
    """
    weights, start = labelled.weights, prior_scores(labelled.prior)
    scored = slice(labelled.n_classes - len(start), None)
    truth = labelled.codes[:, None] == np.arange(labelled.n_classes)
    mass = truth * weights[:, None]
    centre = basis.mean(axis=0)
    basis, axes = basis - centre, None
    if len(basis) >= _TALL * basis.shape[1]:
        axes = np.linalg.eigh(basis.T @ basis)[1]
        basis = basis @ axes
    curvature = _CURVATURE * np.append(np.einsum("ij,ij->j", basis, basis), len(basis))[:, None]

    def objective(steps: Floats, penalty: Floats, unit: Floats) -> tuple[float, Floats]:
        """The loss and its gradient. The last row of coefficients moves the intercepts."""
        coefficients = steps.reshape(len(unit), -1) * unit
        fits = log_proba(basis @ coefficients[:-1].astype(np.float32) + (start + coefficients[-1]))
        errors = np.exp(fits[:, scored]) * weights[:, None] - mass[:, scored]
        gradient = penalty * coefficients
        loss = np.vdot(gradient, coefficients) / 2 - np.vdot(fits, mass)
        gradient[:-1] += basis.T @ errors.astype(np.float32)
        gradient[-1] += errors.sum(axis=0)
        return float(loss), (gradient * unit).ravel()

    solution = np.zeros((len(curvature), len(start)))
    for strength in penalties:
        penalty = np.append(np.full(basis.shape[1], strength), _INTERCEPT_PENALTY)[:, None]
        unit = 1 / np.sqrt(curvature + penalty)
        guess = (solution / unit).ravel()
        found = minimize(objective, guess, (penalty, unit), "L-BFGS-B", jac=True, options=_SOLVER)
        solution = found.x.reshape(solution.shape) * unit
        coefficients = solution[:-1] if axes is None else axes @ solution[:-1]
        yield coefficients, start + solution[-1] - centre @ coefficients
