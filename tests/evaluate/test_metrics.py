"""Scores agree with scikit-learn's, and their intervals cover."""

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import expit, logit
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from nanlearn import InputError
from nanlearn.classify.base.decision import decide
from nanlearn.evaluate.metrics import (
    score_predictions,
    scores_with_intervals,
)
from nanlearn.evaluate.positive import choose_positive
from nanlearn.evaluate.predictions import Predictions


def scored(codes, proba, positive, threshold=None, **rows):
    return scores_with_intervals(Predictions(codes, proba, positive, threshold, **rows))


def cohort(rows, seed, overconfidence=1.0):
    rng = np.random.default_rng(seed)
    odds = rng.normal(-0.5, 1.5, rows).round(1)
    risk = expit(overconfidence * odds)
    return (rng.random(rows) < expit(odds)).astype(int), np.column_stack([1 - risk, risk])


def test_two_classes_agree_with_scikit_learn():
    codes, proba = cohort(300, 0, overconfidence=2)
    risk, called = proba[:, 1], proba[:, 1] >= 0.3
    calibration = LogisticRegression(C=1e12, tol=1e-10).fit(logit(risk)[:, None], codes)
    ours = score_predictions(codes, proba, 1, 0.3) | scored(codes, proba, 1, 0.3)[0]
    assert ours == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(codes, called),
            "balanced_accuracy": metrics.balanced_accuracy_score(codes, called),
            "auc": metrics.roc_auc_score(codes, risk),
            "log_loss": metrics.log_loss(codes, risk),
            "brier": metrics.brier_score_loss(codes, risk),
            "precision": metrics.precision_score(codes, called),
            "recall": metrics.recall_score(codes, called),
            "f1": metrics.f1_score(codes, called),
            "sensitivity": metrics.recall_score(codes, called),
            "specificity": metrics.recall_score(codes, called, pos_label=0),
            "ppv": metrics.precision_score(codes, called),
            "npv": metrics.precision_score(codes, called, pos_label=0),
            "calibration_slope": calibration.coef_[0, 0],
            "calibration_intercept": minimize_scalar(
                lambda shift: metrics.log_loss(codes, expit(logit(risk) + shift)), tol=1e-10
            ).x,
            "observed_expected": codes.mean() / risk.mean(),
        },
        rel=1e-5,
    )


def test_several_classes_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    proba = rng.dirichlet(np.ones(4), 200)
    codes = rng.multinomial(1, proba).argmax(axis=1)
    ours = score_predictions(codes, proba)
    assert ours["auc"] == pytest.approx(metrics.roc_auc_score(codes, proba, multi_class="ovr"))
    assert ours["brier"] == pytest.approx(metrics.brier_score_loss(codes, proba))
    assert ours["f1"] == pytest.approx(metrics.f1_score(codes, decide(proba), average="macro"))


@pytest.mark.parametrize("hits", [17, 20])
def test_a_share_gets_wilsons_interval(hits):
    codes = np.repeat([1, 0], [20, 30])
    risk = np.where(np.arange(50) < hits, 0.9, 0.1)
    interval = scored(codes, np.column_stack([1 - risk, risk]), 1)[1]["sensitivity"]
    assert interval == pytest.approx(tuple(binomtest(hits, 20).proportion_ci(method="wilson")))


def test_intervals_cover_the_true_scores():
    truth = scored(*cohort(300_000, 999), 1)[0]
    runs = [scored(*cohort(300, seed), 1)[1] for seed in range(400)]
    for name, value in truth.items():
        assert 0.92 <= np.mean([run[name][0] <= value <= run[name][1] for run in runs]) <= 0.98, (
            name
        )


def test_repeating_a_patients_rows_does_not_narrow_the_intervals():
    codes, proba = cohort(100, 0)
    rows = np.repeat(np.arange(100), 4)
    repeated = scored(codes[rows], proba[rows], 1, groups=rows)[1]
    for name, interval in scored(codes, proba, 1)[1].items():
        # Groups bring Student's t and the jackknife, which widen 100 patients' a little.
        assert 1 <= np.diff(repeated[name]) / np.diff(interval) < 1.1, name


def test_a_threshold_with_several_classes_falls_back_on_the_likeliest_other():
    proba = np.array([[0.2, 0.7, 0.1], [0.1, 0.3, 0.6]])
    assert decide(proba, 0, 0.2).tolist() == [0, 2]
    assert decide(proba, 1, 0.8).tolist() == [0, 2]


@pytest.mark.parametrize(
    ("classes", "named", "expected"),
    [
        (["ckd", "notckd"], None, 0),
        ([0, 1], None, 1),
        (["died", "lived"], None, 0),
        (["a", "b"], None, 1),
        ([0.0, 1.0], "0", 0),
        (["No", "Yes"], "no", 0),
        (["a", "b", "c"], None, None),
    ],
)
def test_the_positive_class(classes, named, expected):
    assert choose_positive(named, np.array(classes), np.array([0, 0, 1])) == expected


def test_an_unknown_positive_class_lists_the_real_ones():
    with pytest.raises(InputError, match="'ill', 'well'"):
        choose_positive("sick", np.array(["ill", "well"]), np.array([0, 1]))
