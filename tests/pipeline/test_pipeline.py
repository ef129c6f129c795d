"""Pipelines, and the strings that describe them."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.svm import LinearSVC

import nanlearn
from nanlearn import InputError, Pipeline, make_pipeline, registry
from tests.common.registered import build, each
from tests.samples import patients

X, Y = patients()
NEW, NEW_Y = patients(rows=200, seed=1)


def test_a_shared_name_is_the_classifier_only_in_last_place():
    pipeline = make_pipeline("chimerge, knn:n_neighbors=10, knn")
    names = [type(step).__name__ for _, step in pipeline.steps]
    assert names == ["ChiMergeDiscretizer", "KNNImputer", "KNNClassifier"]
    assert pipeline[1].n_neighbors == 10


def test_parameters_nest_and_take_json_or_bare_words():
    text = "ifbag:estimator__n_neighbors=3:estimator=knn:voting=hard:missing=-999:random_state=null"
    model = make_pipeline(text)[0]
    assert (model.estimator.n_neighbors, model.voting, model.missing) == (3, "hard", -999)
    assert make_pipeline("mean,mlp:hidden_layer_sizes=[8,4]")[1].hidden_layer_sizes == [8, 4]
    assert make_pipeline("cfs-ga,c45")[0].search == "genetic"


def test_a_seed_reaches_every_step_that_has_none():
    pipeline = make_pipeline("forest:random_state=1,smote,forest", random_state=7)
    assert [step.random_state for _, step in pipeline.steps] == [1, 7, 7]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mise,c45", "Did you mean 'mice'"),
        ("knn:n_neighbours=3,c45", "Did you mean 'n_neighbors'"),
        ("knn:n_neighbors=0,c45", "n_neighbors must be"),
        ("knn:n_neighbors,c45", "Give n_neighbors a value"),
        ("mean,mdlp", "ends with a classifier"),
        ("svm,c45", "must be the last step"),
        ("ifbag:estimator=c46", "Did you mean 'c45'"),
        ("mlp:hidden_layer_sizes=[8", "not closed"),
        ("", "no classifier named"),
    ],
)
def test_mistakes_are_refused_before_any_work(text, message):
    with pytest.raises(InputError, match=message):
        make_pipeline(text)


@each(*registry.STEP_FAMILIES)
def test_every_step_works_in_a_pipeline_that_saves(entry, tmp_path):
    pipeline = Pipeline([("step", build(entry)), ("nb", make_pipeline("nb")[0])]).fit(X, Y)
    nanlearn.save(pipeline, tmp_path / "model")
    proba = nanlearn.load(tmp_path / "model").predict_proba(NEW)
    assert np.array_equal(proba, pipeline.predict_proba(NEW))
    assert pipeline.score(NEW, NEW_Y) > 0.7


def test_a_pipeline_equals_its_steps_run_on_frames():
    steps = [step for _, step in make_pipeline("mdlp,knn,nb").steps]
    train, new = X, NEW
    for step in steps[:-1]:
        train, new = step.fit_transform(train, Y), step.transform(new)
    expected = steps[-1].fit(train, Y).predict_proba(new)
    assert np.allclose(make_pipeline("mdlp,knn,nb").fit(X, Y).predict_proba(NEW), expected)


def test_steps_can_learn_from_complete_rows_only():
    pipeline = make_pipeline("mean,c45", complete_rows=True).fit(X, Y)
    assert pipeline["mean"].typical_[0] == pytest.approx(X.dropna()["income"].mean())
    with pytest.raises(InputError, match="0 of 120"):
        pipeline.fit(X.assign(income=np.nan), Y)


@pytest.mark.parametrize("last", [LogisticRegression(), LinearSVC()])
def test_any_scikit_learn_classifier_can_end_a_pipeline(last, tmp_path):
    pipeline = Pipeline([("last", last)]).fit(X, Y)
    assert pipeline.score(NEW, NEW_Y) > 0.75
    with pytest.raises(InputError, match="joblib"):
        nanlearn.save(pipeline, tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_grid_search_reaches_a_steps_parameters():
    search = GridSearchCV(make_pipeline("knn,nb"), {"knn__n_neighbors": [3, 9]}, cv=2).fit(X, Y)
    assert search.best_estimator_["knn"].n_neighbors == search.best_params_["knn__n_neighbors"]
