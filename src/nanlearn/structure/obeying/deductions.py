"""Filling the holes whose values follow from the rules and the known cells alone."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from nanlearn.structure.obeying.formulas import as_recorded, solve_input
from nanlearn.structure.obeying.gates import deduce_gate, fixed_value, follow_ups
from nanlearn.structure.obeying.sheet import Sheet
from nanlearn.structure.rules.kinds import Applies, Derived, Fixed, OneHot


class Deductions:
    """The steps of reasoning on one sheet. Those that copy come before those that calculate."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet, book = sheet, sheet.book
        self._steps: list[Callable[[], None]] = []
        self._watchers: dict[int, set[int]] = defaultdict(set)
        for column in filter(sheet.is_shared, book.constants):
            self._add(_copy_constant, column, [column])
        for applies in book.of(Applies):
            self._add(_close_follow_up, applies, book.places(applies.names))
        for gate in book.gates:
            self._add(deduce_gate, gate, [gate, *follow_ups(book, gate)])
        for kind, step in ((Fixed, _fix), (OneHot, _complete_one_hot), (Derived, _calculate)):
            for rule in book.of(kind):
                self._add(step, rule, book.places(rule.names))

    def _add(self, step: Callable[..., None], about: object, columns: Iterable[int]) -> None:
        book = self._sheet.book
        for column in columns:
            self._watchers[column].add(len(self._steps))
            if rule := book.applies.get(column):  # Its holes wait for its gate.
                self._watchers[book.place[rule.gate]].add(len(self._steps))
        self._steps.append(partial(step, self._sheet, about))

    def draw(self) -> None:
        """Follow up every change to the sheet, until nothing more follows."""
        due: set[int] = set()
        changed = self._sheet.changed
        while changed or due:
            while changed:
                due |= self._watchers[changed.pop()]
            if due:
                due.remove(first := min(due))
                self._steps[first]()


def _copy_constant(sheet: Sheet, column: int) -> None:
    sheet.put(column, sheet.cells[:, column])


def _close_follow_up(sheet: Sheet, rule: Applies) -> None:
    column, gate = sheet.book.places((rule.column, rule.gate))
    answers = sheet.cells[:, gate]
    closed = ~np.isnan(answers) & ~sheet.book.at_answers(rule, answers)
    closed |= rule.too_old(sheet.cells, sheet.book.schema)
    sheet.rule_out(column, closed | sheet.inapplicable[:, gate])


def _fix(sheet: Sheet, rule: Fixed) -> None:
    column, gate = sheet.book.places(rule.names)
    rows = sheet.book.at_answers(rule, sheet.cells[:, gate])
    sheet.put(column, np.where(rows, fixed_value(sheet.book, rule), np.nan))


def _complete_one_hot(sheet: Sheet, rule: OneHot) -> None:
    columns = sheet.book.places(rule.columns)
    taken = (sheet.cells[:, columns] == 1).any(axis=1)
    last = np.sum([sheet.holes(column) for column in columns], axis=0) == 1
    for column in columns:
        sheet.put(column, np.select([taken, last], [0.0, 1.0], np.nan))


def _calculate(sheet: Sheet, rule: Derived) -> None:
    book, operands = sheet.book, sheet.operands(rule)
    result, *inputs = book.places(rule.names)
    unknown = np.isnan(list(operands.values()))
    sheet.rule_out(result, np.any(unknown & sheet.inapplicable[:, inputs].T, axis=0))
    if sheet.holes(result).any():
        sheet.put(result, as_recorded(book, rule, rule.formula.evaluate(operands)))
    solvable = (unknown.sum(axis=0) == 1) & ~np.isnan(sheet.cells[:, result])
    for name, column in zip(rule.inputs, inputs, strict=True):
        if (rows := solvable & sheet.holes(column)).any():
            others = {other: cells[rows] for other, cells in operands.items()}
            solved = np.full(len(rows), np.nan)
            solved[rows] = solve_input(book, rule, name, sheet.cells[rows, result], others)
            # An amount of 0 is also what one that does not apply would contribute.
            sheet.put(column, np.where(solved == 0, np.nan, solved), proven=True)
            sheet.put(column, solved)
