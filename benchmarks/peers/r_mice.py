"""R's mice at its defaults, on frames of numbers and categories."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import run_program

# A category travels as its codes. The line of kinds says which columns are factors.
_SCRIPT = """
suppressMessages(library(mice))
setwd(commandArgs(TRUE)[1])
kinds <- strsplit(readLines("kinds.txt"), " ")
for (k in seq_along(kinds)) {
  X <- read.csv(paste0(k, ".csv"))
  kind <- kinds[[k]]
  for (j in which(kind != "number")) X[[j]] <- factor(X[[j]], ordered = kind[j] == "ordered")
  start <- Sys.time()
  fit <- mice(X, seed = k, printFlag = FALSE SETTINGS)
  seconds <- as.numeric(Sys.time() - start, units = "secs")
  write.csv(do.call(rbind, complete(fit, "all")), paste0(k, ".csv"), row.names = FALSE)
  cat(seconds, "\\n")
}
"""


def _kind(column: pd.Series) -> str:
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return "number"
    return "ordered" if column.cat.ordered else "nominal"


def _run(tables: list[pd.DataFrame], folder: str, settings: str = "") -> list[float]:
    for number, table in enumerate(tables, 1):
        names = table.select_dtypes("category").columns
        codes = {name: table[name].cat.codes.replace(-1, np.nan) for name in names}
        table.assign(**codes).to_csv(Path(folder, f"{number}.csv"), index=False)
    kinds = (" ".join(_kind(table[name]) for name in table) + "\n" for table in tables)
    Path(folder, "kinds.txt").write_text("".join(kinds))
    Path(folder, "run.R").write_text(_SCRIPT.replace(" SETTINGS", settings))
    return list(map(float, run_program("Rscript", Path(folder, "run.R"), folder).split()))


def mice_seconds(table: pd.DataFrame, draws: int, sweeps: int) -> float:
    """The time that `mice()` takes once its code is loaded, which a first call does."""
    with tempfile.TemporaryDirectory() as folder:
        return _run([table.iloc[:100, :4], table], folder, f", m = {draws}, maxit = {sweeps}")[1]


def mice_draws(tables: list[pd.DataFrame]) -> Iterator[list[pd.DataFrame]]:
    """Each table's completed copies, all from one R process."""
    with tempfile.TemporaryDirectory() as folder:
        _run(tables, folder)
        for number, table in enumerate(tables, 1):
            stack = pd.read_csv(Path(folder, f"{number}.csv"))
            for name in table.select_dtypes("category"):
                stack[name] = pd.Categorical.from_codes(stack[name], dtype=table[name].dtype)
            starts = range(0, len(stack), len(table))
            yield [stack[start : start + len(table)].reset_index(drop=True) for start in starts]
