"""Conditioning a mixture of Gaussians on the observed cells of each row.

Everything goes through precision matrices, so that a row costs one Cholesky factorisation in its
*missing* columns only. A mixture is `means` (k, d), `precisions` (k, d, d) and `offsets` (k), each
component's log weight plus half the log determinant of its precision.
"""

from typing import Any

import numpy as np

from nanlearn.engines.primitives import unsigned
from nanlearn.runtime.compile import vector_kernel

# A component less likely than this is dropped for the row, which spares inverting its factor.
_NEGLIGIBLE = 1e-6  # Part of the model format.


@vector_kernel
def _condition(row: Any, means: Any, precisions: Any, offsets: Any, work: Any) -> int:
    """Fill `work` for one row; return its count of holes.

    `work` gets the holes' columns and, for each component, its posterior weight, the row's
    deviation from its mean (expected, in the holes) and the Cholesky factor of the holes'
    precision, whose diagonal is stored inverted.
    """
    holes, weights, deviations, factors, pull = work
    width, count = unsigned(len(row)), 0
    for j in range(width):
        holes[count] = j
        count += row[j] != row[j]
    best = -np.inf
    for k in range(unsigned(len(means))):
        for j in range(width):
            deviations[k, j] = row[j] - means[k, j] if row[j] == row[j] else 0.0
        distance = 0.0
        for j in range(width):
            total = 0.0
            for i in range(width):
                total += precisions[k, j, i] * deviations[k, i]
            pull[j] = total
            distance += total * deviations[k, j]
        log_volume, volume = 0.0, 1.0
        for a in range(unsigned(count)):
            for b in range(unsigned(a + unsigned(1))):
                total = precisions[k, holes[a], holes[b]]
                for c in range(b):
                    total -= factors[k, a, c] * factors[k, b, c]
                factors[k, a, b] = (
                    total * factors[k, b, b] if b < a else 1.0 / np.sqrt(max(total, 1e-12))
                )
            volume *= factors[k, a, a]
            if not 1e-100 < volume < 1e100:
                log_volume, volume = log_volume + np.log(volume), 1.0
            # Forward substitution, packed into the part of `pull` that has been read.
            total = pull[holes[a]]
            for c in range(a):
                total -= factors[k, a, c] * pull[c]
            pull[a] = total * factors[k, a, a]
            distance -= pull[a] * pull[a]
        for back in range(count):
            last = unsigned(count - 1 - back)
            total = pull[last] * factors[k, last, last]
            deviations[k, holes[last]] = -total
            for c in range(last):
                pull[c] -= factors[k, last, c] * total
        weights[k] = offsets[k] + log_volume + np.log(volume) - 0.5 * distance
        best = max(best, weights[k])
    total = 0.0
    for k in range(unsigned(len(means))):
        share = np.exp(weights[k] - best)
        weights[k] = share if share > _NEGLIGIBLE else 0.0
        total += weights[k]
    for k in range(unsigned(len(means))):
        weights[k] /= total
    return count


@vector_kernel
def _invert(factor: Any, count: int, inverse: Any) -> None:
    """Write the transposed inverse of a factor. Its rows' dot products are the covariance."""
    for a in range(unsigned(count)):
        inverse[a, a] = factor[a, a]
        for b in range(unsigned(a + unsigned(1)), unsigned(count)):
            total = 0.0
            for c in range(a, b):
                total -= factor[b, c] * inverse[a, c]
            inverse[a, b] = total * factor[b, b]


