"""R's mice at its defaults, followed by `with` and `pool`."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from benchmarks.harness import run_program

_SCRIPT = """
suppressMessages({{ library(mice); library(survival); library(splines); library(broom) }})
all <- read.csv("{folder}/in.csv", stringsAsFactors = TRUE, na.strings = "")
set.seed(1)
analyse <- function(table) {{
  start <- proc.time()[["elapsed"]]
  imputed <- mice(table[-1], m = {draws}, printFlag = FALSE)
  pooled <- summary(pool(with(imputed, {model})), conf.int = TRUE)
  row <- pooled[pooled$term == "{term}", ]
  data.frame(estimate = row$estimate, ci_low = row$`2.5 %`, ci_high = row$`97.5 %`,
    seconds = proc.time()[["elapsed"]] - start)
}}
results <- suppressWarnings(lapply(split(all, all$study), analyse))
write.csv(do.call(rbind, results), "{folder}/out.csv", row.names = FALSE)
"""


def analyse_in_r(tables: Sequence[pd.DataFrame], model: str, term: str, draws: int) -> pd.DataFrame:
    """For each table: one term's `estimate`, `ci_low` and `ci_high`, and the `seconds` it took.

    `model` is R's call that fits one draw. Starting R and moving the data are not timed.
    """
    with tempfile.TemporaryDirectory() as folder:
        stacked = pd.concat(tables, keys=range(len(tables)), names=["study"]).droplevel(1)
        stacked.to_csv(Path(folder, "in.csv"))
        script = Path(folder, "run.R")
        script.write_text(_SCRIPT.format(folder=folder, model=model, term=term, draws=draws))
        run_program("Rscript", script)
        return pd.read_csv(Path(folder, "out.csv"))


def mice_version() -> str:
    """The installed release of mice."""
    return run_program("Rscript", "-e", 'cat(format(packageVersion("mice")))')
