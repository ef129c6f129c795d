"""Column models that draw: the steps of one chain of multiple imputation.

Draws are proper because each step carries the model's own uncertainty. It takes its donors from
a bootstrap, and its coefficients from their posterior or from that bootstrap.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtrs

from nanlearn.engines.chain import Filling
from nanlearn.engines.linear import regression
from nanlearn.engines.linear.gram import GramFilling, Regressors, start_matrix
from nanlearn.engines.linear.logistic import fit_logistic
from nanlearn.engines.neighbours.matching import draw_nearest
from nanlearn.engines.trees.bins import HistogramBins
from nanlearn.engines.trees.histogram import MOST_ROWS, Growth, HistogramForest, TreeFilling
from nanlearn.errors import require
from nanlearn.table.arrays import Floats, Ints
from nanlearn.table.part import Part, require_array
from nanlearn.table.sampling import thin_classes
from nanlearn.table.table import Table

_KEPT_DONORS = 2_000
_BURN_IN_ROWS = 4_000  # What a logistic model learns from, until its draws are the last.
_RIDGE = 0.1  # Weak, but it keeps collinear predictors and separated classes finite.


@dataclass(frozen=True, eq=False)
class DonorPool(Part, name="donor-pool"):
    """Observed `values` of a column, sorted by the `keys` that `model` gives their rows.

    `model` is a tree or a row of coefficients. For a category of over two levels it may be a
    row for each of its indicators and for all other levels; then a key is one of those rows.
    """

    model: Any
    keys: Floats
    values: Floats

    def draw(self, wanted: Floats, count: int, rng: np.random.Generator) -> Floats:
        """For each wanted key, the value of one of the `count` nearest donors."""
        return self.values[draw_nearest(self.keys, wanted, count, rng.random((len(wanted), 2)))]

    def thinned(self, whole_groups: bool) -> "DonorPool":
        """Evenly spaced donors, enough for new rows, and if asked at least one of each key."""
        if len(self.keys) <= _KEPT_DONORS:
            return self
        kept = ((np.arange(_KEPT_DONORS) + 0.5) * (len(self.keys) / _KEPT_DONORS)).astype(np.int64)
        if whole_groups:
            kept = np.union1d(
                kept, np.searchsorted(self.keys, np.setdiff1d(self.keys, self.keys[kept]))
            )
        return DonorPool(self.model, self.keys[kept], self.values[kept])

    def check(self) -> None:
        require_array(self.keys, "donors", np.float64, None)
        require_array(self.values, "donors", np.float64, len(self.keys))
        require(len(self.keys) and np.isfinite(self.values).all(), "donors")


class DonorFilling(Filling):
    """A chain whose column models are `DonorPool`. A subclass says what a row's key is."""

    rng: np.random.Generator
    last_sweep = 0
    decisive = False
    """Whether the model being learned draws fills that the user will see."""
    _current: DonorPool | None = None

    def enlist(self, column: int, observed: Ints) -> tuple[Any, Ints, Floats]:
        """A drawn model, the rows of its donors, and their keys."""
        raise NotImplementedError

    def keys(self, column: int, model: Any, rows: Ints) -> Floats:
        """The key of each of these rows."""
        raise NotImplementedError

    def neighbours(self, model: Any) -> int:
        """How many of the nearest donors to draw from. With 1, a key names a group."""
        return 1

    def bootstrap(self, rows: Ints) -> Ints:
        """As many rows, drawn with replacement."""
        return rows[self.rng.integers(len(rows), size=len(rows))]

    def learn(self, column: int, sweep: int) -> DonorPool:
        self.decisive = sweep == self.last_sweep and len(self.holes[column]) > 0
        model, rows, keys = self.enlist(column, np.flatnonzero(~self.missing[:, column]))
        order = keys.argsort()
        # Training rows draw from every donor. What a chain keeps for new rows is bounded.
        self._current = DonorPool(model, keys[order], self.values[:, column][rows[order]])
        return self._current.thinned(whole_groups=self.neighbours(model) == 1)

    def predict(self, column: int, model: DonorPool) -> Floats:
        donors = self._current or model
        wanted = self.keys(column, donors.model, self.holes[column])
        return donors.draw(wanted, self.neighbours(donors.model), self.rng)


