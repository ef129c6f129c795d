"""Small studies in which patients have several rows, and labels are noise."""

import numpy as np
import pandas as pd


def visits(patients=60, each=4, seed=0):
    """A frame with no identifier, each row's patient, and a random label for each patient."""
    rng, patient = np.random.default_rng(seed), np.arange(patients).repeat(each)
    frame = pd.DataFrame(
        {
            "sex": rng.choice(["f", "m"], patients)[patient],
            "smoker": rng.integers(2, size=patients)[patient],
            "pulse": rng.normal(70, 9, len(patient)).round(1),
        }
    )
    return frame, patient, rng.integers(2, size=patients)[patient]


def words(count, seed=0):
    """Distinct made-up words, with no digits."""
    letters = np.random.default_rng(seed).choice(list("bcdfghklmnprstvz"), (count, 9))
    return np.array(["".join(word) for word in letters])


def same_partition(first, second):
    """Whether two codings put the same rows together."""
    return np.array_equal(pd.factorize(first)[0], pd.factorize(second)[0])
