"""What every registered classifier, selector and discretiser promises."""

import numpy as np
import pytest

from nanlearn.errors import DataWarning, InputError
from nanlearn.table.encode import encode
from nanlearn.table.target import Target
from tests.common.awkward import awkward, each_awkward
from tests.common.registered import build, each
from tests.samples import patients

X, Y = patients()
HELD_OUT, HELD_OUT_Y = patients(rows=1000, seed=1)


def assert_probabilities(proba, rows, classes):
    assert proba.shape == (rows, classes)
    assert (proba >= 0).all()
    assert np.allclose(proba.sum(axis=1), 1)


@each("classify")
def test_learns_a_signal(entry):
    model = build(entry).fit(X, Y)
    assert model.classes_.tolist() == ["ill", "well"]
    assert_probabilities(model.predict_proba(HELD_OUT), 1000, 2)
    assert model.score(HELD_OUT, HELD_OUT_Y) > 0.7


@each("classify", "select", "discretize")
def test_rows_without_a_label_are_left_out_and_counted(entry):
    with pytest.warns(DataWarning, match="7 row"):
        model = build(entry).fit(X, Y.mask(np.arange(len(Y)) < 7))
    clean = build(entry).fit(X.iloc[7:], Y.iloc[7:])
    method = "predict_proba" if entry.family == "classify" else "transform"
    result, expected = (encode(getattr(m, method)(X)).table.values for m in (model, clean))
    assert np.allclose(result, expected, equal_nan=True)


@each("classify", "select", "discretize")
def test_one_class_is_refused(entry):
    with pytest.raises(InputError, match="one class"):
        build(entry).fit(X, ["ill"] * len(X))


@each("classify")
@pytest.mark.parametrize("present", [[0, 2], [2]])
def test_rare_and_absent_classes_keep_their_column(entry, present):
    table = encode(X.iloc[:40]).table
    codes = np.resize(present, 40)
    codes[0] = 3 if len(present) > 1 else codes[0]
    proba = build(entry).fit(table, Target(codes, np.array([*"abcd"]))).predict_proba(table)
    assert_probabilities(proba, 40, 4)
    assert proba[:, 1].mean() < 0.1


@each("classify", "select", "discretize")
@each_awkward
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_awkward_tables(entry, kind):
    frame, labels = awkward(kind)
    model = build(entry).fit(frame, labels)
    if entry.family == "classify":
        assert_probabilities(model.predict_proba(frame), len(frame), 2)
    else:
        result = model.transform(frame)
        assert len(result) == len(frame)
        assert list(result.columns) == list(model.get_feature_names_out())
        assert result.shape[1] > 0
