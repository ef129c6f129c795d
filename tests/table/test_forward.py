"""Folds in time never learn from the future, or from a tested subject."""

import numpy as np
import pytest

from nanlearn.table.forward import counts_visits, forward_folds
from nanlearn.table.rows import Rows

RNG = np.random.default_rng(0)
PATIENT, VISIT = np.divmod(np.arange(600), 4)
DAYS = RNG.integers(18_000, 19_000, 600).astype(float)
LAYOUTS = {
    "independent": Rows(600, times=DAYS),
    "undated": Rows(600, times=np.where(VISIT == 0, np.nan, DAYS)),
    "staggered": Rows(600, groups=PATIENT, times=DAYS[PATIENT] + 90 * VISIT),
    "panel": Rows(600, groups=PATIENT, times=2001.0 + VISIT),
    "two centres": Rows(600, groups=VISIT % 2, times=DAYS),
}


@pytest.mark.parametrize("n_folds", [1, 5])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_tests_are_later_and_of_other_subjects(layout, n_folds):
    rows = LAYOUTS[layout]
    folds = forward_folds(rows, n_folds, 0)
    assert len(folds) == (min(n_folds, 2) if layout == "panel" else n_folds)
    for training, test in folds:
        assert rows.times[training].max() < rows.times[test].min()
        assert not np.intersect1d(rows.units()[training], rows.units()[test]).size
        assert len(training) >= 120
    assert np.bincount(np.concatenate([test for _, test in folds])).max() == 1


def test_one_split_tests_the_latest_fifth():
    [(training, test)] = forward_folds(Rows(100, times=np.arange(100.0)[::-1]), 1, 0)
    assert (training.tolist(), test.tolist()) == ([*range(20, 100)], [*range(20)])


@pytest.mark.parametrize("time", [3.0, np.nan])
def test_one_time_gives_no_folds(time):
    assert forward_folds(Rows(50, times=np.full(50, time)), 5, 0) == []


def test_visit_numbers_are_told_from_years_and_from_a_centres_months():
    assert counts_visits(Rows(600, groups=PATIENT, times=VISIT + 1.0))
    assert not counts_visits(LAYOUTS["panel"])
    assert not counts_visits(Rows(600, groups=VISIT, times=PATIENT // 10 + 1.0))
