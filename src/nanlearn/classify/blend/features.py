"""The two views of a table that the members learn from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from nanlearn.classify.blend.level_effects import LevelEffects
from nanlearn.classify.blend.screening import Squash
from nanlearn.errors import require
from nanlearn.impute.gaussian import Gaussians
from nanlearn.table.design import Design
from nanlearn.table.part import Part, require_array
from nanlearn.table.schema import Floats, Ints


class Views(NamedTuple):
    """Rows as the members take them.

    `holey` keeps the holes that training has taught a meaning for, and has the others filled.
    `dense` has all holes filled, and then a flag for each column with familiar holes. `doubt` is
    the share of each `holey` cell's variance that its fill leaves open, or None without such fills.
    """

    holey: Any
    dense: Floats
    doubt: Floats | None = None


@dataclass(frozen=True, eq=False)
class Features(Part, name="blend_features"):
    """Makes `Views` of the table columns `columns`.

    Their design columns are followed by their level effects. Holes in those that are `linked`
    are filled with their means under `gaussian`, given the row's other cells; the rest with 0.
    """

    columns: Ints
    squash: Squash
    design: Design
    effects: LevelEffects
    linked: Ints
    gaussian: Gaussians
    familiar: Any
    flagged: Ints

    def encode(self, cells: Floats) -> Floats:
        """The cells of `columns` as centred numbers, with NaN for every hole."""
        rows = self.design.expand(self.squash(cells))
        return np.hstack([rows, self.effects(cells)]) if len(self.effects.columns) else rows

    def views(self, rows: Any) -> Views:
        """Both views of encoded rows."""
        holes = np.isnan(rows)
        filled, doubt = np.where(holes, np.float64(0), rows), None
        if (new := holes & ~self.familiar).any():
            doubt = np.ones(rows.shape)
        if len(needy := np.flatnonzero(holes[:, self.linked].any(axis=1))):
            cells = np.ix_(needy, self.linked)
            given = np.ascontiguousarray(rows[cells], dtype=np.float64)
            variances = None if doubt is None else np.zeros(given.shape)
            filled[cells] = self.gaussian.expect(given, variances=variances)
            if doubt is not None:
                doubt[cells] = variances / self._variances
        holey = (rows if doubt is None else np.where(new, filled, rows)).astype(np.float32)
        dense = np.hstack([filled, holes[:, self.flagged]])
        return Views(holey, dense, None if doubt is None else doubt * new)

    @cached_property
    def _variances(self) -> Floats:
        return np.diag(self.gaussian.covariances[0])

    def check(self) -> None:
        require_array(self.columns, "columns", np.int64, len(self.design.n_levels))
        require_array(self.familiar, "holes", np.bool_, None)
        for places in (self.linked, self.flagged):
            require_array(places, "holes", np.int64, None, within=(0, len(self.familiar)))
        require(isinstance(self.gaussian, Gaussians), "mixture")
        self.gaussian.require_width(len(self.linked))
