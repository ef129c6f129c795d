"""Timing R's imputers on a matrix."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import run_program

_SCRIPT = """
suppressMessages(library({library}))
X <- as.matrix(read.csv("{folder}/in.csv", header = FALSE, na.strings = "nan"))
set.seed(1)
seconds <- system.time(filled <- {{ {code} }})[["elapsed"]]
write.table(as.matrix(filled), "{folder}/out.csv", sep = ",", row.names = FALSE, col.names = FALSE)
cat("\\n", seconds)
"""


def impute_in_r(library: str, code: str, holey: Any) -> tuple[float, Any]:
    """The time that R takes to evaluate `code`, which fills the matrix `X`, and the result.

    Starting R, loading the library and moving the data are not counted.
    """
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder, "in.csv"), holey, delimiter=",")
        script = Path(folder, "run.R")
        script.write_text(_SCRIPT.format(library=library, code=code, folder=folder))
        seconds = float(run_program("Rscript", script).split()[-1])
        return seconds, np.loadtxt(Path(folder, "out.csv"), delimiter=",")
