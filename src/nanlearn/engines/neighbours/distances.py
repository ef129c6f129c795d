"""Distances over the columns that two rows both observe, and the nearest donors by them."""

from typing import Any

import numpy as np

from nanlearn.runtime.compile import kernel

_ZERO, _ONE = np.float32(0), np.float32(1)
UNROLL = 4


@kernel
def _add_column(total: Any, shared: Any, difference: Any, cap: Any) -> Any:
    square = difference * difference
    seen = square == square
    more_total, more_shared = total + (square if square < cap else cap), shared + _ONE
    return more_total if seen else total, more_shared if seen else shared


@kernel
def _tile_distances(tile: Any, query: Any, columns: Any, cap: Any, total: Any, shared: Any) -> None:
    """Put into `total` the query's mean squared distance to each donor, NaN with nothing shared."""
    for d in range(len(total)):
        total[d] = shared[d] = _ZERO
    # Four columns a pass keep the sums in registers, which memory could not keep up with.
    for c in range(0, len(columns), UNROLL):
        j0, j1, j2, j3 = columns[c], columns[c + 1], columns[c + 2], columns[c + 3]
        q0, q1, q2, q3 = query[j0], query[j1], query[j2], query[j3]
        c0, c1, c2, c3 = cap[j0], cap[j1], cap[j2], cap[j3]
        for d in range(len(total)):
            t, s = _add_column(total[d], shared[d], tile[j0, d] - q0, c0)
            t, s = _add_column(t, s, tile[j1, d] - q1, c1)
            t, s = _add_column(t, s, tile[j2, d] - q2, c2)
            total[d], shared[d] = _add_column(t, s, tile[j3, d] - q3, c3)
    for d in range(len(total)):
        total[d] /= shared[d]


@kernel
def nearest_donors(
    tiles: Any,
    cap: Any,
    offers: Any,
    queries: Any,
    columns: Any,
    column_starts: Any,
    needs: Any,
    need_starts: Any,
    scratch: Any,
    limits: Any,
    best: Any,
    chosen: Any,
) -> None:
    """For each need of each query, the nearest donors that offer it. Ties go to the earlier one.

    `tiles[t, j, d]` is column j of donor t * width + d; a squared difference there counts at most
    `cap[j]`. Query q observes `columns[column_starts[q]:column_starts[q + 1]]`, a multiple of
    `UNROLL` of them, and has `needs[need_starts[q]:need_starts[q + 1]]`, which are columns of
    `offers`. Each need has a row of `best` (mean squared distances, rising) and of `chosen`.
    `best` and `limits`, the distance past which a query has no use for a donor, start infinite.
    """
    width, last = tiles.shape[2], best.shape[1] - 1
    distances, shared = scratch[0], scratch[1]
    for t in range(len(tiles)):
        tile = tiles[t]
        for q in range(len(queries)):
            observed = columns[column_starts[q] : column_starts[q + 1]]
            _tile_distances(tile, queries[q], observed, cap, distances, shared)
            limit = limits[q]
            for d in range(width):
                distance = distances[d]
                if not distance < limit:
                    continue
                donor, limit = t * width + d, _ZERO
                for need in range(need_starts[q], need_starts[q + 1]):
                    if distance < best[need, last] and offers[donor, needs[need]]:
                        place = last
                        while place and distance < best[need, place - 1]:
                            best[need, place] = best[need, place - 1]
                            chosen[need, place] = chosen[need, place - 1]
                            place -= 1
                        best[need, place], chosen[need, place] = distance, donor
                    limit = best[need, last] if best[need, last] > limit else limit
            limits[q] = limit


@kernel
def fit_lines(rows: Any, donors: Any, row_of: Any, donor_of: Any, lines: Any) -> None:
    """For each pair, the intercept and slope of the row on the donor, across shared columns.

    A pair that shares under three columns, or whose donor does not vary there, gets (0, 1).
    """
    for pair in range(len(lines)):
        count = sum_x = sum_y = sum_xx = sum_xy = 0.0
        for j in range(rows.shape[1]):
            x, y = donors[donor_of[pair], j], rows[row_of[pair], j]
            if x == x and y == y:
                count += 1.0
                sum_x += x
                sum_y += y
                sum_xx += x * x
                sum_xy += x * y
        scatter = count * sum_xx - sum_x * sum_x
        if count < 3 or scatter <= 1e-10 * count * count:
            lines[pair, 0], lines[pair, 1] = 0.0, 1.0
        else:
            slope = (count * sum_xy - sum_x * sum_y) / scatter
            lines[pair, 0], lines[pair, 1] = (sum_y - slope * sum_x) / count, slope
