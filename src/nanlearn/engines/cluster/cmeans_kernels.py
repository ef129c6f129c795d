"""Distances to cluster centres, and the centres' sums, over observed cells.

Rows come column by column, `columns[j, i]`, so that the inner loops run along rows and vectorise.
"""

from typing import Any

from nanlearn.runtime.compile import vector_kernel

_TILE = 512


@vector_kernel
def add_distances(columns: Any, weights: Any, centres: Any, distances: Any) -> None:
    """Add to `distances[k, i]` the weighted squared differences of row i from centre k."""
    for start in range(0, columns.shape[1], _TILE):
        for j in range(len(columns)):
            cells, weight = columns[j, start : start + _TILE], weights[j]
            for k in range(len(centres)):
                sums, centre = distances[k, start : start + _TILE], centres[k, j]
                for i in range(len(cells)):
                    square = (cells[i] - centre) ** 2
                    sums[i] += weight * (square if square > 0 else 0.0)  # NaN is not above 0.


@vector_kernel
def add_sums(columns: Any, pulls: Any, totals: Any, masses: Any) -> None:
    """Add to `totals[k, j]` column j's cells times `pulls[k]`, and to `masses` those pulls."""
    for start in range(0, columns.shape[1], _TILE):
        for j in range(len(columns)):
            cells = columns[j, start : start + _TILE]
            for k in range(len(pulls)):
                pull, total, mass = pulls[k, start : start + _TILE], 0.0, 0.0
                for i in range(len(cells)):
                    cell, share = cells[i], pull[i]
                    total += share * (cell if cell == cell else 0.0)
                    mass += share if cell == cell else 0.0
                totals[k, j] += total
                masses[k, j] += mass
