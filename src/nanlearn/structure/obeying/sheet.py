"""The cells that rules are about, while their holes are being decided."""

from functools import cached_property

import numpy as np

from nanlearn.structure.obeying.rulebook import Rulebook
from nanlearn.structure.obeying.subjects import Subjects
from nanlearn.structure.rules.kinds import Derived
from nanlearn.table.arrays import Floats, Mask
from nanlearn.table.rows import Rows


class Sheet:
    """A copy of the book's columns. A cell is known, `inapplicable`, or still a hole.

    Only holes are ever written to. `changed` collects the columns in which that happened.
    """

    def __init__(self, book: Rulebook, values: Floats, rows: Rows) -> None:
        self.book, self.rows = book, rows
        self.cells = np.array(values[:, book.columns], order="F")
        self.inapplicable = np.zeros(self.cells.shape, dtype=bool, order="F")
        self.changed = set(range(len(book.columns)))

    @cached_property
    def subjects(self) -> Subjects:
        """The rows, by subject."""
        return Subjects(self.rows)

    def is_shared(self, column: int) -> bool:
        """Whether the rows of a subject must agree in this column."""
        return self.rows.groups is not None and column in self.book.constants

    def holes(self, column: int) -> Mask:
        """The cells that are still to be decided."""
        return np.isnan(self.cells[:, column]) & ~self.inapplicable[:, column]

    def put(self, column: int, cells: Floats, proven: bool = False) -> None:
        """Fill holes with these cells, but for NaN, and give a subject only one constant.

        A hole waits until its gate says that it applies, unless its value is `proven`.
        """
        holes = self.holes(column)
        ready = holes
        if rule := self.book.applies.get(column):
            opened = self.book.at_answers(rule, self.cells[:, self.book.place[rule.gate]])
            ready = holes & (opened | (proven & ~np.isnan(cells)))
        if not ready.any():
            return
        if self.is_shared(column):
            cells = self.subjects.first_known(np.where(ready, cells, self.cells[:, column]))
        if (written := ready & ~np.isnan(cells)).any():
            self.cells[written, column] = cells[written]
            self.changed.add(column)

    def rule_out(self, column: int, rows: Mask) -> None:
        """Mark the holes in these rows as not applying."""
        if (marked := rows & self.holes(column)).any():
            self.inapplicable[marked, column] = True
            self.changed.add(column)

    def operand(self, column: int) -> Floats:
        """A column as a formula reads it: an amount that does not apply is 0."""
        nothing = self.inapplicable[:, column] & self.book.is_amount(column)
        return np.where(nothing, 0.0, self.cells[:, column])

    def operands(self, rule: Derived) -> dict[str, Floats]:
        """A formula's inputs, by name."""
        return {name: self.operand(self.book.place[name]) for name in rule.inputs}

    def into(self, values: Floats) -> Floats:
        """A copy of the whole table's `values`, with this sheet's cells."""
        result = values.copy()
        result[:, self.book.columns] = self.cells
        return result
