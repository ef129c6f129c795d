"""Tests of whether methods differ. Scores come as a matrix: a row a block, a column a method."""

from itertools import combinations

import numpy as np
from scipy import stats

from nanlearn.table.arrays import Floats

ALPHA = 0.05
# Differences smaller than this are rounding, as between two ways to one prediction.
_DECIMALS = 12


def _standard_error(scores: Floats, overlap: float, count: int) -> Floats:
    return np.sqrt((1 / count + overlap) * scores.var(axis=0) * count / (count - 1))


def _count(scores: Floats, independent: int | None) -> int:
    return min(len(scores), independent or len(scores))


def corrected_t_test(differences: Floats, overlap: float, independent: int | None = None) -> Floats:
    """Two-sided p-values of Nadeau and Bengio's test, for each column of paired differences.

    The mean of J differences has variance (1 / J + overlap) s^2, on J - 1 degrees of freedom.
    `overlap` is test rows over training rows, so 1 / (k - 1) for k folds. It makes up for folds
    that share training rows. At 0 this is the plain paired t-test. J is at most `independent`:
    three centres give three scores, however often they are repeated.
    """
    if (count := _count(differences, independent)) < 2:
        return np.ones(differences.shape[1:])
    mean = np.abs(differences.mean(axis=0)).round(_DECIMALS)
    t = mean / np.maximum(_standard_error(differences, overlap, count), 1e-100)
    return 2 * stats.t.sf(t, count - 1)


def corrected_margin(scores: Floats, overlap: float, independent: int | None = None) -> Floats:
    """Half the width of each column's 95% interval, with the same correction."""
    if (count := _count(scores, independent)) < 2:
        return np.full(scores.shape[1:], np.nan)
    return stats.t.isf(ALPHA / 2, count - 1) * _standard_error(scores, overlap, count)


def against_best(losses: Floats, overlap: float, independent: int | None = None) -> Floats:
    """Each later column's p-value against the first, with Holm's adjustment over all pairs.

    The first is the best only after looking, so any pair could have been the one tested.
    """
    first, second = np.triu_indices(losses.shape[1], 1)
    p_values = corrected_t_test(losses[:, second] - losses[:, first], overlap, independent)
    return holm(p_values)[first == 0]


def holm(p_values: Floats) -> Floats:
    """P-values adjusted by Holm's step-down method."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)


def block_ranks(losses: Floats) -> Floats:
    """Each method's rank in each block: 1 for the lowest loss, with ties averaged."""
    return stats.rankdata(losses.round(_DECIMALS), axis=1)


def friedman(ranks: Floats) -> tuple[float, float]:
    """Friedman's chi-squared, corrected for ties, and its p-value. Two methods are enough."""
    blocks, methods = ranks.shape
    centred = ranks - (methods + 1) / 2
    if not centred.any():
        return 0.0, 1.0
    statistic = (methods - 1) * ((blocks * centred.mean(axis=0)) ** 2).sum() / (centred**2).sum()
    return float(statistic), float(stats.chi2.sf(statistic, methods - 1))


def rank_test(ranks: Floats, control: int) -> Floats:
    """Two-sided p-values of each method's mean rank against the control's, not yet adjusted."""
    blocks, methods = ranks.shape
    means = ranks.mean(axis=0)
    z = (means - means[control]) / np.sqrt(methods * (methods + 1) / (6 * blocks))
    return 2 * stats.norm.sf(np.abs(z))


def anova(scores: Floats) -> float:
    """The p-value of a one-way analysis of variance, or NaN where there is none."""
    if min(scores.shape) < 2 or not np.ptp(scores.round(_DECIMALS), axis=0).any():
        return np.nan
    return float(stats.f_oneway(*scores.T).pvalue)


def pairwise_tests(scores: Floats) -> dict[tuple[int, int], dict[str, float]]:
    """For each pair of methods, the p-values of the tests that papers commonly report.

    They are Wilcoxon's signed-rank and rank-sum tests, and Student's t-test with Bonferroni's
    adjustment. All take blocks to be independent, which the folds of one table are not.
    """
    pairs = list(combinations(range(scores.shape[1]), 2))
    tests = {}
    for first, second in pairs:
        a, b = scores[:, [first, second]].T.round(_DECIMALS)
        signed = summed = student = 1.0
        if len(a) > 1 and (a != b).any():
            signed = stats.wilcoxon((a - b).round(_DECIMALS)).pvalue
            summed = stats.ranksums(a, b).pvalue
            student = stats.ttest_ind_from_stats(
                a.mean(), a.std(ddof=1), len(a), b.mean(), b.std(ddof=1), len(b)
            ).pvalue
        tests[first, second] = {
            "wilcoxon_p": float(signed),
            "rank_sum_p": float(summed),
            "bonferroni_p": min(1.0, float(student) * len(pairs)),
        }
    return tests
