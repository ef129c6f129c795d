"""Class labels, and the weights and groups that travel with them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.utils.validation import column_or_1d

from nanlearn.errors import InputError, warn
from nanlearn.table.array_source import factorize_cells
from nanlearn.table.schema import Floats, Ints, Mask, Table, level_text


@dataclass(frozen=True, eq=False)
class Target:
    """For each row, the code of its class in `classes`, and maybe a weight and a group.

    Every estimator takes a `Target` in place of `y`. A subset of rows keeps all the classes,
    so some may have no rows; a code of -1 is a row without a label.
    """

    codes: Ints
    classes: Any
    weights: Floats | None = None
    groups: Ints | None = None

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def n_classes(self) -> int:
        """How many classes there are."""
        return len(self.classes)

    @property
    def n_groups(self) -> int | None:
        """How many groups there are, if the rows have groups."""
        return None if self.groups is None else len(np.unique(self.groups))

    def class_counts(self) -> dict[str, int]:
        """How many rows each class has, by its label as text. Every row must have one."""
        counts = np.bincount(self.codes, minlength=self.n_classes).tolist()
        return dict(zip(map(level_text, self.classes.tolist()), counts, strict=True))

    def take(self, rows: Any) -> "Target":
        """These rows."""
        weights, groups = (None if a is None else a[rows] for a in (self.weights, self.groups))
        return Target(self.codes[rows], self.classes, weights, groups)


def _vector(values: Any, name: str, rows: int, warn_column: bool = False) -> Any:
    """One value a row, as something that pandas can factorize without losing its type."""
    if getattr(values, "ndim", None) == 1 and hasattr(values, "iloc"):
        vector = values
    else:
        vector = np.asarray(values)
        if vector.dtype.kind in "US" and isinstance(values, list | tuple):
            vector = np.array(values, dtype=object)  # Or NaN would become the word "nan".
        if hasattr(values, "null_count") and vector.ndim == 1 and values.null_count():
            vector = np.array(values.to_list(), dtype=object)  # Or integers would become floats.
        if vector.ndim == 2 and vector.shape[1] == 1:
            vector = column_or_1d(vector, warn=warn_column)
    if vector.shape != (rows,):
        raise InputError(
            f"{name} should be a 1d array with a value for each of the {rows} rows, "
            f"but has shape {vector.shape}."
        )
    return vector


def encode_labels(y: Any, rows: int) -> tuple[Ints, Any]:
    """Codes (-1 without a label) and the sorted classes."""
    codes, distinct = factorize_cells(_vector(y, "y", rows, warn_column=True))
    if len({isinstance(label, str) for label in distinct}) > 1:
        raise InputError("The labels mix numbers and text. Make them all one or the other.")
    if any(isinstance(label, float) and not label.is_integer() for label in distinct):
        raise InputError(
            "Unknown label type: continuous. nanlearn predicts classes, but the labels are "
            "fractional or infinite numbers. Group them into classes, or name another column."
        )
    text = bool(distinct) and isinstance(distinct[0], str)
    classes = np.array(distinct, dtype=object if text else None)
    order = np.argsort(classes)
    return np.append(np.argsort(order), -1)[codes], classes[order]


def encode_groups(groups: Any, rows: int) -> Ints:
    """A code for each group. A row without a group is a group of its own."""
    codes, distinct = factorize_cells(_vector(groups, "groups", rows))
    return np.where(codes < 0, len(distinct) + np.cumsum(codes < 0) - 1, codes)


def make_target(y: Any, rows: int, sample_weight: Any = None, groups: Any = None) -> Target:
    """Check and encode what a user passed to `fit`."""
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    target = y if isinstance(y, Target) else Target(*encode_labels(y, rows))
    if groups is not None:
        target = replace(target, groups=encode_groups(groups, rows))
    if sample_weight is not None:
        weights = np.array(_vector(sample_weight, "sample_weight", rows), dtype=np.float64)
        if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
            raise InputError("sample_weight must be finite, not negative, and not all zero.")
        target = replace(target, weights=weights)
    return target


def usable_rows(target: Target, one_class: bool = False) -> Mask:
    """The rows that a supervised method can learn from: those with a label and some weight."""
    usable = target.codes >= 0
    if not usable.any():
        raise InputError("No row has a label: y is all NaN or missing.")
    if not usable.all():
        warn(f"Left out {np.count_nonzero(~usable):,} row(s) that have no label.")
    if target.n_classes < 2 and not one_class:
        raise InputError(
            f"The labels hold only one class, {str(target.classes[0])!r}. "
            "At least two are needed: check that the right column is the label."
        )
    return usable if target.weights is None else usable & (target.weights > 0)


def labelled_rows(
    table: Table, y: Any, sample_weight: Any = None, groups: Any = None
) -> tuple[Table, Target]:
    """The usable rows of a table, and their target."""
    target = make_target(y, len(table), sample_weight, groups)
    usable = usable_rows(target, one_class=isinstance(y, Target))
    return (table, target) if usable.all() else (table.take(usable), target.take(usable))
