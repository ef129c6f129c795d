"""`cv` and `n_folds` are honoured, and cannot leak or narrow an interval."""

import numpy as np
import pytest
from sklearn import model_selection as splitters
from sklearn.metrics import roc_auc_score

import nanlearn

RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 3))
Y = (X[:, 0] > RNG.logistic(size=300)).astype(int)


def train(pipeline="nb", X=X, y=Y, **settings):
    return nanlearn.train(X, y, pipeline, **{"costs": False, "n_jobs": 1} | settings)


def width(result):
    return np.ptp(result.intervals["auc"])


def test_untested_rows_are_not_scored():
    cv = splitters.TimeSeriesSplit(2)
    risks = [
        nanlearn.NaiveBayesClassifier().fit(X[past], Y[past]).predict_proba(X[test])[:, 1]
        for past, test in cv.split(X)
    ]
    result = train(cv=cv, costs=True)
    assert result.scores["auc"] == pytest.approx(roc_auc_score(Y[100:], np.concatenate(risks)))
    assert (result.rows, result.validation.tested_rows, np.sum(result.confusion)) == (300, 200, 200)
    assert "2 splits by TimeSeriesSplit" in str(result)


@pytest.mark.parametrize(
    "cv", [splitters.RepeatedKFold(n_repeats=6), splitters.ShuffleSplit(20, test_size=0.3)]
)
def test_repeats_do_not_narrow_an_interval(cv):
    repeated = train("tree", cv=cv)
    assert width(repeated) == pytest.approx(width(train("tree")), rel=0.1)
    assert repeated.scores == train("tree", cv=cv).scores
    assert cv.random_state is None


def test_positions_count_unlabelled_rows_too():
    y = np.where(np.arange(300) < 50, np.nan, Y)
    with pytest.warns(nanlearn.DataWarning, match="no label"):
        result = train(y=y, cv=iter([(range(200), range(200, 300))]))
    expected = train(X=X[50:], y=Y[50:], cv=[(range(150), range(150, 250))])
    assert result.scores == expected.scores


def test_one_unlabelled_row_is_no_class_to_a_splitter():
    y = np.where(np.arange(300) == 0, np.nan, Y)
    with pytest.warns(nanlearn.DataWarning, match="no label"):
        assert train(y=y, cv=splitters.StratifiedShuffleSplit(2)).folds == 2


def test_a_splitter_gets_the_groups():
    groups, cv = np.arange(300) % 7, splitters.LeaveOneGroupOut()
    assert train(groups=groups, cv=cv).folds == 7
    assert len(nanlearn.compare(X, Y, "nb", groups=groups, cv=cv).trials) == 7


def test_a_splitter_that_parts_subjects_does_not_leak():
    cv, patient = splitters.KFold(10, shuffle=True), np.arange(600) // 2
    twice, noise = X[patient], RNG.permutation(Y)[patient]
    with pytest.warns(nanlearn.DataWarning, match="both sides"):
        assert train("knn:n_neighbors=1", twice, noise, groups=patient, cv=cv).scores["auc"] < 0.6
    with pytest.raises(nanlearn.InputError, match="StratifiedGroupKFold"):
        nanlearn.compare(X, Y, "nb", groups=np.arange(300) % 7, cv=cv)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cv": 5}, "use n_folds"),
        ({"cv": []}, "no splits"),
        ({"cv": [([0, 1, 2], [2, 3])]}, "also learns from"),
        ({"cv": [([0, 1], [300])]}, "positions among the 300 rows"),
        ({"cv": [1, 2]}, "positions among the 300 rows"),
        ({"cv": splitters.GroupKFold()}, "GroupKFold cannot split"),
        ({"cv": splitters.KFold(), "n_folds": 3}, "only one"),
    ],
)
def test_bad_splits_are_refused(settings, message):
    with pytest.raises(nanlearn.InputError, match=message):
        train(**settings)


@pytest.mark.parametrize(("own", "asked", "made"), [(None, 10, 10), (3, None, 3), (3, 4, 4)])
def test_auto_is_scored_on_the_folds_that_are_named(own, asked, made):
    result = train(nanlearn.AutoClassifier(members=["linear"], n_folds=own), n_folds=asked)
    assert f"{made}-fold" in str(result)
    assert len(result.model.out_of_fold_splits()) == (own or asked)


def test_a_long_table_and_few_groups_name_their_real_folds():
    quick, rows = nanlearn.AutoClassifier(members=["linear"]), np.arange(10_200) % 300
    noisy = X[rows] + RNG.normal(size=(len(rows), 3))
    assert train(quick, noisy, Y[rows]).folds == 4
    with pytest.warns(nanlearn.DataWarning, match="only 3 groups"):
        assert train(quick, groups=np.arange(300) % 3, n_folds=10).folds == 3
