"""Simulated studies whose true answer is known, with values missing at random.

To add one, write a function of a generator that returns a frame, and decorate it with `study`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit, ndtr

from nanlearn import MultipleImputer, pool

ROWS = 300
SLOPE = 0.5


class Fit(NamedTuple):
    """One completed table's estimate, its variance, and the degrees of freedom."""

    estimate: float
    variance: float
    df: float


class Interval(NamedTuple):
    """A pooled estimate, and its 95% interval."""

    estimate: float
    low: float
    high: float


Analysis = Callable[[pd.DataFrame], Fit]


@dataclass(frozen=True)
class Study:
    """`ours`, given a table, a seed and a number of draws, replaces imputing and then analysing."""

    make: Callable[[Generator], pd.DataFrame]
    truth: float
    analysis: Analysis
    ours: Callable[[pd.DataFrame, int, int], Interval] | None = None

    @property
    def title(self) -> str:
        return str(self.make.__doc__).rstrip(".")

    def table(self, run: int) -> pd.DataFrame:
        return self.make(np.random.default_rng([run, 1]))

    def pooled(self, draws: list[pd.DataFrame]) -> Interval:
        estimates, variances, df = np.transpose([self.analysis(draw) for draw in draws])
        pooled = pool(estimates, variances, df_complete=df[0])
        return Interval(float(pooled.estimate), float(pooled.ci_low), float(pooled.ci_high))

    def by_nanlearn(self, run: int, n_draws: int, **settings: Any) -> Interval:
        if self.ours is not None:
            return self.ours(self.table(run), run, n_draws)
        imputer = MultipleImputer(n_draws=n_draws, random_state=run, **settings)
        return self.pooled(imputer.fit_draws(self.table(run)))


STUDIES: dict[str, Study] = {}


def study(truth: float, analysis: Analysis, **more: Any) -> Callable[[Any], Study]:
    """Register a function as a `Study`. Its docstring is the title."""

    def register(make: Callable[[Generator], pd.DataFrame]) -> Study:
        return STUDIES.setdefault(make.__name__, Study(make, truth, analysis, **more))

    return register


def regression(outcome: str, *terms: str, by: str | None = None) -> Analysis:
    """The first term's least-squares slope. Its variance is robust to the groups `by`, if given."""

    def fit(table: pd.DataFrame) -> Fit:
        columns = [_term(table, term) for term in terms]
        design, y = np.column_stack([*columns, np.ones(len(table))]), table[outcome].to_numpy(float)
        inverse, df = np.linalg.inv(design.T @ design), len(y) - design.shape[1]
        slopes = inverse @ design.T @ y
        residuals = y - design @ slopes
        if by is None:
            return Fit(slopes[0], inverse[0, 0] * np.square(residuals).sum() / df, df)
        pulls = np.bincount(pd.factorize(table[by])[0], design @ inverse[0] * residuals)
        groups = len(pulls)
        return Fit(slopes[0], np.square(pulls).sum() * groups / (groups - 1), groups - 1)

    return fit


def _term(table: pd.DataFrame, term: str) -> Any:
    """A column, a category's indicators but the first, or the product `a:b` of two numbers."""
    if ":" in term:
        return np.prod([table[name].to_numpy(float) for name in term.split(":")], axis=0)
    if isinstance(table[term].dtype, pd.CategoricalDtype):
        return np.eye(len(table[term].cat.categories))[table[term].cat.codes.to_numpy(), 1:]
    return table[term].to_numpy(float)


def mean_of(measure: Callable[[pd.DataFrame], Any]) -> Analysis:
    """The mean of something that is measured in each row."""

    def fit(table: pd.DataFrame) -> Fit:
        cells = np.asarray(measure(table), dtype=float)
        return Fit(cells.mean(), cells.var(ddof=1) / len(cells), len(cells) - 1)

    return fit


def lost(rng: Generator, score: Any) -> Any:
    """About a third of the rows, more often where `score` is high."""
    return rng.random(len(score)) < expit((score - score.mean()) / score.std() - 0.8)


def hide(rng: Generator, column: Any, score: Any) -> Any:
    """A column, less the cells that are `lost`."""
    return np.where(lost(rng, score), np.nan, column)


def levels(codes: Any, names: str, ordered: bool = False) -> pd.Categorical:
    """A category, given codes that may be missing and its levels' names between spaces."""
    codes = np.nan_to_num(np.asarray(codes, dtype=float), nan=-1).astype(int)
    return pd.Categorical.from_codes(codes, names.split(), ordered=ordered)


@study(SLOPE, regression("y", "x", "z"))
def numbers(rng: Generator) -> pd.DataFrame:
    """A continuous exposure goes missing with the outcome."""
    z = rng.normal(size=ROWS)
    x = 0.5 * z + rng.normal(size=ROWS)
    y = SLOPE * x + 0.5 * z + rng.normal(size=ROWS)
    return pd.DataFrame({"x": hide(rng, x, y), "z": z, "y": y})


