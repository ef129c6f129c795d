"""`DropIncomplete`."""

import numpy as np
import pandas as pd
import pytest

from nanlearn import DropIncomplete
from nanlearn.errors import DataWarning, InputError
from tests.samples import patients

X, Y = patients()
COMPLETE = X.notna().all(axis=1)


def test_keeps_exactly_the_complete_rows_with_their_index():
    step = DropIncomplete()
    rows, labels = step.fit_resample(X, Y)
    pd.testing.assert_frame_equal(rows, X.dropna())
    pd.testing.assert_series_equal(labels, Y[COMPLETE])
    assert step.n_dropped_ == (~COMPLETE).sum()


def test_no_complete_row_is_refused_with_the_columns_to_blame():
    with pytest.raises(InputError, match=r"none of the 120 .* imputer .*'rare' \(120\)"):
        DropIncomplete().fit_resample(X.assign(rare=np.nan), Y)


def test_one_class_left_is_refused():
    with pytest.raises(InputError, match="only one class, 'well'"):
        DropIncomplete().fit_resample(X, Y.mask(COMPLETE & (Y == "ill")))


def test_a_lost_class_is_named():
    with pytest.warns(DataWarning, match="No row of 'unsure' is complete"):
        DropIncomplete().fit_resample(X, Y.where(COMPLETE, "unsure"))
