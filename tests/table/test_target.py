"""Labels, groups and folds."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nanlearn import InputError
from nanlearn.table.folds import make_folds
from nanlearn.table.target import make_target


@pytest.mark.parametrize(
    "labels",
    [
        ["b", None, "a"],
        ["b", np.nan, "a"],
        [2.0, np.nan, 1.0],
        pd.Series(["b", None, "a"], dtype=pd.CategoricalDtype(["c", "b", "a"])),
        pd.Series([True, None, False], dtype="boolean"),
        pl.Series([2, None, 1]),
        pl.Series(["b", None, "a"]),
    ],
)
def test_a_missing_label_is_never_a_class(labels):
    target = make_target(labels, 3)
    assert target.codes.tolist() == [1, -1, 0]
    assert target.n_classes == 2


@pytest.mark.parametrize(
    ("labels", "message"), [([0.5, 1.0], "continuous"), ([1, "a"], "mix"), ([1], "2 rows")]
)
def test_bad_labels_are_refused(labels, message):
    with pytest.raises(InputError, match=message):
        make_target(labels, 2)


def test_rows_without_a_group_stand_alone():
    groups = make_target([0, 1, 0, 1], 4, groups=["a", None, "a", None]).groups
    assert groups.tolist() == [0, 1, 0, 2]


@given(st.integers(0, 1000), st.integers(2, 10))
def test_folds_partition_the_rows_and_keep_groups_whole(seed, n_folds):
    rng = np.random.default_rng(seed)
    target = make_target(rng.integers(3, size=200), 200, groups=rng.integers(40, size=200))
    folds = make_folds(target, n_folds, seed)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(200))
    for training, test in folds:
        assert len(test) > 0
        assert not set(target.groups[training]) & set(target.groups[test])


@given(st.integers(0, 1000))
def test_each_class_is_spread_evenly(seed):
    codes = np.random.default_rng(seed).choice(3, size=101, p=[0.8, 0.15, 0.05])
    folds = make_folds(make_target(codes, 101), 5, seed)
    counts = np.array([np.bincount(codes[test], minlength=3) for _, test in folds])
    assert np.ptp(counts, axis=0).max() <= 1


def test_one_group_cannot_be_split():
    with pytest.raises(InputError, match="two groups"):
        make_folds(make_target([0, 1], 2, groups=[5, 5]), 5, 0)
