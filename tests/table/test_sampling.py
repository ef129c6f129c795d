"""Samples of rows."""

import numpy as np

from nanlearn.table.sampling import thin_classes


def test_thinning_keeps_a_rare_class_and_its_chances_restore_the_counts():
    codes = np.repeat([0, 1], [50_000, 30])
    chosen, chances = thin_classes(codes, np.array([0.1, 7.0]), np.random.default_rng(0))
    assert np.allclose(np.bincount(codes[chosen]), [5_000, 30], rtol=0.03)
    assert np.allclose(np.bincount(codes[chosen], 1 / chances), [50_000, 30], rtol=0.03)
