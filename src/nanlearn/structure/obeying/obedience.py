"""The order in which a table's holes are decided, so that its rules hold together."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from nanlearn.structure.obeying.centres import guess_unmeasured
from nanlearn.structure.obeying.deductions import Deductions
from nanlearn.structure.obeying.formulas import keep_formulas
from nanlearn.structure.obeying.gates import choose_gate, follow_ups, gates_in_order, noise
from nanlearn.structure.obeying.rulebook import Rulebook
from nanlearn.structure.obeying.sheet import Sheet
from nanlearn.structure.rules.kinds import OneHot
from nanlearn.table.arrays import Floats, Ints, Mask
from nanlearn.table.rows import Rows

Refill = Callable[[Floats, Ints], Floats]
"""A method's fills for some whole subjects, given their cells and their rows' positions."""


def settle(book: Rulebook, values: Floats, rows: Rows) -> Floats:
    """`values`, with the holes filled that the rules decide without any guess.

    This is what a method should see. A cell that does not apply stays a hole, so that no
    stand-in shapes what the method learns of its column.
    """
    sheet = Sheet(book, values, rows)
    Deductions(sheet).draw()
    return sheet.into(values)


def obey(
    book: Rulebook,
    values: Floats,
    rows: Rows,
    filled: Floats,
    refill: Refill | None = None,
    rng: Generator | None = None,
) -> Floats:
    """A `filled` copy of `values`, changed so that the rules hold. NaN means "does not apply".

    Observed cells stand, even where they break a rule. With an `rng` the fills are draws, which
    are chosen among and never averaged. Without `refill`, no cell is guessed a second time:
    neither a follow-up once its gate is chosen, nor one that a centre did not measure.
    """
    return _Obedience(book, values, rows, filled, refill, rng).run()


class _Obedience:
    """Accepts guesses one column at a time, and draws what follows from each before the next."""

    def __init__(
        self,
        book: Rulebook,
        values: Floats,
        rows: Rows,
        filled: Floats,
        refill: Refill | None,
        rng: Generator | None,
    ) -> None:
        self.book, self.values, self.filled = book, values, filled
        self.refill, self.rng = refill, rng
        self.sheet = Sheet(book, values, rows)
        self.deductions = Deductions(self.sheet)
        self.guesses = filled[:, book.columns]

    def run(self) -> Floats:
        book, sheet = self.book, self.sheet
        self.deductions.draw()
        guessed = {gate: sheet.holes(gate) for gate in book.gates}
        self._accept_all(gates_in_order(book))
        if self.refill is not None:
            self._guess_follow_ups(guessed)
            guess_unmeasured(sheet, self.guesses, self._guess)
        self._accept_all([*book.indicators, *filter(sheet.is_shared, book.constants)])
        keep_formulas(sheet, self.guesses)
        for column in range(len(book.columns)):
            cells = self.guesses[:, column]
            if book.precision.whole[column] or column in book.precision.codes:
                cells = book.precision.round(column, cells)
            sheet.cells[:, column] = np.where(sheet.holes(column), cells, sheet.cells[:, column])
        return sheet.into(self.filled)

    def _accept_all(self, columns: list[int]) -> None:
        book, sheet = self.book, self.sheet
        for column in columns:
            if not sheet.holes(column).any():
                continue
            if column in book.in_formulas:
                keep_formulas(sheet, self.guesses)
            if column in book.indicators:
                names = book.schema.names
                self._choose_one(next(r for r in book.of(OneHot) if names[column] in r.columns))
            else:
                cells = book.precision.round(column, self._pooled(column))
                if column in book.gates:
                    cells = choose_gate(sheet, column, cells, self.rng)
                sheet.put(column, cells)
            self.deductions.draw()

    def _pooled(self, column: int) -> Floats:
        cells = np.where(self.sheet.holes(column), self.guesses[:, column], np.nan)
        if self.rng is not None or not self.sheet.is_shared(column):
            return cells
        levels = self.book.schema.categorical[column] and column not in self.book.indicators
        return self.sheet.subjects.pooled(cells, levels)

    def _choose_one(self, rule: OneHot) -> None:
        """Turn on the likeliest column of a set. Ties go by how often each was on in training."""
        sheet, columns = self.sheet, self.book.places(rule.columns)
        scores = np.column_stack([self._pooled(column) for column in columns])
        shares = self.book.mean[columns]
        priors = np.log(shares + np.finfo(float).tiny) + noise(scores.shape, self.rng)
        chosen = np.lexsort((priors, np.nan_to_num(scores, nan=-np.inf)))[:, -1]
        for k, column in enumerate(columns):
            sheet.put(column, np.where(chosen == k, 1.0, np.nan))
            self.deductions.draw()

    def _guess_follow_ups(self, guessed: dict[int, Mask]) -> None:
        """Guess again where a method did not know the gate, and so hedged between its answers."""
        hedged = np.zeros(self.guesses.shape, dtype=bool)
        for gate, rows in guessed.items():
            for column in follow_ups(self.book, gate):
                hedged[:, column] |= rows & self.sheet.holes(column)
        if (rows := np.any(hedged, axis=1)).any():
            self.guesses[hedged] = self._guess(self.sheet.cells, rows)[hedged[rows]]

    def _guess(self, cells: Floats, wanted: Mask) -> Floats:
        assert self.refill is not None
        (at,) = self.sheet.rows.whole_groups(wanted, len(wanted))
        values = self.values[at]
        values[:, self.book.columns] = cells[at]
        return self.refill(values, at)[np.ix_(wanted[at], self.book.columns)]