class LeafFilling(DonorFilling, TreeFilling):
    """A hole takes a donor from its leaf of a tree, grown on a bootstrap."""

    def __init__(
        self, table: Table, start: Floats, bins: HistogramBins, n_donors: int, seed: Any
    ) -> None:
        super().__init__(table.values, start, bins, table.schema.n_levels, seed)
        self.n_donors = n_donors

    def enlist(self, column: int, observed: Ints) -> tuple[Any, Ints, Floats]:
        rows, others = self.bootstrap(observed), np.delete(np.arange(len(self.binned)), column)
        growth = Growth(min_leaf=max(self.n_donors, 2 * min(len(rows), MOST_ROWS) // _KEPT_DONORS))
        given = self.binned, self.bins.nominal, others, rows, self.values[rows, column]
        tree = HistogramForest.grow(*given, self.n_levels[column], growth, self.rng)[0]
        return tree, rows, self.keys(column, tree, rows)

    def keys(self, column: int, model: Any, rows: Ints) -> Floats:
        return model.leaves(self.binned.take(rows, axis=1))[0].astype(np.float64)


class MatchingFilling(DonorFilling, GramFilling):
    """Predictive mean matching, or past two levels a draw from a multinomial logistic model.

    Donors and recipients are scored by the same drawn coefficients. Scoring donors by the fitted
    ones, as is usual, would match a row to another cell when all predictors are categories.
    """

    def __init__(
        self, table: Table, start: Floats, regressors: Regressors, n_donors: int, seed: Any
    ) -> None:
        super().__init__(table, regressors, start_matrix(regressors.design, table.values))
        self.values = np.where(np.isnan(table.values), start, table.values)
        self.n_donors, self.rng = n_donors, np.random.default_rng(seed)
        self._logits: dict[int, Floats] = {}

    def neighbours(self, model: Any) -> int:
        return self.n_donors if len(model) == 1 else 1

    def enlist(self, column: int, observed: Ints) -> tuple[Any, Ints, Floats]:
        design = self.regressors.design
        if design.n_levels[column] <= 2:
            model, rows = self._posterior_draw(column), self.bootstrap(observed)
            return model, rows, self._scores(column, model, np.arange(len(self.matrix)))[rows]
        levels = design.level[design.starts[column] : design.starts[column + 1]]
        class_of = np.full(design.n_levels[column], len(levels))
        class_of[levels] = np.arange(len(levels))
        classes = class_of[self.values[observed, column].astype(np.int64)]
        # A Bayesian bootstrap, which unlike the plain one loses no rare level.
        weights, fitted = self.rng.standard_exponential(len(observed)), np.arange(len(observed))
        if not self.decisive and len(observed) > _BURN_IN_ROWS:
            counts = np.bincount(classes)
            fitted, chances = thin_classes(classes, _BURN_IN_ROWS / len(counts) / counts, self.rng)
            weights[fitted] /= chances
        features = self._features(column, observed[fitted])
        self._logits[column] = fit_logistic(
            features, classes[fitted], weights[fitted], _RIDGE, self._logits.get(column)
        )
        return self._logits[column], observed, classes.astype(np.float64)

    def _posterior_draw(self, column: int) -> Floats:
        """Slopes from their posterior. Matching needs no intercept."""
        moments = self.moments(column)
        size = len(moments) - 1
        # The column itself gets the ridge too, which keeps an exact fit's factor real.
        regression.centre_moments(moments, np.full(size + 1, _RIDGE))
        factor = dpotrf(moments[1:, 1:], lower=True)[0]
        spread = factor[-1, -1] / np.sqrt(self.rng.chisquare(max(moments[0, 0] - size, 1)))
        slopes = np.zeros((1, size))
        if size > 1:
            rotated = factor[-1, :-1] + spread * self.rng.standard_normal(size - 1)
            slopes[0, 1:] = dtrtrs(factor[:-1, :-1], rotated, lower=True, trans=1)[0]
        return slopes

    def _features(self, column: int, rows: Ints) -> Floats:
        return self.matrix.take(rows, axis=0).take(self.regressors.of(column), axis=1)

    def _scores(self, column: int, model: Floats, rows: Ints) -> Floats:
        weights = np.zeros(self.matrix.shape[1])
        weights[self.regressors.of(column)] = model[0]
        return regression.scores(self.matrix, rows, weights)

    def keys(self, column: int, model: Any, rows: Ints) -> Floats:
        if len(model) == 1:
            return self._scores(column, model, rows)
        logits = self._features(column, rows) @ model.T
        return (logits + self.rng.gumbel(size=logits.shape)).argmax(axis=1).astype(np.float64)

    def write(self, column: int, fills: Floats) -> None:
        super().write(column, fills)
        design = self.regressors.design
        own = slice(design.starts[column], design.starts[column + 1])
        raw = fills[:, None] == design.level[own] if design.n_levels[column] else fills[:, None]
        self.overwrite(column, (raw - design.centre[own]) / design.scale[own])