@study(SLOPE, regression("y", "x", "z"))
def two_incomplete(rng: Generator) -> pd.DataFrame:
    """A yes-or-no exposure goes missing with the outcome, and its confounder against it."""
    z = rng.normal(size=ROWS)
    x = rng.random(ROWS) < expit(z)
    y = SLOPE * x + 0.5 * z + rng.normal(size=ROWS)
    return pd.DataFrame({"x": levels(hide(rng, x, y), "no yes"), "z": hide(rng, z, -y), "y": y})


@study(SLOPE, regression("y", "x", "site"))
def categories(rng: Generator) -> pd.DataFrame:
    """The response goes missing with its only predictors, which are categories."""
    site = rng.integers(3, size=ROWS)
    x = rng.random(ROWS) < 0.3 + 0.2 * site
    y = hide(rng, SLOPE * x + 0.4 * site + rng.normal(size=ROWS), x + site / 2)
    return pd.DataFrame({"x": levels(x, "no yes"), "site": levels(site, "a b c"), "y": y})


@study(SLOPE, regression("y", "x", "z"))
def three_levels(rng: Generator) -> pd.DataFrame:
    """An exposure of three unordered levels."""
    z = rng.normal(size=ROWS)
    x = np.digitize(0.5 * z + rng.normal(size=ROWS), [-0.5, 0.5])
    y = SLOPE * (x == 1) - 0.3 * (x == 2) + 0.5 * z + rng.normal(size=ROWS)
    return pd.DataFrame({"x": levels(hide(rng, x, y), "a b c"), "z": z, "y": y})


@study(ndtr(-0.5), mean_of(lambda table: table["stage"].cat.codes >= 3))
def ordered(rng: Generator) -> pd.DataFrame:
    """Five ordered stages: the share in the last two."""
    severity, z = rng.normal(size=(2, ROWS))
    y = severity + 0.5 * z + rng.normal(size=ROWS)
    stage = hide(rng, np.digitize(severity, [-1.2, -0.3, 0.5, 1.2]), y)
    return pd.DataFrame({"stage": levels(stage, "a b c d e", ordered=True), "z": z, "y": y})


@study(np.exp(0.8**2 / 2), mean_of(lambda table: table["marker"]))
def skewed(rng: Generator) -> pd.DataFrame:
    """A log-normal marker loses its highest values most: its mean."""
    level, z = rng.normal(size=(2, ROWS))
    y = level + 0.5 * z + rng.normal(size=ROWS)
    return pd.DataFrame({"marker": hide(rng, np.exp(0.8 * level), y), "z": z, "y": y})


@study(SLOPE, regression("y", "marker", "z"))
def skewed_exposure(rng: Generator) -> pd.DataFrame:
    """A log-normal marker as the exposure."""
    marker, z = rng.lognormal(0, 0.8, ROWS), rng.normal(size=ROWS)
    y = SLOPE * marker + 0.5 * z + rng.normal(size=ROWS)
    return pd.DataFrame({"marker": hide(rng, marker, y), "z": z, "y": y})


@study(SLOPE, regression("y", "admissions", "z"))
def counts(rng: Generator) -> pd.DataFrame:
    """A count as the exposure."""
    z = rng.normal(size=ROWS)
    admissions = rng.poisson(np.exp(0.3 + 0.3 * z))
    y = SLOPE * admissions + 0.5 * z + rng.normal(size=ROWS)
    return pd.DataFrame({"admissions": hide(rng, admissions, y), "z": z, "y": y})


@study(0.5, mean_of(lambda table: table["cost"] == 0))
def zero_heavy(rng: Generator) -> pd.DataFrame:
    """A cost that is often zero: the share with none."""
    z, age = rng.normal(size=(2, ROWS))
    cost = (rng.random(ROWS) < expit(z)) * rng.gamma(2, np.exp(0.3 * age + 0.2 * z))
    return pd.DataFrame({"cost": hide(rng, cost, z), "z": z, "age": age})


@study(ndtr(-1.5 / 1.8), mean_of(lambda table: table["hb"] < 12))
def block(rng: Generator) -> pd.DataFrame:
    """Haemoglobin and haematocrit go missing together: the share with anaemia."""
    age = rng.normal(size=ROWS)
    hb = 13.5 + 1.8 * (0.8 * rng.normal(size=ROWS) - 0.6 * age)
    stay = 20 - 0.6 * hb + 0.5 * age + 2 * rng.normal(size=ROWS)
    table = pd.DataFrame({"age": age, "hb": hb, "hct": 3 * hb + rng.normal(0, 0.8, ROWS)})
    table.loc[lost(rng, stay), ["hb", "hct"]] = np.nan
    return table.assign(stay=stay)


