"""Taming skewed numbers, and choosing which of a table's columns the members see."""

from dataclasses import dataclass

import numpy as np

from nanlearn.classify.blend.sampling import row_weights
from nanlearn.kernels.threads import blocks
from nanlearn.table.part import Part, require_array
from nanlearn.table.schema import Floats, Ints, Mask
from nanlearn.table.target import Target

# In units of the bend. Cells beyond it are more often errors than measurements.
_FARTHEST = 10.0
# The bend is at this share of the distance between the outer deciles: 1.5 standard deviations.
_BEND = 0.6
_BLOCK_CELLS = 1 << 20


@dataclass(frozen=True, eq=False)
class Squash(Part, name="blend_squash"):
    """Leaves numbers linear near their median and makes them logarithmic in the tails."""

    numbers: Mask
    median: Floats
    bend: Floats

    @classmethod
    def learn(cls, values: Floats, numbers: Mask) -> "Squash":
        """Learn from observed cells."""
        ranked = np.sort(values, axis=0)
        last = np.maximum((values == values).sum(axis=0) - 1, 0)
        places = np.rint(np.outer([0, 0.1, 0.5, 0.9, 1], last)).astype(np.int64)
        least, low, median, high, most = np.nan_to_num(np.take_along_axis(ranked, places, axis=0))
        # A column that is mostly one value has no distance between its deciles.
        away = np.abs(values - median)
        usual = np.nansum(away, axis=0) / np.maximum((away > 0).sum(axis=0), 1)
        spread = np.where(high > low, high - low, np.where(most > least, usual, 1.0))
        return cls(numbers, median, _BEND * spread)

    def __call__(self, values: Floats) -> Floats:
        """The rows with their numbers squashed."""
        scaled = np.minimum(np.maximum((values - self.median) / self.bend, -_FARTHEST), _FARTHEST)
        return np.where(self.numbers, np.arcsinh(scaled), values)

    def check(self) -> None:
        require_array(self.numbers, "squash", np.bool_, None)
        require_array(self.median, "squash", np.float64, len(self.numbers))
        require_array(self.bend, "squash", np.float64, len(self.numbers))


def _explained(cells: Floats, target: Target) -> Floats:
    """The share of each column's variance that lies between the classes, less chance's."""
    weights = row_weights(target)
    seen = np.maximum(weights @ ~np.isnan(cells), 1e-12)
    centred = np.nan_to_num(cells - weights @ np.nan_to_num(cells) / seen)
    members = (target.codes == np.unique(target.codes)[:, None]) * weights
    between = (1 / members.sum(axis=1)) @ (members @ centred) ** 2
    return between / np.maximum(weights @ centred**2, 1e-12) - (len(members) - 1) / len(cells)


def _associated(codes: Floats, n_levels: int, target: Target) -> float:
    """What `_explained` is to a number, for a category: chi-squared a row, less chance's."""
    cells = np.nan_to_num(codes, nan=n_levels).astype(np.int64) * target.n_classes + target.codes
    size = (n_levels + 1) * target.n_classes
    counts = np.bincount(cells, row_weights(target), size).reshape(-1, target.n_classes)
    by_level, by_class = counts.sum(axis=1), counts.sum(axis=0)
    freedom = (np.count_nonzero(by_level) - 1) * (np.count_nonzero(by_class) - 1)
    total = (counts**2 / np.maximum(np.outer(by_level, by_class), 1e-12)).sum()
    return float(total - 1 - freedom / len(codes))


def screen(values: Floats, n_levels: Ints, target: Target, most: int) -> Ints:
    """The `most` columns whose values or holes differ most between the classes."""
    scores = np.empty(values.shape[1])
    for block in blocks(len(scores), max(1, _BLOCK_CELLS // len(values))):
        cells = values[:, block]
        scores[block] = _explained(Squash.learn(cells, n_levels[block] == 0)(cells), target)
        if (holes := np.isnan(cells)).any():
            scores[block] = np.maximum(scores[block], _explained(holes.astype(float), target))
    for j in np.flatnonzero(n_levels > 2).tolist():
        scores[j] = _associated(values[:, j], n_levels[j], target)
    return np.sort(np.argsort(-scores, kind="stable")[:most])
