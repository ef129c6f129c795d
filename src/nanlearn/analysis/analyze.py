"""Impute, fit and pool in one step."""

from typing import Any

import numpy as np

from nanlearn.analysis.compatible import WorkingModel
from nanlearn.analysis.model import Fit, Model
from nanlearn.analysis.pooling import draws_needed, pool_terms, pool_tests
from nanlearn.analysis.result import Regression, Scenario, Term
from nanlearn.analysis.study import prepare
from nanlearn.errors import InputError
from nanlearn.impute.multiple.imputer import MultipleImputer
from nanlearn.runtime.pools import one_blas_thread
from nanlearn.structure.intake import StructureSetting
from nanlearn.table.arrays import Mask
from nanlearn.table.settings import NONE, number, one_of, reported_seed, whole

FAMILIES = ("linear", "logistic", "poisson", "cox")
_PILOT_DRAWS = 20
_MULTIPLES = (0.0, 0.5, 1.0, 1.5, 2.0, 3.0)  # Of delta. Each costs a whole analysis.


class _Draws:
    """The fits to as many draws as have been asked for."""

    def __init__(self, model: Model, imputer: MultipleImputer, robust: bool) -> None:
        self.model, self.imputer, self.robust = model, imputer, robust
        self.fits: list[Fit] = []
        self._more = imputer.sampler(model.study.intake, analysis=WorkingModel(model))

    def reach(self, total: int) -> list[Fit]:
        """Draw and fit until there are `total`, a batch at a time so that memory stays bounded."""
        while len(self.fits) < total:
            for draw in self._more(min(total - len(self.fits), _PILOT_DRAWS)):
                values, where = self.model.study.completed(draw), f"in draw {len(self.fits) + 1}"
                self.fits.append(self.model.fit(values, where, robust=self.robust))
        return self.fits


def analyze(
    X: Any,
    formula: str,
    *,
    family: str | None = None,
    draws: int | None = None,
    delta: dict[str, float] | None = None,
    positive: Any = None,
    level: float = 0.95,
    categorical: Any = None,
    structure: StructureSetting = "auto",
    groups: Any = None,
    random_state: Any = None,
    n_jobs: int | None = None,
) -> Regression:
    """Fit a regression to a table with holes: draw the missing values, fit each draw, and pool.

    The draws are compatible with the formula, so its interactions and curves are not flattened.
    Other columns inform them, and standard errors allow for subjects with several rows.

    Parameters
    ----------
    X : frame
        The table, with the outcome among its columns.
    formula : str
        Such as "died ~ albumin + age * sex", "Surv(days, died) ~ cr(age, df=3) + C(stage)" or
        "falls ~ arm + offset(log(years))". It is never run as code.
    family : "linear", "logistic", "poisson" or "cox", optional
        By default Cox for `Surv`, Poisson for counts with an offset, logistic for an outcome of
        two values, and otherwise linear.
    draws : int, optional
        How many. By default as many as the missing information needs, from 20 to 201.
    delta : dict, optional
        Shifts of the draws, as in `MultipleImputer`. The estimates are under these shifts, and
        `scenarios` has them under others, from none to three times as large.
    positive : optional
        The outcome's value that is the event. By default the larger number, or the opposite of a
        "no", or in a logistic model the rarer.
    level : float, default=0.95
        The intervals' confidence.
    categorical : list of names or positions, optional
        Columns of numbers that are category codes.
    structure : "auto", Structure or None, default "auto"
        The table's subjects, time and rules: discovered, declared in part, or not looked for.
    groups : array-like, optional
        Each row's subject, if no column holds it.
    random_state : int or generator, optional
    n_jobs : int, optional
        Threads for the chains. All cores by default.

    Returns
    -------
    Regression
        Its `terms` are on the linear scale. It prints as a table, and has `to_frame`, `to_dict`
        and `to_html`.

    Examples
    --------
    >>> import nanlearn
    >>> horses = nanlearn.read_table("examples/colic.csv")[["pulse", "cell_volume", "temperature"]]
    >>> result = nanlearn.analyze(horses, "pulse ~ cell_volume + temperature", random_state=0)
    >>> [term.term for term in result.terms]
    ['Intercept', 'cell_volume', 'temperature']
    """
    one_of(*FAMILIES, None).check(family, "family")
    (whole(2) | NONE).check(draws, "draws")
    number(0, 1, exclusive=True).check(level, "level")
    seed = reported_seed(random_state)
    imputer = MultipleImputer(delta=delta, random_state=seed, n_jobs=n_jobs)
    imputer.check_settings()
    study = prepare(
        X,
        formula,
        family=family,
        positive=positive,
        categorical=categorical,
        structure=structure,
        groups=groups,
        shifted=[str(key) for key in delta or ()],
    )
    with one_blas_thread():
        return _analyze(Model(study), imputer, draws, level)


