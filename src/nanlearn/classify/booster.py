"""Driving LightGBM: repeatable, safe under fork, and with its trees read back as arrays."""

import time
from typing import Any

import numpy as np

from nanlearn.classify.openmp import on_new_thread
from nanlearn.classify.tree_sum import Tree, TreeSum
from nanlearn.table.schema import Floats, Ints

_FIXED = {"deterministic": True, "force_col_wise": True, "verbosity": -1}
_DEFAULT_LEFT, _LEARNED_HOLES = 2, 8  # Bits of a node's decision type.
_SPELL_SECONDS = 0.5


class Booster:
    """A LightGBM model that grows on demand. It scores the second of two classes, or each of more.

    Rows must be centred: LightGBM reads a hole as 0 in a column that had none in training.
    """

    def __init__(
        self, rows: Any, codes: Ints, weights: Floats | None, n_classes: int, settings: dict
    ) -> None:
        import lightgbm  # Slow to import, and prediction does without it.

        self._n_inputs, self._n_outputs = rows.shape[1], 1 if n_classes == 2 else n_classes
        objective = "binary" if n_classes == 2 else "multiclass"
        settings = {"objective": objective, "num_class": self._n_outputs, **settings, **_FIXED}
        data = lightgbm.Dataset(rows, codes, weight=weights, params=settings)
        self._model = on_new_thread(lightgbm.Booster, settings, data)
        self._rounds = 0

    def grow_to(self, rounds: int) -> None:
        """Boost until there have been this many rounds, in spells that let Ctrl-C through."""

        def spell() -> None:
            end = time.monotonic() + _SPELL_SECONDS
            while self._rounds < rounds and time.monotonic() < end:
                self._model.update()
                self._rounds += 1

        while self._rounds < rounds:
            on_new_thread(spell)

    def trees(self) -> TreeSum:
        """The trees so far."""
        text = on_new_thread(self._model.model_to_string).partition("end of trees")[0]
        sections = text.split("\nTree=")[1:]
        trees = [_read_tree(part, at % self._n_outputs) for at, part in enumerate(sections)]
        return TreeSum.join(trees, self._n_inputs, self._n_outputs)

    def gains(self) -> Floats:
        """How far each column's splits lowered the loss."""
        return self._model.feature_importance("gain")


def _read_tree(section: str, output: int) -> Tree:
    fields = dict(line.split("=") for line in section.splitlines() if "=" in line)

    def numbers(name: str, dtype: type = int) -> Any:
        return np.array(fields[name].split(), dtype=dtype)

    leaves, threshold = numbers("leaf_value", float), numbers("threshold", float)
    kinds, splits = numbers("decision_type"), len(threshold)
    size = splits + len(leaves)
    tree = Tree(
        np.zeros(size, int),
        np.zeros(size),
        np.zeros(size, bool),
        np.arange(size).repeat(2).reshape(size, 2),
        np.zeros((size, 1)),
        output,
    )
    tree.column[:splits], tree.threshold[:splits] = numbers("split_feature"), threshold
    tree.value[splits:, 0] = leaves
    learned = (kinds & _DEFAULT_LEFT) == 0
    tree.hole_side[:splits] = np.where(kinds & _LEARNED_HOLES, learned, threshold < 0)
    for side, name in enumerate(("left_child", "right_child")):
        child = numbers(name)
        tree.children[:splits, side] = np.where(child < 0, splits + ~child, child)
    return tree
