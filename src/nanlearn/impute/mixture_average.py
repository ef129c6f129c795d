"""An average of regularised Gaussian mixtures of several sizes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nanlearn.errors import require
from nanlearn.impute.gaussian import Gaussians, fit_gaussian
from nanlearn.impute.warp import Warp
from nanlearn.kernels.threads import thread_map
from nanlearn.table.design import Design
from nanlearn.table.part import Part
from nanlearn.table.schema import Floats, Mask

# Priors, in rows for each column: of independent columns, and of the pooled covariance.
_INDEPENDENT_ROWS, _POOLED_ROWS = 0.1, 0.5
_NUMBER_RIDGE = 1e-4
# An indicator is often constant in a component, which would then claim its rows too surely.
_INDICATOR_RIDGE = 0.03


def microseconds(rows: Floats) -> float:
    """A rough cost of conditioning one component on one of these rows, to budget by."""
    holes = np.isnan(rows).sum(axis=1).astype(float)
    return float(0.4 + (rows.shape[1] ** 2 + np.mean(holes**3)) / 4000)


def _seed(filled: Floats, whole: Gaussians, size: int, rng: np.random.Generator) -> Gaussians:
    """Components at the centres that a few rounds of k-means find."""
    centres, counts = filled[rng.choice(len(filled), size, replace=False)], np.zeros(size)
    for _ in range(3):
        nearest = ((centres**2).sum(axis=1) - 2 * filled @ centres.T).argmin(axis=1)
        members = np.eye(size)[nearest]
        counts = members.sum(axis=0) + 1
        centres = members.T @ filled / counts[:, None]
    return Gaussians(counts / counts.sum(), centres, np.repeat(whole.covariances, size, axis=0))


def _improve(
    mixture: Gaussians, rows: Floats, indicator: Mask, damping: float, n_iter: int
) -> Gaussians:
    """EM, with each covariance shrunk to the pooled one, and that to independent columns."""
    width, independent = rows.shape[1], Gaussians.standard(rows).covariances[0]
    ridge = np.diag(np.where(indicator, _INDICATOR_RIDGE, _NUMBER_RIDGE))
    outer, inner = _INDEPENDENT_ROWS * width, _POOLED_ROWS * width + 5
    kept = 1 - damping * (1 - np.eye(width))
    for _ in range(n_iter):
        counts, means, scatters = mixture.moments(rows)
        pooled = (scatters.sum(axis=0) + outer * independent) / (len(rows) + outer)
        covariances = (scatters + inner * pooled) / (counts + inner)[:, None, None] * kept + ridge
        weights = (counts + 1) / (counts + 1).sum()
        mixture = Gaussians(weights, means * (counts / (counts + 1))[:, None], covariances)
    return mixture


@dataclass(frozen=True, eq=False)
class MixtureAverage(Part, name="mixture-average"):
    """Mixtures over design rows that have gone through `warp`.

    Correlations inside a component are cut by the share `damping`.
    """

    warp: Warp
    mixtures: list[Gaussians]
    damping: float

    @classmethod
    def learn(
        cls,
        rows: Floats,
        design: Design,
        sizes: Sequence[int],
        n_iter: int,
        warp: Warp,
        rng: np.random.Generator,
        n_jobs: int | None = 1,
        damping: float = 0.0,
    ) -> "MixtureAverage":
        """Fit one mixture of each size. Stopping EM early is part of the regularisation."""
        ready, prior_rows = warp.apply(rows), _INDEPENDENT_ROWS * len(design)
        whole, _ = fit_gaussian(ready, prior_rows=prior_rows, ridge=1e-3, max_iter=6, n_jobs=n_jobs)
        filled = whole.expect(ready, n_jobs)
        largest_first = sorted(sizes, reverse=True)
        starts = [_seed(filled, whole, min(size, len(rows)), rng) for size in largest_first]
        return cls(warp, starts, damping).refit(rows, design, n_iter, n_jobs)

    def refit(
        self, rows: Floats, design: Design, n_iter: int, n_jobs: int | None = 1
    ) -> "MixtureAverage":
        """The mixtures after more iterations on `rows`."""
        ready, indicator = self.warp.apply(rows), design.level >= 0
        mixtures = thread_map(
            lambda m: _improve(m, ready, indicator, self.damping, n_iter), self.mixtures, n_jobs
        )
        return replace(self, mixtures=mixtures)

    def expect(self, rows: Floats) -> Floats:
        """`rows` with conditional means in their holes."""
        ready, holes, total = self.warp.apply(rows), np.isnan(rows), np.zeros(rows.shape)
        for mixture in self.mixtures:
            variances = np.zeros(rows.shape) if len(self.warp.columns) else None
            means = mixture.expect(ready, variances=variances)
            if variances is not None:
                self.warp.invert_means(means, variances, holes)
            total += means
        return np.where(holes, total / len(self.mixtures), rows)

    def draw(self, rows: Floats, design: Design, n_draws: int, rng: np.random.Generator) -> Floats:
        """Copies of `rows` with drawn holes, from each mixture in turn."""
        ready, count = self.warp.apply(rows), len(self.mixtures)
        draws = np.empty((n_draws, *rows.shape))
        for first, mixture in enumerate(self.mixtures[:n_draws]):
            draws[first::count] = mixture.draw(ready, design, len(draws[first::count]), rng)
        return self.warp.invert(draws)

    def require_width(self, width: int) -> None:
        """Refuse a loaded model that is not over `width` columns."""
        require(self.mixtures and (self.warp.columns < width).all(), "mixtures")
        for mixture in self.mixtures:
            mixture.require_width(width)
