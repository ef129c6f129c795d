"""Tables whose truth is known."""

import numpy as np
import pandas as pd
from scipy.special import expit


def clinic(rows=600, seed=0):
    """Glucose and the ward decide the label, and the other columns nothing."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "glucose": rng.normal(110, 22, rows).round(),
            "age": rng.integers(20, 70, rows),
            "ward": rng.choice(["east", "west"], rows),
            "seen": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(365, size=rows), "D"),
        }
    )
    risk = expit((frame.glucose - 125) / 8 + 2 * (frame.ward == "east") - 1)
    return frame, pd.Series(np.where(rng.random(rows) < risk, "high", "low"), name="y")


def intensive_care(rows=2_000, seed=0):
    """Lactate follows the pulse, and is mostly taken in those who will die."""
    rng = np.random.default_rng(seed)
    pulse, own = rng.normal(size=(2, rows))
    lactate = 0.7 * pulse + 0.7 * own
    died = rng.random(rows) < expit(1.5 * lactate - 1.8)
    taken = rng.random(rows) < np.where(died, 0.95, 0.5)
    frame = pd.DataFrame({"pulse": 90 + 12 * pulse, "lactate": np.exp(0.6 + 0.4 * lactate)})
    return frame.assign(lactate=frame.lactate.where(taken)), died
