"""Numbers that look like codes for "missing": -999, 99, or a zero that no patient could have."""

from dataclasses import dataclass
from math import isinf

import numpy as np

from nanlearn.table.arrays import Floats, Ints
from nanlearn.table.codes import looks_like_code
from nanlearn.table.sources.base import NUMBER_TYPES
from nanlearn.table.table import Table

_MOST_CODES = 3


@dataclass(frozen=True)
class Code:
    """A suspect value, in `rows` rows. The column's other values start at `nearest`."""

    column: str
    value: float
    rows: int
    nearest: float


def _spread(values: Floats, counts: Ints) -> float:
    """The width of the middle 90% of the cells, or of them all if that is zero."""
    ends = np.cumsum(counts)
    low, high = values[np.searchsorted(ends, [0.05 * ends[-1], 0.95 * ends[-1]])]
    return float(abs(high - low) or abs(values[-1] - values[0]))


def _stands_apart(values: Floats, counts: Ints, size: int) -> bool:
    """Whether the first `size` of the distinct values lie too far from the rest to be data."""
    codes, rest = values[:size], values[size:]
    if len(rest) < 2 or (size == 1 and codes[0] in (7, 8)):  # Those come only with a 9.
        return False
    gap, spread = abs(rest[0] - codes[-1]), _spread(rest, counts[size:])
    if counts[:size].max() < 2:
        return "99" in f"{codes[0]:.12g}" and gap >= 2 * spread
    if codes.max() < 0 <= rest.min():
        # A scale of -1, 0, 1 is data; -1 among ages or counts is not. Nor is a stray pair.
        return (gap > 1 or len(rest) > 5) and (counts[:size].max() > 2 or gap > spread / 2)
    return gap >= max(spread, 3)


def _impossible_zero(values: Floats, counts: Ints) -> bool:
    """Whether zeros sit apart from measurements that never come near zero.

    A column that is mostly zeros, such as a dose or a payment, means them.
    """
    if len(values) < 12 or values[0] != 0 or not 2 <= counts[0] < 0.6 * counts.sum():
        return False
    step = np.sort(np.diff(values[1:12]))[5]
    ends = np.cumsum(counts[1:])
    median = values[1 + np.searchsorted(ends, ends[-1] / 2)]
    return bool(values[1] >= max(4 * step, 0.1 * median))


def _codes_in(name: str, cells: Floats) -> list[Code]:
    values, counts = np.unique(cells[np.isfinite(cells)], return_counts=True)
    found = []
    for _ in ("lowest", "highest"):
        shaped = 0
        while shaped < min(_MOST_CODES, len(values)) and looks_like_code(values[shaped]):
            shaped += 1
        size = next((n for n in range(shaped, 0, -1) if _stands_apart(values, counts, n)), 0)
        size += len(values) > size and _impossible_zero(values[size:], counts[size:])
        found += [
            Code(name, float(values[k]), int(counts[k]), float(values[size])) for k in range(size)
        ]
        values, counts = values[size:][::-1], counts[size:][::-1]
    return found


def suspect_codes(table: Table) -> list[Code]:
    """Each numeric column's suspect values. Only its extremes can be codes."""
    lows, highs = (extreme.reduce(table.values).tolist() for extreme in (np.fmin, np.fmax))
    found = []
    for j, (kind, *ends) in enumerate(zip(table.schema.kinds, lows, highs, strict=True)):
        worth_sorting = ends[0] == 0 or any(isinf(end) or looks_like_code(end) for end in ends)
        if kind in NUMBER_TYPES and worth_sorting:
            found += _codes_in(table.schema.names[j], table.values[:, j].copy())
    return found
