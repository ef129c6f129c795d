"""How much a blend's predictions depend on each column."""

import numpy as np

from nanlearn.classify.auto.stacking import Blend
from nanlearn.engines.labelled import Labelled
from nanlearn.runtime.threads import blocks, thread_map
from nanlearn.table.arrays import Floats

# Bounds on the predictions that are spent, and the fewest rows for each column.
_FEWEST_TRIALS, _MOST_TRIALS, _FEWEST_ROWS = 3000, 50_000, 8
_BLOCK_ROWS = 1024


def column_importances(
    blend: Blend, values: Floats, labelled: Labelled, seed: int, n_jobs: int | None
) -> Floats:
    """The mean change in probability when a cell is swapped for another row's, for each column."""
    rng, columns = np.random.default_rng(seed), blend.features.columns
    trials = min(max(len(values), _FEWEST_TRIALS), _MOST_TRIALS)
    rows, sampled = labelled.sample(max(_FEWEST_ROWS, trials // len(columns)), rng)
    importances = np.zeros(values.shape[1])
    if not len(rows):
        return importances
    cells, weights = values[rows[:, None], columns], sampled.weights
    donors = values[rng.integers(len(values), size=len(rows))[:, None], columns]
    usual = blend(cells)

    def change(block: slice) -> Floats:
        swapped = np.arange(len(columns))[block, None, None] == np.arange(len(columns))
        proba = blend(np.where(swapped, donors, cells).reshape(-1, len(columns)))
        return np.abs(proba.reshape(-1, *usual.shape) - usual).sum(axis=2) @ weights

    parts = blocks(len(columns), max(1, _BLOCK_ROWS // len(rows)))
    importances[columns] = np.concatenate(thread_map(change, parts, n_jobs))
    return importances
