"""A forest of extremely randomised trees, as node arrays."""

from typing import Any

import numpy as np

from nanlearn.classify.blend.sampling import row_weights
from nanlearn.classify.tree_sum import Nodes
from nanlearn.kernels.extra_trees import grow_extra_tree
from nanlearn.table.schema import Floats
from nanlearn.table.target import Target

# Each tree sees a sample of at most this many rows, which bounds its time and its size.
_TREE_ROWS = 10_000


def grow_extra_trees(
    rows: Any, target: Target, n_trees: int, tries: int, min_split: int, rng: np.random.Generator
) -> tuple[Nodes, Floats]:
    """Trees whose values are each node's class weights, and each column's fall in impurity."""
    columns, weights = np.array(rows.T, dtype=np.float32, order="C"), row_weights(target)
    state, gains = rng.integers(2**63, size=1, dtype=np.uint64), np.zeros(len(columns))
    room, trees = 2 * min(len(rows), _TREE_ROWS), []
    for _ in range(n_trees):
        drawn = np.arange(len(rows))
        if len(rows) > _TREE_ROWS:
            drawn = np.sort(rng.choice(drawn, _TREE_ROWS, replace=False))
        column, threshold = np.zeros(room, np.uint32), np.zeros(room, np.float32)
        children, counts = np.zeros((room, 2), np.uint32), np.zeros((room, target.n_classes))
        arrays = column, threshold, children, counts
        size = grow_extra_tree(
            columns, target.codes, weights, drawn, tries, min_split, state, *arrays, gains
        )
        hole_side = np.zeros(size, dtype=bool)
        value = counts[:size].astype(np.float32)
        trees.append(Nodes(column[:size], threshold[:size], hole_side, children[:size], value))
    return Nodes.join(trees), gains
