"""The one way that rows are split, inside estimators as well as for scoring."""

import numpy as np

from nanlearn.errors import InputError
from nanlearn.table.schema import Ints
from nanlearn.table.target import Target


def count_units(target: Target) -> int:
    """How many independent units there are to split: groups, or else rows."""
    return target.n_groups or len(target)


def make_folds(target: Target, n_folds: int, seed: int) -> list[tuple[Ints, Ints]]:
    """Training and test rows for stratified folds that keep each group in one fold.

    A class with fewer rows than folds is spread as far as it goes. With fewer units than
    `n_folds` there is a fold for each; a single unit cannot be split and is refused.
    """
    groups = np.arange(len(target)) if target.groups is None else target.groups
    _, unit, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        what = "row" if target.groups is None else "group"
        raise InputError(f"Folds need at least two {what}s, and there is 1 sample {what}.")
    n_folds = min(n_folds, len(sizes))
    # A group is dealt out with its rarest class, which is the one that folds could run out of.
    rarity = np.argsort(np.argsort(np.bincount(target.codes), kind="stable"))
    stratum = np.full(len(sizes), len(rarity))
    np.minimum.at(stratum, unit, rarity[target.codes])
    # Sizes are jittered so that they balance the folds while repeats still differ.
    jittered = sizes * np.random.default_rng(seed).uniform(0.5, 1.5, len(sizes))
    fold = np.empty(len(sizes), dtype=np.int64)
    fold[np.lexsort((-jittered, stratum))] = np.arange(len(sizes)) % n_folds
    row_fold = fold[unit]
    return [(np.flatnonzero(row_fold != k), np.flatnonzero(row_fold == k)) for k in range(n_folds)]
