"""Joint models of a table, and their guesses at observed cells that they never saw."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nanlearn.impute.factors import Factors
from nanlearn.impute.mixture import affordable, row_blocks, suits_covariances
from nanlearn.impute.mixture_average import MixtureAverage, microseconds
from nanlearn.impute.warp import Warp, half_normal, logarithm
from nanlearn.kernels.threads import thread_map
from nanlearn.table.design import Design
from nanlearn.table.schema import Floats, Ints

JointModel = MixtureAverage | Factors
LEADING = 2
"""How many of the first joint models fill in what the forests see."""
_MOST_PASSES = 10
_FEW_ROWS = 1_500
_FACTORS_FROM = 64
_FIRST_ITERATIONS, _LAST_ITERATIONS = 7, 3


@dataclass(frozen=True)
class _Recipe:
    """One kind of mixture average."""

    warp: Warp
    sizes: list[int]
    damping: float = 0.0


def _recipes(rows: Floats, design: Design) -> list[_Recipe | None]:
    """The joint models that suit a table. None stands for the factor model."""
    if not suits_covariances(rows):
        return [None]
    sizes = affordable([2, 4, 8] if len(rows) <= _FEW_ROWS else [4, 8, 16], rows)
    plain, half, log = (Warp.learn(rows, design, curve) for curve in (None, half_normal, logarithm))
    recipes: list[_Recipe | None] = [_Recipe(plain, sizes), _Recipe(half, sizes)]
    recipes += [_Recipe(log, sizes[:2]), _Recipe(half, sizes[1:2] or sizes, 0.5)]
    return recipes + [None] * (rows.shape[1] > _FACTORS_FROM)


@dataclass(frozen=True)
class CrossFit:
    """`models` learned from all rows, and what their like guessed for hidden cells.

    Rows are split into folds, and each is predicted by models of the others, several times
    over: in pass `passes[i, j]` cell j of row i is hidden. `guesses[m]` holds model m's guess at
    each design cell when it was hidden, and `filled[k]` the rows as the leading models filled
    them in pass k.
    """

    models: list[JointModel]
    passes: Ints
    guesses: Floats
    filled: Any

    @classmethod
    def run(
        cls, rows: Floats, design: Design, keep_filled: bool, seed: int, n_jobs: int | None
    ) -> "CrossFit":
        """Cross-fit on design rows. `filled` has no passes unless `keep_filled`."""
        rng, recipes, count = np.random.default_rng(seed), _recipes(rows, design), len(rows)
        n_folds, width = min(4 if count <= _FEW_ROWS else 2, count), len(design.n_levels)
        folds, n_passes = rng.permutation(count) % n_folds, min(width, _MOST_PASSES)
        passes = rng.permuted(np.tile(np.arange(width) % n_passes, (count, 1)), axis=1)
        guesses = np.zeros((len(recipes), *rows.shape))
        filled = np.zeros((n_passes * keep_filled, *rows.shape), dtype=np.float32)

        def hold_out(fold: int) -> list[JointModel]:
            rest, held = rows[folds != fold], np.flatnonzero(folds == fold)
            stream = np.random.default_rng([seed, fold])
            models = [_learn(recipe, rest, design, stream) for recipe in recipes]
            for block in row_blocks(len(held), n_passes * len(design)):
                at = held[block]
                hidden = passes[at][:, design.column] == np.arange(n_passes)[:, None, None]
                stacked = np.where(hidden, np.nan, rows[at]).reshape(-1, len(design))
                for m, model in enumerate(models):
                    fills = model.expect(stacked).reshape(hidden.shape)
                    guesses[m, at] = (fills * hidden).sum(axis=0)
                    if keep_filled and m < LEADING:
                        filled[:, at] += fills / min(LEADING, len(models))
            return models

        by_fold = thread_map(hold_out, range(n_folds), n_jobs)
        # Where it is cheap, every fold's mixtures are kept, since averaging more of them helps.
        kept = by_fold if count <= _FEW_ROWS and microseconds(rows) < 10 else by_fold[:1]
        models = [_merge(list(alike), rows, design, n_jobs) for alike in zip(*kept, strict=True)]
        return cls(models, passes, guesses, filled)


def _learn(
    recipe: _Recipe | None, rows: Floats, design: Design, rng: np.random.Generator
) -> JointModel:
    if recipe is None:
        return Factors.learn(rows, _LAST_ITERATIONS)
    return MixtureAverage.learn(
        rows, design, recipe.sizes, _FIRST_ITERATIONS, recipe.warp, rng, damping=recipe.damping
    )


def _merge(alike: list[Any], rows: Floats, design: Design, n_jobs: int | None) -> JointModel:
    """One model of all rows, which starts from the folds' models of its kind."""
    if isinstance(alike[0], Factors):
        return Factors.learn(rows, _FIRST_ITERATIONS)
    pooled = replace(alike[0], mixtures=[each for model in alike for each in model.mixtures])
    return pooled.refit(rows, design, _LAST_ITERATIONS, n_jobs)
