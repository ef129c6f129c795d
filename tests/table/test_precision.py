"""Decimal places and codes, however the cells are stored."""

import numpy as np
import pytest

from nanlearn import MeanModeImputer
from nanlearn.table.encode import encode
from nanlearn.table.precision import Precision


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_places_and_codes(dtype):
    rng = np.random.default_rng(0)
    numbers = rng.normal(50, 10, 60)
    columns = [numbers.round(), numbers.round(2), numbers * 1e-12, rng.choice([0, 0.5, 1], 60)]
    precision = Precision.learn(encode(np.column_stack(columns).astype(dtype)).table)
    assert precision.places.tolist() == [0, 2, -1, 1]
    assert {j: codes.tolist() for j, codes in precision.codes.items()} == {3: [0, 0.5, 1]}


def test_codes_held_as_floats_get_a_value_that_occurs():
    X = np.array([[1.0, 0.0], [2.0, 10.0], [2.0, 10.0]] * 5 + [[np.nan, np.nan]])
    assert MeanModeImputer().fit_transform(X)[-1].tolist() == [2, 10]


def test_a_few_round_numbers_are_no_evidence():
    assert MeanModeImputer().fit_transform([[1.0], [2.0], [np.nan]])[2, 0] == 1.5
