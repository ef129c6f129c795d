import numpy as np
import pytest
from statsmodels.api import Logit, MixedLM

from nanlearn.analysis.likelihoods import Bernoulli, Normal
from nanlearn.analysis.posterior import Gibbs
from tests.analysis.cohort import cohort


def sample(gibbs, matrix, y, count=600):
    rng, draws = np.random.default_rng(0), [None]
    for _ in range(count):
        draws.append(gibbs.drawn(draws[-1], matrix, y, np.zeros(len(y)), np.zeros(3), rng))
    return draws[1:]


def agrees(draws, estimates, errors):
    slopes = np.array([draw.slopes for draw in draws])
    np.testing.assert_allclose(slopes.mean(axis=0) / errors, estimates / errors, atol=0.2)
    np.testing.assert_allclose(slopes.std(axis=0), errors, rtol=0.12)


def test_logistic_draws_have_the_fits_mean_and_spread():
    table = cohort(400).assign(one=1.0)
    matrix, y = table[["x", "z", "one"]].to_numpy(), table.ill.to_numpy(float)
    fitted = Logit(y, matrix).fit(disp=False)
    agrees(sample(Gibbs("logistic", Bernoulli(), None), matrix, y), fitted.params, fitted.bse)


def test_with_subjects_draws_follow_the_mixed_model():
    table, subjects = cohort(400), np.arange(400) // 5
    arm, shared = np.random.default_rng(9).normal(size=(2, 80))[:, subjects]
    matrix, y = np.column_stack([table.x, arm, np.ones(400)]), table.y.to_numpy() + 1.5 * shared
    fitted = MixedLM(y, matrix, subjects).fit()
    draws = sample(Gibbs("linear", Normal(), subjects), matrix, y)
    agrees(draws, fitted.fe_params, fitted.bse_fe)
    assert np.mean([draw.between for draw in draws]) == pytest.approx(fitted.cov_re[0, 0], rel=0.1)
    assert np.mean([draw.dispersion for draw in draws]) == pytest.approx(fitted.scale, rel=0.05)
