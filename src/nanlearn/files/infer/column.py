"""One column, once its kind is known."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from nanlearn.files.cells.grid import Cells, Floats


@dataclass(slots=True)
class TypedColumn:
    """A column's kind and values, and what is needed to write new values as the file would.

    `typed` replaces the grid's cells in outputs: value labels stand in for their codes.
    `verbatim` marks cells that say more than their values do, such as `<0.1`.
    """

    kind: str
    values: Any
    decimal: str | None = None
    date_style: str = "%Y-%m-%d"
    spellings: dict[Any, str] = field(default_factory=dict)
    typed: Cells | None = None
    verbatim: bool = False


def number_values(numbers: Floats, whole: bool) -> Any:
    """Numbers as float64, or if whole as int64, or Int64 where they have holes."""
    if not whole:
        return np.require(numbers, requirements="W")  # Arrow's own memory is read-only.
    holes = np.isnan(numbers)
    if not holes.any():
        return numbers.astype(np.int64)
    return pd.arrays.IntegerArray(np.where(holes, 0, numbers).astype(np.int64), holes)
