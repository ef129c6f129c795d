"""A forest of extremely randomised trees, as node arrays."""

from typing import Any

import numpy as np

from nanlearn.engines.labelled import Labelled
from nanlearn.engines.trees.extra_kernels import grow_extra_tree
from nanlearn.engines.trees.tree_sum import Nodes
from nanlearn.table.arrays import Floats
from nanlearn.table.sampling import sample_positions

# Each tree sees a sample of at most this many rows, which bounds its time and its size.
_TREE_ROWS = 10_000


def grow_extra_trees(
    rows: Any,
    labelled: Labelled,
    n_trees: int,
    tries: int,
    min_split: int,
    rng: np.random.Generator,
) -> tuple[Nodes, Floats]:
    """Trees whose values are each node's class weights, and each column's fall in impurity."""
    columns, weights = np.array(rows.T, dtype=np.float32, order="C"), labelled.weights
    state, gains = rng.integers(2**63, size=1, dtype=np.uint64), np.zeros(len(columns))
    room, trees = 2 * min(len(rows), _TREE_ROWS), []
    for _ in range(n_trees):
        drawn = sample_positions(len(rows), _TREE_ROWS, rng)
        column, threshold = np.zeros(room, np.uint32), np.zeros(room, np.float32)
        children, counts = np.zeros((room, 2), np.uint32), np.zeros((room, labelled.n_classes))
        arrays = column, threshold, children, counts
        size = grow_extra_tree(
            columns, labelled.codes, weights, drawn, tries, min_split, state, *arrays, gains
        )
        hole_side = np.zeros(size, dtype=bool)
        value = counts[:size].astype(np.float32)
        trees.append(Nodes(column[:size], threshold[:size], hole_side, children[:size], value))
    return Nodes.join(trees), gains
