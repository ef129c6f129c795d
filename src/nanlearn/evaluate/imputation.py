"""Filling a whole table for people, and saying how far the fills can be trusted."""

from dataclasses import dataclass
from typing import Any

from nanlearn.evaluate.display import Displayable

_BINS = 24
_LEVELS = 12
_PLOTTED_COLUMNS = 24
_HIDDEN_SHARE = 0.1


@dataclass(frozen=True)
class Distribution:
    """Counts of a column's observed and filled cells: by `levels`, or else between `edges`."""

    observed: list[int]
    filled: list[int]
    levels: list[str] | None = None
    edges: list[float] | None = None


@dataclass(frozen=True)
class FilledColumn:
    """One column that had holes.

    The errors are an RMSE in the column's units or a category's error rate, measured on hidden
    observed cells: the method's, and that of the mean or mode. None means not measured.
    """

    name: str
    kind: str
    missing: int
    filled: int
    expected_error: float | None
    baseline_error: float | None


@dataclass(frozen=True)
class Imputation(Displayable):
    """What `nanlearn impute` did. It holds summaries, and no rows.

    `columns` come most missing first, and `distributions` covers the first few of them.
    """

    method: str
    rows: int
    columns: list[FilledColumn]
    distributions: dict[str, Distribution]
    target: str | None = None
    used_label: bool = False
    draws: int | None = None
    seed: int | None = None

    def to_dict(self) -> dict[str, Any]:
        plain = {name: value for name, value in vars(self).items() if name != "distributions"}
        return plain | {
            "missing_cells": sum(column.missing for column in self.columns),
            "filled_cells": sum(column.filled for column in self.columns),
            "columns": [vars(column) for column in self.columns],
        }
