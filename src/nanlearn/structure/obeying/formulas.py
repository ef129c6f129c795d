"""Keeping formulas: solving for one missing input, and moving the guesses at several.

Guesses x move as little as they can, in standard deviations, to where every formula holds. With
r the formulas' misses, J their slopes and W the variances of the cells that may move, each
Gauss-Newton step is

    x <- x - W J' (J W J')^+ r.

A cell that reaches the end of its range stays there, and the others make up for it.
"""

import numpy as np

from nanlearn.structure.obeying.rulebook import Rulebook
from nanlearn.structure.obeying.sheet import Sheet
from nanlearn.structure.rules.kinds import Derived
from nanlearn.table.arrays import Floats, Ints, Mask

_MOST_STEPS = 50
_EXACT = 1e-9  # In standard deviations, as is the next.
_NUDGE = 1e-6
_RESULT_VARIANCE = 1e4  # A missing result gives way long before an input does.


def as_recorded(book: Rulebook, rule: Derived, results: Floats) -> Floats:
    """A formula's results, rounded as its column is."""
    if rule.rounding:
        # The last rounding removes the binary noise of a product such as 3 * 0.1.
        return np.round(np.rint(results / rule.rounding) * rule.rounding, 12) + 0.0
    return book.precision.round(book.place[rule.column], results)


def _scales(book: Rulebook) -> Floats:
    return np.where(book.spread > 0, book.spread, 1.0)


def _slack(book: Rulebook, rule: Derived) -> float:
    return float(rule.rounding / 2 + _NUDGE * _scales(book)[book.place[rule.column]])


def _widest_range(book: Rulebook) -> tuple[Floats, Floats]:
    """A formula may call for a number that training never had, but not for another sign."""
    low, high = np.where(book.low < 0, -np.inf, 0.0), np.full(len(book.low), np.inf)
    closed = book.schema.categorical | np.isin(np.arange(len(low)), book.indicators)
    return np.where(closed, book.low, low), np.where(closed, book.high, high)


def solve_input(
    book: Rulebook, rule: Derived, name: str, results: Floats, others: dict[str, Floats]
) -> Floats:
    """The value of one input that gives each result, or NaN where no possible value does."""
    column = book.place[name]
    exact = rule.formula.solve(name, results, others, float(book.typical[column]))
    usual = book.precision.round(column, exact.clip(book.low[column], book.high[column]))
    fits = np.abs(rule.formula.evaluate(others | {name: usual}) - results) <= _slack(book, rule)
    solved = np.where(fits, usual, book.precision.round(column, exact))
    low, high = _widest_range(book)
    return np.where((low[column] <= solved) & (solved <= high[column]), solved, np.nan)


def keep_formulas(sheet: Sheet, guesses: Floats) -> None:
    """Move the `guesses` at the sheet's holes, in place, so that every formula holds."""
    book = sheet.book
    for rules in _linked(book.of(Derived)):
        system = _System(book, rules)
        columns = system.columns.tolist()
        holes = np.column_stack([sheet.holes(j) for j in columns])
        rows = np.flatnonzero(holes.any(axis=1))
        if len(rows):
            known = np.column_stack([sheet.operand(j)[rows] for j in columns])
            void = sheet.inapplicable[np.ix_(rows, system.columns[system.results])]
            at = np.ix_(rows, columns)
            guesses[at] = system.solve(np.where(holes[rows], guesses[at], known), holes[rows], void)


def _linked(rules: list[Derived]) -> list[list[Derived]]:
    """The rules, in their own order, in sets that share no column."""
    sets: list[set[str]] = []
    for rule in rules:
        joined = set(rule.names).union(*(names for names in sets if names & set(rule.names)))
        sets = [*(names for names in sets if not names & joined), joined]
    return [[rule for rule in rules if rule.column in names] for names in sets]


