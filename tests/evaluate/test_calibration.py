"""Calibration agrees with figures from R 4.5.3 (`glm`, `ns`) and statsmodels 0.15.0."""

import numpy as np
import pytest

from nanlearn.evaluate import calibration
from tests.evaluate.test_metrics import cohort

CODES, PROBA = cohort(300, 0, overconfidence=2)
TRUTH, RISK = CODES == 1, PROBA[:, 1]
CENTRES = np.repeat(range(4), [30, 60, 90, 120])


def test_errors_are_statsmodels_sandwich():
    errors = [
        np.linalg.norm(calibration.intercept(TRUTH, RISK, None).by_row),
        np.linalg.norm(calibration.slope(TRUTH, RISK, None, None).by_row),
    ]
    assert errors == pytest.approx([0.23067632, 0.06134715], rel=1e-5)
    ratio = calibration.observed_expected(TRUTH, RISK, None)
    assert np.linalg.norm(ratio.by_row) / ratio.value == pytest.approx(0.06180103, rel=1e-5)


def test_the_error_with_groups_is_statsmodels_bias_reduced_gee():
    changes = calibration.intercept(TRUTH, RISK, CENTRES).by_group
    assert np.linalg.norm(changes) == pytest.approx(0.22336324, rel=1e-5)


def test_the_intercept_and_the_slope_within_strata_are_rs():
    assert calibration.intercept(TRUTH, RISK, None).value == pytest.approx(0.21710433)
    assert calibration.slope(TRUTH, RISK, None, CENTRES).value == pytest.approx(0.51553073)


def test_the_smooth_curve_and_its_band_are_rs():
    curve = calibration.smooth_curve(TRUTH, RISK, None)
    found = np.array([curve.observed, curve.low, curve.high]).T[[0, 19, 59]]
    expected = [
        [0.0092655525, 0.00047682141, 0.15493676],
        [0.3697896244, 0.28737421455, 0.46056515],
        [0.9878144068, 0.88565215527, 0.99882276],
    ]
    np.testing.assert_allclose(found, expected, rtol=1e-4)


def test_groups_widen_the_band_and_two_have_none():
    plain, four, two = (
        calibration.smooth_curve(TRUTH, RISK, groups) for groups in (None, CENTRES, CENTRES % 2)
    )
    assert (four.low <= plain.low).all() and (four.high > plain.high).any()
    assert np.isnan(two.low).all()


@pytest.mark.parametrize("risk", [np.where(TRUTH, 0.6, 0.1) + RISK / 4, np.full(300, 0.4)])
def test_separated_or_constant_risks_have_no_slope_and_no_curve(risk):
    assert np.isnan(calibration.slope(TRUTH, risk, None, None).value)
    assert calibration.smooth_curve(TRUTH, risk, None) is None
