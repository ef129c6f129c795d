"""Training rows in which cells are hidden together, as the table's own holes come."""

from typing import NamedTuple

import numpy as np

from nanlearn.masking.blocks import find_blocks
from nanlearn.table.arrays import Ints, Mask

# The rows that all blocks have guessed anew, for each training row, and the least for one block.
# More make the stated errors steadier and the fit slower.
_EFFORT, _FEWEST_ROWS = 1.5, 150
_AFFORDABLE_CELLS = 1 << 21  # Of the rows so guessed. Past both limits, blocks go untried.


class BlockTrial(NamedTuple):
    """A random sample, `tried`, of the rows that observe one of a block's `columns`.

    Those of them that lose more than one cell are `rows`, and lose the cells in `hidden`.
    """

    columns: Ints
    tried: Ints
    rows: Ints
    hidden: Mask


def plan_trials(holes: Mask, rng: np.random.Generator) -> list[BlockTrial]:
    """A trial for each block of columns that go missing together."""
    cells = max(_EFFORT * holes.size, _AFFORDABLE_CELLS)
    affordable = max(1, int(cells / (min(_FEWEST_ROWS, len(holes)) * holes.shape[1])))
    blocks, trials = find_blocks(holes)[:affordable], []
    for block in blocks:
        most = max(_FEWEST_ROWS, round(_EFFORT * len(holes) / len(blocks)))
        tried = rng.permutation(np.flatnonzero(~holes[:, block.columns].all(axis=1)))[: 4 * most]
        hidden = block.draw(holes, len(tried), rng) & ~holes[tried]
        several = np.flatnonzero(hidden.sum(axis=1) > 1)
        if len(several) > most:
            tried, several = tried[: several[most]], several[:most]
        if len(several):
            trials.append(BlockTrial(block.columns, tried, tried[several], hidden[several]))
    return trials
