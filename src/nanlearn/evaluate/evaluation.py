"""A classifier's scores on rows that it never saw."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.metrics import roc_curve

from nanlearn.classify.base.decision import decide
from nanlearn.evaluate.columns.study import ColumnStudy
from nanlearn.evaluate.display import Displayable
from nanlearn.evaluate.metrics import confusion, score_predictions, scores_with_intervals
from nanlearn.evaluate.subgroups import Subgroups
from nanlearn.table.arrays import Floats, Mask
from nanlearn.table.table import Table
from nanlearn.table.target import Target

_CURVE_CLASSES = 8
_CURVE_POINTS = 200


@dataclass(frozen=True)
class Curves:
    """The ROC and calibration curves of one class against the rest."""

    label: str
    false_positive_rate: Floats
    true_positive_rate: Floats
    predicted: Floats
    """Each calibration bin's mean probability; `observed` is its share of the class."""
    observed: Floats
    bin_rows: Floats


@dataclass(frozen=True, repr=False)
class Evaluation(Displayable):
    """What `train` and `score` return. It holds summaries, and no rows.

    Attributes
    ----------
    model : estimator
        The model, fitted on all rows.
    folds : int or None
        The number of cross-validation folds, or None for the score of another cohort.
    scores, intervals, baseline : dict
        Each score, its 95% interval, and its value for always predicting the class shares.
    by_completeness : dict
        `rows` and scores, under "complete" and "incomplete", for those that have rows.
    importances, column_costs : dict
        By column, the rise in held-out log loss when it is shuffled, and when it is missing.
    column_study : ColumnStudy
        Importances in full, how risk moves with the leading columns, and `logistic`'s equation.
    """

    model: Any
    pipeline: str
    rows: int
    columns: int
    missing_share: float
    unlabelled_rows: int
    groups: int | None
    class_counts: dict[str, int]
    positive: str | None
    threshold: float | None
    scores: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    baseline: dict[str, float]
    by_completeness: dict[str, dict[str, float]]
    confusion: list[list[int]]
    curves: list[Curves]
    by_column: str | None = None
    by: dict[str, dict[str, Any]] = field(default_factory=dict)
    folds: int | None = None
    seed: int | None = None
    ignored_columns: list[str] = field(default_factory=list)
    column_study: ColumnStudy = field(default_factory=ColumnStudy)

    @property
    def importances(self) -> dict[str, float]:
        """By column, largest first: the rise in held-out log loss when it is shuffled."""
        return self.column_study.ranked("importance")

    @property
    def column_costs(self) -> dict[str, float]:
        """By column, largest first: the rise in held-out log loss when it is missing."""
        return self.column_study.ranked("cost_when_missing")

    def to_dict(self) -> dict[str, Any]:
        left_out = ("model", "curves", "scores")
        plain = {name: value for name, value in vars(self).items() if name not in left_out}
        plain |= plain.pop("column_study").to_dict()
        return plain | {"scores" if self.folds is None else "cv": self.scores}

    def __repr__(self) -> str:
        scores = ", ".join(f"{name}={value:.3f}" for name, value in self.scores.items())
        return f"Evaluation({self.pipeline!r}, {scores})"


def _curves(label: str, truth: Mask, risk: Floats) -> Curves:
    false, true, _ = roc_curve(truth, risk)
    kept = np.unique(np.linspace(0, len(false) - 1, _CURVE_POINTS).astype(int))
    edges = np.quantile(risk, np.linspace(0, 1, min(10, max(2, len(risk) // 30)) + 1)[1:-1])
    _, bins, rows = np.unique(np.digitize(risk, edges), return_inverse=True, return_counts=True)
    predicted, observed = (np.bincount(bins, values) / rows for values in (risk, truth))
    return Curves(label, false[kept], true[kept], predicted, observed, rows.astype(float))


def evaluate(
    table: Table,
    target: Target,
    proba: Floats,
    positive: int | None,
    threshold: float | None = None,
    *,
    by: Subgroups | None = None,
    **facts: Any,
) -> Evaluation:
    """Summarise held-out probabilities. `facts` are the fields that they cannot tell."""
    codes, holes = target.codes, np.isnan(table.values)
    class_counts = target.class_counts()
    labels, counts = list(class_counts), np.array(list(class_counts.values()))
    scores, intervals = scores_with_intervals(codes, proba, positive, threshold, table.rows.groups)
    shares = np.tile(counts / counts.sum(), (len(codes), 1))
    incomplete = holes.any(axis=1)
    drawn = np.argsort(-counts, kind="stable")[:_CURVE_CLASSES] if positive is None else [positive]
    return Evaluation(
        rows=len(codes),
        columns=holes.shape[1],
        missing_share=float(holes.mean()),
        groups=table.rows.n_groups,
        class_counts=class_counts,
        positive=None if positive is None else labels[positive],
        threshold=threshold,
        scores=scores,
        intervals=intervals,
        baseline=scores_with_intervals(codes, shares, positive)[0],
        by_completeness={
            name: {"rows": int(rows.sum())}
            | score_predictions(codes[rows], proba[rows], positive, threshold)
            for name, rows in (("complete", ~incomplete), ("incomplete", incomplete))
            if rows.any()
        },
        confusion=confusion(codes, decide(proba, positive, threshold), len(labels)).tolist(),
        curves=[
            _curves(labels[k], codes == k, proba[:, k]) for k in drawn if 0 < counts[k] < len(codes)
        ],
        by_column=by.column if by else None,
        by={
            level: {"rows": int(rows.sum())}
            | scores_with_intervals(codes[rows], proba[rows], positive, threshold)[0]
            for level, rows in (by.masks() if by else {}).items()
        },
        **facts,
    )
