"""How often pooled 95% intervals cover a known coefficient, with values missing at random."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import expit

from benchmarks.harness import Section, Setup
from nanlearn import MICEImputer, MultipleImputer, pool

ROWS = 300
SLOPE = 0.5


def _hide(rng: Any, column: Any, score: Any) -> Any:
    """About a third of a column, more often where `score` is high."""
    chance = expit((score - score.mean()) / score.std() - 0.8)
    return np.where(rng.random(len(column)) < chance, np.nan, column)


def numbers(rng: Any) -> tuple[Any, Any, list[int]]:
    """A continuous exposure goes missing with the outcome."""
    confounder = rng.normal(size=ROWS)
    exposure = 0.5 * confounder + rng.normal(size=ROWS)
    y = SLOPE * exposure + 0.5 * confounder + rng.normal(size=ROWS)
    return np.column_stack([_hide(rng, exposure, y), confounder]), y, []


def two_incomplete(rng: Any) -> tuple[Any, Any, list[int]]:
    """A yes-or-no exposure goes missing with the outcome, and its confounder against it."""
    confounder = rng.normal(size=ROWS)
    exposure = (rng.random(ROWS) < expit(confounder)).astype(float)
    y = SLOPE * exposure + 0.5 * confounder + rng.normal(size=ROWS)
    return np.column_stack([_hide(rng, exposure, y), _hide(rng, confounder, -y)]), y, [0]


def categories(rng: Any) -> tuple[Any, Any, list[int]]:
    """The response goes missing with its only predictors, which are categories."""
    site = rng.integers(3, size=ROWS)
    exposure = (rng.random(ROWS) < 0.3 + 0.2 * site).astype(float)
    y = SLOPE * exposure + 0.4 * site + rng.normal(size=ROWS)
    return np.column_stack([exposure, site, _hide(rng, y, exposure + site / 2)]), None, [0, 1]


def three_levels(rng: Any) -> tuple[Any, Any, list[int]]:
    """An exposure of three levels goes missing with the outcome."""
    confounder = rng.normal(size=ROWS)
    exposure = np.digitize(0.5 * confounder + rng.normal(size=ROWS), [-0.5, 0.5]).astype(float)
    y = SLOPE * (exposure == 1) - 0.3 * (exposure == 2) + 0.5 * confounder + rng.normal(size=ROWS)
    return np.column_stack([_hide(rng, exposure, y), confounder]), y, [0]


def _regress(table: Any, y: Any, categorical: list[int]) -> tuple[float, float, int]:
    """The first coefficient by least squares, its variance, and the degrees of freedom."""
    if y is None:
        table, y = table[:, :-1], table[:, -1]
    columns = [
        cells[:, None] == np.unique(cells)[1:] if j in categorical else cells
        for j, cells in enumerate(table.T)
    ]
    design = np.column_stack([*columns, np.ones(len(y))])
    inverse, df = np.linalg.inv(design.T @ design), len(y) - design.shape[1]
    slopes = inverse @ design.T @ y
    return slopes[0], inverse[0, 0] * np.square(y - design @ slopes).sum() / df, df


def simulate(study: Callable[..., Any], method: str, runs: int, **settings: Any) -> dict[str, Any]:
    """One row of the table."""
    results, single = [], []
    for run in range(runs):
        table, y, categorical = study(np.random.default_rng([run, 1]))
        imputer = MultipleImputer(method, categorical=categorical, random_state=run, **settings)
        fits = np.array([_regress(draw, y, categorical) for draw in imputer.fit_draws(table, y)])
        pooled = pool(fits[:, 0], fits[:, 1], df_complete=fits[0, 2])
        results.append([pooled.estimate, pooled.ci_low, pooled.ci_high])
        slope, variance, _ = _regress(
            MICEImputer(categorical=categorical).fit_transform(table), y, categorical
        )
        single.append(abs(slope - SLOPE) < 1.97 * np.sqrt(variance))
    estimate, low, high = np.transpose(results)
    covered = np.mean((low <= SLOPE) & (high >= SLOPE))
    return {
        "Study": str(study.__doc__).rstrip("."),
        "Method": method,
        "Coverage": f"{covered:.1%}" + ("" if 0.93 <= covered <= 0.97 else " (missed)"),
        "Bias": estimate.mean() - SLOPE,
        "Interval's width": (high - low).mean(),
        "Coverage with one fill": f"{np.mean(single):.1%}",
    }


def run(setup: Setup) -> list[Section]:
    runs = setup.size(1_000, 10)
    studies = (numbers, categories, two_incomplete, three_levels)
    rows = [simulate(study, "pmm", runs) for study in studies]
    rows += [simulate(study, "cart", runs) for study in studies[:2]]
    method = (
        f"{runs:,} simulated studies of {ROWS} rows each, with about a third of an incomplete "
        f"column missing at random. The exposure's true coefficient in a linear regression is "
        f"{SLOPE}. `MultipleImputer` has its defaults and is given the outcome. The target is 93% "
        "to 97%, and chance alone moves a figure by about 1.4 points either way. The last column "
        "fills the table once with `MICEImputer`, and treats the fills as observed."
    )
    return [Section("Coverage of pooled intervals", method, rows)]
