"""Parquet files."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from nanlearn.errors import InputError
from nanlearn.files.grid import Declared, Grid, as_text, contiguous
from nanlearn.files.limits import check_shape, check_unpacked
from nanlearn.files.request import Request

_BATCH_CELLS = 2_000_000


def _grid(table: pa.Table, first_row: int, whole: bool) -> Grid:
    columns, declared = table.columns, {}
    for j, column in enumerate(columns):
        kind = column.type
        if pa.types.is_dictionary(kind):
            levels = as_text(contiguous(column.unify_dictionaries()).dictionary).drop_null()
            declared[j] = Declared(tuple(dict.fromkeys(levels.to_pylist())), kind.ordered)
            columns[j] = column.cast(kind.value_type)
        if columns[j].type in (pa.large_string(), pa.string_view(), pa.null()):
            columns[j] = columns[j].cast(pa.string())
    # pandas stores a nameless index under a name of its own.
    header = ["" if name == "__index_level_0__" else name for name in table.column_names]
    lines = np.arange(first_row, first_row + len(table))
    return Grid(header, columns, lines, whole=whole, declared=declared)


def read_parquet(path: Path, request: Request) -> Iterator[Grid]:
    """The file's columns in their own types, in batches if the request allows."""
    try:
        with pq.ParquetFile(path, buffer_size=1 << 16, pre_buffer=False) as file:
            about = file.metadata
            rows, width = about.num_rows, about.num_columns
            check_shape(0 if request.streams else rows, width)
            groups = map(about.row_group, range(about.num_row_groups))
            check_unpacked(sum(group.total_byte_size for group in groups), path.stat().st_size)
            size = max(_BATCH_CELLS // max(width, 1), 1_000)
            if not request.streams or rows <= size:
                yield _grid(file.read(), 1, whole=True)
                return
            first_row = 1
            for batch in file.iter_batches(size):
                yield _grid(pa.Table.from_batches([batch]), first_row, whole=False)
                first_row += len(batch)
    except pa.ArrowException as error:
        raise InputError(f"it cannot be read as Parquet ({error}).") from None
