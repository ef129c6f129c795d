"""The threshold that `train` is given stays with the model."""

import numpy as np
import pytest

import nanlearn
from tests.samples import patients

X, Y = patients(rows=200)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("threshold") / "model.nanlearn"
    nanlearn.save(nanlearn.train(X, Y, "logistic", threshold=0.1, costs=False).model, path)
    return nanlearn.load(path)


def test_a_saved_model_predicts_scores_and_explains_by_its_threshold(model):
    called = model.predict_proba(X)[:, 0] >= 0.1
    assert (called != (model.predict_proba(X)[:, 0] >= 0.5)).any()
    np.testing.assert_array_equal(model.predict(X) == "ill", called)
    result = nanlearn.score(model, X, Y)
    assert result.threshold == 0.1
    assert result.scores["sensitivity"] == pytest.approx(called[Y == "ill"].mean())
    explained = nanlearn.explain(model, X)
    assert explained.equals(nanlearn.explain(model, X, threshold=0.1))
    assert not explained.equals(nanlearn.explain(model, X, threshold=0.5))


def test_another_threshold_overrides_it(model):
    called = model.predict_proba(X)[:, 0] >= 0.6
    sensitivity = nanlearn.score(model, X, Y, threshold=0.6).scores["sensitivity"]
    assert sensitivity == pytest.approx(called[Y == "ill"].mean())


def test_it_is_not_lent_to_another_class(model):
    with pytest.raises(nanlearn.InputError, match="is for the class 'ill'"):
        nanlearn.score(model, X, Y, positive="well")


def test_a_threshold_must_be_a_probability_of_some_class():
    with pytest.raises(nanlearn.InputError, match="threshold"):
        nanlearn.train(X, Y, "logistic", threshold=20)
    with pytest.raises(nanlearn.InputError, match="needs a positive class"):
        nanlearn.train(X, np.arange(200) % 3, "logistic", threshold=0.2)
