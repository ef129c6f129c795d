"""The formats that tables are written in. A sink takes batches of columns, one after another."""

import math
import re
from collections.abc import Sequence
from datetime import date
from typing import IO, Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nanlearn.errors import InputError
from nanlearn.files.cells.grid import (
    Cells,
    Dialect,
    as_text,
    contiguous,
    is_stored_date,
    is_stored_number,
    joined_mixed,
)

_ROWS_AT_ONCE = 100_000
_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CELL_LENGTH = 1_048_576, 16_384, 32_767


class Sink(Protocol):
    """Writes batches with the same names to a file."""

    def write(self, names: list[str], columns: Sequence[Cells]) -> None:
        """Add rows."""

    def close(self) -> None:
        """Finish the file."""


def _lines(columns: Sequence[Cells], separator: str, line_end: str, hole: str = "") -> bytes:
    """Columns of text, joined into lines."""
    rows = contiguous(
        pc.binary_join_element_wise(
            *columns, separator, null_handling="replace", null_replacement=hole
        )
    )
    whole = pc.binary_join(pa.ListArray.from_arrays([0, len(rows)], rows), line_end)
    return whole[0].as_buffer().to_pybytes() + line_end.encode()


def _slices(columns: Sequence[Cells]) -> list[Sequence[Cells]]:
    rows = len(columns[0])
    if rows <= _ROWS_AT_ONCE:
        return [columns] if rows else []
    return [[c.slice(at, _ROWS_AT_ONCE) for c in columns] for at in range(0, rows, _ROWS_AT_ONCE)]


class DelimitedSink:
    """UTF-8 text in which only the cells that need quotes have them."""

    def __init__(self, file: IO[bytes], dialect: Dialect, decimal: str, header: bool) -> None:
        self.file, self.dialect, self.decimal, self.header = file, dialect, decimal, header
        if dialect.byte_order_mark:
            file.write("\ufeff".encode())

    def write(self, names: list[str], columns: Sequence[Cells]) -> None:
        separator, line_end = self.dialect.separator, self.dialect.line_end
        if self.header:
            quoted = self._quoted(pa.array(names, pa.string())).to_pylist()
            self.file.write((separator.join(quoted) + line_end).encode())
            self.header = False
        for part in _slices(columns):
            texts, rows = [as_text(column, self.decimal) for column in part], len(part[0])
            hole = '""' if len(texts) == 1 else ""  # Else the row would be a blank line.
            lines = _lines(texts, separator, line_end, hole)
            # Counting is far quicker than searching each cell for what needs quotes.
            special = np.frombuffer(f'{separator}"\r\n'.encode(), np.uint8)
            found = sum(np.count_nonzero(np.frombuffer(lines, np.uint8) == s) for s in special)
            if found != rows * (len(texts) - 1 + len(line_end)):
                lines = _lines([self._quoted(text) for text in texts], separator, line_end, hole)
            self.file.write(lines)

    def _quoted(self, texts: Cells) -> Cells:
        needed = pc.match_substring_regex(texts, rf'[\x{ord(self.dialect.separator):02x}"\r\n]')
        if not pc.any(needed).as_py():
            return texts
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
        return pc.if_else(needed, quoted, texts)

    def close(self) -> None:
        self.file.flush()


class ParquetSink:
    """Parquet, with the types of the first batch."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.writer: Any = None

    def write(self, names: list[str], columns: Sequence[Cells]) -> None:
        import pyarrow.parquet as pq

        table = pa.table(list(columns), names=names)
        self.writer = self.writer or pq.ParquetWriter(self.file, table.schema)
        try:
            table = table if table.schema == self.writer.schema else table.cast(self.writer.schema)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
            raise InputError(
                f"A column changes its type part-way through ({error}). Write CSV instead."
            ) from None
        self.writer.write_table(table)

    def close(self) -> None:
        if self.writer is not None:
            self.writer.close()


class _Collected:
    """Holds every batch, for a format that must see all the rows before it writes one."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.names: list[str] = []
        self.batches: list[Sequence[Cells]] = []

    def write(self, names: list[str], columns: Sequence[Cells]) -> None:
        self.names = names
        self.batches.append(columns)

    def columns(self) -> list[Cells]:
        return [joined_mixed(pieces) for pieces in zip(*self.batches, strict=True)]


