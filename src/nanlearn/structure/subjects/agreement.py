"""Whether the rows of one level of a key agree in another column, beyond chance.

Pairs of rows within a level are set against pairs from neighbouring levels. Neighbours, and not
any two rows, are the measure of chance because a smooth effect of a number makes close values
agree as much as equal ones do. Only a key that names something leaves a step between the two.
A threshold leaves one step, so neighbours must also differ nearly as often as any two rows do.

With d_w and d_b the shares of pairs that differ within and between levels, the strength is
Cohen's kappa = 1 - d_w / d_b, and its p-value is from the G-test of the 2 x 2 table of pairs.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, xlogy

from nanlearn.table.arrays import Floats, Ints, Mask

_MOST_PAIRS = 8  # For each level, so that a large one, such as the zeros, cannot speak for all.
_ROUGH = 0.4  # Less than 1, since a measurement that tells subjects apart may have an effect too.
_MOST_UNEVEN = 0.5  # The squared coefficient of variation of sizes. Categories are seldom so even.
_NEVER_VARIES = 0.95  # Less than 1, since real records hold slips.


class Agreement(NamedTuple):
    """For each column, `kappa`, its p-value, and whether no pair within a level differs."""

    kappa: Floats
    p_value: Floats
    exact: Mask

    def never_varies(self, level: float) -> Mask:
        """Which columns are all but constant within levels, at this significance."""
        return (self.kappa >= _NEVER_VARIES) & (self.p_value < level)


class Pairs:
    """Pairs of rows within the levels of `codes`, and between neighbouring levels.

    The rows must come in a random order, and -1 is no level. Unless the levels are `ordered`,
    the neighbours are drawn at random.
    """

    def __init__(self, codes: Ints, ordered: bool) -> None:
        rng = np.random.default_rng(0)
        rows = np.flatnonzero(codes >= 0)
        rows = rows[np.argsort(codes[rows], kind="stable")]
        starts = np.flatnonzero(np.diff(codes[rows], prepend=-1))
        self.sizes = np.diff(starts, append=len(rows))
        self.first_rows = rows[starts]
        level = np.repeat(np.arange(len(starts)), self.sizes)
        place = np.arange(len(rows)) - starts[level]
        later = np.flatnonzero((place > 0) & (place <= _MOST_PAIRS))
        self.within = rows[later - 1], rows[later]
        level = level[later]
        if ordered:
            others = np.append(level - 1, level + 1)
        else:
            others = np.tile(level, 2) + rng.integers(1, max(2, len(starts)), 2 * len(level))
        others %= max(1, len(starts))
        partners = rows[starts[others] + rng.integers(self.sizes[others])]
        self.between = np.concatenate(self.within), partners
        self.at_random = (self.between[0], rng.permutation(partners)) if ordered else self.between

    @property
    def even(self) -> bool:
        """Whether the levels have about as many rows each, as in a planned study."""
        return bool(self.sizes.var() <= _MOST_UNEVEN * self.sizes.mean() ** 2)

    def agreement(self, cells: Floats) -> Agreement:
        """How each column of `cells` agrees within levels. Pairs with a hole do not count."""
        within, between = (_tally(cells[a], cells[b]) for a, b in (self.within, self.between))
        counts = np.array([within, between], dtype=np.float64)
        with np.errstate(divide="ignore", invalid="ignore"):
            differing = counts[:, 1] / counts.sum(axis=1)
            kappa = np.nan_to_num(1 - differing[0] / differing[1], nan=0.0, neginf=0.0)
            expected = counts.sum(0) * counts.sum(1, keepdims=True) / counts.sum((0, 1))
            g = 2 * np.nansum(xlogy(counts, counts / expected), axis=(0, 1))
        at_random = _tally(cells[self.at_random[0]], cells[self.at_random[1]])
        rough = between[1] >= _ROUGH * at_random[1]
        p_value = np.where((kappa > 0) & rough, chdtrc(1, np.maximum(g, 0)) / 2, 1.0)
        return Agreement(kappa, p_value, within[1] == 0)


def _tally(first: Floats, second: Floats) -> tuple[Ints, Ints]:
    """For each column, how many pairs are equal, and how many differ."""
    return (first == second).sum(axis=0), ((first < second) | (first > second)).sum(axis=0)


def dependence(codes: Ints, labels: Floats) -> float:
    """The p-value of Pearson's test that the classes have the same shares in every level."""
    known = (codes >= 0) & ~np.isnan(labels)
    _, level, sizes = np.unique(codes[known], return_inverse=True, return_counts=True)
    _, label, totals = np.unique(labels[known], return_inverse=True, return_counts=True)
    if len(sizes) < 2 or len(totals) < 2:
        return 1.0
    cells, counts = np.unique(level * len(totals) + label, return_counts=True)
    expected = sizes[cells // len(totals)] * totals[cells % len(totals)] / len(level)
    statistic = np.sum(counts**2 / expected) - len(level)
    return float(chdtrc((len(sizes) - 1) * (len(totals) - 1), max(statistic, 0.0)))
