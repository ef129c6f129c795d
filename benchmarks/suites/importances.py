"""How often a column of noise is called real, a planted one is found, and intervals cover."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

import nanlearn
from benchmarks.harness import Section, Setup
from nanlearn.table.arrays import Floats, Ints

PLANTED = ("x0", "x1", "x2")
FOREST = "forest:n_estimators=50"


class Study(NamedTuple):
    """Normal columns, 5% missing. The classes differ by `shift` SDs in each planted column."""

    name: str
    subjects: int
    columns: int
    shift: float = 0.0
    visits: int = 1
    correlation: float = 0.0
    prevalence: float = 0.5

    def draw(self, rng: np.random.Generator) -> tuple[Floats, Ints, Ints | None]:
        y = (np.arange(self.subjects) < self.prevalence * self.subjects).astype(int)
        X = np.sqrt(1 - self.correlation) * rng.normal(size=(self.subjects, self.columns))
        X += np.sqrt(self.correlation) * rng.normal(size=(self.subjects, 1))
        X[:, : len(PLANTED)] += self.shift * y[:, None]
        groups = None
        if self.visits > 1:
            groups = np.repeat(np.arange(self.subjects), self.visits)
            X, y = X[groups] + rng.normal(0, 0.3, (len(groups), self.columns)), y[groups]
        return np.where(rng.random(X.shape) < 0.05, np.nan, X), y, groups


STUDIES = (
    Study("Noise, 200 x 10", 200, 10),
    Study("Noise, 40 x 2,000", 40, 2000),
    Study("Noise, 60 subjects of 5 rows x 10", 60, 10, visits=5),
    Study("Noise, 200 x 10, correlated by 0.95", 200, 10, correlation=0.95),
    Study("Noise, 300 x 10, 5% positive", 300, 10, prevalence=0.05),
    Study("0.8 SD, 300 x 10", 300, 10, shift=0.8),
    Study("1.5 SD, 100 x 2,000", 100, 2000, shift=1.5),
)


def calls(study: Study, pipeline: str, runs: int) -> dict[str, Any]:
    """One row of the table of calls."""
    planted = set(PLANTED) if study.shift else set()
    false, found, positive = [], [], []
    for seed in range(runs):
        X, y, groups = study.draw(np.random.default_rng(seed))
        result = nanlearn.train(X, y, pipeline, groups=groups, random_state=seed, n_jobs=1)
        real = {i.column for i in result.column_study.importances if i.above_noise}
        false.append(bool(real - planted))
        found.append(len(real & planted) / len(PLANTED))
        positive += [rise > 0 for name, rise in result.importances.items() if name not in planted]
    return {
        "Study": study.name,
        "Classifier": pipeline.partition(":")[0],
        "Tables with a false call": f"{sum(false)} of {runs}",
        "Noise columns above 0": f"{np.mean(positive):.0%}",
        "Planted columns found": f"{np.mean(found):.0%}" if planted else "-",
    }


def _centres(rng: np.random.Generator, rows: int, centres: int) -> tuple[Floats, Ints, Ints]:
    groups, X = np.arange(rows) % centres, rng.normal(size=(rows, 6))
    slopes = rng.normal(0.6, 0.3, centres)[groups]
    return X, (rng.random(rows) < expit(slopes * X[:, :3].sum(axis=1))).astype(int), groups


def coverage(centres: int, runs: int) -> dict[str, Any]:
    """How often intervals hold the importance that the fitted model has in a large new cohort."""
    covered = []
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        X, y, groups = _centres(rng, 400, centres)
        trained = nanlearn.train(X, y, "logistic", groups=groups, random_state=seed, n_jobs=1)
        X, y, groups = _centres(rng, 400, centres)
        scored = nanlearn.score(trained.model, X, y, groups=groups, costs=True)
        X, y, _ = _centres(rng, 20_000, 20_000)
        own, truth = (np.arange(len(y)), y), {}
        usual = trained.model.predict_proba(X)[own]
        for j in range(X.shape[1]):
            shuffled = X.copy()
            shuffled[:, j] = rng.permutation(X[:, j])
            truth[f"x{j}"] = np.log(usual / trained.model.predict_proba(shuffled)[own]).mean()
        studies = (result.column_study.importances for result in (trained, scored))
        covered.append([[i.ci_low <= truth[i.column] <= i.ci_high for i in s] for s in studies])
    in_train, in_score = np.mean(covered, axis=(0, 2))
    return {"Groups": centres, "`train`": f"{in_train:.1%}", "`score`": f"{in_score:.1%}"}


def run(setup: Setup) -> list[Section]:
    runs = {"logistic": setup.size(100, 2), FOREST: setup.size(30, 1), "auto": setup.size(5, 1)}
    rows = [calls(study, pipeline, n) for study in STUDIES for pipeline, n in runs.items()]
    called = (
        "`train` on normal columns with 5% of cells missing. In the last two studies the classes "
        "differ by that much in three planted columns. A false call is any other column above its "
        "noise level, which 1% of tables may have. The forest has 50 trees."
    )
    covers = (
        f"{runs['logistic']} studies of 400 rows and six columns, with `logistic`. Three columns "
        "matter, by a slope that differs between groups. The truth is the final model's importance "
        "on 20,000 new rows."
    )
    intervals = [coverage(centres, runs["logistic"]) for centres in (4, 40, 400)]
    return [
        Section("Importances: false calls and power", called, rows),
        Section("Importances: coverage of 95% intervals", covers, intervals),
    ]
