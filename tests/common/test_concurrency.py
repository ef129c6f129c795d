"""The same results in worker processes, in threads and after a fork."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV

from nanlearn import make_pipeline
from tests.samples import patients

X, Y = patients()
PIPELINES = ["auto", "auto,lightgbm", "knn,chimerge,ifbag"]


def probabilities(text):
    return make_pipeline(text, random_state=0).fit(X, Y).predict_proba(X)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_and_forked_children_agree():
    expected = list(map(probabilities, PIPELINES))
    with ThreadPoolExecutor(3) as threads:
        assert np.allclose(list(threads.map(probabilities, PIPELINES)), expected)
    if "fork" in multiprocessing.get_all_start_methods():
        with multiprocessing.get_context("fork").Pool(1) as children:
            assert np.allclose(children.map_async(probabilities, PIPELINES).get(120), expected)


def test_grid_search_in_two_processes_agrees():
    def search(n_jobs):
        pipeline = make_pipeline("knn,auto", random_state=0)
        grid = GridSearchCV(
            pipeline,
            {"knn__n_neighbors": [3, 9]},
            cv=2,
            scoring="neg_log_loss",
            n_jobs=n_jobs,
            refit=False,
        )
        return grid.fit(X, Y).cv_results_["mean_test_score"]

    assert np.allclose(search(2), search(1))
