"""What travels with a table's cells."""

import numpy as np
import pytest

from nanlearn.table.rows import Rows
from nanlearn.table.schema import Schema
from nanlearn.table.table import Bounds, Table

CELLS = np.arange(12.0).reshape(4, 3)
ROWS = Rows(4, weights=np.array([1.0, 2, 3, 4]), groups=np.array([7, 7, 8, 9]))
TABLE = Table(CELLS, Schema.numeric(3), ROWS, Bounds(CELLS - 1, CELLS + 1))


@pytest.mark.parametrize("chosen", [np.array([1, 3]), np.arange(4) % 2 == 1, slice(1, None, 2)])
def test_weights_groups_and_bounds_follow_their_cells(chosen):
    part = TABLE.take(chosen).select(np.array([2, 0]))
    assert part.values.tolist() == [[5, 3], [11, 9]]
    assert (part.rows.weights.tolist(), part.rows.groups.tolist()) == ([2, 4], [7, 9])
    assert part.bounds.low.tolist() == [[4, 2], [10, 8]]
    assert part.bounds.high.tolist() == [[6, 4], [12, 10]]


def test_other_rows_cannot_inherit_the_groups():
    assert TABLE.with_values(-CELLS).rows is ROWS
    with pytest.raises(ValueError, match="rows"):
        TABLE.with_values(CELLS[:2])
