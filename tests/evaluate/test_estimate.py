"""Intervals allow for groups, cover with a few of them, and are withheld where unknowable."""

import numpy as np
import pytest
from scipy import stats

from benchmarks.suites.score_intervals import Design, coverage, scoring_trials
from nanlearn.evaluate.estimate import interval, mean_of
from tests.evaluate.test_metrics import cohort, scored

CODES, PROBA = cohort(300, 0)


def test_a_mean_gets_the_interval_of_leaving_each_group_out():
    groups = np.repeat(range(6), [10, 20, 20, 30, 40, 30])
    rng = np.random.default_rng(0)
    values = rng.normal(size=150) + rng.normal(size=6)[groups]
    changes = [values[groups != group].mean() - values.mean() for group in range(6)]
    effective = 150**2 / np.sum(np.bincount(groups) ** 2)
    expected = stats.t.interval(0.95, effective - 1, values.mean(), np.linalg.norm(changes))
    assert interval(mean_of(values, groups), "real") == pytest.approx(expected)


@pytest.mark.parametrize("design", [Design(3, "both"), Design(6, "both", unequal=True)])
def test_every_score_is_covered_with_a_few_centres(design):
    assert min(coverage(scoring_trials(design, 400, 200_000)).values()) >= 0.92


@pytest.mark.parametrize("n_groups", [3, 8, 100])
def test_groups_never_narrow_an_interval(n_groups):
    grouped = scored(CODES, PROBA, 1, groups=np.arange(300) % n_groups)[1]
    for name, ends in scored(CODES, PROBA, 1)[1].items():
        assert grouped[name][0] <= ends[0] and grouped[name][1] >= ends[1], name
        if n_groups == 100:  # Nor do many groups that do not differ widen it much.
            assert np.diff(grouped[name]) < 1.25 * np.diff(ends), name


def test_two_groups_give_no_interval():
    scores, intervals = scored(CODES, PROBA, 1, groups=np.arange(300) % 2)
    assert np.isnan(list(intervals.values())).all()
    assert scores == pytest.approx(scored(CODES, PROBA, 1)[0])


def test_one_positive_row_gives_intervals_only_for_the_rest():
    intervals = scored((np.arange(300) == 7).astype(int), PROBA, 1)[1]
    given = {name for name, (low, _) in intervals.items() if not np.isnan(low)}
    assert given == {"accuracy", "specificity", "ppv", "npv"}


def test_never_calling_a_class_leaves_the_balanced_accuracy_in_doubt():
    intervals = scored(CODES, PROBA, 1, threshold=1.0)[1]
    low, high = intervals["balanced_accuracy"]
    assert low == pytest.approx(intervals["specificity"][0] / 2)
    assert high == pytest.approx(0.5 + intervals["sensitivity"][1] / 2)