@vector_kernel
def add_moments(
    rows: Any,
    means: Any,
    precisions: Any,
    offsets: Any,
    work: Any,
    inverse: Any,
    counts: Any,
    sums: Any,
    scatters: Any,
) -> None:
    """EM's expectation step: add each component's moments about its mean.

    Only the lower triangles of `scatters` are written.
    """
    holes, weights, deviations, factors, _ = work
    for at in range(len(rows)):
        count = _condition(rows[at], means, precisions, offsets, work)
        for k in range(unsigned(len(means))):
            if weights[k] == 0.0:
                continue
            counts[k] += weights[k]
            for j in range(unsigned(len(holes))):
                weighted = weights[k] * deviations[k, j]
                sums[k, j] += weighted
                for i in range(unsigned(j + unsigned(1))):
                    scatters[k, j, i] += weighted * deviations[k, i]
            _invert(factors[k], count, inverse)
            for a in range(unsigned(count)):
                for b in range(unsigned(a + unsigned(1))):
                    total = 0.0
                    for c in range(a, unsigned(count)):
                        total += inverse[a, c] * inverse[b, c]
                    scatters[k, holes[a], holes[b]] += weights[k] * total


@vector_kernel
def expect_holes(
    rows: Any,
    means: Any,
    precisions: Any,
    offsets: Any,
    work: Any,
    inverse: Any,
    fills: Any,
    variances: Any,
) -> None:
    """Add each hole's conditional mean to `fills`, and its conditional variance to `variances`.

    Both start as zeros. If `variances` has no rows it is skipped, with most of the work.
    """
    holes, weights, deviations, factors, _ = work
    for i in range(len(rows)):
        count = _condition(rows[i], means, precisions, offsets, work)
        for k in range(len(means)):
            for a in range(count):
                fills[i, holes[a]] += weights[k] * (means[k, holes[a]] + deviations[k, holes[a]])
        for k in range(len(means) if len(variances) else 0):
            if weights[k] == 0.0:
                continue
            _invert(factors[k], count, inverse)
            for a in range(unsigned(count)):
                j = holes[a]
                total = (means[k, j] + deviations[k, j] - fills[i, j]) ** 2
                for c in range(a, unsigned(count)):
                    total += inverse[a, c] * inverse[a, c]
                variances[i, j] += weights[k] * total


@vector_kernel
def draw_holes(
    rows: Any,
    means: Any,
    precisions: Any,
    offsets: Any,
    work: Any,
    owner: Any,
    shares: Any,
    normals: Any,
    uniforms: Any,
    draws: Any,
) -> None:
    """Write draw t of each hole to `draws[t]`, from row t of the given random numbers.

    Columns with one `owner` are drawn together. Those whose `shares` are not NaN are a category's
    indicators, less those shares: a level is drawn by their conditional means, and later draws
    are conditioned on it. The last column of `uniforms` picks the component.
    """
    holes, weights, deviations, factors, step = work
    for i in range(len(rows)):
        count = _condition(rows[i], means, precisions, offsets, work)
        for t in range(len(draws)):
            k, chance = 0, uniforms[t, -1] - weights[0]
            while chance > 0.0 and k < len(means) - 1:
                k += 1
                chance -= weights[k]
            stop, mass = count, 0.0
            for a in range(count - 1, -1, -1):
                j, total = holes[a], 0.0
                for b in range(a + 1, count):
                    total -= factors[k, b, a] * step[b]
                number = shares[j] != shares[j]
                step[a] = (total + (normals[t, j] if number else 0.0)) * factors[k, a, a]
                draws[t, i, j] = means[k, j] + deviations[k, j] + step[a]
                mass += 0.0 if number else max(draws[t, i, j] + shares[j], 0.0)
                if a > 0 and owner[holes[a - 1]] == owner[j]:
                    continue
                # A lone indicator's other level has none, and takes the rest of the chance.
                chance = uniforms[t, j] * (mass if stop - a > 1 else 1.0)
                for b in range(a, a if number else stop):
                    j = holes[b]
                    share = max(draws[t, i, j] + shares[j], 0.0)
                    drawn = (0.0 <= chance < share) - shares[j]
                    step[b] += drawn - draws[t, i, j]
                    draws[t, i, j] = drawn
                    chance -= share
                stop, mass = a, 0.0
