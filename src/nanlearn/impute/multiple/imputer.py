"""Multiple imputation by chained equations."""

import itertools
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

from nanlearn.engines.chain import Chain
from nanlearn.engines.linear.gram import Regressors, start_matrix
from nanlearn.engines.trees.bins import HistogramBins
from nanlearn.engines.trees.histogram import HistogramForest
from nanlearn.errors import InputError, column_named, require
from nanlearn.impute.base import Imputer
from nanlearn.impute.base.width import refuse_wide
from nanlearn.impute.multiple.analysis import Analysis
from nanlearn.impute.multiple.column_draws import (
    DonorFilling,
    DonorPool,
    LeafFilling,
    MatchingFilling,
)
from nanlearn.impute.multiple.compatible import make_compatible
from nanlearn.impute.multiple.outcome import joined, learn_outcome, open_outcome
from nanlearn.runtime.pools import one_blas_thread
from nanlearn.runtime.threads import thread_map
from nanlearn.structure.intake import StructureSetting
from nanlearn.structure.obeying.obedience import obey
from nanlearn.table.arrays import Floats, Ints
from nanlearn.table.design import Design
from nanlearn.table.encode import Encoded, Encoder
from nanlearn.table.part import require_array
from nanlearn.table.rows import Rows
from nanlearn.table.settings import NONE, Rule, draw_seed, number, one_of, whole
from nanlearn.table.table import Table
from nanlearn.table.target import Target
from nanlearn.table.vectors import require_aligned

_MOST_COLUMNS = 500
_THREAD_ROWS = 2_000  # Shorter tables spend their time in Python, where threads only contend.
_SHIFTS = Rule(
    lambda v: isinstance(v, dict) and all(map(number(-1e300, 1e300).accepts, v.values())),
    "a dict of columns and the numbers to add to their draws",
)


def _fingerprint(values: Floats) -> int:
    return zlib.crc32(np.packbits(np.isnan(values)).tobytes(), len(values))


