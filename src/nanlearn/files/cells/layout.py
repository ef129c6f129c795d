"""Finding the table in a sheet of cells: titles, the header, units, empty rows and totals."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow.compute as pc

from nanlearn.errors import InputError
from nanlearn.files.cells.grid import CellGrid, as_text, is_blank
from nanlearn.files.infer.dates import is_date
from nanlearn.files.infer.missing import ANY_HOLE
from nanlearn.files.infer.numbers import is_number
from nanlearn.files.limits import check_shape
from nanlearn.files.request import Request, name_key
from nanlearn.table.identifiers import named_identifier

Record = tuple[int, list[str]]  # A row's line number, counted from 1, and its cells.

_HEAD_ROWS, _HEAD_CELLS, _HEAD_COLUMNS = 200, 1_000_000, 300
_TITLE_ROWS = 60
_TOTAL = re.compile(r"(?:grand )?(?:totals?|sum|summe|gesamt):?", re.IGNORECASE)
_FOOTNOTE = re.compile(r"[`#*(].*|\S+(?: \S+)?: .*|(?:\S+ +){4}.*", re.DOTALL)


@dataclass
class Layout:
    """Where a table starts. `header` is None if it has none."""

    header: list[str] | None
    width: int
    first_line: int
    notes: list[str]
    sample: list[list[str]]  # The first rows of data.


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


class _Head:
    """The first rows, and which of their columns hold numbers or dates."""

    def __init__(self, records: Iterable[Record], request: Request) -> None:
        skipped, self.holes = request.options.title_rows or 0, ANY_HOLE | request.hole_words
        self.records: list[Record] = []
        cells = 0
        for line, row in records:
            check_shape(0, len(row))
            if line > skipped and any(map(str.strip, row)):
                self.records.append((line, row))
                cells += len(row)
                if len(self.records) >= _HEAD_ROWS or cells > _HEAD_CELLS:
                    break
        if not self.records:
            raise InputError("it is empty" + (" below --title-rows." if skipped else "."))
        width = min(_HEAD_COLUMNS, max(len(row) for _, row in self.records))
        self.rows = [
            [cell.strip() for cell in row[:width]] + [""] * (width - len(row))
            for _, row in self.records
        ]
        self.filled = [sum(map(bool, row)) for row in self.rows]
        body = self.rows[len(self.rows) // 2 :][-30:]
        present = [[row[j] for row in body if row[j] not in self.holes] for j in range(width)]
        self.numeric = [j for j, c in enumerate(present) if 2 * sum(map(_is_value, c)) > len(c)]

    def count(self, at: int) -> tuple[int, int]:
        """How many values, and how many words, a row has in the columns of numbers."""
        cells = [cell for j in self.numeric if (cell := self.rows[at][j]) not in self.holes]
        values = sum(map(_is_value, cells))
        return values, len(cells) - values

    def start(self) -> int:
        """The first row that is not a title."""
        widest = max(self.filled)
        best, most = 0, 0
        for at, row in enumerate(self.rows[:_TITLE_ROWS]):
            values, words = self.count(at)
            distinct = len(set(row) - {""})
            comment = row[0].startswith("#") and self.filled[at] < widest
            if words > values or not self.numeric:
                # A header names nearly every column, and names each differently.
                if distinct > most and not comment:
                    best, most = at, distinct
                if not self.numeric and self.filled[at] > 2 and 2 * self.filled[at] > widest:
                    break
            if words <= values and values and self.filled[at] > min(2, widest - 1) and not comment:
                break
        if 2 * most >= widest and (most > 1 or widest <= 2):
            return best
        return self.first_wide()

    def first_wide(self) -> int:
        """The first row that is more than a line of text, or than a GCT file's two counts."""
        widest = max(self.filled)
        for at, (_, row) in enumerate(self.records[:_TITLE_ROWS]):
            short = len(row) <= 2 and len(row) + 1 < widest
            lone = self.filled[at] == 1 < widest - 1 and self.rows[at][0] not in self.holes
            if not (short or (lone and not _is_value(self.rows[at][0]))):
                return at
        return 0

    def is_header(self, at: int) -> bool:
        """Whether a row names the columns."""
        first, below = self.rows[at], self.rows[at + 1 :]
        values, words = self.count(at)
        if not below:
            return not values or words >= values
        if words and (words >= values or len(set(first)) == len(first)):
            return True
        worded = [j for j, cell in enumerate(first) if j not in self.numeric and cell]
        columns = {j: [row[j] for row in below] for j in worded}
        recurring = sum(first[j] in column for j, column in columns.items())
        if not values:
            return 2 * recurring <= len(worded)
        # Numbers can be names too: years, doses, wavelengths.
        numbers = [first[j] for j in self.numeric]
        if recurring or len(set(numbers)) < len(numbers):
            return False
        return (
            _count_up(numbers)
            or any(named_identifier(first[j], 1, 1) for j in worded)
            or any(10 * len(set(column)) <= len(column) for column in columns.values())
        )

    def is_units(self, at: int) -> bool:
        """Whether a row under the header holds units or descriptions, not values."""
        if at + 2 >= len(self.rows):
            return False
        values, words = self.count(at)
        row, below = self.rows[at], self.rows[at + 1 :]
        measured = any(re.search(r"(?<![\w/^(])\d", row[j]) for j in self.numeric)
        recurs = any(c not in self.holes and c == r[j] for r in below for j, c in enumerate(row))
        units = words + sum(row[j] == "-" for j in self.numeric)
        alone = units == self.filled[at] or set(row) <= {"", "-"}
        likely = (alone and units) or (words and units >= 2 and 2 * units >= len(self.numeric))
        return bool(likely) and not (values or measured or recurs)


