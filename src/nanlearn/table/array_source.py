"""NumPy arrays and nested lists at the boundary."""

from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import issparse

from nanlearn.errors import InputError
from nanlearn.table.schema import Floats, Ints, Mask, Table
from nanlearn.table.source import Source, decode


def factorize_cells(cells: Any) -> tuple[Ints, list[Any]]:
    """Codes (-1 for NaN, None, NA or NaT) and the distinct values of a column."""
    import pandas as pd

    try:
        codes, distinct = pd.factorize(cells)
    except TypeError as error:
        raise TypeError(f"Each cell's argument must be a string or a number: {error}") from error
    return codes.astype(np.int64, copy=False), distinct.tolist()


def _untext(text: Any) -> Any:
    """Undo what NumPy does to mixed rows, which is to make every cell a string."""
    cells = text.astype(str).astype(object)
    cells[np.isin(cells, ["nan", "None", ""])] = np.nan
    for column in cells.T:
        with suppress(ValueError):
            column[:] = column.astype(float)
    return cells


class ArraySource(Source):
    """A matrix of numbers, or of objects."""

    names = None

    def __init__(self, data: Any) -> None:
        if issparse(data):
            raise InputError(
                "A sparse matrix does not say whether an absent cell is 0 or missing. "
                "Pass dense data: X.toarray()."
            )
        array = np.asarray(data)
        if array.dtype.kind in "USO" and isinstance(data, list | tuple):
            array = np.array(data, dtype=object)
        if array.dtype.kind == "c":
            raise InputError("Complex data not supported.")
        if array.ndim != 2:
            raise InputError(
                f"Expected rows by columns, but got a {array.ndim}D array. Reshape your data: "
                "X.reshape(1, -1) for one row, or X.reshape(-1, 1) for one column."
            )
        if array.dtype.kind in "US":
            array = _untext(array)
        elif array.dtype.kind not in "fiub":
            array = array.astype(object, copy=False)
        if np.ma.is_masked(data):
            array = np.where(data.mask, np.nan, array)
        self.data = array

    @cached_property
    def types(self) -> list[str]:
        storage = {"i": "integer", "u": "integer", "b": "integer", "f": "number"}
        return [storage.get(self.data.dtype.kind, "object")] * self.shape[1]

    def numbers(self, positions: list[int]) -> Floats:
        whole = positions == list(range(self.shape[1]))
        return np.asarray(self.data if whole else self.select(positions), dtype=np.float64)

    def dates(self, position: int) -> Any:
        return self.data[:, position].astype("datetime64[us]")

    def factorize(self, position: int) -> tuple[Ints, list[Any]]:
        return factorize_cells(self.data[:, position])

    def cells(self) -> Any:
        return self.data.tolist()

    def fill(self, positions: list[int], holes: Mask, filled: Table) -> Any:
        schema = filled.schema
        text = any(isinstance(level, str) for levels in schema.levels for level in levels)
        result = self.data.astype(object if text else self.data.dtype)
        if not schema.codes and result.dtype != object and len(positions) == self.shape[1]:
            np.copyto(result, filled.values, where=holes, casting="unsafe")
            return result
        for j in np.flatnonzero(holes.any(axis=0)).tolist():
            rows = holes[:, j]
            result[rows, positions[j]] = decode(filled.values[rows, j], schema, j)
        return result

    def recode(self, positions: list[int], coded: Table) -> Any:
        result = self._holey_copy()
        result[:, positions] = coded.values
        return result

    def blank(self, positions: list[int], cells: Mask) -> Any:
        result = self._holey_copy()
        rows, columns = np.nonzero(cells)
        result[rows, np.asarray(positions, dtype=np.int64)[columns]] = np.nan
        return result

    def select(self, positions: list[int]) -> Any:
        return self.data.take(positions, axis=1)

    def take(self, rows: Ints) -> Any:
        return self.data[rows]

    def _holey_copy(self) -> Any:
        return self.data.astype(self.data.dtype if self.data.dtype.kind in "fO" else np.float64)
