"""Dates that a frame holds as text."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import nanlearn
from nanlearn.structure.intake import take_in


@pytest.mark.parametrize("step", [1, 3])
def test_they_are_the_dates_that_the_file_gives(step, tmp_path):
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(60) // step * 7, "D")
    pd.DataFrame({"seen": days, "pulse": np.sin(np.arange(60))}).to_csv(
        path := tmp_path / "t.csv", index=False
    )
    expected = take_in(nanlearn.read_table(path)).table
    for table in (pd.read_csv(path), pl.read_csv(path), pd.read_csv(path).to_numpy()):
        found = take_in(table).table
        assert found.schema.kinds == ("date", "number")
        np.testing.assert_array_equal(found.values[:, 0], expected.values[:, 0])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(
    ("first", "fill", "last"),
    [
        ("2020-01-01", "2020-01-03", "2020-01-05"),
        ("2020-01-01 06:00:00", "2020-01-01 07:30:00", "2020-01-01 09:00:00"),
        ("2020-01-01T06:00:00+01:00", "2020-01-01T06:00:00+00:00", "2020-01-01T07:00:00Z"),
    ],
)
def test_their_fills_are_text_of_the_same_form(frame, first, fill, last):
    filled = nanlearn.MeanModeImputer().fit_transform(frame({"seen": [first, None, last]}))
    assert list(filled["seen"]) == [first, fill, last]


def test_codes_that_only_look_like_dates_are_categories():
    frame = pd.DataFrame({"lot": ["2020-77-01", "2020-01-01"] * 5})
    assert take_in(frame).table.schema.kinds == ("nominal",)
