"""The default imputer: Gaussian mixtures and forests, blended for each column."""

from typing import Any

import numpy as np

from nanlearn.engines.gaussian.budget import MOST_LEVELS, row_blocks, training_rows
from nanlearn.engines.trees.bins import HistogramBins
from nanlearn.errors import require
from nanlearn.impute.auto.column_forests import N_FORESTS, ColumnForests, Nursery
from nanlearn.impute.auto.cross_fit import LEADING, CrossFit, JointModel, outputs
from nanlearn.impute.auto.weights import blend_weights
from nanlearn.impute.base import Imputer
from nanlearn.runtime.threads import blocks, thread_map
from nanlearn.structure.intake import StructureSetting
from nanlearn.table.arrays import Floats
from nanlearn.table.design import Design
from nanlearn.table.encode import Encoded
from nanlearn.table.part import require_array
from nanlearn.table.settings import NONE, draw_seed, whole
from nanlearn.table.table import Table
from nanlearn.table.target import Target

_MOST_FOREST_COLUMNS = 2_500
_SCORED_CELLS = 1 << 18  # Rows times levels of one column.
_BLOCK_CELLS = 1 << 21


class AutoImputer(Imputer):
    """Fill from a blend of Gaussian mixtures and random forests, weighted for each column.

    Every observed training cell is hidden in turn and guessed by mixtures that never saw its row.
    Forests learn to improve on those guesses, and the errors of all set each column's weights and
    say how far its fills can be trusted. Wide tables get a factor model for the mixtures, and past
    2,500 columns no forests. It learns from at most about `max_rows` rows, and keeps none.

    Parameters
    ----------
    n_estimators : int, optional
        Trees in each of a column's two forests: by default 128, or 48 on a large table.
    max_rows : int
        Learn from a random sample of a longer table.
    clip : bool
        Keep fills inside each column's observed range.
    categorical : list of names or positions, optional
        Columns of numbers that are category codes.
    structure : "auto", Structure or None, default "auto"
        The table's subjects, time and rules: discovered, declared in part, or not looked for.
    not_applicable : "fill" or "keep", default "fill"
        Whether a cell that does not apply gets a stand-in, such as 0, or stays missing.
    random_state : int, optional
        Seed of the folds, mixtures and trees.
    n_jobs : int, optional
        Threads; all cores by default.

    Attributes
    ----------
    expected_error_ : dict
        By column name, the error of fills for hidden observed cells: the RMSE in the column's
        own units, or a category's error rate. NaN for an empty column. Holes that are unlike
        the observed cells may be filled worse.
    baseline_error_ : dict
        The same for means and modes.
    weights_ : ndarray
        For each column that varies, the shares of `models_`, of its two forests, and of its mean.
    """

    _rules = {"n_estimators": whole(8) | NONE, "max_rows": whole(20)}

    def __init__(
        self,
        n_estimators: int | None = None,
        *,
        max_rows: int = 20_000,
        clip: bool = True,
        categorical: Any = None,
        structure: StructureSetting = "auto",
        not_applicable: str = "fill",
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_rows = max_rows
        self.clip = clip
        self.categorical = categorical
        self.structure = structure
        self.not_applicable = not_applicable
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _learn(self, encoded: Encoded, y: Any) -> Floats | None:
        names = encoded.table.schema.names
        self.expected_error_, self.baseline_error_ = (dict.fromkeys(names, 0.0) for _ in range(2))
        fills = super()._learn(encoded, y)
        for errors in (self.expected_error_, self.baseline_error_):
            errors.update({names[j]: float("nan") for j in self.empty_})
        return fills

    def _fit(self, table: Table, target: Target | None) -> None:
        seed = draw_seed(self.random_state)
        table = training_rows(table, seed, self.max_rows)
        design = self.design_ = Design.learn(table, max_levels=MOST_LEVELS)
        with_forests = len(design) <= _MOST_FOREST_COLUMNS
        cross = CrossFit.run(table, design, with_forests, seed, self.n_jobs)
        nursery = Nursery(cross, design, self.n_estimators, seed) if with_forests else None
        self.models_: list[JointModel] = cross.models
        self.bins_: HistogramBins | None = None if nursery is None else nursery.bins

        def try_out(j: int) -> tuple[ColumnForests | None, Floats, Floats]:
            """Column j's forests, its scored cells, and every member's guesses at them."""
            seen = np.flatnonzero(~np.isnan(table.values[:, j]))
            scored = slice(None, None, 1 + len(seen) * design.n_levels[j] // _SCORED_CELLS)
            cells, forests = table.values[seen, j], None
            members = outputs(design, j, cross.guesses, seen[scored])
            if nursery is not None:
                forests, out_of_bag = nursery.grow(j, seen, cells, scored)
                members = np.concatenate([members, out_of_bag])
            return forests, cells[scored], self._with_mean(j, members)

        trials = thread_map(try_out, range(len(table.schema)), self.n_jobs if with_forests else 1)
        self.forests_ = [forests for forests, _, _ in trials if forests is not None]
        errors = (self._errors(j, cells, members) for j, (_, cells, members) in enumerate(trials))
        self.weights_ = blend_weights(errors, table.schema.categorical)
        for j, (_, cells, members) in enumerate(trials):
            name, column = table.schema.names[j], self.varying_[j]
            self.expected_error_[name] = self._loss(column, self._blend(j, members), cells)
            self.baseline_error_[name] = self._loss(column, self.typical_[column], cells)

    def _with_mean(self, j: int, members: Floats) -> Floats:
        """The members' outputs, kept within range, and then the column's mean as one more."""
        design, column = self.design_, self.varying_[j]
        result = np.zeros((len(members) + 1, *members.shape[1:]))
        block, n_levels = slice(design.starts[j], design.starts[j + 1]), design.n_levels[j]
        result[:-1] = members
        result[-1][:, design.level[block] if n_levels > 2 else slice(None)] = design.centre[block]
        if n_levels:
            return result.clip(0.0, 1.0)
        return result.clip(self.low_[column], self.high_[column]) if self.clip else result

    def _errors(self, j: int, cells: Floats, members: Floats) -> Floats:
        n_levels, scale = self.design_.n_levels[j], self.design_.scale[self.design_.starts[j]]
        truth = cells[:, None] == np.arange(n_levels) if n_levels > 2 else cells[:, None]
        return (members - truth) / scale

    def _blend(self, j: int, members: Floats) -> Floats:
        blend = np.einsum("m,mik->ik", self.weights_[j], members)
        return blend.argmax(axis=1) if self.design_.n_levels[j] > 2 else blend[:, 0]

    def _loss(self, column: int, fills: Floats, cells: Floats) -> float:
        if self.schema_.categorical[column]:
            return float(np.mean(np.rint(fills) != cells))
        span = self.high_[column] - self.low_[column]
        fills = np.rint(fills) if self.schema_.integer[column] else fills
        return float(span * np.sqrt(np.mean(((fills - cells) / span) ** 2)))

    def _fill(self, values: Floats) -> Floats:
        for block in blocks(len(values), max(256, _BLOCK_CELLS // len(self.design_))):
            self._fill_block(values[block])
        return values

    def _fill_block(self, values: Floats) -> None:
        design = self.design_
        rows = design.expand(values)
        guesses = np.empty((len(self.models_), *rows.shape))

        def guess(task: tuple[int, slice]) -> None:
            guesses[task] = self.models_[task[0]].expect(rows[task[1]])

        tasks = [(m, at) for at in row_blocks(*rows.shape) for m in range(len(self.models_))]
        n_jobs = self.n_jobs if len(rows) > 100 else 1
        thread_map(guess, tasks, n_jobs)
        binned = None if self.bins_ is None else self.bins_.apply(guesses[:LEADING].mean(axis=0))

        def fill(j: int) -> None:
            holes = np.flatnonzero(np.isnan(values[:, j]))
            for part in blocks(len(holes), 1 + _SCORED_CELLS // max(128, design.n_levels[j])):
                at = holes[part]
                members = outputs(design, j, guesses, at)
                if binned is not None:
                    forests, leading = self.forests_[j], members[:LEADING].mean(axis=0)
                    more = forests.predict(binned[forests.predictors[:, None], at], leading)
                    members = np.concatenate([members, more])
                values[at, j] = self._blend(j, self._with_mean(j, members))

        holey = np.flatnonzero(np.isnan(values).any(axis=0)).tolist()
        thread_map(fill, holey, 1 if binned is None else n_jobs)

    def _check_method(self, n_levels: Any) -> None:
        width = len(self.design_)
        self.design_.require_fit(n_levels)
        require(self.models_, "models")
        for model in self.models_:
            model.require_width(width)
        n_members = len(self.models_) + 1 + (0 if self.bins_ is None else N_FORESTS)
        require_array(self.weights_, "weights", np.float64, len(n_levels), n_members)
        if self.bins_ is not None:
            require(
                len(self.bins_.edges) == width and len(self.forests_) == len(n_levels), "forests"
            )
            for forests, levels in zip(self.forests_, n_levels, strict=True):
                forests.require_fit(width, levels)
