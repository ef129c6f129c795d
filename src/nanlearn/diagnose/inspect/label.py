"""What gives the label away: single columns, and the holes alone. Both are cross-validated."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import binom, norm
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from nanlearn.diagnose.inspect.patterns import most_missing
from nanlearn.diagnose.inspect.predictors import most_associated
from nanlearn.diagnose.inspect.survey import Survey
from nanlearn.errors import InputError
from nanlearn.evaluate.metrics import mean_recall
from nanlearn.table.arrays import Floats, Ints, Mask
from nanlearn.table.folds import Folds, make_folds
from nanlearn.table.rows import Rows
from nanlearn.table.sampling import sample_positions, thin_classes
from nanlearn.table.schema import level_text, plain_level
from nanlearn.table.sources.base import Source
from nanlearn.table.table import Table
from nanlearn.table.target import Target
from nanlearn.table.vectors import describe_rows

_GIVEAWAY_SCORE = 0.95
_FOLDS = 5
_MOST_CLASSES = 200
_MOST_ROWS = 5_000
_TRIED_COLUMNS = 60
_HOLE_COLUMNS = 200
_LEAST_CLASS_ROWS = 5
_LEAST_OBSERVED = 30


@dataclass(frozen=True)
class Giveaway:
    """A column that predicts the label alone: in all rows, or in those where it is observed."""

    column: str
    balanced_accuracy: float
    only_where_observed: bool


@dataclass(frozen=True)
class HolesAlone:
    """The scores of a model that sees only which cells are missing, and those of guessing.

    `p_value` is for doing no better than the majority class, on either score.
    """

    accuracy: float
    majority_accuracy: float
    balanced_accuracy: float
    chance_balanced_accuracy: float
    p_value: float


@dataclass(frozen=True)
class Label:
    """The label's column: its classes, largest first, and what gives them away."""

    name: str
    class_counts: dict[str, int]
    unlabelled_rows: int
    giveaways: list[Giveaway]
    holes_alone: HolesAlone | None


def _balanced_accuracy(codes: Ints, predicted: Ints) -> float:
    """The mean recall of the classes with enough rows to tell; 0 unless there are two."""
    ample = np.flatnonzero(np.bincount(codes) >= _LEAST_CLASS_ROWS).tolist()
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
    if (score := _balanced_accuracy(target.codes, predicted)) >= _GIVEAWAY_SCORE:
        return Giveaway(name, score, only_where_observed=False)
    seen = ~np.isnan(cells)
    if seen.sum() < _LEAST_OBSERVED:
        return None
    score = _balanced_accuracy(target.codes[seen], predicted[seen])
    return Giveaway(name, score, only_where_observed=True) if score >= _GIVEAWAY_SCORE else None


def _thinned(target: Target, seed: int) -> Ints:
    """A few thousand rows, taken from the large classes so that rare ones stay."""
    most = max(_MOST_ROWS // target.n_classes, 4 * _LEAST_CLASS_ROWS)
    rates = most / np.bincount(target.codes)
    return thin_classes(target.codes, rates, np.random.default_rng(seed))[0]


def _giveaways(table: Table, target: Target, seed: int) -> list[Giveaway]:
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


def _holes_alone(holes: Mask, rows: Rows, target: Target, seed: int) -> HolesAlone | None:
    """Logistic regression on the missingness indicators, or None with nothing to learn from."""
    columns = most_missing(holes.sum(axis=0), len(holes), _HOLE_COLUMNS)
    codes, sizes = target.codes, np.bincount(target.codes, minlength=target.n_classes)
    ample = sizes >= _LEAST_CLASS_ROWS
    if not len(columns) or ample.sum() < 2 or rows.n_units < 2:
        return None
    marks = holes[:, columns].astype(np.float64)
    likeliest, evened = np.empty((2, len(codes)), dtype=np.int64)
    for training, test in make_folds(rows, target, _FOLDS, seed):
        present, counts = np.unique(codes[training], return_counts=True)
        proba = np.ones((len(test), 1))
        if len(present) > 1:
            model = LogisticRegression(tol=1e-3, max_iter=500).fit(marks[training], codes[training])
            proba = model.predict_proba(marks[test])
        likeliest[test] = present[proba.argmax(axis=1)]
        # Dividing by the class shares gives the decision that is best for balanced accuracy.
        evened[test] = present[(proba / counts).argmax(axis=1)]
    hits, majority = np.count_nonzero(likeliest == codes), float(sizes.max() / len(codes))
    balanced, chance = _balanced_accuracy(codes, evened), float(1 / ample.sum())
    spread = np.sqrt(chance * (1 - chance) * np.sum(1 / sizes[ample])) * chance
    p = min(binom.sf(hits - 1, len(codes), majority), norm.sf((balanced - chance) / spread))
    return HolesAlone(hits / len(codes), majority, balanced, chance, float(min(1.0, 2 * p)))


def _read_label(seen: Survey, source: Source, position: int) -> Target:
    name = seen.names[position]
    codes, distinct = source.factorize(position)
    present = np.flatnonzero(np.bincount(codes[codes >= 0], minlength=len(distinct)))
    if not len(present):
        raise InputError(f"The label {name!r} is missing in every row. Name another column.")
    fractional = any(isinstance(v, float) and not v.is_integer() for v in distinct[:1000])
    if len(present) > _MOST_CLASSES or fractional:
        raise InputError(
            f"The label {name!r} has {len(present):,} different "
            f"{'fractional numbers' if fractional else 'values'}, but a label is one of a few "
            "classes. Group its values into classes, or name another column."
        )
    classes = np.array([level_text(plain_level(distinct[k])) for k in present], dtype=object)
    return Target(np.where(codes < 0, -1, np.searchsorted(present, codes)), classes)


def study_label(seen: Survey, source: Source, position: int, groups: Any, seed: int) -> Label:
    """Count the classes of the column at `position`, and try to predict them by shortcuts."""
    target = _read_label(seen, source, position)
    labelled = np.flatnonzero(target.codes >= 0)
    rows = describe_rows(Rows(len(target)), groups).take(labelled)
    target = target.take(labelled)
    sizes = np.bincount(target.codes)
    others = np.flatnonzero(seen.positions != position)
    even = _thinned(target, seed)
    # Accuracy needs the classes in their true shares, so this sample is a plain one.
    plain = sample_positions(len(target), 10 * _MOST_ROWS // max(2, target.n_classes), seed)
    holes = seen.holes[np.ix_(labelled[plain], seen.positions[others])]
    thinned = seen.finite(labelled[even]).select(others).with_rows(rows.take(even))
    return Label(
        seen.names[position],
        {target.classes[k]: int(sizes[k]) for k in np.argsort(-sizes, kind="stable")},
        len(seen.holes) - len(labelled),
        _giveaways(thinned, target.take(even), seed),
        _holes_alone(holes, rows.take(plain), target.take(plain), seed),
    )