class MultipleImputer(Imputer):
    """Draw several plausible completions of a table, for inference by Rubin's rules.

    Analyse each table of `fit_draws`, and combine the estimates with `nanlearn.pool`. Each draw
    comes from its own chain of equations (van Buuren, 2018). Give the analysis's outcome as `y`,
    or leave it in `X`: without it, estimates are biased towards no effect. Draws that used it
    must not be used to score a classifier. It takes at most 500 columns, and keeps observed
    values as donors.

    Parameters
    ----------
    method : "pmm" or "cart", default="pmm"
        "pmm" copies a donor of similar linear prediction, and draws a category of over two
        levels from a logistic model. "cart" copies a donor from the row's leaf of a tree.
    n_draws : int, default=20
        How many completed tables.
    n_sweeps : int, default=10
        Passes over the columns in each chain.
    n_donors : int, default=5
        How many of the nearest donors to draw from, or the fewest in a leaf.
    delta : dict, optional
        A shift to add to the draws of each numeric column, by name or position, to test how a
        conclusion depends on values being missing at random. Shifted draws are not clipped. In
        an integer column they are rounded at random, which keeps their mean.
    categorical : list of names or positions, optional
        Columns of numbers that are category codes.
    structure : "auto", Structure or None, default "auto"
        The table's subjects, time and rules: discovered, declared in part, or not looked for.
    not_applicable : "fill" or "keep", default "fill"
        Whether a cell that does not apply gets a stand-in, such as 0, or stays missing.
    random_state : int or generator, optional
    n_jobs : int, optional
        Threads, each running whole chains. All cores by default.

    Attributes
    ----------
    chains_ : list of Chain
        The last sweep of each chain, which new rows iterate.
    trace_ : ndarray of shape (n_draws, sweeps, columns)
        The mean fill after each sweep, before `delta`; NaN where nothing is drawn. Chains that
        have mixed show no trend.
    """

    uses_labels = True
    _draws = True
    _rules = {
        "method": one_of("pmm", "cart"),
        "n_draws": whole(1),
        "n_sweeps": whole(1),
        "n_donors": whole(1),
        "delta": _SHIFTS | NONE,
    }

    def __init__(
        self,
        method: str = "pmm",
        *,
        n_draws: int = 20,
        n_sweeps: int = 10,
        n_donors: int = 5,
        delta: dict[Any, float] | None = None,
        categorical: Any = None,
        structure: StructureSetting = "auto",
        not_applicable: str = "fill",
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.n_draws = n_draws
        self.n_sweeps = n_sweeps
        self.n_donors = n_donors
        self.delta = delta
        self.categorical = categorical
        self.structure = structure
        self.not_applicable = not_applicable
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit_draws(self, X: Any, y: Any = None, *, groups: Any = None) -> list[Any]:
        """Learn from `X` and return `n_draws` completed copies of it.

        `y` is the outcome, or a table of several: classes or numbers, with or without holes.
        It informs the draws, and is not returned.
        """
        return self._fit_draws(self._start(X, y, groups), y, self.n_draws)

    def sampler(
        self, X: Any, y: Any = None, *, groups: Any = None, analysis: Analysis | None = None
    ) -> Callable[[int], list[Floats]]:
        """Learn from `X`, and return a function that gives any number of further draws.

        They are encoded by `schema_`, and compatible with the `analysis`, whose columns are in `X`.
        """
        encoded = self._settled(self._start(X, y, groups))
        self._run_chains(encoded, y, 0)
        values, numbers = encoded.table.values, itertools.count()
        table, width = self._modelled(values, y).with_rows(encoded.table.rows), len(self.varying_)

        def draw(k: int) -> Floats:
            filling = self._filling(table, [self.seed_, k])
            Chain.learn(filling, self.n_sweeps, None, np.flatnonzero(table.summary.varies))
            if analysis is not None:
                whole = encoded.table.with_values(self._complete(values, filling.values[:, :width]))
                drawn = make_compatible(whole, np.isnan(values), analysis, filling.rng)
            else:
                fills = filling.values[:, :width][filling.missing[:, :width]]
                drawn = self._completed(values, k, fills)
            drawn = self._obeyed_draw(values, table, k, drawn)
            self._stand_in(drawn)
            return drawn

        return lambda count: [draw(next(numbers)) for _ in range(count)]

    def _fit_draws(self, encoded: Encoded, y: Any, count: int) -> list[Any]:
        settled = self._settled(encoded)
        draws = self._run_chains(settled, y, count)
        values, rows = settled.table.values, settled.table.rows
        table = self._modelled(values, y).with_rows(rows)
        completed = (self._completed(values, k, drawn) for k, drawn in enumerate(draws))
        obeyed = (self._obeyed_draw(values, table, *draw) for draw in enumerate(completed))
        return [self._output(encoded, draw) for draw in obeyed]

    def draws(self, X: Any, y: Any = None, *, groups: Any = None) -> list[Any]:
        """`n_draws` completed copies of new rows. Give their outcome if `fit` had one."""
        require_aligned(X, y=y)
        encoded = self.encode_subjects(X, groups)
        values = self.settle(encoded.table.values, encoded.table.rows)
        if y is not None and self.outcome_ is None:
            raise InputError("This imputer was fitted without y. Pass y to fit too, or to neither.")
        training = np.isnan(values).any() and self.fingerprint_ == _fingerprint(values)
        if training and y is None and self.outcome_ is not None:
            raise InputError(
                "These are the training rows, and draws that ignore their outcome would bias "
                "estimates. Call draws(X, y), or fit_draws(X, y)."
            )
        table = self._modelled(values, y).with_rows(encoded.table.rows)

        def draw(k: int) -> Floats:
            return self._obeyed_draw(values, table, k, self._replay(values, table, k))

        return [self._output(encoded, drawn) for drawn in self._each_draw(draw, len(table))]

    def _obeyed(self, values: Floats, rows: Rows, filled: Floats) -> Floats:
        return self._obeyed_draw(values, self._modelled(values, None).with_rows(rows), 0, filled)

    def _obeyed_draw(self, values: Floats, table: Table, k: int, drawn: Floats) -> Floats:
        """Draw `k` of `values`, changed to keep the rules. `table` is what the chains model."""
        if self.rulebook_ is None:
            return drawn

        def redraw(cells: Floats, at: Ints) -> Floats:
            part = table.take(at)
            part.values[:, : len(self.varying_)] = cells[:, self.varying_]
            return self._replay(cells, part, k)

        rng = np.random.default_rng([self.seed_, k, _fingerprint(values), 2])
        return obey(self.rulebook_, values, table.rows, drawn, redraw, rng)

    def _fill_each_row(self, values: Floats) -> Floats:
        """One draw for encoded rows, from the first chain."""
        return self._replay(values, self._modelled(values, None), 0)

    def _fit_transform(self, X: Any, y: Any, groups: Any) -> Any:
        return self._fit_draws(self._start(X, y, groups), y, 1)[0]

    def _learn(self, encoded: Encoded, y: Any) -> None:
        self._run_chains(encoded, y, 0)

    def _fit(self, table: Table, target: Target | None) -> None:
        """The base has found the columns that vary, and `_run_chains` does the rest."""

    def _run_chains(self, encoded: Encoded, y: Any, kept: int) -> list[Floats]:
        """Fit, and return the first `kept` chains' fills of the varying columns' holes."""
        values = encoded.table.values
        self.shifts_, self.seed_ = self._shifts(), draw_seed(self.random_state)
        super()._learn(encoded, None)
        width = len(self.varying_)
        refuse_wide(self, width, _MOST_COLUMNS)
        self.outcome_ = None if y is None else learn_outcome(open_outcome(y, len(values)))
        self.fingerprint_ = _fingerprint(values)
        table = self._modelled(values, y).with_rows(encoded.table.rows)
        summary = table.summary
        columns = np.flatnonzero(summary.varies)
        self.start_ = summary.typical
        self.trace_ = np.full((self.n_draws, self.n_sweeps, values.shape[1]), np.nan)
        if not width:
            self.chains_: list[Chain] = []
            return [np.empty(0)] * kept
        self.inputs_ = (
            HistogramBins.learn(table) if self.method == "cart" else _regressors(table, width)
        )
        # With one incomplete column, no fill feeds another, and one sweep is exact.
        sweeps = self.n_sweeps if (summary.count[columns] < len(table)).sum() > 1 else 1
        self.trace_ = self.trace_[:, :sweeps].copy()

        def run(k: int) -> tuple[Chain, Floats]:
            filling, rows = self._filling(table, [self.seed_, k]), iter(self.trace_[k])

            def trace(changes: Any) -> bool:
                means = next(rows)
                for column in changes.keys() & range(width):
                    means[self.varying_[column]] = changes[column][1].mean()
                return False

            filling.last_sweep = sweeps - 1
            chain = Chain.learn(filling, sweeps, trace, columns)
            fills = filling.values[:, :width][filling.missing[:, :width]]
            return Chain(chain.order, chain.sweeps[-1:]), fills if k < kept else np.empty(0)

        results = self._each_draw(run, len(table))
        self.chains_ = [chain for chain, _ in results]
        return [fills for _, fills in results[:kept]]

    @one_blas_thread()
    def _each_draw(self, work: Callable[[int], Any], rows: int) -> list[Any]:
        return thread_map(work, range(len(self.trace_)), self.n_jobs if rows >= _THREAD_ROWS else 1)

    def _shifts(self) -> Floats:
        schema, shifts = self.schema_, np.zeros(len(self.schema_))
        for key, shift in (self.delta or {}).items():
            if str(key) not in schema.names and whole(0, len(schema) - 1).accepts(key):
                column = int(key)
            else:
                column = schema.names.index(column_named(key, schema.names, "delta"))
            if schema.categorical[column]:
                raise InputError(f"delta shifts numbers, but column {key!r} is a category.")
            shifts[column] = shift
        return shifts

    def _modelled(self, values: Floats, y: Any) -> Table:
        """The varying columns, and then the outcomes, which are holes where `y` is None."""
        table = Table(values, self.schema_).select(self.varying_)
        if self.outcome_ is None:
            return table
        if y is None:
            schema = self.outcome_.schema
            return joined(table, Table(np.full((len(values), len(schema)), np.nan), schema))
        return joined(table, self.outcome_.encode(open_outcome(y, len(values)), "y").table)

    def _filling(self, table: Table, seed: list[int]) -> DonorFilling:
        if isinstance(self.inputs_, HistogramBins):
            return LeafFilling(table, self.start_, self.inputs_, self.n_donors, seed)
        return MatchingFilling(table, self.start_, self.inputs_, self.n_donors, seed)

    def _replay(self, values: Floats, table: Table, k: int) -> Floats:
        width = len(self.varying_)
        holes = np.isnan(table.values[:, :width])
        if not holes.any():
            return self._completed(values, k, np.empty(0))
        # The pattern of holes joins the seed, so that other batches get other random numbers.
        filling = self._filling(table, [self.seed_, k, _fingerprint(values)])
        sweeps = self.n_sweeps if filling.missing.sum(axis=1).max() > 1 else 1
        for _ in range(sweeps):
            self.chains_[k % len(self.chains_)].replay(filling)
        return self._completed(values, k, filling.values[:, :width][holes])

    def _completed(self, values: Floats, k: int, drawn: Floats) -> Floats:
        """Draw `k`, given what goes in the varying columns' holes, row by row."""
        fills = values.take(self.varying_, axis=1)
        fills[np.isnan(fills)] = drawn
        filled, rng = self._complete(values, fills), np.random.default_rng([self.seed_, k, 1, 1])
        for column in np.flatnonzero(self.shifts_):
            rows = np.flatnonzero(np.isnan(values[:, column]))
            shift = self.shifts_[column]
            if self._whole[column]:
                shift = np.floor(shift + rng.random(len(rows)))
            filled[rows, column] += shift
        return filled

    def _check_method(self, n_levels: Ints) -> None:
        require(self.outcome_ is None or isinstance(self.outcome_, Encoder), "outcome")
        levels = self._modelled(np.empty((0, len(self.schema_))), None).schema.n_levels
        require_array(self.start_, "starting values", np.float64, len(levels))
        require_array(self.shifts_, "shifts", np.float64, len(self.schema_))
        inputs = self.inputs_
        if isinstance(inputs, HistogramBins):
            require(len(inputs.edges) == len(levels), "bins")
        else:
            require(isinstance(inputs, Regressors), "predictors")
            inputs.design.require_fit(levels)
        for chain in self.chains_:
            require(isinstance(chain, Chain) and (chain.order < len(levels)).all(), "chain")
            for column, donors in chain.models():
                require(isinstance(donors, DonorPool), "donors")
                if isinstance(inputs, HistogramBins):
                    require(isinstance(donors.model, HistogramForest), "tree")
                    donors.model.require_fit(len(levels), levels[column])
                else:
                    require_array(donors.model, "slopes", np.float64, None, len(inputs.of(column)))
                    require(len(donors.model), "slopes")


def _regressors(table: Table, width: int) -> Regressors:
    """As many predictors as the rows can bear, and always the outcomes, which follow `width`."""
    design = Design.learn(table)
    most = min(max(len(table) // 3, 10), 256)
    chosen = Regressors.learn(design, start_matrix(design, table.values), most).chosen
    outcomes = np.arange(design.starts[width], len(design))[: chosen.shape[1] // 2]
    for row in chosen[:width]:
        if not np.isin(outcomes, row).all():
            row[:] = np.concatenate([outcomes, row[~np.isin(row, outcomes)]])[: len(row)]
    return Regressors(design, chosen)
