"""Single columns that give the label away, by cross-validation."""

from dataclasses import dataclass

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from nanlearn.engines.association import most_associated
from nanlearn.evaluate.metrics import mean_recall
from nanlearn.table.arrays import Floats, Ints
from nanlearn.table.folds import Folds, make_folds
from nanlearn.table.sampling import thin_classes
from nanlearn.table.table import Table
from nanlearn.table.target import Target

LEAST_CLASS_ROWS = 5
_GIVEAWAY_SCORE = 0.95
_FOLDS = 5
_MOST_ROWS = 5_000
_TRIED_COLUMNS = 60
_LEAST_OBSERVED = 30


@dataclass(frozen=True)
class Giveaway:
    """A column that predicts the label alone: in all rows, or in those where it is observed."""

    column: str
    balanced_accuracy: float
    only_where_observed: bool


def balanced_accuracy(codes: Ints, predicted: Ints) -> float:
    """The mean recall of the classes with enough rows to tell; 0 unless there are two."""
    ample = np.flatnonzero(np.bincount(codes) >= LEAST_CLASS_ROWS).tolist()
    return mean_recall(codes, predicted, ample).value if len(ample) > 1 else 0.0


def _predict_from(cells: Floats, categorical: bool, target: Target, folds: Folds) -> Ints:
    """Held-out guesses from one column, a hole being one more value."""
    codes, holes = target.codes, np.isnan(cells)
    ranks = np.where(holes, -1, np.unique(cells, return_inverse=True)[1]) + 1
    predicted = np.empty_like(codes)
    for training, test in folds:
        weights = 1 / np.bincount(codes[training])[codes[training]]
        bins = ranks
        if not categorical:
            tree = DecisionTreeClassifier(max_leaf_nodes=2 * target.n_classes, random_state=0)
            bins = tree.fit(ranks[training, None], codes[training], weights).apply(ranks[:, None])
        votes = np.zeros((bins.max() + 1, target.n_classes))
        np.add.at(votes, (bins[training], codes[training]), weights)
        predicted[test] = votes.argmax(axis=1)[bins[test]]
    return predicted


def _try_column(table: Table, column: int, target: Target, folds: Folds) -> Giveaway | None:
    cells, name = table.values[:, column], table.schema.names[column]
    predicted = _predict_from(cells, table.schema.categorical[column], target, folds)
    if (score := balanced_accuracy(target.codes, predicted)) >= _GIVEAWAY_SCORE:
        return Giveaway(name, score, only_where_observed=False)
    seen = ~np.isnan(cells)
    if seen.sum() < _LEAST_OBSERVED:
        return None
    score = balanced_accuracy(target.codes[seen], predicted[seen])
    return Giveaway(name, score, only_where_observed=True) if score >= _GIVEAWAY_SCORE else None


def searched_rows(target: Target, seed: int) -> Ints:
    """A few thousand rows, taken from the large classes so that rare ones stay."""
    most = max(_MOST_ROWS // target.n_classes, 4 * LEAST_CLASS_ROWS)
    rates = most / np.bincount(target.codes)
    return thin_classes(target.codes, rates, np.random.default_rng(seed))[0]


def giveaways(table: Table, target: Target, seed: int) -> list[Giveaway]:
    """The columns that predict the label almost perfectly."""
    if table.rows.n_units < 2:
        return []
    if len(table.schema) > _TRIED_COLUMNS:
        largest = np.argsort(-np.bincount(target.codes), kind="stable")[:20]
        table = table.select(
            most_associated(table, target.codes[:, None] == largest, _TRIED_COLUMNS)
        )
    rows = np.arange(len(table))
    folds, everything = make_folds(table.rows, target, _FOLDS, seed), [(rows, rows)]
    # A column that fails on the rows that it was fitted to is spared the folds.
    found = (
        _try_column(table, j, target, everything) and _try_column(table, j, target, folds)
        for j in range(len(table.schema))
    )
    return sorted(filter(None, found), key=lambda giveaway: -giveaway.balanced_accuracy)
