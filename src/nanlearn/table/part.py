"""Pieces of fitted state that a model file can hold, and the checks that loading runs on them."""

from typing import Any, ClassVar

import numpy as np

from nanlearn.errors import require


class Part:
    """Base for a dataclass of fitted state: `class Forest(Part, name="forest")`.

    A model file records `name` and the fields, so the class can move, but a change to the
    fields needs a step in `persistence/migrations.py`.
    """

    by_name: ClassVar[dict[str, type["Part"]]] = {}
    part_name: ClassVar[str]

    def __init_subclass__(cls, name: str, **options: Any) -> None:
        super().__init_subclass__(**options)
        if Part.by_name.setdefault(name, cls).__module__ != cls.__module__:
            raise TypeError(f"two parts are named {name!r}")
        cls.part_name = name

    def check(self) -> None:
        """Raise `ModelFileError` unless the fields are safe to hand to a kernel."""


def require_array(
    array: Any, what: str, dtype: Any, *shape: int | None, within: tuple[Any, Any] | None = None
) -> None:
    """Require a dtype, a shape (None is any length) and, given `within`, low <= array < high."""
    require(isinstance(array, np.ndarray) and array.dtype == dtype, what)
    require(array.ndim == len(shape), what)
    require(all(want in (None, got) for want, got in zip(shape, array.shape, strict=True)), what)
    if within is not None:
        require(np.all((within[0] <= array) & (array < within[1])), what)
