"""Scores on later rows foretell the future where random folds do not."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import nanlearn
from nanlearn.evaluate.validation import scoring

IN_TIME = nanlearn.Structure(time="admitted")


def admissions(rows=2000, slopes=(3, 0.3), intercepts=(0, 0), seed=0):
    """A row a day. The marker's slope and the intercept move steadily between their two ends."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"admitted": pd.date_range("2015-01-01", periods=rows)})
    X["marker"], X["age"] = rng.normal(size=(2, rows))
    odds = X["marker"] * np.linspace(*slopes, rows) + np.linspace(*intercepts, rows) ** 3
    return X, (odds > rng.logistic(size=rows)).astype(int)


def train(X, y, pipeline="logistic", **settings):
    return nanlearn.train(X, y, pipeline, costs=False, n_jobs=1, **settings)


def test_the_later_score_tracks_a_drifting_truth():
    results = [train(*admissions(seed=seed)) for seed in range(8)]
    # The latest fifth of the days, where the slope runs from 0.84 down.
    X, y = admissions(20_000, slopes=(0.84, 0.3), seed=99)
    truth = roc_auc_score(y, X["marker"])
    assert np.mean([r.later.scores["auc"] for r in results]) == pytest.approx(truth, abs=0.02)
    assert min(r.scores["auc"] for r in results) > truth + 0.1


def test_a_worse_later_score_is_said_and_kept():
    result = train(*admissions())
    assert "clearly worse on later rows" in " ".join(str(result).split())
    later = json.loads(json.dumps(result.to_dict()["later"]))
    assert (later["since"], later["rows"], later["training_rows"]) == ("2019-05-20", 400, 1600)
    assert later["auc"] == result.later.scores["auc"]


def test_a_steady_table_is_not_called_worse():
    later = train(*admissions(slopes=(1.5, 1.5))).later
    assert not later.ranks_worse and not later.miscalibrated


def test_a_rising_risk_is_told():
    result = train(*admissions(slopes=(1, 1), intercepts=(0, 1.5)), "nb")
    assert result.later.miscalibrated
    assert "risks run too low" in " ".join(str(result).split())


def test_a_declared_time_makes_it_the_main_score():
    X, y = admissions()
    result = train(X, y, structure=IN_TIME)
    assert result.scores == result.later.scores == train(X, y).later.scores
    assert (result.rows, result.folds, result.validation.tested_rows) == (2000, 1, 400)
    assert "Scores on the latest rows, from 2019-05-20" in str(result)
    chained = train(X, y, structure=IN_TIME, n_folds=4)
    assert (chained.folds, chained.later.rows) == (4, 1000)


def test_a_sample_is_learnt_from_unless_it_looks_worse(monkeypatch):
    monkeypatch.setattr(scoring, "_LATER_SAMPLE", 1200)
    assert train(*admissions(slopes=(1.5, 1.5))).later.training_rows == 1200
    assert train(*admissions()).later.training_rows == 1600


def test_a_visit_number_leaves_the_folds_random():
    X, y = admissions(400)
    X["patient"], X["visit"] = np.divmod(np.arange(400), 4)
    declared = nanlearn.Structure(group="patient", time="visit")
    with pytest.warns(nanlearn.DataWarning, match="starts anew with each subject"):
        result = train(X, y, structure=declared)
    assert (result.validation.kind, result.later) == ("stratified", None)


def test_a_time_that_cannot_split_is_refused_only_if_declared():
    X, y = admissions(60)
    assert "no score on later rows" in train(X, y).validation.notes[0]
    with pytest.raises(nanlearn.InputError, match="earlier and later"):
        train(X.assign(admitted=pd.Timestamp("2020-01-01")), y, structure=IN_TIME)


def test_compare_chains_forward_when_the_time_is_declared():
    X, y = admissions()
    usual, chained = (
        nanlearn.compare(X, y, ["nb", "logistic"], structure=declared, n_jobs=1)
        for declared in ("auto", IN_TIME)
    )
    assert chained.results[0]["auc"] < usual.results[0]["auc"] - 0.05
    assert (chained.tables[0].folds, chained.tables[0].repeats) == (5, 1)
    assert "5 forward-chaining folds" in chained.to_html()
