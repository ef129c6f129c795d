"""Columns that have one value at some answers to another."""

from dataclasses import replace

import numpy as np

from nanlearn.phrases import share
from nanlearn.structure.evidence import SIGNIFICANCE
from nanlearn.structure.rules.answers import FEW_ANSWERS, Answers, decoded
from nanlearn.structure.rules.kinds import Answer, ColumnRule, Fixed, encoded
from nanlearn.structure.rules.meaning import are_tied, names_a_setting, says_none
from nanlearn.structure.rules.sample import SLIPS, Sample
from nanlearn.structure.rules.sentences import in_all, no_rule, spelt, where
from nanlearn.table.arrays import Mask

# A strong association leaves empty cells too. So the value must be all but unknown elsewhere; or
# be a none at a none, and not the usual one elsewhere; or be a none that words tie to the gate.
_EXCLUSIVE = 0.02
_UNUSUAL = 0.5
_FEWEST_DUE = 15  # Other values that the rows would have held without the rule.
_SPIKE = 0.1  # The share of rows at which one value of a measurement stands out.


def find_fixed(
    sample: Sample, answers: Answers, free: Mask, known: list[ColumnRule]
) -> list[Fixed]:
    """For each `free` column the gate that fixes most of its rows, unless a rule ties the two."""
    names = sample.schema.names
    tried = [(j, value) for j in np.flatnonzero(free).tolist() for value in _values(sample, j)]
    if not tried or not len(answers.columns):
        return []
    columns, values = (np.array(part) for part in zip(*tried, strict=True))
    observed = sample.observed[:, columns]
    differs = observed & (sample.values[:, columns] != values)
    splits = answers.split(differs, observed, SLIPS, len(tried))
    rate = splits.events / np.maximum(splits.outside, 1)
    plausible = splits.inside * rate >= _FEWEST_DUE
    plausible &= (splits.log_chance < np.log(SIGNIFICANCE)) & (answers.columns[:, None] != columns)
    plausible[[names_a_setting(names[j]) for j in answers.columns]] = False
    plausible[answers.sizes > FEW_ANSWERS] = False

    found: dict[int, Fixed] = {}
    ties = [set(rule.names) for rule in known]
    gates, events = np.nonzero(plausible)
    for k in np.argsort(splits.log_chance[plausible], kind="stable").tolist():
        gate, event = gates[k], events[k]
        column, place = int(columns[event]), int(answers.columns[gate])
        if column in found or any({names[column], names[place]} <= tie for tie in ties):
            continue
        chosen = splits.spared[answers.span(gate), event]
        at = decoded(sample.schema, place, answers.values[answers.span(gate)][chosen])
        [value] = decoded(sample.schema, column, values[[event]])
        rule = Fixed(names[column], "", False, names[place], at, value)
        if not _is_by_design(rule, 1 - rate[gate, event], sample.schema.levels[place]):
            continue
        inside, outside = (answers.rows(gate, s) & observed[:, event] for s in (chosen, ~chosen))
        real = sample.beyond_chance(
            inside, outside, differs[:, event], splits.log_tried[gate, event]
        )
        if real and (checked := _borne_out(sample, rule)):
            found[column] = checked
    return _without_mirrors(sample, found)


def _is_by_design(rule: Fixed, elsewhere: float, levels: tuple[Answer, ...]) -> bool:
    if elsewhere <= _EXCLUSIVE:
        return True
    if not says_none(rule.value) or levels[2:]:
        return False
    at_none = bool(rule.answers) and all(map(says_none, rule.answers))
    return (at_none and elsewhere <= _UNUSUAL) or are_tied(rule.column, rule.gate, levels)


def _values(sample: Sample, column: int) -> list[float]:
    """Those at which a column could be fixed: either of two, a none, or a measurement's spike."""
    distinct, counts = sample.tallies[column]
    if len(distinct) <= 2:
        return distinct.tolist() if len(distinct) == 2 else []
    if levels := sample.schema.levels[column]:
        return [code for code in distinct.tolist() if says_none(levels[int(code)])]
    if len(distinct) > FEW_ANSWERS and counts.max() >= _SPIKE * counts.sum():
        return [float(distinct[counts.argmax()])]
    return [0.0] if 0 in distinct else []


def _borne_out(sample: Sample, rule: Fixed) -> Fixed | None:
    """The rule with its sentence, if it holds in the whole table."""
    values, schema = sample.table.values, sample.schema
    cells = sample.whole(schema.names.index(rule.column))
    equal, observed = cells == encoded(schema, rule.column, (rule.value,)), ~np.isnan(cells)
    inside = equal[observed & rule.at_answers(values, schema)]
    outside = equal[observed & rule.at_others(values, schema)]
    slips = int((~inside).sum())
    if slips > SLIPS * len(inside):
        return None
    text = (
        f"{rule.column!r} is {spelt(rule.value)} where {where(rule.gate, rule.answers)}: in "
        f"{in_all(len(inside), slips)} that have it there, against {share(outside.mean())} of "
        f"the others (to drop this rule, use {no_rule(rule.column)})."
    )
    return replace(rule, text=text)


def _without_mirrors(sample: Sample, found: dict[int, Fixed]) -> list[Fixed]:
    """Two columns that fix each other state one fact. The earlier's rule only matters to holes."""
    names = sample.schema.names
    return [
        rule
        for column, rule in sorted(found.items())
        if not (
            (place := names.index(rule.gate)) > column
            and place in found
            and found[place].gate == rule.column
            and sample.observed[:, column].all()
        )
    ]
