"""Fayyad and Irani's entropy discretiser."""

from functools import partial
from typing import Any

from nanlearn.discretize.base import Discretizer, MarkCuts
from nanlearn.engines.entropy.cut_points import mark_mdlp_cuts
from nanlearn.table.settings import one_of
from nanlearn.table.target import Target


class MDLPDiscretizer(Discretizer):
    """Cut each number where the class entropy falls most, while a cut pays for its description.

    Fayyad and Irani (1993), "Multi-interval discretization of continuous-valued attributes for
    classification learning". A column that says nothing about the class becomes one bin.

    Parameters
    ----------
    penalty : {"rows", "candidates"}
        A cut costs the logarithm of the rows less one, or of the candidate cuts. The second is
        Weka's "better encoding", and cuts more where values repeat.
    missing : {"keep", "bin"}
        Whether holes stay holes, or get a last bin named "missing".
    complete_rows : bool
        Learn only from rows without any hole, instead of from every observed cell.
    categorical : list of names or positions, optional
        Columns of numbers that are category codes.
    n_jobs : int, optional
        Threads: all cores by default.

    Attributes
    ----------
    cuts_ : dict
        Each binned column's cuts.
    intervals_ : dict
        Each binned column's bins, as text.
    """

    _rules = Discretizer._rules | {"penalty": one_of("rows", "candidates")}

    def __init__(
        self,
        *,
        penalty: str = "rows",
        missing: str = "keep",
        complete_rows: bool = False,
        categorical: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.penalty = penalty
        self.missing = missing
        self.complete_rows = complete_rows
        self.categorical = categorical
        self.n_jobs = n_jobs

    def _marker(self, target: Target) -> MarkCuts:
        return partial(mark_mdlp_cuts, count_candidates=self.penalty == "candidates")
