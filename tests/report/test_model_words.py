"""A methods paragraph names every model in words, with no Python in it."""

import re

import pytest
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline as sklearn_pipeline
from sklearn.svm import SVC

from nanlearn import registry
from nanlearn.pipeline.pipeline import Pipeline
from nanlearn.pipeline.strings import make_pipeline
from nanlearn.report.views.model_words import describe_model

PYTHON = re.compile(r"[_=\[\]{}<>]|\w\(|[a-z][A-Z][a-z]|\b(None|True|False)\b")


@pytest.mark.parametrize("entry", registry.ENTRIES, ids=lambda e: f"{e.family}/{e.name}")
def test_every_step_with_every_setting_changed_is_told_in_words(entry):
    step = entry.build()
    step.set_params(**dict.fromkeys(step.get_params(deep=False), 77))
    steps = [("step", step)] + ([] if entry.family == "classify" else [("last", GaussianNB())])
    assert not PYTHON.search(describe_model(Pipeline(steps)))


def test_steps_come_in_order_with_their_settings():
    assert describe_model(make_pipeline("knn:n_neighbors=10,cfs-ga,logistic:C=0.5")) == (
        "The data were prepared by nearest-neighbour imputation (number of neighbours: 10), "
        "followed by correlation-based feature selection (search: genetic). The classifier was "
        "penalised logistic regression (inverse penalty strength: 0.5). "
        "Other settings were at their defaults."
    )


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (RandomForestClassifier(max_depth=3), "random forest classifier of scikit-learn"),
        (RandomForestClassifier(max_depth=3), "maximum depth: 3"),
        (sklearn_pipeline(SimpleImputer(), SVC()), "followed by the support vector classifier"),
        (VotingClassifier([("a_b", GaussianNB())]), "Gaussian naive Bayes"),
        (SVC(kernel=lambda a, b: a @ b.T), "kernel: custom"),
    ],
)
def test_other_libraries_estimators_are_told_in_words(model, words):
    text = describe_model(model)
    assert words in text and not PYTHON.search(text)
