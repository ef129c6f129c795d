"""Words that several reports share."""

import platform
from importlib.metadata import version

import nanlearn

SCORE_NAMES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "auc": "AUC",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "log_loss": "Log loss",
    "brier": "Brier score",
    "calibration_slope": "Calibration slope",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
}
_LIBRARIES = ("NumPy", "SciPy", "scikit-learn", "Numba", "LightGBM")


def methods(*sentences: str, seed: int | None) -> str:
    """A methods paragraph: the sentences that are not empty, the seed and the versions."""
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    software = (
        f"The analysis used nanlearn {nanlearn.__version__} "
        f"(Python {platform.python_version()}, {libraries})"
        + ("." if seed is None else f" with random seed {seed}.")
    )
    return " ".join([*filter(None, sentences), software])
