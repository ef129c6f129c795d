import json

import numpy as np
import pandas as pd
import pytest

from nanlearn import pool
from nanlearn.errors import InputError

ESTIMATES = [10.2, 9.6, 10.9, 10.4, 9.8]
VARIANCES = [0.81, 0.94, 0.77, 0.88, 0.9]


# From pool.scalar in R's mice 3.15.
@pytest.mark.parametrize(
    ("estimates", "df_complete", "expected"),
    [
        (ESTIMATES, 28, [1.1744, 14.2751949, 0.3524903979, 7.859896949, 12.50010305]),
        (ESTIMATES, None, [1.1744, 55.81192497, 0.2926139045, 8.008931846, 12.35106815]),
        (ESTIMATES, np.inf, [1.1744, 55.81192497, 0.2926139045, 8.008931846, 12.35106815]),
        ([10] * 5, 28, [0.86, 26.19092732, 0.06851443869, 8.094456506, 11.90554349]),
    ],
)
def test_one_term_agrees_with_mice(estimates, df_complete, expected):
    result = pool(estimates, VARIANCES, df_complete=df_complete)
    found = [result.total, result.df, result.missing_information, result.ci_low, result.ci_high]
    assert found == pytest.approx(expected, rel=1e-8)


def test_a_regression_agrees_with_mice(reference):
    oracle = reference("mice_pool")["pool"]
    result = pool(oracle["estimates"], oracle["variances"], df_complete=22, terms=oracle["terms"])
    names = {"ubar": "within", "b": "between", "t": "total", "riv": "relative_increase"}
    expected = pd.DataFrame(oracle["result"]).set_index("term")
    expected = expected.rename(columns=names | {"fmi": "missing_information"})
    pd.testing.assert_frame_equal(result.to_frame(), expected[result.to_frame().columns], rtol=1e-7)


def test_terms_are_matched_by_name_in_every_form():
    estimates = pd.DataFrame({"age": ESTIMATES, "bmi": np.arange(5.0)})
    variances = pd.DataFrame({"bmi": np.arange(1.0, 6), "age": VARIANCES})
    rows = [row for _, row in variances.iterrows()]
    matrices = [pd.DataFrame(np.diag(r) + 0.1 - 0.1 * np.eye(2), r.index, r.index) for r in rows]
    expected = pool(estimates.to_numpy(), variances.to_numpy()[:, ::-1], terms=["age", "bmi"])
    for given in (variances, rows, matrices, variances.to_dict("records")):
        for named in (estimates, estimates.to_dict("records")):
            pd.testing.assert_frame_equal(pool(named, given).to_frame(), expected.to_frame())


def test_the_result_is_shown():
    result = pool(ESTIMATES, VARIANCES, level=0.9)
    assert json.loads(json.dumps(result.to_dict()))["terms"][0]["estimate"] == result.estimate
    assert "10.18" in str(result)
    assert "90% interval" in result.to_html()


@pytest.mark.parametrize(
    ("estimates", "variances", "settings", "message"),
    [
        ([1.0], [1.0], {}, "two draws"),
        (ESTIMATES, VARIANCES[:4], {}, "shape"),
        ([1, np.nan], [1, 1], {}, "NaN"),
        ([1, 2], [1, -1], {}, "positive"),
        ([1, 2], [0, 0], {}, "positive"),
        ([[1, 2], [1]], [1, 1], {}, "as many"),
        ([{"a": 1}, {"a": 1, "b": 2}], [[1], [1]], {}, "'b'"),
        (ESTIMATES, VARIANCES, {"level": 95}, "level"),
        (ESTIMATES, VARIANCES, {"df_complete": 0}, "df_complete"),
        (ESTIMATES, VARIANCES, {"terms": ["a", "b"]}, "terms"),
    ],
)
def test_mistakes_are_refused(estimates, variances, settings, message):
    with pytest.raises(InputError, match=message):
        pool(estimates, variances, **settings)
