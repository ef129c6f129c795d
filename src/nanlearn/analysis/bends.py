"""What auxiliaries know of a formula's interactions and curves.

A chain proposes x from a model that is linear in the auxiliaries z. But a z that follows the
outcome bends with the formula's terms, and having explained the outcome, it would flatten them.
Since p(x | z) is p(x) p(z | x), such proposals are put right by the weight

    p(s | main effects and terms) / p(s | main effects),

in which s is the auxiliaries' part of the linear predictor, and both are normal regressions. The
weight is about 1 wherever s does not bend. It is raised to the power of the share that s explains
of what the terms leave of the outcome: an s that explains nothing flattens nothing, and the chain's
donors already follow some of its bend.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.linalg import solve_triangular

from nanlearn.table.arrays import Floats

_RIDGE = 0.01  # The terms repeat the main effects, so the columns are collinear.
_LEAST_SHARE = 1e-4  # Of the variance of s that a regression leaves, so that no draw is frozen.


@dataclass(frozen=True)
class Bend:
    """The straight regression and the bent one, and the weight's `power`.

    Each has a row of `coefficients`, for a constant, the main effects and the terms.
    """

    coefficients: Floats
    variances: Floats
    power: float

    @classmethod
    def drawn(
        cls, mains: Floats, terms: Floats, index: Floats, unexplained: float, rng: Generator
    ) -> "Bend":
        """From the posterior. `unexplained` is the outcome's variance about its linear predictor.

        The two regressions share their noise, which so cancels in the weight.
        """
        matrix = np.hstack([np.ones((len(index), 1)), mains, terms])
        root = np.linalg.cholesky(matrix.T @ matrix + _RIDGE * np.eye(matrix.shape[1]))
        rotated = solve_triangular(root, index @ matrix, lower=True, check_finite=False)
        noise, squares = rng.standard_normal(len(root)), float(index @ index)
        coefficients, variances = np.zeros((2, len(root))), np.empty(2)
        for k, size in enumerate([1 + mains.shape[1], len(root)]):
            left = max(squares - rotated[:size] @ rotated[:size], _LEAST_SHARE * squares, 1e-100)
            variances[k] = left / max(len(index) - size, 1)
            target = rotated[:size] + np.sqrt(variances[k]) * noise[:size]
            coefficients[k, :size] = solve_triangular(root[:size, :size].T, target)
        return cls(coefficients, variances, variances[1] / (variances[1] + unexplained))

    def log_weight(self, straight: Floats, bent: Floats) -> Floats:
        """The logarithm of each row's weight, given its residuals from the two regressions."""
        return self.power / 2 * (straight**2 / self.variances[0] - bent**2 / self.variances[1])
