"""The AUC, pooled and within strata."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import nanlearn
from nanlearn.evaluate.ranking import auc, roc
from tests.evaluate.test_calibration import CENTRES, RISK, TRUTH


def test_the_auc_and_its_error_are_those_of_rs_concordance():
    """The figures are from R's survival package."""
    area = auc(TRUTH, RISK, None, None)
    assert (area.value, np.linalg.norm(area.by_row)) == pytest.approx((0.82127768, 0.02445361))


def test_within_strata_it_is_a_weighted_mean_and_the_area_of_the_curve():
    parts = [centre == CENTRES for centre in range(4)]
    areas = [roc_auc_score(TRUTH[rows], RISK[rows]) for rows in parts]
    weights = [TRUTH[rows].sum() * (~TRUTH[rows]).sum() / rows.sum() for rows in parts]
    area = auc(TRUTH, RISK, CENTRES, CENTRES)
    assert area.value == pytest.approx(np.average(areas, weights=weights))
    without = [auc(TRUTH[~rows], RISK[~rows], None, CENTRES[~rows]).value for rows in parts]
    assert area.by_group == pytest.approx(area.value - np.array(without))
    false, true = roc(TRUTH, RISK, CENTRES)
    assert np.trapezoid(true, false) == pytest.approx(area.value, abs=0.003)


@pytest.mark.parametrize(("pipeline", "centres"), [("logistic", 3), ("logistic", 8), ("auto", 8)])
def test_noise_scores_one_half_though_centres_differ_in_prevalence(pipeline, centres):
    rng = np.random.default_rng(0)
    centre = np.arange(1600) % centres
    y = rng.random(1600) < expit(np.linspace(-2.5, 1.5, centres))[centre]
    result = nanlearn.train(rng.normal(size=(1600, 2)), y, pipeline, groups=centre, costs=False)
    assert result.scores["auc"] == pytest.approx(0.5, abs=0.05)
    assert "compare rows within folds" in " ".join(str(result).split())


def test_folds_of_one_class_each_give_no_auc():
    mouse = np.arange(80) % 4
    X = np.random.default_rng(0).normal(size=(80, 2))
    result = nanlearn.train(X, mouse % 2, "nb", groups=mouse, costs=False)
    assert np.isnan(result.scores["auc"])
    assert "the AUC cannot be known" in result.to_html()
