import numpy as np
import pytest

from nanlearn import inspect

rng = np.random.default_rng(0)
PRESSURE = np.rint(rng.normal(72, 12, 400))
SCALE = rng.integers(1, 6, 400)


def suspects(*parts):
    found = inspect(np.concatenate(parts, dtype=float)[:, None]).suspect_codes
    return {code.value: code.rows for code in found}


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (PRESSURE, {0: 12}),
        (PRESSURE, {-999: 1}),
        (PRESSURE, {-1: 5, 999: 3}),
        (PRESSURE, {-9: 4, 0: 6}),
        (PRESSURE - 72, {-200: 3_000}),
        (SCALE, {77: 1, 99: 4}),
        (SCALE % 2, {7: 2, 9: 3}),
    ],
)
def test_codes_are_found(values, codes):
    assert suspects(values, np.repeat(list(codes), list(codes.values()))) == codes


def test_a_code_is_found_behind_an_infinity():
    assert suspects(PRESSURE, [-np.inf, -999, -999]) == {-999: 2}


@pytest.mark.parametrize(
    "values",
    [
        rng.poisson(4, 400),
        rng.integers(-1, 2, 400),
        rng.integers(0, 100, 400),
        rng.integers(-9, 10, 400),
        np.where(rng.random(400) < 0.9, 0, 10 * PRESSURE),
        np.maximum(rng.normal(size=400), 0),
    ],
)
def test_real_values_are_not_suspected(values):
    assert suspects(values) == {}


def test_pima_zeros(public_table):
    found = inspect(public_table("pima")[0])
    zeros = {code.column: code.rows for code in found.suspect_codes if code.value == 0}
    assert zeros == {"glucose": 5, "pressure": 35, "triceps": 227, "insulin": 374, "mass": 11}
    assert "--na pressure=0" in found.advice[0]
