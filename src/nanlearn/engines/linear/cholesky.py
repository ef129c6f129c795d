"""Solving small normal equations, singular ones too, by Cholesky's factorisation A = L L'."""

import numpy as np

from nanlearn.engines.primitives import unsigned
from nanlearn.runtime.compile import vector_kernel
from nanlearn.table.arrays import Floats

# An unknown with less than this share of its variance left is determined by the earlier ones.
_LEAST_SHARE = 1e-11


@vector_kernel
def solve(grams: Floats, sides: Floats, first: int, stop: int, least_pivot: float) -> None:
    """Replace each row of `sides[i]` by its solution with `grams[i]`, in unknowns `first:stop`.

    Lower triangles are read, and overwritten. An unknown that the earlier ones determine wholly,
    or leave no more variance than `least_pivot`, is set to 0.
    """
    start, end = unsigned(first), unsigned(stop)
    for i in range(len(grams)):
        for a in range(start, end):
            for b in range(start, a):
                total = grams[i, a, b]
                for c in range(start, b):
                    total -= grams[i, a, c] * grams[i, b, c]
                grams[i, a, b] = total * grams[i, b, b]
            pivot = grams[i, a, a]
            floor = _LEAST_SHARE * abs(pivot) + least_pivot
            for c in range(start, a):
                pivot -= grams[i, a, c] * grams[i, a, c]
            # The diagonal holds reciprocals.
            grams[i, a, a] = 1 / np.sqrt(pivot) if pivot > floor else 0.0
        for t in range(sides.shape[1]):
            for a in range(start, end):
                total = sides[i, t, a]
                for c in range(start, a):
                    total -= grams[i, a, c] * sides[i, t, c]
                sides[i, t, a] = total * grams[i, a, a]
            for place in range(stop - 1, first - 1, -1):
                last = unsigned(place)
                sides[i, t, last] = solved = sides[i, t, last] * grams[i, last, last]
                for c in range(start, last):
                    sides[i, t, c] -= grams[i, last, c] * solved


def solve_each(grams: Floats, sides: Floats) -> None:
    """`solve` each matrix of `grams` for its own row of `sides`."""
    solve(grams, sides[:, None], 0, sides.shape[1], 1e-300)