class WorkbookSink(_Collected):
    """An xlsx workbook. Text is always stored as text, never as a formula or a link."""

    def write(self, names: list[str], columns: Sequence[Cells]) -> None:
        super().write(names, columns)
        rows = sum(len(batch[0]) for batch in self.batches)
        if rows >= _SHEET_ROWS or len(names) > _SHEET_COLUMNS:
            raise InputError(
                f"A sheet holds {_SHEET_ROWS - 1:,} rows and {_SHEET_COLUMNS:,} columns, and this "
                "table has more. Write CSV or Parquet instead."
            )

    def close(self) -> None:
        import xlsxwriter

        with xlsxwriter.Workbook(self.file, {"remove_timezone": True, "in_memory": True}) as book:
            sheet = book.add_worksheet()
            day = book.add_format({"num_format": "yyyy-mm-dd"})
            moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
            for j, (name, column) in enumerate(zip(self.names, self.columns(), strict=True)):
                for i, cell in enumerate([name, *column.to_pylist()]):
                    if cell is None or cell != cell:
                        continue
                    if isinstance(cell, bool):
                        sheet.write_boolean(i, j, cell)
                    elif isinstance(cell, int | float) and _fits_a_sheet(cell):
                        sheet.write_number(i, j, cell)
                    elif isinstance(cell, date) and cell.year > 1900:
                        timed = any(cell.timetuple()[3:6])
                        sheet.write_datetime(i, j, cell, moment if timed else day)
                    elif len(str(cell)) > _SHEET_CELL_LENGTH:
                        raise InputError(
                            f"A cell of {name!r} is longer than the {_SHEET_CELL_LENGTH:,} "
                            "characters that a sheet holds. Write CSV or Parquet instead."
                        )
                    else:
                        _write_text(sheet, i, j, str(cell))


def _fits_a_sheet(number: float) -> bool:
    return abs(number) < 10**15 if isinstance(number, int) else math.isfinite(number)


def _write_text(sheet: Any, row: int, column: int, text: str) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):  # The library would take it for markup.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    else:
        sheet.write_string(row, column, text)


def _arff_word(text: str) -> str:
    if re.fullmatch(r"""[^\s\x00-\x1f,'"{}%\\]+""", text) and text != "?":
        return text
    escapes = {"\\": r"\\", "'": r"\'", "\n": r"\n", "\r": r"\r", "\t": r"\t"}
    return f"'{text.translate(str.maketrans(escapes))}'"


def _arff_column(column: Cells) -> tuple[str, Cells]:
    """A column's declared type, and its values as ARFF text."""
    kind = column.type
    if is_stored_number(column):
        return "numeric", pc.replace_substring(as_text(column), "inf", "Infinity")
    if is_stored_date(column):
        seconds = pc.cast(column, pa.timestamp("s"), safe=False).cast(pa.string())
        return "date \"yyyy-MM-dd'T'HH:mm:ss\"", pc.replace_substring(seconds, " ", "T")
    nominal = pa.types.is_dictionary(kind) or pa.types.is_boolean(kind)
    coded = column if pa.types.is_dictionary(kind) else pc.dictionary_encode(as_text(column))
    coded = contiguous(coded.unify_dictionaries())
    words = [_arff_word(level) for level in as_text(coded.dictionary).to_pylist()]
    nominal = nominal or 2 * len(words) <= len(column)
    declared = f"{{{','.join(words)}}}" if nominal and words else "string"
    return declared, pa.array(words, pa.string()).take(coded.indices)


class ArffSink(_Collected):
    """Weka's dense ARFF."""

    def close(self) -> None:
        columns = [_arff_column(column) for column in self.columns()]
        attributes = [
            f"@attribute {_arff_word(name)} {declared}\n"
            for name, (declared, _) in zip(self.names, columns, strict=True)
        ]
        self.file.write(f"@relation table\n\n{''.join(attributes)}\n@data\n".encode())
        for part in _slices([texts for _, texts in columns]) if columns else []:
            self.file.write(_lines(part, ",", "\n", "?"))
