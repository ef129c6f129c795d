"""What the chains did, and whether they can be trusted, as plain data for reports."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nanlearn.errors import listing, require
from nanlearn.impute.multiple.chains import Chains
from nanlearn.impute.multiple.convergence import agreement
from nanlearn.impute.multiple.plan import Step
from nanlearn.impute.multiple.planning import Planner
from nanlearn.impute.multiple.shifts import Shift
from nanlearn.phrases import count
from nanlearn.table.arrays import Floats, Ints
from nanlearn.table.part import Part, require_array
from nanlearn.table.schema import Schema, level_text

_FEW_OBSERVED = 20


@dataclass(frozen=True, eq=False)
class DrawnColumn(Part, name="drawn-column"):
    """How one column was drawn. Its `method` is "formula" if it was computed from `predictors`.

    `unit` is as in a `Step`. `block` names the columns with which it was drawn jointly, and
    `dropped` the predictors that its rows could not bear. `means` and `spreads` are of its fills,
    by chain and sweep. `r_hat` is None if there were too few of those to tell.
    """

    name: str
    method: str
    unit: str
    compatible: bool
    predictors: tuple[str, ...]
    dropped: tuple[str, ...]
    block: tuple[str, ...]
    means: Floats
    spreads: Floats
    r_hat: float | None
    agreed: bool

    def check(self) -> None:
        require_array(self.means, "trace", np.float64, None, None)
        require_array(self.spreads, "trace", np.float64, *self.means.shape)


@dataclass(frozen=True, eq=False)
class Diagnostics(Part, name="chain-diagnostics"):
    """The drawn `columns`, sentences on what could not be estimated, and phrases for the shifts."""

    n_draws: int
    sweeps: int
    n_donors: int
    columns: tuple[DrawnColumn, ...]
    cautions: tuple[str, ...]
    shifts: tuple[str, ...]

    @property
    def unsettled(self) -> list[str]:
        """The columns in which the chains do not agree."""
        return [column.name for column in self.columns if not column.agreed]

    @property
    def warning(self) -> str:
        """What to tell the user if the chains do not agree."""
        return (
            f"After {count(self.sweeps, 'sweep')} the chains do not agree on "
            f"{listing(self.unsettled)}, so estimates may depend on where the chains started. "
            "Raise n_sweeps, or leave out a column that nearly repeats another."
        )

    def to_dict(self) -> dict[str, Any]:
        """All but the traces, as plain data."""
        columns = [
            {
                name: value
                for name, value in vars(column).items()
                if name not in ("means", "spreads")
            }
            for column in self.columns
        ]
        return vars(self) | {"columns": columns, "unsettled": self.unsettled}

    def check(self) -> None:
        require(all(isinstance(column, DrawnColumn) for column in self.columns), "diagnostics")


def diagnose(chains: Chains, planner: Planner, shifts: list[Shift]) -> Diagnostics:
    """The diagnostics of all the chains so far."""
    task, ties, traces = chains.task, chains.task.ties, chains.traces
    names, width = list(task.table.schema.names), len(task.varying)
    if len(names) == width + 1:
        names[width] = "the outcome"
    r_hat, unsettled = agreement(traces)
    steps = {j: step for step in chains.plan.steps if step.fallback for j in step.columns}
    joint = [s for s in chains.plan.steps if not s.fallback and len(s.serves(task.wanting))]
    compatible = chains.compatible.proposals if chains.compatible else {}

    def named(columns: set[int]) -> tuple[str, ...]:
        return tuple(names[column] for column in sorted(columns))

    columns, cautions = [], []
    for column in np.flatnonzero(task.wanting.any(axis=0) & task.table.summary.varies).tolist():
        if step := steps.get(column):
            method, unit, used = step.method, step.unit, set(_owners(step, planner).tolist())
            dropped = set(np.flatnonzero(planner.usable(step.columns)).tolist()) - used
            cautions += _cautions(planner, column, used, names)
        else:
            method, unit, used, dropped = "formula", "row", ties.leaders[column], set()
        block = {j for s in joint for p in s.patterns if column in p for j in p} - {column}
        described = method, unit, column in compatible, named(used), named(dropped), named(block)
        means, spreads = traces[..., column].copy()
        measured = None if np.isnan(r_hat[column]) else float(r_hat[column])
        agreed = not unsettled[column]
        columns.append(DrawnColumn(names[column], *described, means, spreads, measured, agreed))
    phrases = tuple(_phrase(shift, task.source.schema) for shift in shifts)
    sizes = len(chains.runs), chains.sweeps, chains.n_donors
    return Diagnostics(*sizes, tuple(columns), tuple(cautions), phrases)


def _owners(step: Step, planner: Planner) -> Ints:
    if step.method == "cart":
        return step.predictors
    return planner.design.column[np.concatenate([step.predictors, step.averaged])]


def _cautions(planner: Planner, column: int, used: set[int], names: list[str]) -> list[str]:
    """What the observed cells cannot say of a column's holes."""
    task, name, cautions = planner.task, names[column], []
    values, schema, seen = task.table.values, task.table.schema, task.observed[column]
    if len(seen) < _FEW_OBSERVED:
        cautions.append(f"{name!r} was drawn from only {count(len(seen), 'observed value')}.")
    holes = np.flatnonzero(task.wanting[:, column])
    for other in sorted(used):
        known = values[:, other][seen]
        if np.isnan(known).all():
            cautions.append(
                f"{name!r} and {names[other]!r} are never observed together, so the draws cannot "
                "show how they are related."
            )
        elif levels := schema.levels[other]:
            present = np.zeros((2, len(levels) + 1), dtype=bool)
            for side, cells in zip(present, (known, values[:, other][holes]), strict=True):
                side[np.nan_to_num(cells, nan=-1).astype(np.int64)] = True
            if len(unseen := np.flatnonzero((present[1] & ~present[0])[:-1])):
                cautions.append(
                    f"{name!r} is never observed where {names[other]!r} is "
                    f"{listing(level_text(levels[k]) for k in unseen)}. That effect cannot be "
                    "estimated, so those rows were drawn like the others."
                )
    return cautions


def _phrase(shift: Shift, schema: Schema) -> str:
    def answer(column: int, cell: float) -> str:
        levels = schema.levels[column]
        return f"{schema.names[column]!r} is {level_text(levels[int(cell)] if levels else cell)!r}"

    if shift.level is None:
        shifted = f"the draws of {schema.names[shift.column]!r}"
    else:
        shifted = f"the log odds that a missing {answer(shift.column, shift.level)}"
    where = "" if shift.arm is None else f" where {answer(shift.arm, shift.answer)}"
    return f"{shift.amount:g} to {shifted}{where}"
