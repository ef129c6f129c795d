"""Logistic regression."""

from typing import Any, ClassVar

import numpy as np
from sklearn.linear_model import LogisticRegression

from nanlearn.classify.base import WeightedClassifier
from nanlearn.classify.base.standard import StandardClassifier
from nanlearn.classify.base.weighting import CLASS_WEIGHT
from nanlearn.engines.linear.softmax import log_proba
from nanlearn.runtime.pools import one_blas_thread
from nanlearn.table.arrays import Floats
from nanlearn.table.rows import Rows
from nanlearn.table.settings import Rule, draw_seed, number, whole
from nanlearn.table.target import Target


class LogisticClassifier(StandardClassifier, WeightedClassifier):
    """scikit-learn's penalised logistic regression, with means and modes in the holes.

    Parameters
    ----------
    C : float, default=1.0
        The inverse of the penalty's strength.
    l1_ratio : float, default=0.0
        0 is ridge, 1 is the lasso, and between them is the elastic net.
    max_iter : int, default=1000
        The most iterations of the solver.
    tol : float, default=1e-4
        The solver's tolerance.
    class_weight : dict or "balanced", optional
        A weight for each class's rows.
    categorical : list, optional
        Columns whose numbers are category codes.
    random_state : int, optional
        Seeds the solver where `l1_ratio` is above 0.

    Attributes
    ----------
    coef_, intercept_ : ndarray
        The coefficients of the standardised columns and indicators that `design_` describes.
    """

    handles_holes = False
    _rules: ClassVar[dict[str, Rule]] = {
        "C": number(0, exclusive=True),
        "l1_ratio": number(0, 1),
        "max_iter": whole(1),
        "tol": number(0),
        "class_weight": CLASS_WEIGHT,
    }

    def __init__(
        self,
        C: float = 1.0,
        *,
        l1_ratio: float = 0.0,
        max_iter: int = 1000,
        tol: float = 1e-4,
        class_weight: Any = None,
        categorical: Any = None,
        random_state: Any = None,
    ) -> None:
        self.C = C
        self.l1_ratio = l1_ratio
        self.max_iter = max_iter
        self.tol = tol
        self.class_weight = class_weight
        self.categorical = categorical
        self.random_state = random_state

    @one_blas_thread()
    def _fit_design(self, design: Floats, rows: Rows, target: Target) -> None:
        model = LogisticRegression(
            solver="saga" if self.l1_ratio else "lbfgs",
            random_state=draw_seed(self.random_state),
            **self._settings("C"),
        )
        # From release 1.10, scikit-learn takes the penalty as its inverse.
        model.set_params(**{"alpha": 1 / self.C} if hasattr(model, "alpha") else {"C": self.C})
        model.fit(design, target.codes, rows.weights)
        self.coef_, self.intercept_, self.n_iter_ = model.coef_, model.intercept_, model.n_iter_

    def _predict_design(self, design: Floats) -> Floats:
        return np.exp(log_proba(design @ self.coef_.T + self.intercept_))
