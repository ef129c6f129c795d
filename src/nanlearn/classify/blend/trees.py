"""The members made of trees: an extremely randomised forest, and two kinds of boosting."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from nanlearn.classify.blend.extra_trees import grow_extra_trees
from nanlearn.classify.blend.features import Views
from nanlearn.classify.blend.sampling import class_prior, row_weights
from nanlearn.classify.blend.training import Training
from nanlearn.classify.booster import Booster
from nanlearn.classify.tree_sum import TreeSum
from nanlearn.table.part import Part
from nanlearn.table.schema import Floats

_TREES, _TREES_WHEN_TALL, _TALL = 100, 32, 5000
_FOREST_ROWS, _FOREST_CELLS = 100_000, 1 << 22
# The least weight that a split must divide, and the share of the vote that goes to the prior.
_PRUNINGS = ((32, 0.03), (12, 0.03), (5, 0.02), (0, 0.01), (0, 0.002))
# Bounds on a booster's trees, and on its trees times the table's cells.
_MOST_TREES, _MOST_WORK = 2500, 1.5e10
_FEWEST_ROUNDS, _ROUNDS, _ROUNDS_WHEN_TALL = 20, 320, 640
_ROWS_A_TREE, _COLUMNS_A_TREE = 400_000, 60
_THREADED_CELLS = 1_000_000


@dataclass(frozen=True, eq=False)
class Forest(Part, name="blend_forest"):
    """Trees that vote on the dense view, and votes that every row starts with."""

    trees: TreeSum
    floor: Floats

    def __call__(self, views: Views) -> Floats:
        return np.log(self.trees(views.dense) + self.floor)


@dataclass(frozen=True, eq=False)
class Boosted(Part, name="blend_boosted"):
    """Trees that add up scores on the view with holes."""

    trees: TreeSum

    def __call__(self, views: Views) -> Floats:
        return self.trees(views.holey)


def extra_trees(training: Training) -> Iterator[Forest]:
    """One forest, pruned less and less."""
    n_classes, width = training.target.n_classes, len(training.source)
    dense, target = training.dense(min(_FOREST_ROWS, _FOREST_CELLS // width))
    # Leaves hold a value for each class, so many classes must make do with fewer leaves.
    min_split = max(2, min(len(dense), 10_000) * n_classes // 10_000)
    n_trees = _TREES_WHEN_TALL if training.table_rows > _TALL else _TREES
    tries = round(1.5 * width**0.5)
    nodes, _ = grow_extra_trees(dense, target, n_trees, tries, min_split, training.rng())
    sizes = nodes.value.sum(axis=1)
    nodes = nodes._replace(value=nodes.value / sizes[:, None])
    for least, smoothing in _PRUNINGS:
        trees = TreeSum.of(nodes.pruned(sizes >= least), width, n_classes)
        yield Forest(trees, smoothing * n_trees * class_prior(target))


def affordable_rounds(rows: int, columns: int, n_classes: int) -> int:
    """The most rounds that a booster may take, or 0 where too few could be afforded."""
    # Finding each row's gradients and leaf costs about as much as a few more columns.
    work = rows * (min(columns, _COLUMNS_A_TREE) + 10)
    rounds = min(_MOST_TREES, _MOST_WORK / work) / (1 if n_classes == 2 else n_classes)
    wanted = _ROUNDS_WHEN_TALL if rows > _TALL else _ROUNDS
    return min(int(rounds), wanted) if rounds >= _FEWEST_ROUNDS else 0


def _boost(training: Training, settings: dict[str, Any]) -> Iterator[Boosted]:
    rows, target, width = training.table_rows, training.target, training.holey.shape[1]
    most = affordable_rounds(rows, training.table_columns, target.n_classes)
    settings |= {
        # A long table that is short of rounds makes up for them with larger steps.
        "learning_rate": min(0.3, max(0.09, (30 if rows > _TALL else 6) / most)),
        "num_leaves": min(127, max(8, round(1.2 * rows ** (1 / 3)))),
        "min_data_in_leaf": min(100, max(2, rows // 2000)),
        "min_data_in_bin": 1,
        "feature_fraction": min(1.0, max(_COLUMNS_A_TREE / width, 0.1)),
        "bagging_fraction": 0.8 if len(training) > 2 else 1.0,
        "bagging_freq": 1 if training.holey.size < _THREADED_CELLS else 0,
        "max_bin": 31 if width > max(100, rows // 4) else 255,
        "seed": training.seed,
        "num_threads": training.threads if training.holey.size > _THREADED_CELLS else 1,
    }
    if rows > _ROWS_A_TREE:
        # Sampling for a whole tree saves time, as sampling for each node does not.
        settings |= {
            "bagging_fraction": _ROWS_A_TREE / rows,
            "bagging_freq": 5,
            "feature_fraction": min(1.0, max(_COLUMNS_A_TREE / 2 / width, 0.1)),
            "feature_fraction_bynode": 1.0,
        }
    booster = Booster(training.holey, target.codes, row_weights(target), target.n_classes, settings)
    for rounds in most / np.sqrt(2) ** np.arange(int(2 * np.log2(most / 9)), -1, -1):
        yield Boosted(booster.grow_to(round(rounds)))


def boosting(training: Training) -> Iterator[Boosted]:
    """LightGBM with the best cuts, which finds sharp thresholds."""
    penalty = max(0.3, training.table_rows / 10_000)
    settings = {"lambda_l2": penalty, "path_smooth": 3, "min_sum_hessian_in_leaf": 0.05}
    return _boost(training, settings | {"feature_fraction_bynode": 0.5})


def random_boosting(training: Training) -> Iterator[Boosted]:
    """LightGBM with random cuts, which overfits few rows less."""
    return _boost(training, {"extra_trees": True, "lambda_l2": 1, "feature_fraction_bynode": 0.7})
