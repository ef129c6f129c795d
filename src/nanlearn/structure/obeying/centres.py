"""Filling a column at a centre that never measured it."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from nanlearn.structure.obeying.sheet import Sheet
from nanlearn.structure.rules.kinds import Unmeasured
from nanlearn.table.arrays import Floats, Mask

# Given a sheet's cells, a method's guesses at the holes of the rows in a mask.
Guess = Callable[[Floats, Mask], Floats]


def guess_unmeasured(sheet: Sheet, guesses: Floats, guess: Guess) -> None:
    """Replace the `guesses` at unmeasured cells with what the centres that measured would give.

    Nothing says how the centre's own indicator bears on the column, so a method's view of that
    is arbitrary. Each row is instead filled as if it came from each other centre, and the fills
    are averaged.
    """
    book, alike = sheet.book, defaultdict(list)
    for rule in book.of(Unmeasured):
        centres = book.gates[book.place[rule.gate]].measured_at[rule.column][0]
        alike[rule.gate, frozenset(rule.answers), frozenset(centres.tolist())].append(rule)
    for rules in alike.values():
        gate, columns = book.place[rules[0].gate], book.places(rule.column for rule in rules)
        centres, shares = book.gates[gate].measured_at[rules[0].column]
        elsewhere = book.at_answers(rules[0], sheet.cells[:, gate])
        rows = elsewhere & np.any([sheet.holes(column) for column in columns], axis=0)
        if not (rows.any() and len(centres)):
            continue
        cells, fills = sheet.cells.copy(), []
        for centre in centres:
            cells[elsewhere, gate] = centre
            fills.append(guess(cells, rows)[:, columns])
        for column, offers in zip(columns, np.transpose(fills), strict=True):
            if book.schema.categorical[column] and column not in book.indicators:
                votes = (offers[:, :, None] == offers[:, None, :]) @ shares
                guesses[rows, column] = offers[np.arange(len(offers)), votes.argmax(axis=1)]
            else:
                guesses[rows, column] = (offers * shares).sum(axis=1)
