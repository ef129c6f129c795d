"""Learning a schema from training data."""

import datetime
from collections import Counter
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from nanlearn.errors import InputError, column_named, listing, warn
from nanlearn.table.identifiers import never_repeats
from nanlearn.table.schema import Schema, plain_level
from nanlearn.table.sources.base import NUMBER_TYPES, Source


def column_names(source: Source) -> list[str]:
    """The source's names, or x0, x1 and so on. A repeated name is refused."""
    if source.names is None:
        return [f"x{j}" for j in range(source.shape[1])]
    if len(set(source.names)) < len(source.names):
        repeated = [name for name, count in Counter(source.names).items() if count > 1]
        raise InputError(f"More than one column is named {listing(repeated)}. Rename them.")
    return source.names


def find_columns(chosen: Any, names: list[str], setting: str) -> list[int]:
    """The positions of columns that a user gave as names, positions or a boolean mask."""
    if chosen is None:
        return []
    items: list[Any] = [chosen] if isinstance(chosen, str | Integral) else list(chosen)
    if len(items) == len(names) and all(isinstance(item, bool | np.bool_) for item in items):
        return np.flatnonzero(items).tolist()
    by_name = {name: j for j, name in enumerate(names)}
    positions = []
    for item in items:
        if isinstance(item, Integral) and -len(names) <= int(item) < len(names):
            positions.append(int(item) % len(names))
        else:
            positions.append(by_name[column_named(item, by_name, setting)])
    return positions


def _describe(source: Source, position: int, marked: bool) -> tuple[str, tuple[Any, ...], bool]:
    """A column's kind, its levels, and whether it is a different word in every row."""
    storage = source.types[position]
    if storage in (*NUMBER_TYPES, "date") and not marked:
        return storage, (), False
    codes, distinct = source.factorize(position)
    if not distinct:
        return "empty", (), False
    if storage == "object" and not marked:
        if all(isinstance(cell, datetime.date | np.datetime64) for cell in distinct):
            return "date", (), False
        if all(isinstance(cell, Real | Decimal) and type(cell) is not bool for cell in distinct):
            whole = all(isinstance(cell, Integral) for cell in distinct)
            return "integer" if whole else "number", (), False
    levels = list(dict.fromkeys(map(plain_level, distinct)))
    if storage == "ordered":
        return "ordinal", tuple(levels), False
    if storage != "category":
        levels.sort(key=lambda level: (isinstance(level, str), level))
    unique = never_repeats(len(levels), int(np.count_nonzero(codes >= 0)))
    return "nominal", tuple(levels), unique and not marked


def learn_schema(
    source: Source, categorical: Any, drop_identifiers: bool
) -> tuple[Schema, list[int]]:
    """The schema of the columns that a model may use, and their positions in the source."""
    for size, unit in zip(source.shape, ("sample", "feature"), strict=True):
        if size == 0:
            raise InputError(
                f"The table has no {'rows' if unit == 'sample' else 'columns'}: "
                f"0 {unit}(s) (shape={source.shape}) while a minimum of 1 is required."
            )
    names = column_names(source)
    marked = set(find_columns(categorical, names, "categorical"))
    ignored = set(source.ignored)
    described = {
        position: _describe(source, position, position in marked)
        for position, name in enumerate(names)
        if name not in ignored or position in marked
    }
    positions = [j for j, column in described.items() if not (drop_identifiers and column[2])]
    if len(positions) < len(names):
        left_out = [names[j] for j in sorted(set(range(len(names))).difference(positions))]
        if not positions:
            raise InputError(f"No column is left to learn from without {listing(left_out)}.")
        warn(f"Left out of the model as identifiers, free text or dropped: {listing(left_out)}.")
    schema = Schema(
        tuple(names[j] for j in positions),
        tuple(described[j][0] for j in positions),
        tuple(described[j][1] for j in positions),
    )
    return schema, positions
