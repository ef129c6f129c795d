"""Each column's observed count, range, centre and spread."""

from dataclasses import dataclass

import numpy as np

from nanlearn.table.schema import Floats, Ints, Table

_BLOCK_CELLS = 1 << 16


@dataclass(frozen=True)
class Summary:
    """Statistics of observed cells. All are 0 for an empty column.

    `typical` is a number's mean or a category's mode, and `spread` the standard deviation.
    """

    count: Ints
    low: Floats
    high: Floats
    typical: Floats
    spread: Floats

    @property
    def scale(self) -> Floats:
        """What to divide by to standardise: 1 for a constant column."""
        return np.where(self.high > self.low, self.spread, 1.0)


def level_counts(table: Table, column: int) -> Ints:
    """How many rows hold each level of a category."""
    codes = table.values[:, column]
    size = table.schema.n_levels[column]
    return np.bincount(codes[codes == codes].astype(np.int64), minlength=size)


def summarize(table: Table) -> Summary:
    """Summarise every column, in blocks of rows that stay in the processor's cache."""
    values = table.values
    low, high = (
        np.nan_to_num(extreme.reduce(values, axis=0, initial=np.nan))
        for extreme in (np.fmin, np.fmax)
    )
    count, total, squares = np.zeros((3, values.shape[1]))
    # Sums are taken on a 0-to-1 scale, so neither huge units nor a huge offset cost precision.
    span = np.where(high > low, high - low, 1.0)
    step = max(1, _BLOCK_CELLS // max(1, values.shape[1]))
    for start in range(0, len(values), step):
        block = (values[start : start + step] - low) / span
        count += (block == block).sum(axis=0)
        np.fmax(block, 0.0, out=block)
        total += block.sum(axis=0)
        squares += np.einsum("ij,ij->j", block, block)
    mean = total / np.maximum(count, 1)
    spread = span * np.sqrt(np.maximum(squares / np.maximum(count, 1) - mean**2, 0.0))
    typical = low + mean * span
    for column in np.flatnonzero(table.schema.categorical).tolist():
        typical[column] = level_counts(table, column).argmax()
    return Summary(count.astype(np.int64), low, high, typical, spread)
