"""Monotone maps that make skewed columns more nearly normal, and means taken through them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from nanlearn.table.part import Part, require_array
from nanlearn.table.schema import Floats, Ints, Mask

_KNOTS = 32
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(5)


@dataclass(frozen=True, eq=False)
class Warp(Part, name="warp"):
    """Column `columns[k]` goes through the broken line from `plain[k]` to `warped[k]`."""

    columns: Ints
    plain: Floats
    warped: Floats

    @classmethod
    def learn(cls, rows: Floats, wanted: Mask) -> "Warp":
        """Map standardised columns half way to their normal scores.

        Going all the way would flatten an outlier or a gap between clusters, and so lose what
        says most about the other columns.
        """
        columns, plain, warped = [], [], []
        for j in np.flatnonzero(wanted).tolist():
            distinct, counts = np.unique(rows[rows[:, j] == rows[:, j], j], return_counts=True)
            if len(distinct) < 3:
                continue
            shares = counts / counts.sum()
            normal = ndtri(shares.cumsum() - shares / 2)
            scores = distinct + normal
            scores -= shares @ scores
            scores /= np.sqrt(shares @ scores**2)
            # Knots lie evenly along both terms, so that neither the bulk nor a tail goes without.
            along = normal / np.ptp(normal) + distinct / np.ptp(distinct) / 4
            knots = np.linspace(along[0], along[-1], _KNOTS)
            columns.append(j)
            plain.append(np.interp(knots, along, distinct))
            warped.append(np.interp(knots, along, scores))
        shape = len(columns), _KNOTS
        return cls(np.array(columns, np.int64), np.reshape(plain, shape), np.reshape(warped, shape))

    def _map(self, rows: Floats, source: Floats, image: Floats) -> Floats:
        mapped = rows.copy()
        for j, knots, values in zip(self.columns, source, image, strict=True):
            mapped[..., j] = np.interp(rows[..., j], knots, values)
        return mapped

    def apply(self, rows: Floats) -> Floats:
        """Warped rows. Cells outside the training range go to its ends."""
        return self._map(rows, self.plain, self.warped)

    def invert(self, rows: Floats) -> Floats:
        """Warped rows on their plain scale."""
        return self._map(rows, self.warped, self.plain)

    def invert_means(self, means: Floats, variances: Floats, holes: Mask) -> None:
        """Turn the means of warped normal `holes` into plain means, in place, by quadrature."""
        for j, plain, warped in zip(self.columns, self.plain, self.warped, strict=True):
            rows = holes[:, j].nonzero()[0]
            if len(rows):
                points = means[rows, j] + np.sqrt(variances[rows, j]) * _NODES[:, None]
                means[rows, j] = _WEIGHTS @ np.interp(points, warped, plain) / _WEIGHTS.sum()

    def check(self) -> None:
        require_array(self.columns, "warp", np.int64, None, within=(0, 1 << 31))
        for knots in (self.plain, self.warped):
            require_array(knots, "warp", np.float64, len(self.columns), _KNOTS)
