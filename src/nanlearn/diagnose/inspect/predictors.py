"""Which columns tell whether another is missing.

Each column is turned into yes-or-no questions: is a number above each of its quartiles, is a
category each of its common levels. Every association is then a two-by-two table, which has an
exact test however rare the holes, and reads as a sentence.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.stats import hypergeom

from nanlearn.diagnose.inspect.patterns import SIGNIFICANCE, correlation
from nanlearn.engines.quantiles import SortedColumns
from nanlearn.runtime.threads import blocks
from nanlearn.table.arrays import Floats, Ints, Mask
from nanlearn.table.schema import level_text
from nanlearn.table.sources.base import decode
from nanlearn.table.table import Table

_LEVELS = 12
_BLOCK_CELLS = 1 << 21
_LEAST_CORRELATION = 0.1
_PER_COLUMN = 3


@dataclass(frozen=True)
class Predictor:
    """`column` is missing in a `share` of the rows where `predictor` meets `condition`.

    `share_otherwise` is for the other rows in which the predictor is observed. `p_value` is
    Fisher's, times the number of tests made.
    """

    column: str
    predictor: str
    condition: str
    share: float
    share_otherwise: float
    p_value: float


def _questions(table: Table) -> tuple[Ints, Floats]:
    """Each question's column, and its level or the number that it compares with."""
    numbers = np.flatnonzero(~table.schema.categorical)
    ordered = SortedColumns(table.values[:, numbers])
    quartiles = ordered.quantiles([0.25, 0.5, 0.75], np.floor)
    # A mostly tied column, such as a flag that is nearly always 1, is split below its top value.
    top = ordered.quantiles([1.0])
    below_top = np.fmax.reduce(np.where(ordered.cells < top, ordered.cells, np.nan), axis=0)
    quartiles = np.minimum(quartiles, below_top)
    distinct = (np.diff(quartiles, axis=0, prepend=np.inf) != 0) & ~np.isnan(quartiles)
    columns, cuts = [numbers[np.nonzero(distinct)[1]]], [quartiles[distinct]]
    for j in np.flatnonzero(table.schema.categorical).tolist():
        counts = table.summary.level_counts[j]
        cuts.append(np.argsort(-counts, kind="stable")[: 1 if len(counts) == 2 else _LEVELS])
        columns.append(np.full(len(cuts[-1]), j))
    return np.concatenate(columns), np.concatenate(cuts)


def _cross(table: Table, columns: Ints, cuts: Floats, events: Mask) -> NDArray[np.float32]:
    """For each event and question, among rows that can answer: both, event, yes, and all."""
    marks = np.column_stack([events, np.ones(len(table))]).T.astype(np.float32)
    counts = np.empty((4, events.shape[1], len(columns)), dtype=np.float32)
    for part in blocks(len(columns), 1 + _BLOCK_CELLS // len(table)):
        cells = table.values.take(columns[part], axis=1)
        levels = table.schema.categorical[columns[part]]
        yes = marks @ np.where(levels, cells == cuts[part], cells > cuts[part]).astype(np.float32)
        seen = marks @ (cells == cells).astype(np.float32)
        for total, found in zip(counts, (yes[:-1], seen[:-1], yes[-1], seen[-1]), strict=True):
            total[:, part] = found
    return counts


def most_associated(table: Table, events: Mask, most: int) -> Ints:
    """The columns whose values or holes go most with any of the events."""
    columns, cuts = _questions(table)
    marks, holes = events.astype(np.float32), np.isnan(table.values).astype(np.float32)
    by_holes = correlation(marks.T @ holes, marks.sum(0)[:, None], holes.sum(0), len(table))
    by_values = correlation(*_cross(table, columns, cuts, events))
    strength = np.abs(by_holes).max(axis=0)
    np.maximum.at(strength, columns, np.abs(by_values).max(axis=0))
    return np.sort(np.argsort(-strength, kind="stable")[:most])


def _condition(table: Table, column: int, cut: float, holds: bool) -> str:
    schema = table.schema
    value = decode(np.array([cut]), schema, column)[0]
    if schema.kinds[column] == "date":
        return f"is {'after' if holds else 'no later than'} {value.astype('datetime64[D]')}"
    if not schema.levels[column]:
        return f"is {'above' if holds else 'at most'} {value:g}"
    if not holds and len(schema.levels[column]) == 2:
        value, holds = schema.levels[column][1 - int(cut)], True
    return f"is {'' if holds else 'not '}{level_text(value)!r}"


def predictors_of_holes(table: Table, holes: Mask, names: list[str]) -> list[Predictor]:
    """For each named column of `holes`, the columns of `table` that tell most. Strongest first."""
    columns, cuts = _questions(table)
    counts = _cross(table, columns, cuts, holes)
    found = []
    for event, name in enumerate(names):
        strength = correlation(*counts[:, event])
        order = np.argsort(-np.abs(strength) * np.sqrt(counts[3, event]), kind="stable")[:50]
        best = np.sort(np.unique(columns[order], return_index=True)[1])[:_PER_COLUMN]
        for k in order[best][np.abs(strength[order[best]]) >= _LEAST_CORRELATION]:
            both, lacking, yes, rows = map(int, counts[:, event, k])
            if strength[k] < 0:
                both, yes = lacking - both, rows - yes
            p = float(2 * hypergeom.sf(both - 1, rows, lacking, yes) * counts[0].size)
            if p < SIGNIFICANCE:
                column = int(columns[k])
                condition = _condition(table, column, cuts[k], strength[k] > 0)
                shares = both / yes, (lacking - both) / (rows - yes)
                predictor = Predictor(name, table.schema.names[column], condition, *shares, p)
                found.append((-abs(strength[k]) * np.sqrt(rows), predictor))
    return [predictor for _, predictor in sorted(found, key=lambda pair: pair[0])]