@study(ndtr(-np.log(30.05 / 27) / 0.17), mean_of(lambda table: table["bmi"] > 30.05))
def derived(rng: Generator) -> pd.DataFrame:
    """Weight goes missing, and BMI with it: the share with obesity."""
    height, age = rng.normal(170, 9, ROWS).round(), rng.normal(55, 12, ROWS).round()
    weight = (27 * rng.lognormal(0, 0.17, ROWS) * (height / 100) ** 2).round(1)
    bmi = (weight / (height / 100) ** 2).round(1)
    sbp = 70 + 1.5 * bmi + 0.4 * age + rng.normal(0, 10, ROWS)
    table = pd.DataFrame({"age": age, "height": height, "weight": weight, "bmi": bmi, "sbp": sbp})
    table.loc[lost(rng, sbp), ["weight", "bmi"]] = np.nan
    return table


_dose_response = regression("sbp", "cigarettes", "smoker", "age")


@study(SLOPE, lambda t: _dose_response(t.assign(cigarettes=t.cigarettes * (t.smoker == "yes"))))
def not_applicable(rng: Generator) -> pd.DataFrame:
    """Only smokers are asked how many cigarettes: the effect of one."""
    age, smoker = rng.normal(55, 12, ROWS).round(), rng.random(ROWS) < 0.45
    cigarettes = smoker * np.ceil(rng.gamma(3, 5, ROWS))
    sbp = 100 + SLOPE * cigarettes + 3 * smoker + 0.4 * age + rng.normal(0, 8, ROWS)
    asked = np.where(smoker, hide(rng, cigarettes, sbp), np.nan)
    answer = levels(np.where(rng.random(ROWS) < 0.1, np.nan, smoker), "no yes")
    return pd.DataFrame({"age": age, "smoker": answer, "cigarettes": asked, "sbp": sbp})


@study(SLOPE, regression("y", "albumin", "z", "centre"))
def unmeasured(rng: Generator) -> pd.DataFrame:
    """One centre of four never measured the exposure."""
    centre, z = rng.integers(4, size=ROWS), rng.normal(size=ROWS)
    albumin = rng.normal(0, 0.3, 4)[centre] + 0.5 * z + rng.normal(size=ROWS)
    y = SLOPE * albumin + 0.5 * z + rng.normal(0, 0.3, 4)[centre] + rng.normal(size=ROWS)
    albumin[(centre == 3) | (rng.random(ROWS) < 0.1)] = np.nan
    return pd.DataFrame({"centre": levels(centre, "A B C D"), "albumin": albumin, "z": z, "y": y})


def _visits(rng: Generator) -> tuple[pd.DataFrame, Any]:
    """Four visits of each patient, and a function that draws a normal value for each patient."""
    patient, visit = np.divmod(np.arange(ROWS), 4)
    table = pd.DataFrame({"patient_id": 1001 + patient, "visit": visit})
    return table, lambda: rng.normal(size=ROWS // 4)[patient]


@study(SLOPE, regression("y", "arm:visit", "arm", "visit", by="patient_id"))
def dropout(rng: Generator) -> pd.DataFrame:
    """Patients leave a trial after a bad visit: the arms' difference in slope."""
    table, each = _visits(rng)
    arm = (each() > 0).astype(int)
    y = 1.5 * each() + (0.2 + SLOPE * arm) * table["visit"].to_numpy() + rng.normal(size=ROWS)
    leaves = rng.random(ROWS) < expit(0.7 * y - 2)
    gone = (leaves.reshape(-1, 4).cumsum(axis=1).ravel() - leaves) > 0
    return table.assign(arm=arm, age=(55 + 12 * each()).round(), y=np.where(gone, np.nan, y))


@study(SLOPE, regression("y", "baseline", "visit", by="patient_id"))
def constant(rng: Generator) -> pd.DataFrame:
    """A baseline value is missing at all of a patient's visits."""
    table, each = _visits(rng)
    baseline = each()
    y = SLOPE * baseline + 0.8 * each() + 0.2 * table["visit"].to_numpy() + rng.normal(size=ROWS)
    baseline[lost(rng, y.reshape(-1, 4).mean(axis=1)).repeat(4)] = np.nan
    return table.assign(baseline=baseline, age=(55 + 12 * each()).round(), y=y)


@study(SLOPE, regression("y", "treated", "x", by="clinic_id"))
def clusters(rng: Generator) -> pd.DataFrame:
    """Fifty clinics are randomised, and the outcome goes missing."""
    clinic, x = np.arange(ROWS) // 6, rng.normal(size=ROWS)
    treated, beds = rng.permutation(50)[clinic] % 2, rng.integers(20, 200, 50)[clinic]
    y = SLOPE * treated + 0.5 * x + rng.normal(0, 0.8, 50)[clinic] + rng.normal(size=ROWS)
    cells = {"treated": treated, "beds": beds, "x": x, "y": hide(rng, y, x)}
    return pd.DataFrame({"clinic_id": 101 + clinic} | cells)
