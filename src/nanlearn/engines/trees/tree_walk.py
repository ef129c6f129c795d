"""Walking decision trees that are held as plain arrays.

Both kernels add the `value` of each row's leaf in tree t to `total`, from column `outputs[t]` on.
A leaf is its own child. A cell above the threshold takes child 1, and a hole `hole_side`.
"""

from typing import Any

import numpy as np

from nanlearn.engines.primitives import unsigned
from nanlearn.runtime.compile import kernel


@kernel
def walk_rows(
    rows: Any,
    roots: Any,
    outputs: Any,
    column: Any,
    threshold: Any,
    hole_side: Any,
    children: Any,
    value: Any,
    total: Any,
) -> None:
    """Take all rows down a level at a time, so that their waits for memory overlap."""
    count = unsigned(len(rows))
    at, walking = np.empty(len(rows), np.uint32), np.empty(len(rows), np.uint32)
    for tree in range(len(roots)):
        for row in range(count):
            at[row], walking[row] = roots[tree], row
        left = count
        while left:
            before, left = left, unsigned(0)
            for place in range(before):
                row = walking[place]
                node = at[row]
                cell = rows[row, column[node]]
                side = (cell > threshold[node]) | ((cell != cell) & hole_side[node])
                at[row] = child = children[node, unsigned(side)]
                walking[left] = row
                left += unsigned(child != node)
        for k in range(unsigned(value.shape[1])):
            for row in range(count):
                total[row, outputs[tree] + k] += value[at[row], k]


@kernel
def split_rows(
    columns: Any,
    roots: Any,
    outputs: Any,
    column: Any,
    threshold: Any,
    hole_side: Any,
    children: Any,
    value: Any,
    total: Any,
) -> None:
    """Share out each node's rows between its children: the quicker way for many rows a leaf."""
    count, one = unsigned(columns.shape[1]), unsigned(1)
    # A node's rows are a range of one half of `order`, and its children's of the other half.
    order = np.empty(2 * columns.shape[1], np.uint32)
    waiting = np.empty((columns.shape[1] + 1, 4), np.uint64)
    for tree in range(len(roots)):
        for row in range(count):
            order[row] = row
        node, start, stop, half, depth = unsigned(roots[tree]), unsigned(0), count, unsigned(0), 0
        while depth >= 0:
            if children[node, 0] == node or children[node, 1] == node:
                for k in range(unsigned(value.shape[1])):
                    amount, output = value[node, k], outputs[tree] + k
                    for place in range(start, stop):
                        total[order[half + place], output] += amount
                depth -= 1
                node, start = waiting[depth, 0], waiting[depth, 1]
                stop, half = waiting[depth, 2], waiting[depth, 3]
                continue
            j, cut, holes_above = column[node], threshold[node], hole_side[node]
            low, high, other = start, stop, count - half
            for place in range(start, stop):
                row = order[half + place]
                above = not columns[j, row] <= cut if holes_above else columns[j, row] > cut
                order[other + low] = order[other + high - one] = row
                low, high = low + unsigned(not above), high - unsigned(above)
            half = other
            if low == start:
                node = unsigned(children[node, 1])
                continue
            waiting[depth, 0], waiting[depth, 1] = children[node, 1], low
            waiting[depth, 2], waiting[depth, 3] = stop, half
            depth += 1 if low < stop else 0
            node, stop = unsigned(children[node, 0]), low
