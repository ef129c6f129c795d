"""Labels, groups and folds."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nanlearn
from nanlearn import InputError
from nanlearn.table.folds import make_folds
from nanlearn.table.rows import Rows
from nanlearn.table.target import make_outcome, make_target
from nanlearn.table.vectors import describe_rows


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
    groups = describe_rows(Rows(4), groups=["a", None, "a", None]).groups
    assert groups.tolist() == [0, 1, 0, 2]


@given(st.integers(0, 1000), st.integers(2, 10))
def test_folds_partition_the_rows_and_keep_groups_whole(seed, n_folds):
    rng = np.random.default_rng(seed)
    target = make_target(rng.integers(3, size=200), 200) if seed % 2 else None
    rows = Rows(200, groups=rng.integers(40, size=200))
    folds = make_folds(rows, target, n_folds, seed)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(200))
    for training, test in folds:
        assert len(test) > 0
        assert not set(rows.groups[training]) & set(rows.groups[test])


@given(st.integers(0, 1000))
def test_each_class_is_spread_evenly(seed):
    codes = np.random.default_rng(seed).choice(3, size=101, p=[0.8, 0.15, 0.05])
    folds = make_folds(Rows(101), make_target(codes, 101), 5, seed)
    counts = np.array([np.bincount(codes[test], minlength=3) for _, test in folds])
    assert np.ptp(counts, axis=0).max() <= 1


def test_one_group_cannot_be_split():
    with pytest.raises(InputError, match="two groups"):
        make_folds(Rows(2, groups=np.array([5, 5])), make_target([0, 1], 2), 5, 0)


def test_folds_share_out_the_bands_of_a_numeric_outcome_and_its_unknown_rows():
    values = np.append(np.random.default_rng(0).lognormal(size=100), [np.nan] * 5)
    outcome = make_outcome(values, 105)
    np.testing.assert_array_equal(outcome.cells(), values)
    highest = np.sort(values)[90]
    for _, test in make_folds(Rows(105), outcome, 5, 0):
        assert (np.sum(values[test] >= highest), np.isnan(values[test]).sum()) == (2, 1)


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (np.random.default_rng(0).integers(1_000, 500_000, 3_000), "a quantity"),
        (np.random.default_rng(0).integers(900, size=3_000), "a quantity"),
        (np.array([f"sick.|{row}" for row in range(300)]), "an identifier"),
    ],
)
def test_labels_that_hardly_repeat_are_refused(labels, cause):
    values = np.random.default_rng(0).normal(size=(len(labels), 2))
    for learn in (nanlearn.train, nanlearn.compare, nanlearn.KNNClassifier().fit):
        with pytest.raises(nanlearn.InputError, match=f"this is {cause}"):
            learn(values, labels)


@pytest.mark.parametrize("sizes", [[50] * 200, [3] * 100, [84, 39, 29, 28, 24] + [2, 1] * 8])
def test_many_real_classes_are_learnt(sizes):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    assert len(nanlearn.KNNClassifier().fit(labels[:, None] / 2, labels).classes_) == len(sizes)