class _System:
    """Formulas that share columns. Its matrices hold only those `columns`."""

    def __init__(self, book: Rulebook, rules: list[Derived]) -> None:
        self.book, self.rules = book, rules
        names = list(dict.fromkeys(name for rule in rules for name in rule.names))
        self.place = {name: k for k, name in enumerate(names)}
        self.columns: Ints = np.array(book.places(names))
        self.results = [self.place[rule.column] for rule in rules]
        self.scales = _scales(book)[self.columns]
        self.slack = np.array([_slack(book, rule) for rule in rules]) / self.scales[self.results]
        self.variances = np.ones(len(names))
        self.variances[self.results] = _RESULT_VARIANCE

    def solve(self, cells: Floats, free: Mask, void: Mask) -> Floats:
        """The cells, with the `free` ones moved. `void` marks each row's rules that say nothing."""
        book, columns = self.book, self.columns
        for k, rule in enumerate(self.rules):
            void[:, k] |= ~free[:, [self.place[name] for name in rule.names]].any(axis=1)
        # A guess beyond the range is one that the user allowed.
        low, high = np.fmin(book.low[columns], cells), np.fmax(book.high[columns], cells)
        moved = self._project(cells, free, void, low, high)
        if len(stuck := np.flatnonzero(self._broken(moved, void))):
            widest = [np.tile(end[columns], (len(stuck), 1)) for end in _widest_range(book)]
            further = self._project(moved[stuck], free[stuck], void[stuck], *widest)
            kept = ~self._broken(further, void[stuck])
            for whole, part in ((moved, further), (low, widest[0]), (high, widest[1])):
                whole[stuck[kept]] = part[kept]

        unrounded = free.copy()
        for k in self._coarsest_inputs_first():
            rows = np.flatnonzero(unrounded[:, k])
            moved[rows, k] = book.precision.round(int(columns[k]), moved[rows, k])
            unrounded[:, k] = False
            ends = low[rows], high[rows]
            moved[rows] = self._project(moved[rows], unrounded[rows], void[rows], *ends)
        for rule, k in zip(self.rules, self.results, strict=True):
            results = self._evaluate(rule, moved)
            results = as_recorded(book, rule, np.where(np.isnan(results), moved[:, k], results))
            moved[:, k] = np.where(free[:, k], results, moved[:, k])
        return moved

    def _coarsest_inputs_first(self) -> list[int]:
        places = self.book.precision.places[self.columns]
        steps = np.where(places < 0, 0.0, 10.0**-places) / self.scales
        return [k for k in np.argsort(-steps, kind="stable").tolist() if k not in self.results]

    def _evaluate(self, rule: Derived, cells: Floats) -> Floats:
        return rule.formula.evaluate({name: cells[:, self.place[name]] for name in rule.inputs})

    def _misses(self, cells: Floats, void: Mask) -> Floats:
        results = np.column_stack([self._evaluate(rule, cells) for rule in self.rules])
        misses = (results - cells[:, self.results]) / self.scales[self.results]
        return np.where(void, 0.0, misses)

    def _broken(self, cells: Floats, void: Mask) -> Mask:
        return np.any(~(np.abs(self._misses(cells, void)) <= self.slack), axis=1)

    def _project(self, cells: Floats, free: Mask, void: Mask, low: Floats, high: Floats) -> Floats:
        cells, weights = cells.copy(), free * self.variances
        for rule, k in zip(self.rules, self.results, strict=True):
            results = self._evaluate(rule, cells).clip(low[:, k], high[:, k])
            cells[:, k] = np.where(free[:, k] & ~np.isnan(results), results, cells[:, k])
        rows = np.flatnonzero(free.any(axis=1))
        for _ in range(_MOST_STEPS):
            misses = self._misses(cells[rows], void[rows])
            off = (np.abs(misses) > _EXACT).any(axis=1)
            if not len(rows := rows[off]):
                break
            steps = self._steps(cells[rows], misses[off], void[rows], weights[rows])
            wanted = cells[rows] + steps * self.scales
            cells[rows] = np.where(free[rows], wanted.clip(low[rows], high[rows]), cells[rows])
            weights[rows] *= cells[rows] == wanted
            rows = rows[np.abs(steps).max(axis=1) > _EXACT]
        return cells

    def _steps(self, cells: Floats, misses: Floats, void: Mask, weights: Floats) -> Floats:
        slopes = np.zeros((*misses.shape, cells.shape[1]))
        for k in np.flatnonzero(weights.any(axis=0)):
            nudged = cells.copy()
            nudged[:, k] += _NUDGE * self.scales[k]
            slopes[:, :, k] = (self._misses(nudged, void) - misses) / _NUDGE
        roots = np.sqrt(weights)
        inverse = np.linalg.pinv(np.nan_to_num(slopes) * roots[:, None, :], rcond=_NUDGE)
        steps: Floats = -roots * np.einsum("ikr,ir->ik", inverse, np.nan_to_num(misses))
        return steps
