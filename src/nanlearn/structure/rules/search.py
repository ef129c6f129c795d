"""Every rule among a table's columns."""

import numpy as np

from nanlearn.runtime.pools import one_blas_thread
from nanlearn.structure.rule import Rule
from nanlearn.structure.rules.answers import Answers
from nanlearn.structure.rules.constants import find_constants
from nanlearn.structure.rules.derived.search import FormulaSearch
from nanlearn.structure.rules.fixed import find_fixed
from nanlearn.structure.rules.gates import GateSearch
from nanlearn.structure.rules.kinds import ColumnRule
from nanlearn.structure.rules.one_hot import find_one_hot
from nanlearn.structure.rules.sample import Sample
from nanlearn.structure.structure import Structure
from nanlearn.table.table import Table

_FEWEST_ROWS = 10


def find_rules(table: Table, structure: Structure) -> list[Rule]:
    """The rules that the table shows, besides those that the structure holds."""
    dropped = set(structure.no_rule)
    if (
        len(table) < _FEWEST_ROWS
        or not len(table.schema)
        or ("all" in dropped and "all" not in table.schema.names)
    ):
        return []
    sample = Sample(table)
    answers, names = Answers(sample), sample.schema.names
    free = np.array([name not in dropped for name in names], dtype=bool)
    known = [rule for rule in structure.rules if isinstance(rule, ColumnRule)]
    with one_blas_thread():
        gates = GateSearch(sample, answers, structure, known).run(free)
        one_hot = find_one_hot(sample, free)
        in_sets = {name for rule in one_hot for name in rule.names}
        alone = free & ~np.isin(names, list(in_sets))
        formulas = FormulaSearch(sample, alone, known).run()
        computed = {rule.column for rule in [*known, *formulas] if rule.kind == "derived"}
        alone &= ~np.isin(names, list(computed))
        fixed = find_fixed(sample, answers, alone, [*known, *gates, *formulas])
    constants = find_constants(sample, free & ~np.isin(names, [structure.group or ""]))
    return [*gates, *formulas, *one_hot, *fixed, *constants]
