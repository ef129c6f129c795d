"""How long a new process waits before any real work is done."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import Section, Setup, duration, timed
from benchmarks.mixed import mixed_table


def _seconds(*words: object, cache: Path | None = None) -> float:
    command = [sys.executable, *map(str, words)]
    environment = os.environ | ({"NUMBA_CACHE_DIR": str(cache)} if cache else {})
    return timed(
        lambda: subprocess.run(command, env=environment, check=True, capture_output=True),
        budget=0.01 if cache else 6,
    )[0]


def _row(work: str, seconds: float, most: float | None = None) -> dict[str, str]:
    target = "" if most is None else f"{most:g} s" + ("" if seconds < most else " (missed)")
    return {"Work": work, "Time": duration(seconds), "Target": target}


def run(setup: Setup) -> list[Section]:
    imports = _seconds("-c", "import sklearn.base, pandas, numba")
    rows = [
        _row("`nanlearn --help`", _seconds("-m", "nanlearn", "--help"), 0.3),
        _row("importing scikit-learn, pandas and Numba", imports),
    ]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        features, labels = mixed_table(1_000, 15, 5)
        features.assign(label=labels).to_csv(folder / "in.csv", index=False)
        for command, output in (("train", "model"), ("impute", "out.csv")):
            words = ["-m", "nanlearn", command, folder / "in.csv", "--target", "label"]
            words += ["-o", folder / output]
            cold = _seconds(*words, cache=folder / command)
            warm = _seconds(*words)
            most = 2 if command == "train" else None
            rows.append(_row(f"a warm `{command}`, beyond those imports", warm - imports, most))
            rows.append(_row(f"compiling, on the first `{command}`", cold - warm, 20))
    method = "Whole processes, with default methods, on 1,000 rows of 15 numbers and 5 categories."
    return [Section("Start-up", method, rows)]
