"""pandas frames at the boundary."""

from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from nanlearn.errors import InputError
from nanlearn.table.array_source import factorize_cells
from nanlearn.table.schema import Floats, Ints, Mask, Table
from nanlearn.table.source import Source, as_present, decode

_STORAGE = {"f": "number", "i": "integer", "u": "integer", "M": "date"}
_PLAIN = ("number", "integer", "empty")


def _storage(dtype: Any) -> str:
    if isinstance(dtype, pd.CategoricalDtype):
        return "ordered" if dtype.ordered else "category"
    if dtype.kind == "c":
        raise InputError("Complex data not supported.")
    return _STORAGE.get(dtype.kind, "object")


def _put(column: pd.Series, rows: Mask, cells: Any) -> Any:
    """A column's values with `cells` at `rows`, in its own type wherever they fit it."""
    dtype, array = column.dtype, column.array.copy()
    if isinstance(dtype, pd.CategoricalDtype):
        new = [cell for cell in pd.unique(cells) if cell not in dtype.categories]
        array = array.add_categories(new) if new else array
    elif dtype.kind == "M" and cells.dtype.kind == "M" and column.dt.tz is not None:
        cells = pd.DatetimeIndex(cells, tz="UTC")
    elif dtype.kind in "fiu" and cells.dtype == object:
        with suppress(ValueError):
            cells = cells if rows.all() and type(cells[0]) in (bool, str) else cells.astype(float)
    if dtype.kind == "f" and cells.dtype.kind == "f":
        cells = cells.astype(getattr(dtype, "numpy_dtype", dtype))
    elif dtype.kind in "iu" and cells.dtype.kind == "f":
        cells = np.rint(cells)
    elif dtype.kind in "fiu":  # An empty column is typed as numbers, whatever it is meant to hold.
        array = column.to_numpy(dtype=object, copy=True)
    try:
        array[rows] = cells
    except (TypeError, ValueError, OverflowError):
        array = column.to_numpy(dtype=object, copy=True)
        array[rows] = cells
    return array


class PandasSource(Source):
    """A pandas frame.

    As `read_table` sets them, `attrs["ignored_columns"]` names columns that models leave out, and
    `attrs["group_column"]` an identifier that repeats.
    """

    def __init__(self, data: pd.DataFrame) -> None:
        self.data = data
        self.names = [str(name) for name in data.columns.tolist()]
        self.ignored = data.attrs.get("ignored_columns", ())

    def own_groups(self) -> Any:
        name = self.data.attrs.get("group_column")
        return None if name is None else self.data.get(name)

    @cached_property
    def _dtypes(self) -> list[Any]:
        return self.data.dtypes.tolist()

    @cached_property
    def types(self) -> list[str]:
        return [_storage(dtype) for dtype in self._dtypes]

    def numbers(self, positions: list[int]) -> Floats:
        whole = positions == list(range(self.shape[1]))
        frame = self.data if whole else self.select(positions)
        if all(isinstance(self._dtypes[position], np.dtype) for position in positions):
            return frame.to_numpy(dtype=np.float64)
        return frame.to_numpy(dtype=np.float64, na_value=np.nan)

    def dates(self, position: int) -> Any:
        moments = pd.to_datetime(self.data.iloc[:, position], utc=True)
        return moments.dt.tz_localize(None).to_numpy("datetime64[us]")

    def factorize(self, position: int) -> tuple[Ints, list[Any]]:
        column = self.data.iloc[:, position]
        if isinstance(column.dtype, pd.CategoricalDtype):
            return column.array.codes, column.dtype.categories.tolist()
        return factorize_cells(column)

    def cells(self) -> Any:
        return self.data.to_numpy(dtype=object).tolist()

    def fill(self, positions: list[int], holes: Mask, filled: Table) -> Any:
        schema = filled.schema
        holey = np.flatnonzero(holes.any(axis=0)).tolist()
        plain = {j for j in holey if self._is_float(positions[j]) and schema.kinds[j] in _PLAIN}
        floats = sorted(plain)
        block = self.numbers([positions[j] for j in floats])
        block = np.where(holes[:, floats], filled.values[:, floats], block)
        columns = {}
        for j in (j for j in holey if j not in plain):
            position, rows = positions[j], holes[:, j]
            cells = decode(filled.values[rows, j], schema, j)
            if schema.levels[j]:
                cells = as_present(cells, self.factorize(position)[1], schema, j)
            columns[position] = _put(self.data.iloc[:, position], rows, cells)
        return self._replace(columns, [positions[j] for j in floats], block)

    def recode(self, positions: list[int], coded: Table) -> Any:
        codes = np.nan_to_num(coded.values, nan=-1).astype(np.int64)
        return self._replace(
            {
                position: pd.Categorical.from_codes(codes[:, j], list(levels), ordered=True)
                for j, (position, levels) in enumerate(
                    zip(positions, coded.schema.levels, strict=True)
                )
            }
        )

    def blank(self, positions: list[int], cells: Mask) -> Any:
        floats = [j for j, position in enumerate(positions) if self._is_float(position)]
        at = [positions[j] for j in floats]
        columns = {}
        for j, position in enumerate(positions):
            if not self._is_float(position) and cells[:, j].any():
                column = self.data.iloc[:, position]
                column = column.convert_dtypes() if column.dtype.kind in "iub" else column
                columns[position] = column.mask(cells[:, j]).array
        return self._replace(columns, at, np.where(cells[:, floats], np.nan, self.numbers(at)))

    def select(self, positions: list[int]) -> Any:
        return self.data.take(positions, axis=1)

    def take(self, rows: Ints) -> Any:
        return self.data.take(rows)

    def _is_float(self, position: int) -> bool:
        return isinstance(self._dtypes[position], np.dtypes.Float64DType)

    def _replace(
        self, columns: dict[int, Any], floats: list[int] | None = None, block: Floats | None = None
    ) -> pd.DataFrame:
        """A copy with other values in some columns. Floats, maybe thousands, are one block."""
        floats = floats or []
        kept = sorted(set(range(self.shape[1])).difference(columns, floats))
        typed = {at: pd.Series(cells, dtype=cells.dtype) for at, cells in columns.items()}
        pieces = [
            self.select(kept).reset_index(drop=True),
            pd.DataFrame(typed, copy=False),
            pd.DataFrame(block if floats else None, copy=False),
        ]
        result = pd.concat([piece for piece in pieces if piece.shape[1]], axis=1, ignore_index=True)
        result = result.take(np.argsort([*kept, *columns, *floats]), axis=1)
        result.index, result.columns, result.attrs = (
            self.data.index,
            self.data.columns,
            self.data.attrs,
        )
        return result
