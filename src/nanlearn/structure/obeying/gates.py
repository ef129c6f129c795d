"""Filling a missing gate with an answer that the rest of its row allows."""

import numpy as np
from numpy.random import Generator

from nanlearn.structure.obeying.branches import Branch
from nanlearn.structure.obeying.rulebook import Rulebook
from nanlearn.structure.obeying.sheet import Sheet
from nanlearn.structure.rules.kinds import Applies, Fixed, GatedRule, encoded
from nanlearn.table.arrays import Floats, Ints, Mask


def fixed_value(book: Rulebook, rule: Fixed) -> float:
    """The rule's value as a table holds it."""
    return float(np.append(encoded(book.schema, rule.column, (rule.value,)), np.nan)[0])


def gates_in_order(book: Rulebook) -> list[int]:
    """Every gate, after the gates on which it depends."""
    order: list[int] = []
    visited: set[int] = set()
    rules = book.of(GatedRule)

    def visit(gate: int) -> None:
        if gate not in visited:
            visited.add(gate)
            for rule in rules:
                if book.place[rule.column] == gate:
                    visit(book.place[rule.gate])
            order.append(gate)

    for gate in book.gates:
        visit(gate)
    return order


def _answered(sheet: Sheet, branch: Branch, above: tuple[int, ...] = ()) -> Mask:
    """The rows in which one of the follow-ups, or of theirs, has a value."""
    book, answered = sheet.book, np.zeros(len(sheet.cells), dtype=bool)
    for name, column in zip(branch.follow_ups, book.places(branch.follow_ups), strict=True):
        cells = sheet.cells[:, column]
        answered |= ~np.isnan(cells) & ((cells != 0) | (name not in branch.zeros))
        if column in book.gates and column not in above:
            for deeper in book.gates[column].branches:
                answered |= _answered(sheet, deeper, (*above, column))
    return answered


def _allowed(sheet: Sheet, column: int, rows: Ints, options: Floats) -> Mask:
    """Which of each row's `options` for a gate break no rule."""
    book, gate = sheet.book, sheet.book.gates[column]
    allowed = np.ones((len(rows), options.shape[1]), dtype=bool)

    def demand(rule: GatedRule, evidence: Mask, at_answers: bool) -> None:
        evidence = sheet.subjects.any(evidence) if sheet.is_shared(column) else evidence
        allowed[evidence[rows, None] & (gate.at_answers(rule, options) != at_answers)] = False

    for branch in gate.branches:
        demand(branch.rule, _answered(sheet, branch), True)
    for rule in book.of(Fixed):
        if book.place[rule.gate] == column:
            cells = sheet.cells[:, book.place[rule.column]]
            demand(rule, np.abs(cells - fixed_value(book, rule)) > 0, False)
    return allowed


def deduce_gate(sheet: Sheet, column: int) -> None:
    """Fill a gate wherever the rest of the row allows only one of its answers."""
    rows, values = np.flatnonzero(sheet.holes(column)), sheet.book.gates[column].values
    if len(rows) and len(values) > 1:
        allowed = _allowed(sheet, column, rows, values[None])
        only = allowed.sum(axis=1) == 1
        cells = np.full(len(sheet.cells), np.nan)
        cells[rows[only]] = values[allowed[only].argmax(axis=1)]
        sheet.put(column, cells, proven=True)


def choose_gate(sheet: Sheet, column: int, guesses: Floats, rng: Generator | None) -> Floats:
    """Each guess if the row allows it, or else the commonest or nearest answer that it allows."""
    gate, rows = sheet.book.gates[column], np.flatnonzero(sheet.holes(column))
    options = np.column_stack([guesses[rows], np.tile(gate.values, (len(rows), 1))])
    allowed = _allowed(sheet, column, rows, options)
    likely = allowed.copy()
    for branch in gate.branches:
        doubted = branch.stays_open < (0.5 if rng is None else rng.random(len(rows)))
        doubted &= ~_answered(sheet, branch)[rows]
        likely &= ~(doubted[:, None] & gate.at_answers(branch.rule, options))
    if gate.schema.kinds[0] == "nominal":
        merit = np.log(np.append(1.0, gate.counts)) + noise(options.shape, rng)
    else:
        merit = -np.abs(options - options[:, :1])
    merit[:, 0] = np.inf
    chosen = guesses.copy()
    best = np.lexsort((merit, likely, allowed))[:, -1]
    chosen[rows] = options[np.arange(len(rows)), best]
    return chosen


def noise(shape: tuple[int, ...], rng: Generator | None) -> Floats:
    """What to add to log weights so that the greatest is a draw by weight, or else nothing."""
    return np.zeros(shape) if rng is None else rng.gumbel(size=shape)


def follow_ups(book: Rulebook, gate: int) -> list[int]:
    """The columns whose applying or value depends on a gate."""
    rules = [*book.of(Applies), *book.of(Fixed)]
    return book.places(rule.column for rule in rules if book.place[rule.gate] == gate)
