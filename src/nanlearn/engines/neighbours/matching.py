"""Drawing a donor from those whose keys are nearest."""

import numpy as np

from nanlearn.runtime.compile import kernel
from nanlearn.table.arrays import Floats, Ints


@kernel
def draw_nearest(keys: Floats, wanted: Floats, count: int, chances: Floats) -> Ints:
    """For each wanted key, the place of one of the `count` nearest in the sorted `keys`.

    Each takes two uniform `chances`: one picks a neighbour, and one picks afresh among all that
    tie with it. Where predictors are categories, hundreds may tie.
    """
    size = len(keys)
    count = min(count, size)
    places = np.zeros(len(wanted), dtype=np.int64)
    for i in range(len(wanted)):
        start, span = 0, size - count + 1
        while span > 1:
            half = span // 2
            dropped = start + half - 1
            start += half * (keys[dropped] + keys[dropped + count] < 2 * wanted[i])
            span -= half
        first = last = start + int(chances[i, 0] * count)
        step = 1
        while step:  # Gallop to both ends of the run of ties.
            left = first >= step and keys[first - step] == keys[first]
            right = last + step < size and keys[last + step] == keys[last]
            first, last = first - step * left, last + step * right
            step = 2 * step if left or right else step // 2
        places[i] = first + int(chances[i, 1] * (last - first + 1))
    return places
