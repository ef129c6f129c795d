"""Why each hole is there, as far as the table's rules tell."""

from typing import NamedTuple

import numpy as np

from nanlearn.structure.rules.kinds import Applies, Unmeasured
from nanlearn.structure.structure import Structure
from nanlearn.table.arrays import Mask
from nanlearn.table.table import Table


class Reasons(NamedTuple):
    """By column, the holes that do not apply and those that were not measured. None is both."""

    not_applicable: dict[str, Mask]
    unmeasured: dict[str, Mask]


def reasons_for_holes(table: Table, structure: Structure) -> Reasons:
    """Only columns with such a rule are listed."""
    values, schema = table.values, table.schema
    closed: dict[str, Mask] = {}
    skipped: dict[str, Mask] = {}
    for rule in structure.rules:
        if isinstance(rule, Applies):
            own = rule.at_others(values, schema) | rule.too_old(values, schema)
            closed[rule.column] = own | closed.get(rule.gate, False)
        elif isinstance(rule, Unmeasured):
            skipped[rule.column] = rule.at_answers(values, schema) | skipped.get(rule.column, False)
    holes = {name: np.isnan(values[:, schema.names.index(name)]) for name in closed | skipped}
    for name in skipped.keys() & closed.keys():
        skipped[name] &= ~closed[name]
    return Reasons(
        {name: rows & holes[name] for name, rows in closed.items()},
        {name: rows & holes[name] for name, rows in skipped.items()},
    )
