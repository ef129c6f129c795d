"""Joint models of a table, and their guesses at observed cells that they never saw."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nanlearn.engines.gaussian.budget import affordable, row_blocks, suits_covariances
from nanlearn.engines.gaussian.factors import Factors
from nanlearn.engines.gaussian.mixture_average import MixtureAverage, Recipe, microseconds
from nanlearn.engines.gaussian.warp import Warp, half_normal, logarithm
from nanlearn.runtime.threads import thread_map
from nanlearn.table.arrays import Floats, Ints
from nanlearn.table.design import Design
from nanlearn.table.folds import make_folds
from nanlearn.table.rows import Rows
from nanlearn.table.table import Table

JointModel = MixtureAverage | Factors
LEADING = 2  # Part of the model format.
"""How many of the first joint models fill in what the forests see."""
FEW_ROWS = 1_500
_MOST_PASSES = 8
_MANY_ROWS = 8_000
_FACTORS_FROM = 64
_FINE_MICROSECONDS = 75
_FIRST_ITERATIONS, _LAST_ITERATIONS = 6, 3


def outputs(design: Design, j: int, guesses: Floats, rows: Ints) -> Floats:
    """Each model's `guesses` at column j in `rows`: the number, or the chance of each level.

    Of two levels, only the second's chance is kept.
    """
    block = slice(design.starts[j], design.starts[j + 1])
    plain = guesses[:, rows, block] * design.scale[block] + design.centre[block]
    if design.n_levels[j] <= 2:
        return plain
    chances = np.zeros((len(guesses), len(rows), design.n_levels[j]))
    chances[..., design.level[block]] = plain
    return chances


def _recipes(rows: Floats, design: Design) -> list[Recipe | None]:
    """Joint models that suit different tables, at a bounded cost. None is the factor model."""
    if not suits_covariances(rows):
        return [None]
    plain, half, log = (Warp.learn(rows, design, curve) for curve in (None, half_normal, logarithm))
    # Products and powers; weak relations among many columns; exact sums.
    recipes: list[Recipe | None] = [
        Recipe(log, affordable([2, 4, 8], rows, 30)),
        Recipe(half, affordable([2, 4], rows, 30), pooled=2, independent=1, ridge=0.15),
        Recipe(plain, affordable([1, 4], rows, 15), independent=0.02),
    ]
    # Curves and tight clusters.
    size = min(
        16 if len(rows) < _MANY_ROWS else 32, int(_FINE_MICROSECONDS / microseconds(rows) / 3)
    )
    if size >= 3:
        recipes.insert(1, Recipe(half, [size, 2 * size], pooled=0.15))
    return recipes + [None] * (len(design) > _FACTORS_FROM)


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
        cls, table: Table, design: Design, keep_filled: bool, seed: int, n_jobs: int | None
    ) -> "CrossFit":
        """Cross-fit on the table's design rows. `filled` has no passes unless `keep_filled`."""
        rows, rng = design.expand(table.values), np.random.default_rng(seed)
        recipes = _recipes(rows, design)
        count, width = table.values.shape
        # The rows of a single group can only be split among themselves.
        units = table.rows if table.rows.n_units > 1 else Rows(count)
        folds = make_folds(units, None, 4 if count <= FEW_ROWS else 2, rng)
        n_passes = min(width, _MOST_PASSES)
        passes = rng.permuted(np.tile(np.arange(width) % n_passes, (count, 1)), axis=1)
        guesses = np.zeros((len(recipes), *rows.shape))
        filled = np.zeros((n_passes * keep_filled, *rows.shape), dtype=np.float32)

        def hold_out(fold: int) -> list[JointModel]:
            training, held = folds[fold]
            rest = rows[training]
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

        by_fold = thread_map(hold_out, range(len(folds)), n_jobs)
        # On few rows a mixture depends much on its start, so more of them are averaged.
        kept = by_fold[: 2 if count <= FEW_ROWS and microseconds(rows) < 10 else 1]
        models = [
            _learn_all(recipe, alike, rows, design, n_jobs)
            for recipe, *alike in zip(recipes, *kept, strict=True)
        ]
        return cls(models, passes, guesses, filled)


def _learn(
    recipe: Recipe | None, rows: Floats, design: Design, rng: np.random.Generator
) -> JointModel:
    if recipe is None:
        return Factors.learn(rows, _LAST_ITERATIONS)
    return MixtureAverage.learn(rows, design, recipe, _FIRST_ITERATIONS, rng)


def _learn_all(
    recipe: Recipe | None, alike: list[Any], rows: Floats, design: Design, n_jobs: int | None
) -> JointModel:
    """A model of all rows, whose mixtures start from those of the folds' models."""
    if recipe is None:
        return Factors.learn(rows, _FIRST_ITERATIONS)
    starts = [mixture for model in alike for mixture in model.mixtures]
    return MixtureAverage.improved(starts, rows, design, recipe, _LAST_ITERATIONS, n_jobs)
