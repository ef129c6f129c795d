"""Fuzzy c-means on a centred matrix with holes."""

import numpy as np

from nanlearn.kernels.donors import sample_rows
from nanlearn.table.schema import Floats

_SAMPLE_ROWS = 2_000
_MOST_ROWS = 200_000


def spread_out_rows(rows: Floats, count: int, rng: np.random.Generator) -> list[int]:
    """Positions of up to `count` different rows, drawn as k-means++ draws its first centres."""
    chosen, nearest = [int(rng.integers(len(rows)))], np.full(len(rows), np.inf)
    while len(chosen) < count:
        gaps = rows - rows[chosen[-1]]
        nearest = np.minimum(nearest, np.einsum("ij,ij->i", gaps, gaps))
        if not nearest.any():
            break
        chosen.append(int(rng.choice(len(rows), p=nearest / nearest.sum())))
    return chosen


class _Rows:
    """Rows laid out so that distances and centres over observed cells are each one product."""

    def __init__(self, design: Floats, weights: Floats) -> None:
        width, seen = design.shape[1], design == design
        self.terms = np.zeros((len(design), 2 * width))
        self.known, self.weights = self.terms[:, :width], weights
        np.copyto(self.known, design, where=seen)
        self.terms[:, width:] = seen
        self.squares = np.einsum("ij,ij,j->i", self.known, self.known, weights)

    def memberships(self, centres: Floats, fuzziness: float) -> Floats:
        """A row for each cluster."""
        factors = np.hstack([-2 * centres * self.weights, centres**2 * self.weights])
        distances = factors @ self.terms.T
        distances += self.squares
        # Below this a distance is rounding noise, and counts as zero: full membership.
        np.maximum(distances, 1e-13 * self.squares + 1e-300, out=distances)
        shares = (distances.min(axis=0) / distances) ** (1 / (fuzziness - 1))
        shares /= shares.sum(axis=0)
        return shares

    def update(self, centres: Floats, fuzziness: float) -> Floats:
        totals, counts = np.hsplit(
            self.memberships(centres, fuzziness) ** fuzziness @ self.terms, 2
        )
        return np.divide(totals, counts, out=centres.copy(), where=counts > 1e-200)


def memberships(design: Floats, weights: Floats, centres: Floats, fuzziness: float) -> Floats:
    """Each row's share in each cluster, by its observed columns, which count by `weights`."""
    return _Rows(design, weights).memberships(centres, fuzziness).T


def fit_centres(
    design: Floats,
    weights: Floats,
    count: int,
    fuzziness: float,
    max_iter: int,
    tol: float,
    seed: int,
) -> tuple[Floats, int]:
    """Up to `count` centres, and how many updates the whole table took.

    A long table starts from the centres of a sample of its rows.
    """
    rows = _Rows(design[sample_rows(len(design), _MOST_ROWS)], weights)
    if len(design) > 2 * _SAMPLE_ROWS:
        sample = design[sample_rows(len(design), _SAMPLE_ROWS)]
        centres, _ = fit_centres(sample, weights, count, fuzziness, max_iter, tol, seed)
    else:
        first = spread_out_rows(rows.known * np.sqrt(weights), count, np.random.default_rng(seed))
        # A centre exactly on a row would own it outright, and in many columns never leave it.
        centres = 0.5 * rows.known[first]
    spread = np.sqrt(np.einsum("ij,ij->j", rows.known, rows.known) / len(rows.known))
    for iteration in range(1, max_iter + 1):
        centres, before = rows.update(centres, fuzziness), centres
        if (np.abs(centres - before) <= tol * spread).all():
            return centres, iteration
    return centres, max_iter
