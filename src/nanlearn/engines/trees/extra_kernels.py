"""Growing one extremely randomised classification tree (Geurts, Ernst and Wehenkel, 2006)."""

from typing import Any

import numpy as np

from nanlearn.engines.primitives import uniform, unsigned
from nanlearn.runtime.compile import kernel


@kernel
def grow_extra_tree(
    columns: Any,
    codes: Any,
    weights: Any,
    rows: Any,
    tries: int,
    min_split: int,
    state: Any,
    column: Any,
    threshold: Any,
    children: Any,
    counts: Any,
    gains: Any,
) -> int:
    """Grow a tree on `rows` (which are reordered) into zeroed node arrays; return its size.

    A node takes the best by Gini's index of `tries` cuts, each at a random place in a random
    column that varies there. `columns` has no holes. `counts` gets each node's class weights,
    and `gains` each column's fall in impurity.
    """
    width, n_classes = len(columns), counts.shape[1]
    order = np.empty(width, np.int64)
    for j in range(width):
        order[j] = j
    spans = np.empty((len(column), 2), np.uint64)
    left, cells = np.empty(n_classes), np.empty(len(rows), np.float32)
    spans[0, 0], spans[0, 1] = 0, len(rows)
    node, size = -1, 1
    while node + 1 < size:
        node += 1
        start, stop = spans[node, 0], spans[node, 1]
        children[node, 0] = children[node, 1] = node
        mixed, total, squares = False, 0.0, 0.0
        for i in range(start, stop):
            counts[node, codes[rows[i]]] += weights[rows[i]]
            mixed |= codes[rows[i]] != codes[rows[start]]
        if not mixed or stop - start < min_split:
            continue
        for k in range(n_classes):
            total += counts[node, k]
            squares += counts[node, k] ** 2
        best, tried = -1.0, 0
        for drawn in range(width):
            pick = drawn + int(uniform(state) * (width - drawn))
            j = order[pick]
            order[pick], order[drawn] = order[drawn], j
            low = high = columns[j, rows[start]]
            for i in range(start, stop):
                cell = cells[i] = columns[unsigned(j), unsigned(rows[i])]
                low = cell if cell < low else low
                high = cell if cell > high else high
            if low == high:
                continue
            cut = np.float32(low + uniform(state) * (high - low))
            cut = cut if cut < high else low
            for k in range(n_classes):
                left[k] = 0.0
            for i in range(start, stop):
                row = unsigned(rows[i])
                left[unsigned(codes[row])] += weights[row] * (cells[i] <= cut)
            left_total = left_squares = right_squares = 0.0
            for k in range(n_classes):
                left_total += left[k]
                left_squares += left[k] ** 2
                right_squares += (counts[node, k] - left[k]) ** 2
            purity = left_squares / left_total + right_squares / max(total - left_total, 1e-12)
            if purity > best:
                best, column[node], threshold[node] = purity, j, cut
            tried += 1
            if tried == tries:
                break
        if tried == 0:
            continue
        middle = start
        for i in range(start, stop):
            row = unsigned(rows[i])
            rows[i], rows[middle] = rows[middle], row
            middle += unsigned(columns[column[node], row] <= threshold[node])
        gains[column[node]] += max(best - squares / total, 0.0)
        children[node, 0], children[node, 1] = size, size + 1
        spans[size, 0], spans[size, 1] = start, middle
        spans[size + 1, 0], spans[size + 1, 1] = middle, stop
        size += 2
    return size
