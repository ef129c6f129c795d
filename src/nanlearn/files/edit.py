"""A file's own cells with some filled or emptied, and the rest as they were typed."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nanlearn.files.cells.grid import Cells, Mask, as_text, contiguous, is_text
from nanlearn.files.infer.column import TypedColumn
from nanlearn.files.infer.dates import format_dates
from nanlearn.files.table_file import TableFile


def to_arrow(values: Any) -> pa.Array:
    """A pandas or NumPy column in Arrow, with null for each hole. Mixed objects become text."""
    try:
        cells = contiguous(pa.array(values, from_pandas=True))
    except (pa.ArrowInvalid, pa.ArrowTypeError, OverflowError):
        return pa.array([None if pd.isna(cell) else str(cell) for cell in values], pa.string())
    return cells.cast(pa.string()) if cells.type in (pa.large_string(), pa.null()) else cells


def _plain(cells: pa.Array) -> pa.Array:
    return cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells


def _as_typed(fills: Any, column: TypedColumn, decimal: str) -> pa.Array:
    """Fills as the file would have them typed."""
    if column.kind == "date":
        return format_dates(np.asarray(fills, "M8[us]"), column.date_style)
    texts = as_text(to_arrow(fills), column.decimal or decimal)
    if column.spellings:
        codes, levels = pd.factorize(fills)
        spelled = pa.array([column.spellings.get(level) for level in levels], pa.string())
        texts = pc.coalesce(spelled.take(codes), texts)
    return texts


def _has_word_levels(column: TypedColumn) -> bool:
    return column.kind == "categorical" and column.values.categories.dtype.kind not in "if"


def _in_own_type(cells: Cells, column: TypedColumn, whole: bool) -> Cells:
    """Typed cells as values, for a format that has types. Words keep their spelling."""
    values = column.values
    numbered = column.kind in ("id", "categorical") and not _has_word_levels(column)
    if column.verbatim or (numbered and not whole):
        return cells
    if column.kind in ("text", "id", "categorical") and not numbered:
        return pc.if_else(pa.array(pd.isna(values)), None, cells)
    typed = _plain(to_arrow(values))
    # A later batch may hold a fraction.
    return typed.cast(pa.float64()) if column.kind == "numeric" and not whole else typed


def _fill_stored(cells: Cells, column: TypedColumn, holes: Mask, fills: Any) -> Cells:
    """Stored values with fills, in their own type unless that cannot hold what may be filled."""
    new = _plain(to_arrow(fills))
    if _has_word_levels(column):
        new = as_text(new)
        cells = cells if pa.types.is_boolean(cells.type) else as_text(cells)
    elif column.kind == "date" and not pa.types.is_temporal(cells.type):
        cells = to_arrow(column.values)
    elif not pa.types.is_floating(cells.type) and column.values.dtype.kind == "f":
        cells = cells.cast(pa.float64(), safe=False)
    if not holes.any():
        return cells
    if pa.types.is_date(cells.type):
        new = pc.round_temporal(new, unit="day")
    try:
        new = new.cast(cells.type, safe=pa.types.is_integer(cells.type))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        common = pa.string() if is_text(new) else pa.float64()
        cells, new = cells.cast(common, safe=False), new.cast(common, safe=False)
    return pc.replace_with_mask(contiguous(cells), pa.array(holes), new)


def _as_category(cells: Cells, column: TypedColumn) -> Cells:
    """Cells as an Arrow category, with the column's levels first and in their order."""
    texts = contiguous(as_text(cells))
    levels = as_text(to_arrow(column.values.categories.to_numpy()))
    levels = pc.unique(pa.concat_arrays([levels, texts.drop_null()]))
    ordered = bool(column.values.ordered)
    return pa.DictionaryArray.from_arrays(pc.index_in(texts, levels), levels, ordered=ordered)


def _values(column: pd.Series) -> Any:
    return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array


def _changes(frame: Any, source: TableFile, what: str) -> dict[str, Any]:
    if frame is None:
        return {}
    if len(frame) != len(source.frame):
        raise ValueError(f"{what} has {len(frame)} rows, and the table has {len(source.frame)}.")
    return {name: _values(column) for name, column in frame.items() if name in source.places}


def edited_columns(source: TableFile, fills: Any, blank: Any, format: str) -> list[Cells]:
    """Every column of the source's grid, ready for a sink of this format."""
    grid, columns = source.grid, list(source.grid.columns)
    filled, blanked = _changes(fills, source, "fills"), _changes(blank, source, "blank")
    for name, place in source.places.items():
        column = source.columns[name]
        cells = columns[place] if column.typed is None else column.typed
        if format != "csv" and is_text(cells):
            cells = _in_own_type(cells, column, grid.whole)
        if name in filled and name not in source.ignored:
            holes = pd.isna(column.values) & ~pd.isna(filled[name])
            if not is_text(cells):
                cells = _fill_stored(cells, column, holes, filled[name][holes])
            elif holes.any():
                typed = _as_typed(filled[name][holes], column, source.decimal)
                cells = pc.replace_with_mask(contiguous(cells), pa.array(holes), typed)
        if name in blanked and (emptied := np.asarray(blanked[name], bool)).any():
            cells = pc.if_else(pa.array(emptied), pa.scalar(None, cells.type), cells)
        declared = place in grid.declared and format == "parquet"
        if column.kind == "categorical" and (format == "arff" or declared):
            cells = _as_category(cells, column)
        columns[place] = cells
    return columns
