"""Forests that learn to improve on the joint models' guesses at one column."""

from dataclasses import dataclass

import numpy as np

from nanlearn.engines.linear.correlation import best_predictors
from nanlearn.engines.trees.bins import Binned, HistogramBins
from nanlearn.engines.trees.histogram import Growth, HistogramForest
from nanlearn.errors import require
from nanlearn.impute.auto.cross_fit import FEW_ROWS, LEADING, CrossFit, outputs
from nanlearn.table.arrays import Floats, Ints
from nanlearn.table.design import Design
from nanlearn.table.part import Part, require_array
from nanlearn.table.schema import Schema
from nanlearn.table.table import Table

N_FORESTS = 2  # Part of the model format.
_MOST_PREDICTORS = 48
_MOST_NODES = 5_000_000


@dataclass(frozen=True, eq=False)
class ColumnForests(Part, name="column-forests"):
    """Forests on the design columns `predictors`, as the joint models filled them.

    `direct` predicts the column, and `residual` the joint models' error in it, which lets a
    forest follow a linear trend. A category of over two levels has no `residual`.
    """

    predictors: Ints
    direct: HistogramForest
    residual: HistogramForest | None

    def predict(self, binned: Binned, guesses: Floats) -> list[Floats]:
        """Each forest's predictions, given the `predictors` and the joint models' guesses."""
        direct = self.direct.average(self.direct.leaves(binned))
        if self.residual is None:
            return [direct, direct]
        return [direct, guesses + self.residual.average(self.residual.leaves(binned))]

    def require_fit(self, width: int, n_levels: int) -> None:
        """Refuse loaded forests that read past `width` columns, or have other levels."""
        require_array(self.predictors, "predictors", np.int64, None, within=(0, width))
        require((self.residual is None) == (n_levels > 2), "forests")
        self.direct.require_fit(len(self.predictors), n_levels if n_levels > 2 else 0)
        if self.residual is not None:
            self.residual.require_fit(len(self.predictors), 0)


class Nursery:
    """Grows each column's forests on rows in which that column was hidden and then guessed.

    The forests thus learn from just what they will see of a real hole. In a chain they would
    learn from fills that were made with the very cell that they predict, and trust them too much.
    """

    def __init__(self, cross: CrossFit, design: Design, n_trees: int | None, seed: int) -> None:
        self.cross, self.design, self.seed = cross, design, seed
        filled, width = cross.filled[0].astype(np.float64), len(design.n_levels)
        self.bins = HistogramBins.learn(Table(filled, Schema.numeric(len(design))))
        self.binned = np.array([self.bins.apply(rows) for rows in cross.filled])
        self.n_trees = n_trees or (128 if len(filled) <= FEW_ROWS and width <= 100 else 48)
        self.max_nodes = _MOST_NODES // (N_FORESTS * self.n_trees * width)
        narrow = width <= _MOST_PREDICTORS
        self.best = None if narrow else best_predictors(filled, _MOST_PREDICTORS, design.starts)

    def _predictors(self, j: int) -> Ints:
        """Column j's own design columns, and those of the columns most like it."""
        if self.best is None:
            return np.arange(len(self.design))
        return np.flatnonzero(np.isin(self.design.column, [j, *self.best[j]]))

    def grow(
        self, j: int, seen: Ints, cells: Floats, scored: slice
    ) -> tuple[ColumnForests, list[Floats]]:
        """Forests for the `cells` in rows `seen`, and out-of-bag guesses at the `scored` ones."""
        predictors, n_levels = self._predictors(j), int(self.design.n_levels[j])
        binned = self.binned[self.cross.passes[seen, j], predictors[:, None], seen]
        count, rng = len(predictors), np.random.default_rng([self.seed, j])
        given = np.ascontiguousarray(binned), np.zeros(count, bool), np.arange(count)
        tries = max(1, round(min(count / 3, 1.5 * count**0.5)))
        growth = Growth(self.n_trees, 0.6, tries, min_split=4).within(self.max_nodes, len(seen))

        def grow(targets: Floats, classes: int, how: Growth) -> tuple[HistogramForest, Floats]:
            forest, taken = HistogramForest.grow(
                *given, np.arange(len(seen)), targets, classes, how, rng
            )
            return forest, forest.average(forest.leaves(binned[:, scored]), ~taken[:, scored])

        if n_levels > 2:
            direct, shares = grow(cells, n_levels, growth)
            return ColumnForests(predictors, direct, None), [shares, shares]
        guesses = outputs(self.design, j, self.cross.guesses[:LEADING], seen).mean(axis=0)
        direct, means = grow(cells, 0, growth)
        residual, errors = grow(cells - guesses[:, 0], 0, growth._replace(min_leaf=3))
        return ColumnForests(predictors, direct, residual), [means, guesses[scored] + errors]
