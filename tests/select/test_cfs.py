"""Correlation-based feature selection."""

import tracemalloc
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from nanlearn import CFSSelector, MDLPDiscretizer
from nanlearn.table.encode import encode
from tests import entropy_twins as twins
from tests.weka import read_example, uci_iris

searches = pytest.mark.parametrize("search", ["best-first", "genetic"])


@searches
def test_iris_as_in_weka_3_6(search):
    model = CFSSelector(search, random_state=0).fit(*uci_iris())
    assert model.get_feature_names_out().tolist() == ["petallength", "petalwidth"]
    assert model.merit_ == pytest.approx(0.8873807, abs=1e-6)
    assert model.relevance_ == pytest.approx([0.4087185, 0.239522, 0.8064035, 0.8705214], abs=1e-6)


def test_agrees_with_weka_on_its_examples(reference, weka_examples):
    for name, expected in reference("weka_cfs")["results"].items():
        X, y = read_example(weka_examples / name)
        for local, key in ((False, "best_first"), (True, "best_first_locally_predictive")):
            model = CFSSelector(locally_predictive=local).fit(X, y)
            assert model.get_support(indices=True).tolist() == expected[key]["indices"]
            assert model.merit_ == pytest.approx(expected[key]["merit"], abs=1e-6)
            assert model.relevance_ == pytest.approx(expected["su_with_class"], abs=1e-6)
        evolved = [
            CFSSelector("genetic", locally_predictive=False, random_state=seed).fit(X, y).merit_
            for seed in range(5)
        ]
        assert np.median(evolved) > expected["genetic"]["merit"] - 1e-6


@searches
@pytest.mark.parametrize("seed", range(3))
def test_finds_the_best_subset_of_a_few_columns(search, seed):
    X, y = twins.mixed_table(seed, rows=400)
    binned = encode(MDLPDiscretizer(penalty="candidates").fit_transform(X, y)).table.values.T

    def merit(subset):
        relevance = sum(twins.symmetric_uncertainty(binned[j], y) for j in subset)
        shared = [twins.symmetric_uncertainty(*binned[[*pair]]) for pair in combinations(subset, 2)]
        return relevance / np.sqrt(len(subset) + 2 * sum(s if s > 1e-6 else 1 for s in shared))

    best = max((s for size in range(1, 6) for s in combinations(range(5), size)), key=merit)
    model = CFSSelector(search, locally_predictive=False, random_state=0).fit(X, y)
    assert tuple(model.selected_) == best
    assert model.merit_ == pytest.approx(merit(best))


@searches
def test_a_wide_table_needs_memory_in_proportion_to_its_size(search):
    y = np.arange(40) % 2
    X = np.random.default_rng(0).normal(size=(40, 8_000)) + 1.5 * y[:, None]
    CFSSelector(search).fit(X[:, :10], y)
    tracemalloc.start()
    model = CFSSelector(search, generations=5, random_state=0).fit(X, y)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert np.count_nonzero(model.relevance_) > 7_000
    assert peak < 12 * X.nbytes


def test_without_any_signal_the_best_observed_column_is_kept():
    X = pd.DataFrame({"sparse": [1, 1, np.nan, np.nan] * 5, "full": [1, 1, 2, 2] * 5})
    assert CFSSelector().fit(X, [0, 1] * 10).get_feature_names_out().tolist() == ["full"]


def test_the_rarest_of_very_many_levels_are_pooled():
    codes = np.concatenate([np.arange(300), np.repeat([300, 301], 500)])
    y = (codes % 2).astype(int)
    model = CFSSelector(categorical=[0]).fit(codes[:, None], y)
    pooled = np.where((codes >= 252) & (codes < 300), 252, codes)
    assert model.relevance_[0] == pytest.approx(twins.symmetric_uncertainty(pooled, y))
