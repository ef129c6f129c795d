"""The members made of trees: an extremely randomised forest, and two kinds of boosting."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from nanlearn.classify.auto.features import Views
from nanlearn.classify.auto.training import Training
from nanlearn.engines.trees.boosting import ShortBooster
from nanlearn.engines.trees.boosting_kernels import Boosting
from nanlearn.engines.trees.extra import grow_extra_trees
from nanlearn.engines.trees.lightgbm import Booster
from nanlearn.engines.trees.tree_sum import TreeSum
from nanlearn.table.arrays import Floats
from nanlearn.table.part import Part

_TREES, _TREES_WHEN_TALL, _TALL = 100, 32, 5000
_FOREST_ROWS, _FOREST_CELLS = 100_000, 1 << 22
# The least weight that a split must divide, and the share of the vote that goes to the prior.
_PRUNINGS = ((32, 0.03), (12, 0.03), (5, 0.02), (0, 0.01), (0, 0.002))
# Bounds on a booster's trees, and on its trees times the table's cells.
_MOST_TREES, _MOST_WORK = 2500, 1.5e10
_FEWEST_ROUNDS, _ROUNDS, _ROUNDS_WHEN_TALL = 20, 320, 640
_ROWS_A_TREE, _COLUMNS_A_TREE = 400_000, 60
_SHORT = 20_000  # Past this, LightGBM's sparse columns and threads outweigh its cost for each bin.


@dataclass(frozen=True, eq=False)
class VotingForest(Part, name="blend_forest"):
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


def extra_trees(training: Training) -> Iterator[VotingForest]:
    """One forest, pruned less and less."""
    n_classes, width = training.labelled.n_classes, len(training.source)
    dense, labelled = training.dense(min(_FOREST_ROWS, _FOREST_CELLS // width))
    # Leaves hold a value for each class, so many classes must make do with fewer leaves.
    min_split = max(2, min(len(dense), 10_000) * n_classes // 10_000)
    n_trees = _TREES_WHEN_TALL if training.table_rows > _TALL else _TREES
    tries = round(1.5 * width**0.5)
    nodes, _ = grow_extra_trees(dense, labelled, n_trees, tries, min_split, training.rng())
    sizes = nodes.value.sum(axis=1)
    nodes = nodes._replace(value=nodes.value / sizes[:, None])
    for least, smoothing in _PRUNINGS:
        trees = TreeSum.of(nodes.pruned(sizes >= least), width, n_classes)
        yield VotingForest(trees, smoothing * n_trees * labelled.prior)


def affordable_rounds(rows: int, columns: int, n_classes: int) -> int:
    """The most rounds that a booster may take, or 0 where too few could be afforded."""
    # Finding each row's gradients and leaf costs about as much as a few more columns.
    work = rows * (min(columns, _COLUMNS_A_TREE) + 10)
    rounds = min(_MOST_TREES, _MOST_WORK / work) / (1 if n_classes == 2 else n_classes)
    wanted = _ROUNDS_WHEN_TALL if rows > _TALL else _ROUNDS
    return min(int(rounds), wanted) if rounds >= _FEWEST_ROUNDS else 0


def _lightgbm(training: Training, how: Boosting) -> Booster:
    labelled, width = training.labelled, training.holey.shape[1]
    settings = {
        "learning_rate": how.rate,
        "num_leaves": how.leaves,
        "extra_trees": how.random_cuts,
        "min_data_in_leaf": round(how.min_rows),
        "min_sum_hessian_in_leaf": how.min_hessian,
        "lambda_l2": how.penalty,
        "path_smooth": how.smoothing,
        "min_data_in_bin": 1,
        # Sampling columns for a whole tree saves LightGBM time, as sampling for a node does not.
        "feature_fraction": min(1.0, max(_COLUMNS_A_TREE / 2 / width, 0.1)),
        "bagging_fraction": min(1.0, _ROWS_A_TREE / training.table_rows),
        "bagging_freq": 5,
        "seed": training.seed,
        "num_threads": training.threads,
    }
    return Booster(training.holey, labelled.codes, labelled.weights, labelled.n_classes, settings)


def _boost(training: Training, tried: float, **style: Any) -> Iterator[Boosted]:
    rows, width = training.table_rows, training.holey.shape[1]
    most = affordable_rounds(rows, training.table_columns, training.labelled.n_classes)
    how = Boosting(
        # A long table that is short of rounds makes up for them with larger steps.
        rate=min(0.3, max(0.09, 30 / most) if rows > _TALL else max(0.063, 4.2 / most)),
        leaves=min(127, max(8, round(1.2 * rows ** (1 / 3)))),
        share=0.8 if len(training) > 2 else 1.0,
        tries=max(1, round(tried * min(width, max(_COLUMNS_A_TREE, width / 10)))),
        min_rows=float(min(100, max(2, rows // 2000))),
        **style,
    )
    booster: ShortBooster | Booster
    if rows <= _SHORT:
        booster = ShortBooster(*training.binned, training.labelled, how, training.rng())
    else:
        booster = _lightgbm(training, how)
    for rounds in most / np.sqrt(2) ** np.arange(int(2 * np.log2(most / 9)), -1, -1):
        yield Boosted(booster.grow_to(round(rounds)))


def boosting(training: Training) -> Iterator[Boosted]:
    """Boosting with the best cuts, which finds sharp thresholds."""
    penalty = max(0.3, training.table_rows / 10_000)
    return _boost(
        training, 0.5, random_cuts=False, penalty=penalty, smoothing=3.0, min_hessian=0.05
    )


def random_boosting(training: Training) -> Iterator[Boosted]:
    """Boosting with random cuts, which overfits few rows less."""
    return _boost(training, 0.4, random_cuts=True, penalty=0.3, smoothing=5.0, min_hessian=1e-3)
