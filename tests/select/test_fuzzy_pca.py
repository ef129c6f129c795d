"""`FuzzyPCASelector`: its components, its ranking and its backward search."""

import numpy as np
import pytest
from sklearn.model_selection import cross_val_predict
from sklearn.svm import SVC

from nanlearn import FuzzyPCASelector
from nanlearn.engines.linear.pca_ranking import METHODS, fuzzy_components, score_columns
from nanlearn.select.fuzzy_pca.backward_svm import BackwardSearch
from nanlearn.table.folds import make_folds
from nanlearn.table.rows import Rows
from nanlearn.table.target import Target
from tests.samples import correlated

QUICK = {"C": 1, "gamma": (0.1, 1), "random_state": 0}


def test_reproduces_the_example_of_luukkas_nfrpca():
    rows = [
        [0.46, 0.34, 0.14, 0.03],
        [0.50, 0.34, 0.15, 0.02],
        [0.44, 0.29, 0.14, 0.02],
        [0.76, 0.30, 0.66, 0.21],
        [0.49, 0.25, 0.45, 0.17],
        [0.73, 0.29, 0.63, 0.18],
    ]
    expected = np.array(
        [
            [-0.7113, -0.4603, 0.2561, 0.4654],
            [-0.2898, -0.4887, -0.5115, -0.6447],
            [-0.6134, 0.7343, -0.2857, -0.0541],
            [-0.1837, 0.1011, 0.7689, -0.6040],
        ]
    )
    components = fuzzy_components(np.array(rows), nonlinear=True)
    assert np.allclose(components * np.sign(components[0] * expected[0]), expected, atol=1e-4)


def plain_yang_wang(rows):
    w, eta = np.linalg.svd(rows)[2][0], 0.1
    for t in range(1, 100):
        before, errors = w, []
        for x in rows:
            y = w @ x
            errors.append(np.sum((x - y * w) ** 2))
            w = w + 0.5 * (1 - t / 100) * (1 + errors[-1] / eta) ** -2 * (y * x - y * y * w)
            w /= np.linalg.norm(w)
        eta = np.mean(errors)
        if np.mean((w - before) ** 2) < 1e-8:
            break
    return w


def test_yang_wang_matches_plain_numpy_and_resists_outliers():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(60, 3)) * [0.3, 0.03, 0.03]
    rows[:2] = [[0.8, 1.1, 0], [-0.8, -1.1, 0]]
    w = fuzzy_components(rows, nonlinear=False)[:, 0]
    assert abs(w @ plain_yang_wang(rows)) == pytest.approx(1, abs=1e-10)
    assert abs(np.linalg.svd(rows)[2][0, 0]) < 0.96 < 0.99 < abs(w[0])


def test_plain_scores_are_correlations_weighted_by_eigenvalues():
    rows = correlated(80, 6)[0]
    variances, axes = np.linalg.eigh(np.cov(rows.T, bias=True))
    count = 1 if variances[-1] > 0.8 * variances.sum() else 2
    correlations = axes * np.sqrt(variances) / rows.std(axis=0)[:, None]
    expected = np.abs(correlations[:, -count:]) @ variances[-count:]
    assert np.allclose(score_columns(rows, "pca"), expected)


@pytest.mark.parametrize("balanced", [False, True])
def test_accuracy_is_that_of_scikit_learns_rbf_svm(balanced):
    rows, _, _ = correlated(90, 4)
    codes = (rows[:, 0] + np.random.default_rng(0).normal(size=90) / 4 > 0.3).astype(int)
    folds = make_folds(Rows(len(codes)), Target(codes, np.arange(2)), 5, 0)
    search = BackwardSearch(rows, codes, folds, balanced, 1)
    svm, weights = SVC(C=10, gamma=0.1), {"sample_weight": search.weights}
    right = cross_val_predict(svm, rows[:, :3], codes, cv=folds, params=weights) == codes
    expected = np.mean([right[codes == k].mean() for k in (0, 1)]) if balanced else right.mean()
    assert search.accuracy(search.distances(3), 10, 0.1) == pytest.approx(expected)


def block_among_noise(rows, block, width):
    rng = np.random.default_rng(0)
    labels = np.arange(rows) % 2
    values = rng.normal(size=(rows, width))
    values[:, -block:] += 4 * labels[:, None]
    return np.where(rng.random(values.shape) < 0.1, np.nan, values), labels


@pytest.mark.parametrize("shape", [(60, 30, 3000), (20_000, 6, 12)])
@pytest.mark.parametrize("method", [m for m in METHODS if m != "luukka"])
def test_wide_and_tall_tables_keep_the_signal_and_shed_the_noise(shape, method):
    values, labels = block_among_noise(*shape)
    selector = FuzzyPCASelector(method, max_rows=200, **QUICK).fit(values, labels)
    assert selector.selected_.min() >= shape[2] - shape[1]
    assert len(selector.selected_) >= 2
    assert (np.diff(list(selector.history_.values())) >= 0).all()


def test_folds_keep_groups_together():
    rng = np.random.default_rng(0)
    groups = np.arange(240) // 4
    values, labels = rng.random((60, 5))[groups], rng.integers(2, size=60)[groups]
    selector = FuzzyPCASelector(C=100, gamma=10, structure=None, random_state=0)
    assert selector.fit(values, labels).history_[5] > 0.95
    assert selector.fit(values, labels, groups=groups).history_[5] < 0.7


def test_a_rare_class_keeps_the_column_that_finds_it():
    rng = np.random.default_rng(0)
    labels = np.arange(5000) < 25
    values = rng.normal(size=(5000, 1)) + 0.3 * rng.normal(size=(5000, 4))
    values[:, 3] = rng.normal(size=5000) + 4 * labels
    selector = FuzzyPCASelector(max_rows=150, **QUICK).fit(values, labels)
    assert selector.scores_.argmin() == 3
    assert selector.get_support()[3]
