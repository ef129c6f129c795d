"""Saves model files as the commands write them by default, with what they then give.

Run `python -m tests.persistence.stored.save_commands ARCHIVE` with a release that brings a new
format. The archive has a folder for each case: `model.nanlearn`, `new.csv`, the command's
`expected.csv` and, for a classifier, what `score --json` printed.
"""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

from tests.samples import patients

NEW_ROWS = 24


def clinic(rows, seed):
    frame, labels = patients(rows, seed=seed)
    return frame.round(3).assign(outcome=labels)


def wards(rows, seed):
    """Three classes, and a category of so many levels that it is encoded by their effects."""
    frame, rng = clinic(rows, seed), np.random.default_rng(seed)
    ward = rng.integers(12, size=rows)
    frame["ward"] = np.array(list("ABCDEFGHJKLM"))[ward]
    frame.loc[(ward < 4) & (rng.random(rows) < 0.8), "outcome"] = "moved"
    return frame


def long(rows, seed):
    """Rules without noise keep the trees small."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers(6, size=(rows, 3)), columns=["a", "b", "c"], dtype=float)
    outcome = np.where((frame["a"] > 2) ^ (frame["b"] > 3), "ill", "well")
    return frame.mask(rng.random(frame.shape) < [0, 0.05, 0.1]).assign(outcome=outcome)


def genes(width):
    def table(rows, seed):
        rng = np.random.default_rng(seed)
        loadings = np.random.default_rng(0).normal(size=(2, width))
        factors = rng.normal(size=(rows, 2))
        cells = (factors @ loadings + 0.5 * rng.normal(size=(rows, width))).round(1)
        cells[rng.random(cells.shape) < 0.05] = np.nan
        frame = pd.DataFrame(cells).add_prefix("g")
        return frame.assign(outcome=np.where(factors[:, 0] > 0, "ill", "well"))

    return table


def visits(rows, seed):
    """Repeated patients, dates, missing codes and a column to drop, as a German office types."""
    frame, rng = clinic(rows, seed), np.random.default_rng(seed)
    days = pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(900, size=rows), "D")
    frame.insert(0, "patient_id", [f"P{seed}{k // 3:03d}" for k in range(rows)])
    frame.insert(1, "seen", days.strftime("%d.%m.%Y"))
    frame["age"] = frame["age"].fillna(-99)
    return frame.assign(grade=rng.integers(1, 4, rows), bed=rng.integers(9, size=rows))


GERMAN = {"sep": ";", "decimal": ","}
READING = "--na age=-99 --categorical grade --drop bed --date-order dmy"
# Each case's table, its rows, how its file is typed, and its command.
CASES = {
    "train": (clinic, 70, {}, "train"),
    "train-classes": (wards, 90, {}, "train"),
    "train-long": (long, 20_500, {}, "train"),
    "train-wide": (genes(70), 24, {}, "train"),
    "train-visits": (visits, 60, GERMAN, f"train {READING} --positive well"),
    "train-steps": (clinic, 60, {}, "train --pipeline knn,chimerge,cfs,smote,svm"),
    "impute": (clinic, 30, {}, "impute"),
    "impute-wide": (genes(2_510), 10, {}, "impute"),
    "impute-visits": (visits, 30, GERMAN, f"impute {READING}"),
    "impute-draws": (clinic, 40, {}, "impute --draws 2"),
}


def run(folder, line):
    command = [sys.executable, "-m", "nanlearn", *line.split()]
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout


def save_case(folder, table, rows, typing, command):
    table(rows, 1).to_csv(folder / "training.csv", index=False, **typing)
    table(min(rows // 3, NEW_ROWS), 2).to_csv(folder / "new.csv", index=False, **typing)
    if command.startswith("train"):
        run(folder, f"{command} training.csv --target outcome -o model.nanlearn")
        run(folder, "predict model.nanlearn new.csv --explain -o expected.csv")
        (folder / "score.json").write_bytes(run(folder, "score model.nanlearn new.csv --json"))
    else:
        run(folder, f"{command} training.csv --target outcome --save model.nanlearn -o -")
        run(folder, "impute new.csv --model model.nanlearn -o expected.csv")
    (folder / "training.csv").unlink()


if __name__ == "__main__":
    with zipfile.ZipFile(sys.argv[1], "x", zipfile.ZIP_DEFLATED) as archive:
        for name, case in CASES.items():
            with tempfile.TemporaryDirectory() as folder:
                save_case(Path(folder), *case)
                for file in sorted(Path(folder).iterdir()):
                    archive.write(file, f"{name}/{file.name}")
