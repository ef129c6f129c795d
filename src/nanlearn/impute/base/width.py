"""Refusing a table that is too wide for a method whose cost is quadratic in columns."""

from nanlearn.errors import InputError


def refuse_wide(imputer: object, width: int, most: int) -> None:
    """Raise at once if `width` is over `most`, and name methods that fit."""
    if width > most:
        raise InputError(
            f"{type(imputer).__name__} models every column from all the others, so it takes at "
            f"most {most:,} columns, and this table makes {width:,}. Use auto, knn, ppca or lls."
        )
