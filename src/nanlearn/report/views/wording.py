"""Words that several reports share."""

import platform
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from typing import Any

import nanlearn
from nanlearn.report.summary import Grid
from nanlearn.report.text import decimal, interval

SCORE_NAMES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "auc": "AUC",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "log_loss": "Log loss",
    "brier": "Brier score",
    "calibration_slope": "Calibration slope",
    "calibration_intercept": "Calibration intercept",
    "observed_expected": "Observed/expected",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
}
_LIBRARIES = ("NumPy", "SciPy", "scikit-learn", "Numba", "LightGBM")


def in_sentence(name: str) -> str:
    """A score's name in the middle of a sentence."""
    return name if name.isupper() or name.startswith("Brier") else name.lower()


def joined(items: Sequence[str]) -> str:
    """Items as a sentence lists them: "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def score_grid(noun: str, records: Mapping[str, Mapping[str, Any]], names: Sequence[str]) -> Grid:
    """These scores of each record, with their intervals in brackets."""

    def cell(record: Mapping[str, Any], name: str) -> str:
        low, high = (decimal(end, 2) for end in record["intervals"][name])
        return decimal(record[name], 2) + ("" if low == "-" else f" ({low} to {high})")

    rows = [(key, *(cell(record, name) for name in names)) for key, record in records.items()]
    return Grid((noun, *(SCORE_NAMES[name] for name in names)), rows, title="With 95% intervals")


def methods(*sentences: str, seed: int | None) -> str:
    """A methods paragraph: the sentences that are not empty, the seed and the versions."""
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    software = (
        f"The analysis used nanlearn {nanlearn.__version__} "
        f"(Python {platform.python_version()}, {libraries})"
        + ("." if seed is None else f" with random seed {seed}.")
    )
    return " ".join([*filter(None, sentences), software])


def score_rows(
    names: Iterable[str],
    scores: Mapping[str, float],
    intervals: Mapping[str, tuple[float, float]],
    beside: Mapping[str, float],
) -> list[tuple[str, ...]]:
    """For each score: its name, its value, its interval, and the value to compare it with."""
    return [
        (
            SCORE_NAMES[name],
            decimal(scores[name]),
            interval(*intervals[name]),
            decimal(beside[name]),
        )
        for name in names
    ]
