"""polars frames at the boundary. Both null and NaN are holes."""

from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from nanlearn.table.schema import Floats, Ints, Mask, Table
from nanlearn.table.source import Source, as_present, decode

# What polars makes of an empty column, whatever it is meant to hold.
_GUESSED = (pl.Null, pl.Float64, pl.String)


def _storage(dtype: Any) -> str:
    if dtype.is_numeric():
        return "integer" if dtype.is_integer() else "number"
    if isinstance(dtype, pl.Enum):
        return "ordered"
    return "date" if isinstance(dtype, pl.Date | pl.Datetime) else "object"


def _put(column: pl.Series, rows: Mask, cells: Any) -> pl.Series:
    """A column with `cells` at `rows`, in its own type wherever they fit it."""
    dtype = column.dtype
    if dtype.is_integer() and cells.dtype.kind == "f":
        cells = np.rint(cells)
    fills = pl.Series(cells.tolist() if cells.dtype == object else cells, strict=False)
    if isinstance(dtype, pl.Enum):
        fills = fills.cast(pl.String)
        dtype = pl.Enum(list(dict.fromkeys([*dtype.categories, *fills.unique().sort()])))
    elif rows.all() and dtype in _GUESSED and not (dtype.is_numeric() and fills.dtype.is_numeric()):
        return fills.alias(column.name)
    cast = fills.cast(dtype, strict=False)
    if cast.null_count():
        dtype, cast = fills.dtype, fills
    order = np.where(rows, len(column) + np.cumsum(rows) - 1, np.arange(len(column)))
    return pl.concat([column.cast(dtype), cast.alias(column.name)]).gather(order)


class PolarsSource(Source):
    """A polars frame. An `Enum` is an ordered category."""

    names: list[str]

    def __init__(self, data: pl.DataFrame) -> None:
        self.data = data
        self.names = data.columns

    @cached_property
    def _columns(self) -> list[pl.Series]:
        return self.data.get_columns()

    @cached_property
    def types(self) -> list[str]:
        return [_storage(dtype) for dtype in self.data.dtypes]

    def numbers(self, positions: list[int]) -> Floats:
        columns = [self._columns[position] for position in positions]
        floats = [c if c.dtype == pl.Float64 else c.cast(pl.Float64) for c in columns]
        return pl.DataFrame(floats).to_numpy(order="c").reshape(self.shape[0], len(positions))

    def dates(self, position: int) -> Any:
        return self._columns[position].to_numpy().astype("datetime64[us]")

    def factorize(self, position: int) -> tuple[Ints, list[Any]]:
        column = self._columns[position]
        if isinstance(column.dtype, pl.Enum):
            codes, distinct = column.to_physical(), column.dtype.categories
        elif column.null_count() == len(column):
            return np.full(len(column), -1), []
        else:
            column = column.cast(pl.String) if column.dtype == pl.Categorical else column
            column = column.fill_nan(None) if column.dtype.is_float() else column
            distinct = column.drop_nulls().unique()
            codes = column.replace_strict(distinct, pl.Series(range(len(distinct))), default=None)
        return codes.cast(pl.Int64).fill_null(-1).to_numpy(), distinct.to_list()

    def cells(self) -> Any:
        return self.data.rows()

    def fill(self, positions: list[int], holes: Mask, filled: Table) -> Any:
        schema, columns = filled.schema, {}
        for j in np.flatnonzero(holes.any(axis=0)).tolist():
            column, rows = self._columns[positions[j]], holes[:, j]
            cells = decode(filled.values[rows, j], schema, j)
            if column.dtype == pl.Float64 and cells.dtype.kind == "f":
                numbers = column.to_numpy(writable=True)
                numbers[rows] = cells
                columns[positions[j]] = pl.Series(column.name, numbers)
                continue
            if schema.levels[j]:
                cells = as_present(cells, self.factorize(positions[j])[1], schema, j)
            columns[positions[j]] = _put(column, rows, cells)
        return self._replace(columns)

    def recode(self, positions: list[int], coded: Table) -> Any:
        columns = {}
        for position, codes, levels in zip(
            positions, coded.values.T, coded.schema.levels, strict=True
        ):
            labels = pl.Series(self.names[position], levels, dtype=pl.Enum(levels))
            columns[position] = labels.gather(pl.Series(codes, nan_to_null=True).cast(pl.UInt32))
        return self._replace(columns)

    def blank(self, positions: list[int], cells: Mask) -> Any:
        rows = pl.Series(np.arange(self.shape[0]))
        return self._replace(
            {
                position: self._columns[position].gather(rows.set(pl.Series(hidden), None))
                for position, hidden in zip(positions, cells.T, strict=True)
            }
        )

    def select(self, positions: list[int]) -> Any:
        return pl.DataFrame([self._columns[position] for position in positions])

    def take(self, rows: Ints) -> Any:
        return self.data[rows]

    def _replace(self, columns: dict[int, pl.Series]) -> pl.DataFrame:
        return pl.DataFrame([columns.get(at, old) for at, old in enumerate(self._columns)])
