"""Redrawing a completed table's fills by an analysis model's likelihood."""

import numpy as np
from numpy.random import Generator

from nanlearn.impute.multiple.analysis import Analysis
from nanlearn.table.arrays import Floats, Mask
from nanlearn.table.table import Table

_SWEEPS, _CANDIDATES = 10, 20


def make_compatible(table: Table, missing: Mask, analysis: Analysis, rng: Generator) -> Floats:
    """Propose a linear prediction plus a residual, and choose among proposals by likelihood."""
    values, names, model = table.values, table.schema.names, None
    outcomes = np.array([names.index(name) for name in analysis.outcomes])
    for _ in range(_SWEEPS):
        model = analysis.drawn(table, rng, model)
        for column in map(names.index, analysis.covariates):
            rows, seen = np.flatnonzero(missing[:, column]), values[~missing[:, column], column]
            others = np.column_stack(
                [np.ones(len(values)), np.delete(values, [column, *outcomes], 1)]
            )
            fitted = others @ np.linalg.lstsq(others, values[:, column])[0]
            noise = rng.choice(values[:, column] - fitted, (len(rows), _CANDIDATES))
            seen = np.unique(seen)
            offers = seen[np.searchsorted((seen[1:] + seen[:-1]) / 2, fitted[rows, None] + noise)]
            offers[:, 0] = values[rows, column]
            cells = values[rows].repeat(_CANDIDATES, axis=0)
            cells[:, column] = offers.ravel()
            merit = model.log_likelihood(cells, rows.repeat(_CANDIDATES)).reshape(offers.shape)
            chosen = (merit + rng.gumbel(size=merit.shape)).argmax(axis=1)
            values[rows, column] = offers[np.arange(len(rows)), chosen]
        if len(rows := np.flatnonzero(missing[:, outcomes].any(axis=1))):
            at = np.ix_(rows, outcomes)
            drawn = model.draw_outcomes(values[rows], rows, rng)
            values[at] = np.where(missing[at], drawn, values[at])
    return values
