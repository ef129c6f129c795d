"""Every registered estimator passes scikit-learn's own checks."""

import pytest
from sklearn.utils.estimator_checks import check_estimator

from tests.common.registered import build, each, quirks


@each()
@pytest.mark.filterwarnings("ignore")
def test_scikit_learn_checks(entry):
    expected = quirks("EXPECTED_FAILURES").get(entry.class_name, {})
    results = check_estimator(build(entry), expected_failed_checks=expected, on_fail=None)
    failed = {r["check_name"]: repr(r["exception"]) for r in results if r["status"] == "failed"}
    assert not failed
    assert {r["check_name"] for r in results if r["status"] == "xfail"} == set(expected)