def _count_up(cells: list[str]) -> bool:
    """Whether cells are years or a count, or too many rising numbers to be chance."""
    try:
        numbers = [float(cell) for cell in cells]
    except ValueError:
        return all(map(is_date, cells)) and len(cells) >= 3
    steps = {b - a for a, b in pairwise(numbers)}
    if len(numbers) >= 10 and min(steps) > 0:
        return True
    return len(numbers) >= 3 and steps == {1} and (numbers[0] == 0 or 1900 < numbers[0] < 2100)


def _known_header(head: _Head, names: Sequence[str]) -> int | None:
    """The row that holds most of the training file's names, if any does."""
    known = {name_key(name) for name in names}
    top = head.records[:_TITLE_ROWS]
    found = [len(known.intersection(map(name_key, row[:_HEAD_COLUMNS]))) for _, row in top]
    at = found.index(max(found))
    return at if found[at] and 2 * found[at] >= min(len(known), head.filled[at]) else None


def find_layout(records: Iterable[Record], request: Request, unit: str) -> Layout:
    """Find the header and the first row of data."""
    options, like = request.options, request.like
    head = _Head(records, request)
    known = _known_header(head, like.names) if like and not request.transpose else None
    if options.title_rows is not None:
        at = 0
    elif known is not None:
        at = known
    else:
        at = head.first_wide() if request.transpose or options.header is False else head.start()
    line, row = head.records[at]
    notes = [f"Skipped the title above {unit} {line} (--title-rows)."] if at else []

    if request.transpose:
        # The names are in the first column. Only a row without its corner cell is set apart.
        below = {len(cells) for _, cells in head.records[at + 1 :]}
        has_header = below == {len(row) + 1}
    elif options.header is not None:
        has_header = options.header
    else:
        named = known is not None or any(cell.strip() == request.target for cell in row)
        has_header = named or (like.header if like else head.is_header(at))
        if not has_header:
            notes.append(
                f"Read {unit} {line} as data: the file seems to have no header (--header)."
            )
        elif not like and head.count(at)[0]:
            notes.append(f"Read {unit} {line} as the header, though it has numbers (--no-header).")

    body = at + has_header
    if has_header and options.unit_rows is not None:
        body += options.unit_rows
    elif has_header and not request.transpose and head.is_units(body):
        notes.append(f"Skipped {unit} {head.records[body][0]} as units (--unit-rows 0 keeps it).")
        body += 1
    rows = [cells for _, cells in head.records[body:]]
    usual = Counter(map(len, rows)).most_common(1)[0][0] if rows else len(row)
    if not has_header:
        return Layout(None, max(usual, len(row)), line, notes, rows)
    if request.transpose:
        row = ["", *row]
    elif usual == len(row) + 1 > 2 and all(len(cells) == usual and cells[-1] for cells in rows):
        notes.append("Read the first column as row names: the header has one cell too few.")
        row = ["", *row]
    while len(row) > usual and not row[-1].strip():
        row = row[:-1]
    last_line, last = head.records[min(body, len(head.records)) - 1]
    breaks = sum(len(re.findall(r"\r\n?|\n", cell)) for cell in last) if unit == "line" else 0
    return Layout(row, len(row), last_line + breaks + 1, notes, rows)


def drop_empty_rows(grid: CellGrid, request: Request) -> CellGrid:
    """The grid without its empty rows, unless they are all there is to predict."""
    if request.options.keep_empty_rows:
        return grid
    empty = np.arange(len(grid))
    for column in grid.columns:
        empty = empty[is_blank(column if len(empty) == len(grid) else column.take(empty))]
        if not len(empty):
            return grid
    if request.like and grid.whole and len(empty) == len(grid):
        return grid
    grid.notes.append("Skipped rows in which every cell is empty (--keep-empty-rows).")
    kept = np.ones(len(grid), bool)
    kept[empty] = False
    return grid.keep_rows(kept)


def _is_footer(grid: CellGrid, at: int) -> bool:
    """Whether a row is a footnote or a row of totals."""
    cells = [
        (c, (as_text(c.slice(at, 1))[0].as_py() or "").strip())
        for c in grid.columns[:_HEAD_COLUMNS]
    ]
    filled = [(column, cell) for column, cell in cells if cell]
    if not filled:
        return False
    (column, first), rest = filled[0], [cell for _, cell in filled[1:]]
    if not rest:
        return len(cells) > 2 and bool(cells[0][1]) and _FOOTNOTE.fullmatch(first) is not None
    if not (_TOTAL.fullmatch(first) and all(map(is_number, rest))):
        return False
    return pc.sum(pc.match_substring(as_text(column), first, ignore_case=True)).as_py() == 1


def drop_footer(grid: CellGrid, request: Request) -> CellGrid:
    """The grid without the totals and footnotes under it."""
    end = len(grid)
    if request.options.footer_rows is not None:
        end -= request.options.footer_rows
    else:
        while end > max(1, len(grid) - _TITLE_ROWS) and _is_footer(grid, end - 1):
            end -= 1
        if end < len(grid):
            grid.notes.append(
                f"Skipped totals or footnotes from {grid.unit} {grid.lines[end]} on "
                "(--footer-rows 0 keeps them)."
            )
    return grid.keep_rows(np.arange(len(grid)) < end)
