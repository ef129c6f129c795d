"""Thresholds suit the prevalence, and their scores agree with scikit-learn's counts."""

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

from nanlearn.evaluate.predictions import Predictions
from nanlearn.evaluate.thresholds import decision_curve, suited_thresholds, threshold_scores
from tests.evaluate.test_calibration import CODES, PROBA, RISK, TRUTH


@pytest.mark.parametrize(
    ("prevalence", "expected"),
    [
        (0.05, [0.02, 0.05, 0.1, 0.2]),
        (0.3, [0.2, 0.3, 0.5, 0.7]),
        (0.95, [0.8, 0.9, 0.95, 0.98]),
        (1e-6, [0.0001, 0.0002, 0.0005, 0.001]),
    ],
)
def test_thresholds_lie_around_the_prevalence(prevalence, expected):
    assert suited_thresholds(prevalence) == expected


def test_each_threshold_and_the_chosen_one_get_their_rates():
    records = threshold_scores(Predictions(CODES, PROBA, 1, 0.25))
    assert 0.25 in [record["threshold"] for record in records]
    for record in records:
        (tn, fp), (fn, tp) = confusion_matrix(TRUTH, record["threshold"] <= RISK)
        found = [record[name] for name in ("flagged", "sensitivity", "specificity", "ppv", "npv")]
        assert found == pytest.approx(
            [(tp + fp) / 300, tp / (tp + fn), tn / (tn + fp), tp / (tp + fp), tn / (tn + fn)]
        )


def test_net_benefit_weighs_false_positives_by_the_odds():
    curve = decision_curve(TRUTH, RISK, None)
    for threshold, model, everyone in np.array(list(vars(curve).values())).T[::11]:
        (_, fp), (_, tp) = confusion_matrix(TRUTH, threshold <= RISK)
        odds = threshold / (1 - threshold)
        assert model == pytest.approx((tp - fp * odds) / 300)
        assert everyone == pytest.approx(TRUTH.mean() - (1 - TRUTH.mean()) * odds)
