"""A method that borrows gets whole subjects, and is told when it may only look back."""

import numpy as np
import pandas as pd

from nanlearn import LogisticClassifier, MeanModeImputer, Pipeline, Structure
from nanlearn.impute.base import Imputer


class SubjectMean(MeanModeImputer):
    _borrows = True
    _block_rows = 4

    def _fill_subjects(self, table):
        rows, cells = table.rows, pd.DataFrame(table.values)
        if rows.past_only:
            ordered = cells.iloc[np.argsort(rows.times)] if rows.times is not None else cells
            return ordered.groupby(rows.units()[ordered.index]).ffill().sort_index().to_numpy()
        return cells.groupby(rows.units()).transform("mean").to_numpy()


def visits():
    return pd.DataFrame(
        {
            "patient": np.tile(list("abcdef"), 3),
            "visit": np.repeat([3, 2, 1], 6),
            "level": np.r_[np.arange(6) + 20.5, np.full(6, np.nan), np.arange(6) + 0.5],
        }
    )


def test_a_subjects_scattered_rows_come_in_one_block():
    X = visits()
    imputer: Imputer = SubjectMean(structure=Structure("patient", "visit"))
    for filled in (imputer.fit_transform(X), imputer.transform(X)):
        assert filled["level"][6:12].tolist() == (np.arange(6) + 10.5).tolist()
    alone = imputer.transform(X, groups=np.arange(len(X)))
    np.testing.assert_allclose(alone["level"][6:12], X["level"].mean())


def test_a_pipeline_fills_from_earlier_visits_only():
    X, y = visits(), np.tile([0, 0, 1, 0, 1, 1], 3)
    steps = [("fill", SubjectMean()), ("logistic", LogisticClassifier())]
    model = Pipeline(steps, structure=Structure("patient", "visit")).fit(X, y)
    carried = X.assign(level=X["level"].fillna(X["level"].shift(-6)))
    twin = Pipeline(steps, structure=Structure("patient", "visit")).fit(carried, y)
    np.testing.assert_allclose(model.predict_proba(X), twin.predict_proba(carried))
