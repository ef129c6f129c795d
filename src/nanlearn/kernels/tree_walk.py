"""Walking decision trees that are held as plain arrays."""

from typing import Any

import numpy as np

from nanlearn.kernels.compile import kernel

# Rows that descend together, so that the processor overlaps their waits for memory.
_LANES = 32


@kernel
def add_leaves(
    rows: Any,
    roots: Any,
    outputs: Any,
    column: Any,
    threshold: Any,
    hole_side: Any,
    children: Any,
    value: Any,
    total: Any,
) -> None:
    """Add the `value` of each row's leaf in tree t to `total`, from column `outputs[t]` on.

    A leaf is its own child. A cell above the threshold takes child 1, and a hole `hole_side`.
    """
    at = np.empty(_LANES, np.uint32)
    for tree in range(len(roots)):
        for start in range(0, len(rows), _LANES):
            first, lanes = np.uint64(start), np.uint64(min(_LANES, len(rows) - start))
            for lane in range(lanes):
                at[lane] = roots[tree]
            moved = True
            while moved:
                moved = False
                for lane in range(lanes):
                    node = at[lane]
                    cell = rows[first + lane, column[node]]
                    side = (cell > threshold[node]) | ((cell != cell) & hole_side[node])
                    at[lane] = children[node, np.uint8(side)]
                    moved |= at[lane] != node
            for k in range(np.uint64(value.shape[1])):
                for lane in range(lanes):
                    total[first + lane, outputs[tree] + k] += value[at[lane], k]
