"""Boosting for tables so short that LightGBM would spend its time on empty bins."""

from typing import Any

import numpy as np

from nanlearn.engines.labelled import Labelled
from nanlearn.engines.linear.softmax import prior_scores
from nanlearn.engines.trees.boosting_kernels import (
    HOLE,
    LANES,
    NODE,
    Binned,
    Boosting,
    Space,
    boost,
)
from nanlearn.engines.trees.tree_sum import Nodes, TreeSum
from nanlearn.table.arrays import Floats

_SPELL_CELLS = 1 << 25  # Rows times columns tried times trees, in one kernel call.


class ShortBooster:
    """Trees that grow on demand. They score the second of two classes, or each of more."""

    def __init__(
        self, edges: Floats, bins: Any, labelled: Labelled, how: Boosting, rng: np.random.Generator
    ) -> None:
        self._edges, self._how = edges, how
        self._start = prior_scores(labelled.prior)
        scores = self._start[:, None].repeat(len(labelled), axis=1)
        sizes, means = np.isfinite(self._edges).sum(axis=1) + 1, (self._edges < 0).sum(axis=1)
        self._data = Binned(bins, sizes, means), labelled.codes, labelled.weights, scores
        self._space = Space(
            np.empty(len(labelled), np.uint32),
            np.empty(len(labelled), np.int64),
            np.empty((len(scores) + 1, len(labelled))),
            np.arange(len(bins)),
            np.zeros((LANES, HOLE + 1), np.int64),
            np.empty(HOLE + 1, np.int64),
            np.zeros(HOLE + 1, np.int64),
            rng.integers(2**63, size=1, dtype=np.uint64),
        )
        self._rounds = 0
        self._nodes: list[Nodes] = []

    def grow_to(self, rounds: int) -> TreeSum:
        """The trees after this many rounds in all."""
        n_outputs = len(self._start)
        spell = 1 + _SPELL_CELLS // (len(self._space.rows) * self._how.tries * n_outputs)
        while self._rounds < rounds:
            count = min(spell, rounds - self._rounds)
            trees = np.zeros((count * n_outputs, 2 * self._how.leaves - 1), NODE)
            sizes = np.empty(len(trees), np.int64)
            boost(*self._data, self._how, self._space, trees, sizes)
            if not self._rounds:
                trees["value"][:n_outputs] += self._start[:, None]
            self._nodes.append(self._as_nodes(trees, sizes))
            self._rounds += count
        return TreeSum.of(Nodes.join(self._nodes), len(self._edges), n_outputs)

    def _as_nodes(self, trees: Any, sizes: Any) -> Nodes:
        nodes = trees[np.arange(trees.shape[1]) < sizes[:, None]]
        first = nodes["child"] + np.repeat(np.cumsum(sizes) - sizes, sizes)
        split = nodes["child"][:, None] > 0
        children = np.where(split, first[:, None] + (0, 1), np.arange(len(nodes))[:, None])
        threshold = self._edges[nodes["column"], nodes["cut"]]
        return Nodes(
            nodes["column"], threshold, nodes["hole_side"], children, nodes["value"][:, None]
        )
