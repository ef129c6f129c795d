"""Scores of predicted probabilities, with 95% intervals that allow for grouped rows.

Each score comes with every row's influence on it. Summing those by group gives a variance that
is DeLong's for the AUC, the sandwich for the calibration slope and the usual one for a mean.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit

from nanlearn.classify.base.decision import decide
from nanlearn.table.arrays import Floats, Ints, Mask

_Z = 1.959963984540054
_FLOOR = 1e-15


@dataclass(frozen=True)
class _Score:
    value: float
    influence: Floats
    # For a share: the rows that it is a share of. None for a score on another scale.
    among: Mask | None = None


def _mean(values: Any, among: Mask | None = None) -> _Score:
    rows = np.ones(len(values), dtype=bool) if among is None else among
    if not rows.any():
        return _Score(np.nan, np.zeros(len(values)))
    mean = float(values[rows].mean())
    return _Score(mean, rows * (values - mean) / rows.sum(), among)


def _average(scores: list[_Score]) -> _Score:
    defined = [score for score in scores if not np.isnan(score.value)]
    if not defined:
        return scores[0]
    shares = [score.among for score in defined if score.among is not None]
    return _Score(
        float(np.mean([score.value for score in defined])),
        np.mean([score.influence for score in defined], axis=0),
        min(shares, key=np.count_nonzero),
    )


def _auc(truth: Mask, risk: Floats) -> _Score:
    if truth.all() or not truth.any():
        return _Score(np.nan, np.zeros(len(truth)))
    _, rank = np.unique(risk, return_inverse=True)
    cases, controls = (np.bincount(rank, rows) / rows.sum() for rows in (truth, ~truth))
    outranks = (np.cumsum(controls) - controls / 2)[rank]
    outranked = 1 - (np.cumsum(cases) - cases / 2)[rank]
    first, second = _mean(outranks, truth), _mean(outranked, ~truth)
    rarer = min(truth, ~truth, key=np.count_nonzero)
    return _Score(min(first.value, 1.0), first.influence + second.influence, rarer)


def _calibration_slope(truth: Mask, risk: Floats) -> _Score:
    """The slope of a logistic regression of the outcome on the predicted log odds."""
    odds = logit(np.clip(risk, 1e-6, 1 - 1e-6))
    cases, controls = odds[truth], odds[~truth]
    # Where the classes do not overlap there is no finite slope.
    if (
        cases.size
        and controls.size
        and cases.min() < controls.max()
        and controls.min() < cases.max()
    ):
        terms, fit = np.stack([np.ones(len(odds)), odds]), np.zeros(2)
        for _ in range(60):
            chance = expit(fit @ terms)
            inverse = np.linalg.pinv(terms * (chance * (1 - chance)) @ terms.T)
            influence = inverse @ (terms * (truth - chance))
            fit += (step := influence.sum(axis=1))
            if np.abs(step).max() < 1e-8:
                return _Score(float(fit[1]), influence[1])
    return _Score(np.nan, np.zeros(len(truth)))


def log_losses(codes: Ints, proba: Floats, floor: float = _FLOOR) -> Floats:
    """Each row's -log of the probability of its class, which counts as at least `floor`."""
    return -np.log(np.clip(proba[np.arange(len(codes)), codes], floor, 1))


def mean_recall(codes: Ints, predicted: Ints, classes: Iterable[int]) -> _Score:
    """The balanced accuracy over those of `classes` that have rows."""
    return _average([_mean(predicted == k, codes == k) for k in classes])


def _scores(
    codes: Ints, proba: Floats, positive: int | None, threshold: float | None
) -> dict[str, _Score]:
    predicted, classes = decide(proba, positive, threshold), range(proba.shape[1])
    correct, given = predicted == codes, proba[np.arange(len(codes)), codes]
    if len(classes) == 2:
        auc, brier = _auc(codes == 1, proba[:, 1]), (1 - given) ** 2
    else:
        auc = _average([_auc(codes == k, proba[:, k]) for k in classes])
        brier = (proba**2).sum(axis=1) - 2 * given + 1
    return {
        "accuracy": _mean(correct, np.ones(len(codes), dtype=bool)),
        "balanced_accuracy": mean_recall(codes, predicted, classes),
        "auc": auc,
        "log_loss": _mean(log_losses(codes, proba)),
        "brier": _mean(brier),
    }


def score_predictions(
    codes: Ints, proba: Floats, positive: int | None = None, threshold: float | None = None
) -> dict[str, float]:
    """Accuracy, balanced accuracy, AUC, log loss, Brier score, precision, recall and F1.

    The last three are for the class `positive`, or else the mean over the classes that occur.
    With several classes the AUC is the mean of each against the rest. An undefined score is NaN.
    """
    values = {name: s.value for name, s in _scores(codes, proba, positive, threshold).items()}
    counts = confusion(codes, decide(proba, positive, threshold), proba.shape[1])
    hits, actual, called = np.diag(counts), counts.sum(axis=1), counts.sum(axis=0)
    scored = np.flatnonzero(actual + called) if positive is None else [positive]
    for name, total in (("precision", called), ("recall", actual), ("f1", (actual + called) / 2)):
        values[name] = float(np.mean((hits / np.maximum(total, 0.5))[scored]))
    return values


def scores_with_intervals(
    codes: Ints,
    proba: Floats,
    positive: int | None = None,
    threshold: float | None = None,
    groups: Ints | None = None,
) -> tuple[dict[str, float], dict[str, tuple[float, float]]]:
    """The clinical scores, and their 95% intervals.

    Sensitivity, specificity and the calibration slope are for `positive` against the rest. With
    no positive class the first two are means over the classes, and the slope is that of each
    row's likeliest class.
    """
    scores = _scores(codes, proba, positive, threshold)
    predicted = decide(proba, positive, threshold)
    classes = np.unique(codes).tolist() if positive is None else [positive]
    scores["sensitivity"] = mean_recall(codes, predicted, classes)
    scores["specificity"] = _average([_mean(predicted != k, codes != k) for k in classes])
    judged = predicted if positive is None else positive
    risk = proba[np.arange(len(codes)), judged]
    scores["calibration_slope"] = _calibration_slope(codes == judged, risk)
    units = np.arange(len(codes)) if groups is None else groups
    intervals = {
        name: _interval(s, units, name != "calibration_slope") for name, s in scores.items()
    }
    return {name: score.value for name, score in scores.items()}, intervals


def _interval(score: _Score, units: Ints, never_negative: bool) -> tuple[float, float]:
    value, variance = score.value, float((np.bincount(units, score.influence) ** 2).sum())
    if np.isnan(value):
        return np.nan, np.nan
    if score.among is None:
        margin = _Z * np.sqrt(variance)
        if never_negative and value > 0:
            return float(value * np.exp(-margin / value)), float(value * np.exp(margin / value))
        return float(value - margin), float(value + margin)
    # Wilson's interval at the effective sample size, so that a perfect score still has doubt.
    spread = value * (1 - value)
    n = spread / variance if min(spread, variance) > 1e-14 else len(np.unique(units[score.among]))
    centre, margin = value + _Z**2 / (2 * n), _Z * np.sqrt(spread / n + _Z**2 / (4 * n**2))
    low, high = ((centre + sign * margin) / (1 + _Z**2 / n) for sign in (-1, 1))
    return float(np.clip(low, 0, value)), float(np.clip(high, value, 1))


def confusion(codes: Ints, predicted: Ints, n_classes: int) -> Ints:
    """Row counts by true class (rows) and predicted class (columns)."""
    return np.bincount(codes * n_classes + predicted, minlength=n_classes**2).reshape(n_classes, -1)
