"""From held-out guesses at a column to the error that is stated for it."""

from dataclasses import dataclass

import numpy as np

from nanlearn.impute.auto.outputs import to_cells
from nanlearn.table.arrays import Floats
from nanlearn.table.table import Table

_FEWEST_CELLS, _FEWEST_UNITS = 8, 2  # An error from fewer could be off several times over.


@dataclass(frozen=True)
class Loss:
    """How a column's fills are scored. They are kept within `limits`, and the column has a `span`.

    It is observed in `n_cells` cells, of `n_units` subjects or rows.
    """

    categorical: bool
    integer: bool
    limits: Floats
    span: float
    n_cells: int
    n_units: int

    @classmethod
    def of_columns(cls, table: Table, limits: Floats) -> list["Loss"]:
        """Each column's."""
        schema, summary, groups = table.schema, table.summary, table.rows.groups
        n_units = summary.count
        if groups is not None:
            order = np.argsort(groups)
            starts = np.unique(groups[order], return_index=True)[1]
            n_units = np.logical_or.reduceat(~np.isnan(table.values)[order], starts).sum(axis=0)
        facts = schema.categorical, schema.integer, limits.T, summary.span, summary.count, n_units
        return [cls(*column) for column in zip(*facts, strict=True)]

    def each(self, fills: Floats, cells: Floats) -> Floats:
        """Whether each fill is wrong, or its squared error as a share of the column's range."""
        fills = np.clip(fills, *self.limits)
        if self.categorical:
            return 1.0 * (np.rint(fills) != cells)
        errors = (np.rint(fills) if self.integer else fills) - cells
        return np.square(errors / self.span)

    def mean(self, cells: Floats, outputs: Floats, weights: Floats) -> float:
        """The weighted mean loss of these outputs, or NaN if there are none."""
        losses = self.each(to_cells(outputs), cells)
        return float(np.average(losses, weights=weights)) if weights.any() else np.nan

    def stated(self, mean_loss: float) -> float:
        """The error rate or RMSE, or NaN where too few cells show it.

        That no fill was wrong does not show that none will be. Whole values are then taken to be
        off by one in half a cell, which is Jeffreys's estimate; of others, nothing is known.
        """
        if self.n_cells < _FEWEST_CELLS or self.n_units < _FEWEST_UNITS:
            return np.nan
        least = 0.5 / (self.n_cells + 1)
        if self.categorical:
            return float(mean_loss or least)
        error = float(self.span * np.sqrt(mean_loss))
        return error or (least**0.5 if self.integer else np.nan)
