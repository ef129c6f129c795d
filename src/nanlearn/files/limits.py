"""Limits on what is read, so that a damaged or hostile file cannot exhaust memory."""

from nanlearn.errors import InputError

MAX_COLUMNS = 1_000_000
MAX_CELL_LENGTH = 131_072  # The csv module's own limit, which is global and so left alone.
MAX_LINE_LENGTH = 32_000_000
MAX_CELLS = 500_000_000
MAX_SHEET_CELLS = 30_000_000  # Workbooks and ARFF files pass through Python objects.
FREE_UNPACKED_BYTES = 128_000_000
MAX_UNPACKED_RATIO = 200


def check_shape(rows: int, columns: int, most_cells: int = MAX_CELLS) -> None:
    """Refuse a table with too many columns or cells."""
    if columns > MAX_COLUMNS:
        raise InputError(
            f"it has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. Keep fewer columns."
        )
    if rows * columns > most_cells:
        raise InputError(
            f"it spans at least {rows:,} rows by {columns:,} columns, and the limit for this "
            f"format is {most_cells:,} cells. Split it, or delete stray cells far from the table."
        )


def check_unpacked(unpacked: int, packed: int) -> None:
    """Refuse a large file that unpacks to far more than any real table does."""
    if unpacked > max(FREE_UNPACKED_BYTES, MAX_UNPACKED_RATIO * packed):
        raise InputError(
            f"it unpacks to over {FREE_UNPACKED_BYTES // 10**6} MB and over {MAX_UNPACKED_RATIO} "
            "times its size, which is the limit. If you trust it, save it as uncompressed CSV."
        )


def check_cell_length(longest: int) -> None:
    """Refuse a cell that is too long."""
    if longest > MAX_CELL_LENGTH:
        raise InputError(
            f"a cell has {longest:,} characters, and the limit is {MAX_CELL_LENGTH:,}. Shorten it."
        )
