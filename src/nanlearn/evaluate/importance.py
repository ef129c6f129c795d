"""How much a model leans on each column, measured on held-out rows."""

from typing import Any

import numpy as np

from nanlearn.engines.separation import class_separation
from nanlearn.evaluate.metrics import log_losses
from nanlearn.table.arrays import Floats, Ints
from nanlearn.table.sampling import sample_positions
from nanlearn.table.table import Table
from nanlearn.table.target import Target

MOST_COLUMNS = 30
_MOST_ROWS = 2_000
# A tree's probability of exactly 0 would otherwise let one row decide a column's cost.
_FLOOR = 1e-3


def _candidates(model: Any, table: Table, target: Target) -> Ints:
    """The columns worth measuring: by the model's own ranking, or else by class separation."""
    strength = getattr(model, "feature_importances_", ())
    if len(strength) != len(table.schema):
        rows = sample_positions(len(table), _MOST_ROWS)
        strength = class_separation(table.take(rows), target.codes[rows])
    return np.argsort(-np.asarray(strength), kind="stable")[:MOST_COLUMNS]


def _loss(model: Any, table: Table, codes: Ints) -> float:
    return float(log_losses(codes, model.predict_proba(table), _FLOOR).sum())


def column_costs(
    model: Any, folds: list[tuple[Any, Ints]], table: Table, target: Target, seed: int
) -> tuple[dict[str, float], dict[str, float]]:
    """By column, largest first: the rise in log loss when it is shuffled, and when it is missing.

    `folds` pairs each fold's model with the rows that it did not see.
    """
    rng, columns = np.random.default_rng(seed), _candidates(model, table, target)
    rises, count = np.zeros((2, len(columns))), 0
    for fold_model, test in folds:
        rows = rng.permutation(test)[:_MOST_ROWS]
        held, codes = table.take(rows), target.codes[rows]
        rises -= _loss(fold_model, held, codes)
        count += len(rows)
        for k, column in enumerate(columns):
            kept = held.values[:, column].copy()
            for kind, cells in enumerate((rng.permutation(kept), np.full_like(kept, np.nan))):
                held.values[:, column] = cells
                rises[kind, k] += _loss(fold_model, held, codes)
            held.values[:, column] = kept

    def ranked(rise: Floats) -> dict[str, float]:
        order = np.argsort(-rise, kind="stable")
        return {table.schema.names[columns[k]]: float(rise[k] / count) for k in order}

    return ranked(rises[0]), ranked(rises[1])
