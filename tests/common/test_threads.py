"""Same seed, same answer, on tables large enough that each method really starts threads."""

from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import numpy as np
import pytest

from nanlearn import registry
from nanlearn.runtime import threads
from tests.common.registered import build
from tests.samples import correlated

THREADED = [entry for entry in registry.ENTRIES if "n_jobs" in entry.build().get_params()]
SHAPE = 3000, 12
# Methods whose work on the usual shape is too little to share.
SHAPES = {
    "ClustProClassifier": (12_000, 8),
    "ClustProImputer": (40_000, 16),
    "EMImputer": (40_000, 30),
    "ForestImputer": (12_000, 6),
    **dict.fromkeys(["LightGBMClassifier", "SMOTE"], (20_000, 12)),
    **dict.fromkeys(["MICEImputer", "MDLPDiscretizer", "ChiMergeDiscretizer"], (40_000, 30)),
    "CFSSelector": (40_000, 30),
}


def output(entry, n_jobs):
    _, values, labels = correlated(*SHAPES.get(entry.class_name, SHAPE))
    labels[::3] = 0
    model = build(entry, n_jobs=n_jobs)
    if entry.family == "resample":
        return model.fit_resample(values, labels)[0]
    model.fit(values, labels)
    return model.predict_proba(values) if entry.family == "classify" else model.transform(values)


@pytest.mark.parametrize("entry", THREADED, ids=lambda entry: f"{entry.family}-{entry.name}")
def test_three_threads_give_what_one_gives(entry, monkeypatch):
    teams = []

    def pool(size, **options):
        teams.append(size)
        return ThreadPoolExecutor(size, **options)

    def count_for_library(n_jobs):
        teams.append(threads.thread_count(n_jobs))
        return teams[-1]

    monkeypatch.setattr(threads, "ThreadPoolExecutor", pool)
    monkeypatch.setattr(import_module(entry.path), "thread_count", count_for_library, raising=False)
    alone = output(entry, 1)
    assert max(teams, default=1) == 1
    shared = output(entry, 3)
    assert max(teams, default=1) > 1
    np.testing.assert_allclose(shared, alone, rtol=1e-6, atol=1e-8)
