"""Whether a column equals a formula, to the rounding of both."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from nanlearn.structure.rules.formula import Formula
from nanlearn.table.arrays import Floats

PRECISION = 1e-6
"""The relative error of a number that was once held in single precision, or to seven digits."""

_MOST_DECIMALS = 6
_MANY_VALUES = 15  # Fewer whole numbers than this are counts or scores, which are exact.


class Measured(NamedTuple):
    """A column's cells, and the `step` to which they are rounded: 0 if they are not.

    A formula may have been worked out before they were rounded, unless they are `exact`.
    """

    cells: Floats
    step: float
    exact: bool

    @classmethod
    def of(cls, cells: Floats, distinct: Floats) -> "Measured":
        """A column whose observed values are `distinct`."""
        step = rounding_step(distinct)
        return cls(cells, step, step == 1 and len(distinct) < _MANY_VALUES)


class Agreement(NamedTuple):
    """In the rows that have every column: the derived one's `cells`, and the formula's `gaps`.

    Rows in which the formula is `undefined`, as at a division by zero, are left out.
    """

    cells: Floats
    gaps: Floats
    slips: int
    undefined: int


def rounding_step(values: Floats) -> float:
    """The largest power of ten, up to 1, of which all are multiples. 0 if there is none."""
    for decimals in range(_MOST_DECIMALS + 1):
        scaled = values * 10.0**decimals
        # Single precision holds 23.1 as 23.100000381.
        allowed = np.minimum(np.abs(scaled) * PRECISION / 8, 0.01)
        if (np.abs(scaled - np.round(scaled)) <= allowed).all():
            return 10.0**-decimals
    return 0.0


def agreement(formula: Formula, column: Measured, inputs: Mapping[str, Measured]) -> Agreement:
    """A row slips if its gap exceeds what half a step in each column could cause."""
    rows = ~np.isnan([column.cells, *(each.cells for each in inputs.values())]).any(axis=0)
    cells, given = column.cells[rows], {name: each.cells[rows] for name, each in inputs.items()}
    computed = formula.evaluate(given)
    allowed = column.step / 2 + PRECISION * np.abs(cells)
    for name, each in inputs.items():
        error = (0 if each.exact else each.step / 2) + PRECISION * np.abs(given[name])
        moved = formula.evaluate(given | {name: given[name] + error})
        allowed += np.nan_to_num(np.abs(moved - computed))
    defined = ~np.isnan(computed)
    gaps = (cells - computed)[defined]
    slips = int((np.abs(gaps) > allowed[defined]).sum())
    return Agreement(cells[defined], gaps, slips, len(cells) - len(gaps))
