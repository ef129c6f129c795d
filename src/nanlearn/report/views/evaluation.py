"""The report on a trained or scored classifier."""

from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from nanlearn.errors import listing
from nanlearn.evaluate.evaluation import Evaluation
from nanlearn.phrases import count, share
from nanlearn.report.plots import charts
from nanlearn.report.summary import Block, Grid, Note, Plot, Points, Report, Section
from nanlearn.report.text import decimal, interval
from nanlearn.report.views.columns import column_methods, column_sections
from nanlearn.report.views.wording import SCORE_NAMES, methods

_PLOTTED_CLASSES = 30
_SHARES = ("accuracy", "balanced_accuracy", "auc", "sensitivity", "specificity")


def _remarks(result: Evaluation) -> list[str]:
    """What a reader of the scores must know, the worst first."""
    remarks = []
    if result.intervals["auc"][0] <= 0.5:
        remarks.append("The AUC's interval reaches 0.5: the model may be no better than guessing.")
    elif result.intervals["accuracy"][0] <= result.baseline["accuracy"]:
        remarks.append(
            "Accuracy is not clearly above that of always predicting the majority class, though "
            "the model does rank rows better than chance."
        )
    if result.scores["auc"] >= 0.999:
        remarks.append(
            "The scores are close to perfect. Check with nanlearn inspect --target that neither "
            "a column nor the holes give the label away."
        )
    low, high = result.intervals["calibration_slope"]
    if high < 1 or low > 1:
        manner = "more extreme" if high < 1 else "more cautious"
        remarks.append(f"The probabilities are {manner} than the outcomes justify.")
    if result.positive is None:
        remarks.append("AUC, sensitivity and specificity are means over the classes.")
    else:
        rule = "" if result.threshold is None else f", from a probability of {result.threshold:g}"
        remarks.append(f"The positive class is {result.positive!r}{rule}.")
    if result.groups is not None and result.folds is not None:
        remarks.append(f"Each of the {count(result.groups, 'group')} stayed in one fold.")
    return remarks


def _scores(result: Evaluation) -> Section:
    names = [name for name in SCORE_NAMES if name in result.scores]
    rows = [
        (
            SCORE_NAMES[name],
            decimal(result.scores[name]),
            interval(*result.intervals[name]),
            decimal(result.baseline[name]),
        )
        for name in names
    ]
    heading = (
        "Scores" if result.folds is None else f"Scores from {result.folds}-fold cross-validation"
    )
    grid = Grid(("Score", "Model", "95% interval", "Majority"), rows, brief=len(rows))
    estimates = [(SCORE_NAMES[n], result.scores[n], *result.intervals[n]) for n in _SHARES]
    baselines = [result.baseline[name] for name in _SHARES]
    plot = Plot(
        "scores",
        "Each score with its 95% interval. Higher is better.",
        partial(charts.intervals, "Scores", estimates, "", baselines),
    )
    return Section(heading, [grid, plot, Points(_remarks(result), brief=True)])


def _confusion(result: Evaluation) -> Plot:
    labels, counts = list(result.class_counts), np.array(result.confusion)
    shown = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[:_PLOTTED_CLASSES])
    which = f" These are the {len(shown)} largest classes." if len(shown) < len(labels) else ""
    return Plot(
        "confusion",
        f"Counts of rows, shaded by their share of the true class.{which}",
        partial(charts.confusion, [labels[k] for k in shown], counts[np.ix_(shown, shown)]),
    )


def _curves(result: Evaluation) -> list[Block]:
    if not result.curves:
        return []
    rates = [(c.label, c.false_positive_rate, c.true_positive_rate) for c in result.curves]
    bins = [(c.label, c.predicted, c.observed) for c in result.curves]
    return [
        Plot(
            "roc",
            "A class against the rest, at every threshold. The diagonal is guessing.",
            partial(charts.unit_curves, "ROC", rates, "1 - specificity", "Sensitivity", False),
        ),
        Plot(
            "calibration",
            "Rows in bins of predicted probability. The diagonal is perfect.",
            partial(charts.unit_curves, "Calibration", bins, "Predicted", "Observed", True),
        ),
    ]


def _completeness(result: Evaluation) -> list[Block]:
    parts = result.by_completeness
    if len(parts) < 2:
        return [Note("Every row is complete." if "complete" in parts else "Every row has a hole.")]
    rows = [("Rows", *(f"{part['rows']:,}" for part in parts.values()))]
    rows += [
        (SCORE_NAMES[name], *(decimal(part[name]) for part in parts.values()))
        for name in ("accuracy", "balanced_accuracy", "auc", "log_loss")
    ]
    header = ("Score", *map(str.capitalize, parts))
    caution = "Complete and incomplete rows can differ in other ways too, such as in their classes."
    return [Grid(header, rows, title="Rows without and with holes"), Note(caution)]


def _blend(model: Any) -> str:
    """What `auto` chose, which its settings do not tell."""
    if not hasattr(model, "members_"):
        return ""
    weights = zip(model.members_, model.weights_, strict=True)
    parts = ", ".join(f"{name.replace('_', ' ')} {weight:.0%}" for name, weight in weights)
    return (
        f"The final model is a stacked blend of learners, with these weights: {parts}. "
        "A fold's settings and weights were chosen from the other folds' held-out predictions, "
        "not by a fully nested cross-validation."
    )


def _methods(result: Evaluation) -> str:
    sizes = [f"{label}: {rows:,}" for label, rows in islice(result.class_counts.items(), 8)]
    others = ", and others" if len(sizes) < len(result.class_counts) else ""
    grouped = result.groups is not None
    if result.folds is None:
        design = "The model was fitted beforehand, and was not changed for these rows."
    else:
        design = (
            f"Performance was estimated by stratified {result.folds}-fold cross-validation"
            + (f", keeping each of {result.groups:,} groups within one fold" if grouped else "")
            + ". Every step that learns, including the handling of missing values, was fitted on "
            "the training folds alone. The final model was fitted on all rows."
        )
    return methods(
        f"The data were {count(result.rows, 'row')} ({', '.join(sizes)}{others}) and "
        f"{count(result.columns, 'predictor')}, with {share(result.missing_share)} of predictor "
        "values missing.",
        f"We left out {count(result.unlabelled_rows, 'row')} without a label."
        if result.unlabelled_rows
        else "",
        f"The model did not use {listing(result.ignored_columns)}."
        if result.ignored_columns
        else "",
        f"The classifier was {result.pipeline!r}: {' '.join(repr(result.model).split())}, "
        "with other settings at their defaults.",
        design,
        _blend(result.model) if result.folds else "",
        "The 95% intervals come from each row's influence on a score"
        + (", summed within groups" if grouped else "")
        + " (DeLong's variance for the AUC; Wilson's form for shares). They do not include the "
        "variation from refitting the model.",
        column_methods(result.column_study),
        seed=result.seed,
    )


def describe(result: Evaluation) -> Report:
    """Scores, curves, complete and incomplete rows apart, and the columns that matter."""
    return Report(
        f"{'Score' if result.folds is None else 'Training'} report: {result.pipeline}",
        {
            "Rows": f"{result.rows:,}",
            "Columns": f"{result.columns:,}",
            "Classes": f"{len(result.class_counts):,}",
            "Missing": share(result.missing_share),
        },
        [
            _scores(result),
            Section("Ranking and calibration", _curves(result)),
            Section("Where it is right and wrong", [_confusion(result), *_completeness(result)]),
            *column_sections(result),
        ],
        _methods(result),
    )
