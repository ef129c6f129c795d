"""Making synthetic rows keep the rules that the real rows behind them keep."""

import numpy as np

from nanlearn.structure.obeying.formulas import as_recorded
from nanlearn.structure.obeying.gates import fixed_value
from nanlearn.structure.obeying.rulebook import Rulebook
from nanlearn.structure.rules.kinds import Derived, Fixed, OneHot
from nanlearn.table.arrays import Floats, Mask


def mend(book: Rulebook, made: Floats, stems: Floats) -> Floats:
    """`made` rows, each of which has the holes and the subject of its row in `stems`.

    So it takes that row's gates, which explain the holes, and its constants and fixed values.
    Its formulas are computed anew.
    """
    cells, real = made[:, book.columns], stems[:, book.columns]
    inherited = _inherited(book, real)
    cells[inherited] = real[inherited]
    for rule in book.of(Derived):
        result, *inputs = book.places(rule.names)
        for column in inputs:
            cells[:, column] = book.precision.round(column, cells[:, column])
        operands = dict(zip(rule.inputs, cells[:, inputs].T, strict=True))
        results = as_recorded(book, rule, rule.formula.evaluate(operands))
        computed = ~np.isnan(results + cells[:, result]) & ~inherited[:, result]
        cells[computed, result] = results[computed]
    mended = made.copy()
    mended[:, book.columns] = cells
    return mended


def _inherited(book: Rulebook, real: Floats) -> Mask:
    inherited = np.zeros(real.shape, dtype=bool)
    inherited[:, [*book.gates, *book.constants]] = True
    for fixed in book.of(Fixed):
        column, gate = book.places(fixed.names)
        at_value = book.at_answers(fixed, real[:, gate]) | np.isnan(real[:, gate])
        inherited[:, column] |= at_value & (real[:, column] == fixed_value(book, fixed))
    for rule in reversed(book.of(Derived)):
        result, *inputs = book.places(rule.names)
        inherited[:, inputs] |= inherited[:, [result]]
    for one_hot in book.of(OneHot):
        columns = book.places(one_hot.columns)
        inherited[:, columns] = np.any(inherited[:, columns], axis=1, keepdims=True)
    return inherited
