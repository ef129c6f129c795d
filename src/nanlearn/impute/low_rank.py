"""What the imputers with a few latent components share."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.extmath import randomized_svd

from nanlearn.impute.base import NumericImputer
from nanlearn.masking.mask import hide_for_tuning
from nanlearn.table.sampling import covering_rows
from nanlearn.table.schema import Floats
from nanlearn.table.settings import number, one_of, whole

_EXACT_UP_TO = 400
_TRIAL_ROWS, _TRIAL_COLUMNS, _TRIAL_CELLS = 2_000, 1_000, 200_000


def split_holes(design: Floats) -> Floats:
    """Put 0 in the holes of `design`, and return a matrix that is 0 there and 1 elsewhere."""
    observed = (design == design).astype(np.float64)
    np.fmax(design, np.finfo(float).min, out=design)  # Several times faster than a masked write.
    design *= observed
    return observed


def leading_directions(matrix: Floats, count: int) -> Floats:
    """The first right singular vectors, as columns. Those past the matrix's rank are 0."""
    rows, width = matrix.shape
    if min(rows, width) > _EXACT_UP_TO:
        _, spreads, directions = randomized_svd(matrix, count, n_iter=4, random_state=0)
        return directions.T * (spreads > 1e-6 * spreads[0])
    squares, vectors = np.linalg.eigh(matrix.T @ matrix if rows >= width else matrix @ matrix.T)
    squares, vectors = squares[::-1][:count], vectors[:, ::-1][:, :count]
    squares = np.where(squares > 1e-12 * squares[0], squares, np.inf)
    return vectors * (squares < np.inf) if rows >= width else matrix.T @ vectors / np.sqrt(squares)


class LowRankImputer(NumericImputer):
    """Base that settles `n_components`. A subclass writes `_fit_rank` and `_fill_numbers`."""

    n_components: Any
    _rules = {"n_components": whole(1) | one_of("auto"), "max_iter": whole(1), "tol": number(0)}
    _ranks: tuple[int, ...] = (1, 2, 3, 4, 6, 8, 12, 16)
    _most_rows = 100_000  # A longer table is learned from a sample.

    def _fit_rank(self, design: Floats, rank: int) -> Floats | None:
        """`_fit_numbers` with this many components."""
        raise NotImplementedError

    def _fit_numbers(self, design: Floats) -> Floats | None:
        sampled = len(design) > self._most_rows
        design = design[covering_rows(design, self._most_rows)] if sampled else design
        rank = self._best_rank(design) if self.n_components == "auto" else self.n_components
        self.n_components_ = int(min(rank, *design.shape))
        filled = self._fit_rank(design, self.n_components_)
        return None if sampled else filled

    def _best_rank(self, design: Floats) -> int:
        """Add components while that helps to predict a hidden tenth of a sample's cells."""
        rng = np.random.default_rng(0)
        columns = np.sort(rng.permutation(design.shape[1])[:_TRIAL_COLUMNS])
        rows = rng.permutation(len(design))[: min(_TRIAL_ROWS, _TRIAL_CELLS // len(columns))]
        truth = design[np.ix_(rows, columns)]
        hidden = hide_for_tuning(truth, self.design_.column[columns], rng)
        holey, trial = np.where(hidden, np.nan, truth), clone(self)
        best, least = 1, np.inf
        for tried, rank in enumerate(self._ranks):
            if rank >= min(truth.shape) or tried > self._ranks.index(best) + 2:
                break
            fills = trial._fit_rank(holey.copy(), rank)
            fills = trial._fill_numbers(holey.copy()) if fills is None else fills
            error = np.square(fills - truth)[hidden].sum()
            if error < 0.98 * least:
                best, least = rank, error
        return best
