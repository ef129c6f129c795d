"""The CLUSTPRO pipeline as one classifier."""

from typing import Any

from nanlearn.classify.base.ensemble import Composite, vote
from nanlearn.structure.intake import StructureSetting
from nanlearn.table.arrays import Floats
from nanlearn.table.table import Table
from nanlearn.table.target import Target


class ClustProClassifier(Composite):
    """Impute within clusters, select columns by CFS, balance the classes by SMOTE, and classify.

    After the CLUSTPRO paper. Every step learns from training rows alone. SMOTE makes the classes
    look equally common, so the probabilities overstate the rare ones.

    Parameters
    ----------
    estimator : classifier or name, optional
        "forest" by default. The paper also uses "nb" and "random-tree".
    imputer : imputer or name, optional
        `ClustProImputer` by default.
    selector : selector or name, optional
        `CFSSelector` with best-first search by default.
    resampler : resampler or name, optional
        `SMOTE` by default.
    categorical : list of names or positions, optional
        Columns of numbers that are category codes.
    structure : "auto", Structure or None, default "auto"
        The table's subjects, time and rules: discovered, declared in part, or not looked for.
    random_state : int, optional
        Seeds the steps.
    n_jobs : int, optional
        Threads: all cores by default.

    Attributes
    ----------
    imputer_, selector_, estimator_ : estimator
        The fitted steps that new rows pass through.
    selected_columns_ : list of str
        The names of the selected columns.
    """

    _defaults = {
        "estimator": "forest",
        "imputer": "clustpro",
        "selector": "cfs",
        "resampler": "smote",
    }

    def __init__(
        self,
        estimator: Any = None,
        *,
        imputer: Any = None,
        selector: Any = None,
        resampler: Any = None,
        categorical: Any = None,
        structure: StructureSetting = "auto",
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.imputer = imputer
        self.selector = selector
        self.resampler = resampler
        self.categorical = categorical
        self.structure = structure
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, table: Table, target: Target) -> None:
        rng = self._generator()
        self.imputer_, rows = self._impute_and_select(table, target, rng, always=True)
        balanced = self._step("resampler", rng).fit_resample(rows, target)
        self.estimator_ = self._step("estimator", rng).fit(*balanced)

    def _predict_proba(self, values: Floats) -> Floats:
        filled = self.imputer_.fill_values(values)
        return vote(self.estimator_, filled.take(self.selector_.selected_, axis=1), hard=False)

    def check_state(self) -> None:
        super().check_state()
        n_levels = self.schema_.n_levels
        self._require_step(self.imputer_, n_levels)
        self._require_step(self.selector_, n_levels)
        self._require_step(self.estimator_, n_levels[self.selector_.selected_])