def _analyze(model: Model, imputer: MultipleImputer, draws: int | None, level: float) -> Regression:
    study, names, rows = model.study, model.matrix.names, model.study.table.rows
    holes, notes = study.holes, list(study.notes)
    complete = ~np.any([np.zeros(len(rows), dtype=bool), *holes.values()], axis=0)
    if not holes and imputer.delta:
        raise InputError("The model's columns have no holes, so --delta has nothing to shift.")
    if holes:
        run = _Draws(model, imputer, robust=False)
        dispersion = _dispersion(run.reach(min(draws or _PILOT_DRAWS, _PILOT_DRAWS)))
        if dispersion is not None and rows.groups is None:
            run = _Draws(model, imputer, robust=True)
        watched = [j for j, name in enumerate(names) if name != "Intercept"] or [0]
        fits = run.reach(draws or _PILOT_DRAWS)
        fits = run.reach(draws or draws_needed(fits, watched, cautious=True))
        needed = draws_needed(fits, watched, cautious=False)
    else:
        fits, needed = [model.fit(study.observed, "in the table")], 0
        if (dispersion := _dispersion(fits)) is not None:
            fits = [model.fit(study.observed, "in the table", robust=True)]
    robust = dispersion is not None or rows.groups is not None
    terms = pool_terms(names, fits, level)
    return Regression(
        formula=study.formula.text,
        family=model.family,
        terms=terms,
        tests=pool_tests(model.matrix.terms, fits, robust),
        complete_case=_complete_case(model, complete, robust, level, notes) if holes else terms,
        scenarios=_scenarios(model, imputer, fits, robust, level),
        level=level,
        event=study.outcome.event,
        n_rows=len(rows),
        n_complete=int(complete.sum()),
        n_subjects=rows.n_groups,
        n_events=int(np.nansum(model.y(study.observed))) if study.outcome.event else None,
        missing={name: int(missing.sum()) for name, missing in holes.items()},
        auxiliaries=study.auxiliaries if holes else [],
        n_draws=len(fits) if holes else 0,
        draws_needed=needed,
        dispersion=dispersion,
        delta=imputer.delta,
        seed=imputer.random_state,
        notes=notes,
        structure=study.structure,
        diagnostics=None,
    )


def _dispersion(fits: list[Fit]) -> float | None:
    """The mean dispersion, if most draws' counts do not have a Poisson variance."""
    found = [fit.dispersion for fit in fits if fit.dispersion is not None]
    return float(np.mean(found)) if 2 * len(found) >= len(fits) else None


def _complete_case(
    model: Model, complete: Mask, robust: bool, level: float, notes: list[str]
) -> list[Term]:
    try:
        fit = model.fit(model.study.observed, "among the complete rows", complete, robust)
    except InputError as error:
        notes.append(f"There is no complete-case result. {str(error).partition('. ')[0]}.")
        return []
    return pool_terms(model.matrix.names, [fit], level)


def _scenarios(
    model: Model, imputer: MultipleImputer, fits: list[Fit], robust: bool, level: float
) -> list[Scenario]:
    """Each multiple of `delta` has the same seed, so that the shift alone sets them apart."""
    scenarios = []
    for multiple in _MULTIPLES if imputer.delta else ():
        shifts = {key: multiple * shift for key, shift in (imputer.delta or {}).items()}
        shifted = MultipleImputer(**imputer.get_params() | {"delta": shifts})
        found = fits if multiple == 1 else _Draws(model, shifted, robust).reach(len(fits))
        scenarios.append(Scenario(multiple, pool_terms(model.matrix.names, found, level)))
    return scenarios
