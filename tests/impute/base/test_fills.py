"""The kernel that places fills, against plain NumPy."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nanlearn.impute.base.fills import place_fills


@given(st.integers(0, 1000), st.booleans())
def test_place_fills_equals_its_twin(seed, trusted):
    rng = np.random.default_rng(seed)
    values = np.where(rng.random((40, 4)) < 0.6, np.nan, rng.normal(size=(40, 4)))
    fills = np.where(rng.random((40, 3)) < 0.1, np.inf, 3 * rng.normal(size=(40, 3)))
    source, typical, whole = np.array([0, -1, 1, 2]), rng.normal(size=4), rng.random(4) < 0.5
    low, high = np.array([-2.0, -2, -np.inf, -1]), np.array([2.0, 2, np.inf, 3])
    out = np.empty_like(values)
    place_fills(values, fills, source, typical, low, high, whole, trusted, out)

    informed = trusted | ~np.isnan(values[:, source >= 0]).all(axis=1, keepdims=True)
    usable = informed & (source >= 0) & np.isfinite(fills[:, source])
    expected = np.where(usable, fills[:, source], typical).clip(low, high)
    expected = np.where(whole, expected.round(), expected)
    assert np.array_equal(out, np.where(np.isnan(values), expected, values))
