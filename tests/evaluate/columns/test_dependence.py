import numpy as np
import pandas as pd
import pytest
from sklearn.inspection import partial_dependence

import nanlearn


def cohort(rows):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"dose": rng.gamma(2, 50, rows), "ward": rng.choice([*"abc"], rows)})
    odds = X.dose / 50 - 2 + (X.ward == "b") * X.dose / 60
    y = np.where(rng.logistic(size=rows) < odds, "ill", "well")
    X.loc[::7, "dose"] = np.nan
    return X, y


@pytest.mark.parametrize(("rows", "tolerance"), [(100, 1e-12), (1500, 0.03)])
def test_curves_are_scikit_learns(rows, tolerance):
    X, y = cohort(rows)
    model = nanlearn.LightGBMClassifier(n_estimators=20, n_jobs=1).fit(X, y)
    curves = nanlearn.score(model, X, y, costs=True).to_dict()["partial_dependence"]
    assert {curve["column"] for curve in curves} == {"dose", "ward"}
    for curve in curves:
        name, missing = curve["column"], curve["risk_when_missing"]
        assert set(curve["values"]) <= set(X[name])
        theirs = partial_dependence(model, X, [name], custom_values={name: curve["values"]})
        np.testing.assert_allclose(curve["risk"]["well"], theirs["average"][0], atol=tolerance)
        if name == "ward":
            assert missing is None
        else:
            expected = model.predict_proba(X.assign(dose=np.nan))[:, 0].mean()
            assert missing["ill"] == pytest.approx(expected, abs=tolerance)


def test_dates_are_dates_and_each_of_several_classes_has_a_curve():
    X = pd.DataFrame({"seen": pd.date_range("2020-01-01", periods=90), "rare": 0.0})
    X.loc[:3, "rare"] = [1.0, 2.0, 3.0, 4.0]
    result = nanlearn.train(X, np.repeat([*"abc"], 30), "logistic")
    curves = {curve.column: curve for curve in result.column_study.partial_dependence}
    assert curves["seen"].values[0] == "2020-01-05"
    assert curves["rare"].values == [0, 1, 2, 3, 4]
    np.testing.assert_allclose(np.sum(list(curves["seen"].risk.values()), axis=0), 1)
    drawn = result.figures()["risk: seen"].axes[0].lines
    assert [list(line.get_ydata()) for line in drawn] == list(curves["seen"].risk.values())
