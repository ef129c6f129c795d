"""Choosing the source for an input. A frame library is imported only if its frame is met."""

import sys
from typing import Any

from nanlearn.errors import InputError
from nanlearn.table.sources.base import Source


def open_source(data: Any) -> Source:
    """Wrap a pandas frame, a polars frame, or anything that NumPy can make a matrix of."""
    if isinstance(data, getattr(sys.modules.get("pandas"), "DataFrame", ())):
        from nanlearn.table.sources.pandas import PandasSource

        return PandasSource(data)
    polars = sys.modules.get("polars")
    if polars is not None and isinstance(data, polars.LazyFrame):
        raise InputError("A polars LazyFrame has no rows yet. Call .collect() on it first.")
    if polars is not None and isinstance(data, polars.DataFrame):
        from nanlearn.table.sources.polars import PolarsSource

        return PolarsSource(data)
    from nanlearn.table.sources.array import ArraySource

    return ArraySource(data)
