import numpy as np
import pytest
import statsmodels.api as sm

from nanlearn.engines.linear.posterior import draw_mixed, draw_regression


def rows():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(60), np.arange(60) % 7 + 1)
    x = np.column_stack([np.ones(len(groups)), rng.normal(size=len(groups)), groups % 2])
    y = x @ [1, 2, -1] + rng.normal(0, 1.5, 60)[groups] + rng.normal(size=len(groups))
    return x, y, groups, np.column_stack([x, y]), rng


def test_regression_draws_spread_as_statsmodels_errors():
    x, y, _, cells, rng = rows()
    draws = [draw_regression(cells.T @ cells, len(y), rng)[0] for _ in range(2000)]
    peer = sm.OLS(y, x).fit()
    assert np.mean(draws, axis=0) == pytest.approx(peer.params, abs=0.02)
    assert np.std(draws, axis=0) == pytest.approx(peer.bse, rel=0.06)


def test_a_predictor_that_never_varies_gets_no_slope():
    *_, cells, rng = rows()
    cells[:, 2] = 0.3
    slopes, _, flat = draw_regression(cells.T @ cells, len(cells), rng)
    assert (slopes[2], flat.tolist()) == (pytest.approx(0, abs=1e-6), [False, True])


def test_mixed_draws_agree_with_statsmodels():
    x, y, groups, cells, rng = rows()
    sums, ratio, draws = np.eye(60)[groups].T @ cells, 1.0, []
    for _ in range(1000):
        slopes, within, _, ratio = draw_mixed(cells.T @ cells, sums, ratio, rng)
        draws.append([*slopes, within, within * ratio])
    peer = sm.MixedLM(y, x, groups).fit()
    expected = [*peer.fe_params, np.sqrt(peer.scale), np.sqrt(peer.cov_re[0, 0])]
    assert np.mean(draws, axis=0) == pytest.approx(expected, abs=0.05)
    assert np.std(draws, axis=0)[:3] == pytest.approx(peer.bse_fe, rel=0.1)
