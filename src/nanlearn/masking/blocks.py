"""Columns that go missing together, as the readings of one test or the items of one form do."""

from typing import NamedTuple

import numpy as np

from nanlearn.table.arrays import Floats, Ints, Mask

_MOST_TRIED = 256  # Columns, by falling count of holes. It keeps the cost linear in the width.
_FALSE_ALARMS = 0.05
_LEAST_EXCESS = 0.15  # Less than this moves an error too little to be worth measuring.
_ALWAYS = 0.9
# Among many columns, those that mostly go missing together make a block, or there would be too
# many blocks to try. A few more hidden cells matter little there.
_MANY_COLUMNS, _MOSTLY = 64, 0.6


class Block(NamedTuple):
    """The `columns` are nearly always missing in the same rows, which are `donors`.

    Other columns may be missing in those rows more often than elsewhere: `excess` is the share of
    each one's holes there that chance does not explain.
    """

    columns: Ints
    donors: Ints
    excess: Floats

    def draw(self, holes: Mask, count: int, rng: np.random.Generator) -> Mask:
        """What to hide in `count` rows, so that they lack as much as the donors do.

        Hiding all of a donor's holes would count those of chance twice, as a row has its own.
        """
        hidden = holes[rng.choice(self.donors, count)]
        hidden &= rng.random(hidden.shape, dtype=np.float32) < self.excess
        hidden[:, self.columns] = True
        return hidden


def find_blocks(holes: Mask) -> list[Block]:
    """The columns whose holes come with those of others, beyond chance. None is in two blocks.

    Those of the most holes come first.
    """
    count, totals = len(holes), holes.sum(axis=0)
    partly = (totals > 0) & (totals < count)
    tried = np.argsort(-totals * partly, kind="stable")[: min(_MOST_TRIED, partly.sum())]
    shared = holes[:, tried].T.astype(np.float32) @ holes.astype(np.float32)
    # A normal passes sqrt(2 log(tests / alarms)) with a chance of under alarms / tests.
    critical = np.sqrt(2 * np.log(max(1, shared.size) / _FALSE_ALARMS))
    overall, blocks, taken = totals / count, [], np.zeros(len(totals), dtype=bool)
    overlap = _MOSTLY if partly.sum() > _MANY_COLUMNS else _ALWAYS
    for j, both in zip(tried.tolist(), shared.astype(np.float64), strict=True):
        there, elsewhere = both / totals[j], (totals - both) / (count - totals[j])
        noise = np.sqrt(overall * (1 - overall) * (1 / totals[j] + 1 / (count - totals[j])))
        # The share of a column's cells to hide that takes its holes from `elsewhere` to `there`.
        needed = (there - elsewhere) / np.maximum(1 - elsewhere, 1 / count)
        beyond_chance = (there - elsewhere > critical * noise) | (needed > _ALWAYS)
        linked = beyond_chance & (needed > _LEAST_EXCESS)
        linked[j] = True
        if taken[j] or linked.sum() < 2:
            continue
        alike = linked & ~taken & (both >= overlap * np.maximum(totals, totals[j]))
        taken |= alike
        excess = np.divide(needed, there, out=np.zeros(len(totals)), where=linked)
        blocks.append(Block(np.flatnonzero(alike), np.flatnonzero(holes[:, j]), excess))
    return blocks
